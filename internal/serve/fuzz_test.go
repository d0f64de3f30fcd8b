package serve_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// FuzzStdio sends any lines. The server writes nothing but the protocol, and answers the next request.
func FuzzStdio(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"list","arguments":{"who":"\ud800"}}}`)
	f.Add(`[{"jsonrpc":"2.0","id":"x","method":"ping"},{"jsonrpc":"2.0","id":"x","method":"tools/list"},7]`)
	f.Add(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"a"}}` + "\r\n{\"id\":null")
	f.Fuzz(func(t *testing.T, lines string) {
		client := start(t, rig.New(t, paths, "limits: {call_bytes: 400}\nscripts: off\n"+all)).lines()
		client.Initialize()
		client.Send(lines)
		client.Send(`{"jsonrpc":"2.0","id":"the last request","method":"ping"}`)
		for {
			message := client.Next()
			if message == nil {
				t.Fatal("the server has ended")
			}
			if message.Get("id").Text() == "the last request" {
				return
			}
		}
	})
}

// FuzzLongCall sends a call whose arguments are long enough to be kept from the SDK, and the same call
// without its padding, which the SDK reads whole. The API must get the same from both.
func FuzzLongCall(f *testing.F) {
	f.Add(`{"a":[1.10,"\ud800"]}`, `"name":"create"`)
	f.Add(`1`, `"name":"create","arguments":{"n":2}`)
	f.Add(`"}"`, `"Arguments":{"n":3},"name":"list","name":"create"`)
	f.Fuzz(func(t *testing.T, value, more string) {
		params := `{"arguments":{PADDING"n":` + value + `},` + more + `}`
		if !json.Valid([]byte(strings.Replace(params, "PADDING", "", 1))) || strings.ContainsAny(params, "\r\n") {
			return
		}
		r := rig.New(t, paths, "scripts: off\n"+all)
		client := start(t, r).lines()
		client.Initialize()
		var sent []string
		for _, padding := range []string{"", strings.Repeat(" ", 100<<10)} {
			client.Ask("tools/call", strings.Replace(params, "PADDING", padding, 1))
			var requests string
			for _, request := range r.API.Take() {
				requests += request.Method + request.Path + request.Query + request.Body
			}
			sent = append(sent, requests)
		}
		if sent[0] != sent[1] {
			t.Errorf("the short call sent %q, and the long one %q", sent[0], sent[1])
		}
	})
}
