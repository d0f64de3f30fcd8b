package authserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/files"
	"github.com/toolgate-mcp/toolgate/internal/store"
)

const (
	largestDocument = 16 << 10
	documentTimeout = 5 * time.Second
	// fetchesAtOnce bounds the connections that strangers can make the server open.
	fetchesAtOnce = 32
	cacheBytes    = 4 << 20
	// A document is kept for as long as its Cache-Control says, within these bounds.
	unstatedFreshness = 5 * time.Minute
	longestFreshness  = time.Hour
)

// documents reads client ID metadata documents, with which a client's ID is the URL of its description.
// A stranger chooses that URL, so it is fetched through the address guard, and no redirect is followed.
type documents struct {
	client *http.Client
	cache  store.Cache
	slots  chan struct{}
}

func newDocuments(allowIPs []string) (*documents, error) {
	guard, _, err := files.New(files.Policy{AllowIPs: allowIPs, IPsSetting: "server.oauth.login.allow_ips"})
	if err != nil {
		return nil, err
	}
	client := &http.Client{
		Transport:     guard.Transport(),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &documents{
		client: client,
		cache:  store.NewMemoryCache(cacheBytes),
		slots:  make(chan struct{}, fetchesAtOnce),
	}, nil
}

// read returns the metadata of the client whose ID is a URL.
func (d *documents) read(ctx context.Context, id string) (*clientMetadata, error) {
	host, ok := documentHost(id)
	if !ok {
		return nil, badRequest("invalid_client", "a client_id that is a URL needs https and a path, "+
			"and has no user name, fragment or dot segment")
	}
	if cached, _ := d.cache.Get(ctx, id); cached != nil {
		return parseDocument(id, cached)
	}
	text, freshness, err := d.fetch(ctx, id)
	if err != nil {
		return nil, unreadDocument(err)
	}
	metadata, err := parseDocument(id, text)
	if err == nil && freshness > 0 {
		// Each host has a share of the cache, so none can push out the documents of the others.
		_ = d.cache.Put(ctx, host, id, text, freshness)
	}
	return metadata, err
}

// A documentFault says why a document was not fetched, in words that anyone may be told.
type documentFault string

func (f documentFault) Error() string { return string(f) }

// unreadDocument keeps the network's own errors for the log. They would tell a stranger which names exist
// in this server's network, and their addresses.
func unreadDocument(err error) *refusal {
	const start = "the client's metadata document cannot be read: "
	if fault, ok := errors.AsType[documentFault](err); ok {
		return badRequest("invalid_client", start+fault.Error())
	}
	refused := badRequest("invalid_client", start+"its host does not answer, or is not a public address; "+
		"if this server cannot reach the internet, its operator can set server.oauth.login.client_documents: false")
	refused.cause = err
	return refused
}

// documentHost returns the host of a URL that may be a client's ID.
func documentHost(id string) (host string, ok bool) {
	u, ok := parseURI(id)
	if !ok || u.Scheme != "https" || u.Hostname() == "" || strings.Trim(u.Path, "/") == "" {
		return "", false
	}
	segments := strings.Split(u.Path, "/")
	if slices.Contains(segments, ".") || slices.Contains(segments, "..") {
		return "", false
	}
	return u.Host, true
}

func (d *documents) fetch(ctx context.Context, address string) (text []byte, freshness time.Duration, err error) {
	if err := d.awaitSlot(ctx); err != nil {
		return nil, 0, err
	}
	defer func() { <-d.slots }()

	ctx, cancel := context.WithTimeout(ctx, documentTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, 0, err
	}
	request.Header.Set("Accept", "application/json")
	reply, err := d.client.Do(request)
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode != http.StatusOK {
		return nil, 0, documentFault(fmt.Sprintf("its server answers with the status %d", reply.StatusCode))
	}
	text, err = io.ReadAll(io.LimitReader(reply.Body, largestDocument+1))
	if len(text) > largestDocument {
		return nil, 0, documentFault(fmt.Sprintf("it is larger than %d bytes", largestDocument))
	}
	return text, freshnessOf(reply.Header.Get("Cache-Control")), err
}

// awaitSlot waits in line, for longer than the fetches that hold the slots can take.
func (d *documents) awaitSlot(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 3*documentTimeout)
	defer cancel()
	select {
	case d.slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return documentFault("too many others are being fetched; try again shortly")
	}
}

// freshnessOf returns how long a reply with this Cache-Control header may be used again.
func freshnessOf(cacheControl string) time.Duration {
	freshness := unstatedFreshness
	for directive := range strings.SplitSeq(strings.ToLower(cacheControl), ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(directive), "=")
		switch name {
		case "no-store", "no-cache":
			return 0
		case "max-age":
			seconds, _ := strconv.ParseUint(value, 10, 32) // What is no number gives 0.
			freshness = min(time.Duration(seconds)*time.Second, longestFreshness)
		}
	}
	return freshness
}

func parseDocument(id string, text []byte) (*clientMetadata, error) {
	var metadata clientMetadata
	if err := json.Unmarshal(text, &metadata); err != nil || metadata.ID != id || metadata.Name == "" {
		return nil, badRequest("invalid_client", "the client's metadata document must be JSON "+
			"with a client_name, redirect_uris, and its own URL as client_id")
	}
	isPublic := metadata.AuthMethod == "" || metadata.AuthMethod == publicClient
	if !isPublic && !slices.Contains(metadata.AuthMethods, publicClient) {
		return nil, badRequest("invalid_client", "the client's metadata document must allow "+
			"the token_endpoint_auth_method none; or the client can register instead")
	}
	return &metadata, nil
}
