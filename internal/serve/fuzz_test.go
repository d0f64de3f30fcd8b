package serve_test

import (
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
