package loopback

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
)

// Request is a direct call of a service's API.
type Request struct {
	Method, URL string
	// Header may replace the Content-Type, which is otherwise application/json.
	Header map[string]string
	// Body, unless it is nil, is sent as JSON.
	Body any
}

// Send returns the status and the reply, whatever they are.
func (r Request) Send(ctx context.Context, client *http.Client) (status int, reply []byte, err error) {
	var encoded []byte
	if r.Body != nil {
		encoded, err = json.Marshal(r.Body)
		if err != nil {
			return 0, nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(encoded))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	for name, value := range r.Header {
		request.Header.Set(name, value)
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	reply, err = io.ReadAll(response.Body)
	return response.StatusCode, reply, err
}
