package rig

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"testing"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// Lines is a raw client on stdio, so that numbers and malformed messages reach the server as written.
type Lines struct {
	// Ended gets the server's error when it returns.
	Ended chan error

	t        testing.TB
	in       *io.PipeWriter
	messages chan string
	lastID   int
}

// NewLines runs a server on a pair of pipes.
func NewLines(t testing.TB, serve func(in io.Reader, out io.Writer) error) *Lines {
	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	c := &Lines{Ended: make(chan error, 1), t: t, in: in, messages: make(chan string, 10000)}
	done := make(chan struct{})
	go func() {
		c.Ended <- serve(serverIn, serverOut)
		_, _ = serverOut.Close(), serverIn.Close()
		close(done)
	}()
	go func() {
		defer close(c.messages)
		for lines := bufio.NewReader(out); ; {
			line, err := lines.ReadString('\n')
			if err != nil {
				return
			}
			c.messages <- line
		}
	}()
	t.Cleanup(func() { c.Close(); <-done })
	return c
}

// Send writes a line. A server that has ended shows in the next read.
func (c *Lines) Send(line string) { _, _ = io.WriteString(c.in, line+"\n") }

// Close ends the server's input.
func (c *Lines) Close() { _ = c.in.Close() }

// Next returns the next message, or nil when the server has ended.
func (c *Lines) Next() *jsontree.Node {
	c.t.Helper()
	select {
	case line, open := <-c.messages:
		message, err := jsontree.Parse([]byte(line), jsontree.MaxDepth)
		if open && (err != nil || message.Get("jsonrpc") == nil && message.Items() == nil) {
			c.t.Fatalf("the output holds something other than the protocol: %.200q", line)
		}
		return message
	case <-time.After(2 * time.Minute):
		c.t.Fatal("the server does not answer")
		return nil
	}
}

// Start sends a request, and returns its id.
func (c *Lines) Start(method, params string) string {
	c.lastID++
	c.Send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, c.lastID, method, params))
	return strconv.Itoa(c.lastID)
}

// Ask sends a request and returns its whole response, or nil when the server has ended.
func (c *Lines) Ask(method, params string) *jsontree.Node {
	c.t.Helper()
	for id := c.Start(method, params); ; {
		if message := c.Next(); message == nil || message.Get("id").Text() == id && message.Get("method") == nil {
			return message
		}
	}
}

// Initialize opens a session of protocol 2025-11-25.
func (c *Lines) Initialize() *jsontree.Node {
	c.t.Helper()
	defer c.Send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return c.Ask("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)
}
