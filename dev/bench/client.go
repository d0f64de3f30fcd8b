package main

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"time"
)

const protocolVersion = "2025-11-25"

type object = map[string]any

func encode(value any) []byte { return must(json.Marshal(value)) }

func decode[T any](data []byte) (value T) {
	if err := json.Unmarshal(data, &value); err != nil {
		failf("%w in %.300q", err, data)
	}
	return value
}

// client is one MCP caller, which makes one call at a time.
type client struct {
	transport transport
	server    *server
	// waited adds up the time from each request's first byte to its answer's last.
	waited time.Duration
	// answered is when the latest message arrived.
	answered time.Time
	// onMessage, if set, is called as soon as a message has arrived, before it is parsed.
	onMessage func()
}

// greet opens a session.
func (c *client) greet() {
	c.ask("initialize", object{
		"protocolVersion": protocolVersion,
		"capabilities":    object{},
		"clientInfo":      object{"name": "bench", "version": "1"},
	})
	const initialized = "notifications/initialized"
	check(c.transport.send(initialized, encode(object{"jsonrpc": "2.0", "method": initialized})))
}

// message is a response, or with a Method a notification.
type message struct {
	ID     int64
	Method string
	Result json.RawMessage
}

// ask makes a request that must succeed, and returns its result.
func (c *client) ask(method string, params object) json.RawMessage {
	name := c.server.program.name
	id := 1 + rand.Int64N(1<<40) // One peer confuses callers who use the same id.
	request := encode(object{"jsonrpc": "2.0", "id": id, "method": method, "params": params})

	// Stopping a server that hangs ends the wait for it.
	const longestWait = 90 * time.Second
	watchdog := time.AfterFunc(longestWait, c.server.stop)
	defer watchdog.Stop()

	began := time.Now()
	if err := c.transport.send(method, request); err != nil {
		failf("%s does not take %s: %w: %s", name, method, err, c.server.endOfLog())
	}
	for {
		data, err := c.transport.receive()
		c.answered = time.Now()
		if err != nil {
			failf("%s gives no answer to %s: %w: %s", name, method, err, c.server.endOfLog())
		}
		if c.onMessage != nil {
			c.onMessage()
		}
		got := decode[message](data)
		if got.Method != "" {
			continue
		}
		if got.ID != id || got.Result == nil {
			failf("%s answers %s with %.300s", name, method, data)
		}
		c.waited += c.answered.Sub(began)
		return got.Result
	}
}

// tools asks for the tool list, and fails if it has fewer tools than it should.
func (c *client) tools(least int) {
	list := decode[struct{ Tools json.RawMessage }](c.ask("tools/list", object{})).Tools
	if got := len(decode[[]struct{}](list)); got < least {
		failf("%s lists %d tools; want %d: %s", c.server.program.name, got, least, c.server.endOfLog())
	}
}

// call returns the text of a call that must succeed.
func (c *client) call(tool string, arguments any) string {
	result := decode[struct {
		Content []struct{ Text string }
		IsError bool
	}](c.ask("tools/call", object{"name": tool, "arguments": arguments}))
	if result.IsError || len(result.Content) != 1 {
		failf("%s: %s returns %.400v", c.server.program.name, tool, result.Content)
	}
	return result.Content[0].Text
}

// unfenced returns the API's data in a result. Other servers give it bare.
func unfenced(text string) string {
	_, rest, isFenced := strings.Cut(text, "<untrusted_api_response>\n")
	if !isFenced {
		return text
	}
	data, _, _ := strings.Cut(rest, "\n</untrusted_api_response>")
	return data
}

func wantIn(text, part string) {
	if !strings.Contains(text, part) {
		failf("%q is not in %.400q", part, text)
	}
}
