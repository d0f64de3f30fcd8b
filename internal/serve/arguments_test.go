package serve_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// Long arguments go round the SDK, and must meet the same limits and guards as short ones.
func TestLongArgumentsAreJudgedAsShortOnesAre(t *testing.T) {
	const profile = "limits: {nesting: 12}\ntools: [{operation: POST /tasks, omit: [admin]}]\n"
	pathsWithAdmin := strings.Replace(paths, "{n: {}}", "{n: {}, admin: {}}", 1)
	nested := func(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }
	for name, connect := range map[string]func(*running) *mcp.ClientSession{
		"stdio":       func(s *running) *mcp.ClientSession { return s.connect(modern, nil) },
		"modern HTTP": func(s *running) *mcp.ClientSession { return s.listen().connect(modern, nil) },
		"older HTTP":  func(s *running) *mcp.ClientSession { return s.listen().connect(legacy, nil) },
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, rig.New(t, pathsWithAdmin, profile))
			session := connect(s)
			for _, length := range []int{1, 20_000} {
				padding := strings.Repeat(`{"a":1},`, length)
				for last, refusal := range map[string]string{
					nested(10):      "",
					nested(11):      "nested too deeply (the limit is 12 levels)",
					`{"a":1,"a":2}`: `the key "a" is repeated`,
					`{"admin":1}`:   "admin",
				} {
					arguments := `{"n":[` + padding + last + `]}`
					params := &mcp.CallToolParams{Name: "create", Arguments: json.RawMessage(arguments)}
					result, err := session.CallTool(t.Context(), params)
					if err != nil {
						t.Fatal(err)
					}
					text := result.Content[0].(*mcp.TextContent).Text
					sent := s.API.Take()
					if refusal == "" && (len(sent) != 1 || sent[0].Body != arguments) {
						t.Errorf("%d items and %s were not sent once and whole: %s", length, last, text)
					}
					if refusal != "" && (len(sent) != 0 || !strings.Contains(text, refusal)) {
						t.Errorf("%d items and %s: %d requests, and %s", length, last, len(sent), text)
					}
				}
			}
		})
	}
}

func TestAWaitingCallIsChargedForItsParsedArguments(t *testing.T) {
	const lists, bytesPerList = 100_000, 12
	r := rig.New(t, paths, "")
	r.Write("toolgate.yaml", "name: slow\napi: {url: '${API}', spec_path: /doc}\n"+all)
	r.API.Answer(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	s := start(t, r)
	client := s.lines()
	client.Initialize()
	id := client.Start("tools/call", `{"name":"create","arguments":{"n":[`+strings.Repeat("[],", lists)+`[]]}}`)
	client.Ask("ping", "{}") // Lines are read in their order.
	if held := s.Services.Memory.Held(); held < lists*bytesPerList {
		t.Errorf("only %d bytes are charged for the call", held)
	}
	client.Send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + id + `}}`)
}
