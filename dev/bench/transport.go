package main

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
)

// transport carries messages. It is not the SDK's, so that any server is timed up to
// the last byte of its answer, and not through a client's parsing of it.
type transport interface {
	send(method, tool string, message []byte) error
	// receive returns the next message, which may be a notification.
	receive() ([]byte, error)
}

type stdioTransport struct {
	in  io.Writer
	out *bufio.Reader
}

func (t *stdioTransport) send(_, _ string, message []byte) error {
	_, err := t.in.Write(append(message, '\n'))
	return err
}

func (t *stdioTransport) receive() ([]byte, error) { return t.out.ReadBytes('\n') }

// httpTransport is one caller, with a connection of its own.
type httpTransport struct {
	program
	ctx          context.Context
	client       *http.Client
	url, session string
	// body answers the last POST, unless events is open.
	body   []byte
	events func() (*bufio.Reader, error)
}

func newHTTPTransport(s *scope, url string, p program) *httpTransport {
	t := &httpTransport{program: p, ctx: s.ctx, url: url, client: &http.Client{Transport: &http.Transport{DisableCompression: true}}}
	s.Cleanup(t.client.CloseIdleConnections)
	return t
}

func (t *httpTransport) request(verb string, body []byte) *http.Request {
	r := must(http.NewRequestWithContext(t.ctx, verb, t.url, bytes.NewReader(body)))
	r.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {legacyVersion}}
	if t.session != "" {
		r.Header.Set("Mcp-Session-Id", t.session)
	}
	if t.bearer != "" {
		r.Header.Set("Authorization", "Bearer "+t.bearer)
	}
	return r
}

func (t *httpTransport) send(method, tool string, message []byte) error {
	r := t.request(http.MethodPost, message)
	if t.isModern {
		r.Header.Set("Mcp-Protocol-Version", modernVersion)
		if r.Header.Set("Mcp-Method", method); tool != "" {
			r.Header.Set("Mcp-Name", tool)
		}
	}
	reply, err := t.client.Do(r)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if t.body, err = io.ReadAll(reply.Body); reply.StatusCode/100 != 2 {
		failf("%s answers %s with %s: %.300s", t.name, method, reply.Status, t.body)
	}
	if method == "initialize" {
		t.session = reply.Header.Get("Mcp-Session-Id")
	} else if t.answersApart && t.events == nil {
		t.openEvents()
	}
	return err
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
	if body := t.body; len(body) > 0 {
		t.body = nil
		return body, nil
	}
	for t.events != nil {
		events, err := t.events()
		if err != nil {
			return nil, err
		}
		line, err := events.ReadString('\n')
		if data, isData := strings.CutPrefix(line, "data:"); isData || err != nil {
			return []byte(data), err
		}
	}
	return nil, io.ErrUnexpectedEOF
}
