package page

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/approval"
	"github.com/toolgate-mcp/toolgate/internal/origin"
)

// Client uses a server's JSON interface as one approver.
type Client struct {
	address string
	key     string
}

// NewClient takes the address of a server, of its MCP endpoint or of its page.
func NewClient(address, key string) (*Client, error) {
	server, isURL := origin.Parse(address)
	if !isURL {
		return nil, errors.New("the server's address is not an http or https URL")
	}
	if !origin.IsSecure(server) {
		return nil, errors.New("the key would cross the network in clear; use an https address")
	}
	root := strings.TrimSuffix(server.EscapedPath(), "/")
	root = strings.TrimSuffix(strings.TrimSuffix(root, Path), "/mcp")
	return &Client{address: server.Scheme + "://" + server.Host + root + Path, key: key}, nil
}

// ListOpen returns the requests that wait for a person.
func (c *Client) ListOpen(ctx context.Context) ([]approval.Item, error) {
	var items []approval.Item
	err := c.do(ctx, http.MethodGet, c.address, nil, &items)
	return items, err
}

// Decide answers a request with "approve" or "reject", and returns it.
func (c *Client) Decide(ctx context.Context, id, decision, note string) (approval.Item, error) {
	var item approval.Item
	body, err := json.Marshal(map[string]string{"decision": decision, "note": note})
	if err != nil {
		return item, err
	}
	err = c.do(ctx, http.MethodPost, c.address+"/"+url.PathEscape(id), body, &item)
	return item, err
}

func (c *Client) do(ctx context.Context, method, address string, body []byte, answer any) error {
	const patience = 30 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.key)
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	// A round trip, unlike a client, follows no redirect with the key.
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("%s does not answer: %w", c.address, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		refusal := struct{ Error string }{Error: "is that toolgate's address?"}
		_ = json.NewDecoder(response.Body).Decode(&refusal) // another server's answer keeps the question
		return fmt.Errorf("%s answered HTTP %d: %s", c.address, response.StatusCode, refusal.Error)
	}
	return json.NewDecoder(response.Body).Decode(answer)
}
