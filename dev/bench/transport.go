package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/toolgate-mcp/toolgate/dev/bench/scope"
)

// transport carries messages. It is not the SDK's, so that any server is timed up to
// the last byte of its answer, and not through a client's parsing of it.
type transport interface {
	send(method string, message []byte) error
	// receive returns the next message, which may be a notification.
	receive() ([]byte, error)
}

type stdioTransport struct {
	in  io.Writer
	out *bufio.Reader
}

func (t *stdioTransport) send(_ string, message []byte) error {
	_, err := t.in.Write(append(message, '\n'))
	return err
}

func (t *stdioTransport) receive() ([]byte, error) { return t.out.ReadBytes('\n') }

// httpTransport is one caller, with a connection of its own.
type httpTransport struct {
	program program
	ctx     context.Context
	client  *http.Client
	url     string
	session string
	// body answers the last POST, unless events is open.
	body   []byte
	events func() (*bufio.Reader, error)
}

func newHTTPTransport(s *scope.Scope, url string, p program) *httpTransport {
	client := &http.Client{Transport: &http.Transport{DisableCompression: true}}
	s.Cleanup(client.CloseIdleConnections)
	return &httpTransport{program: p, ctx: s.Context(), client: client, url: url}
}

func (t *httpTransport) request(verb string, body []byte) *http.Request {
	r := must(http.NewRequestWithContext(t.ctx, verb, t.url, bytes.NewReader(body)))
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	r.Header.Set("Mcp-Protocol-Version", protocolVersion)
	if t.program.bearer != "" {
		r.Header.Set("Authorization", "Bearer "+t.program.bearer)
	}
	if t.session != "" {
		r.Header.Set("Mcp-Session-Id", t.session)
	}
	return r
}

func (t *httpTransport) send(method string, message []byte) error {
	r := t.request(http.MethodPost, message)
	reply, err := t.client.Do(r)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	t.body, err = io.ReadAll(reply.Body)
	if err != nil {
		return err
	}
	if reply.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("it answers %s: %.300s", reply.Status, t.body)
	}
	switch {
	case method == "initialize":
		t.session = reply.Header.Get("Mcp-Session-Id")
	case t.program.answersApart && t.events == nil:
		t.openEvents()
	}
	return nil
}

// openEvents cannot wait for the stream's headers, which the peer sends only with its first event.
func (t *httpTransport) openEvents() {
	request := t.request(http.MethodGet, nil)
	t.events = sync.OnceValues(func() (*bufio.Reader, error) {
		stream, err := t.client.Do(request) //nolint:bodyclose // it ends with the scope's context
		if err != nil {
			return nil, err
		}
		return bufio.NewReader(stream.Body), nil
	})
	go func() { _, _ = t.events() }() // receive gets the outcome
	time.Sleep(100 * time.Millisecond)
}

func (t *httpTransport) receive() ([]byte, error) {
	if len(t.body) > 0 {
		body := t.body
		t.body = nil
		return body, nil
	}
	if t.events == nil {
		return nil, io.ErrUnexpectedEOF
	}
	events, err := t.events()
	if err != nil {
		return nil, err
	}
	for {
		line, err := events.ReadString('\n')
		if err != nil {
			return nil, err
		}
		if data, isData := strings.CutPrefix(line, "data:"); isData {
			return []byte(data), nil
		}
	}
}
