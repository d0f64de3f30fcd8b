package serve_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

const confirming = "tools: [{operation: create, confirm: true}]"

func TestOnlyATickedBoxConfirms(t *testing.T) {
	everyWay(t, confirming, func(t *testing.T, s *running, version string) {
		for _, tt := range []struct {
			content map[string]any
			want    int
		}{
			{nil, 0},
			{map[string]any{}, 0},
			{map[string]any{"confirm": false}, 0},
			{map[string]any{"confirm": "true"}, 0},
			{map[string]any{"other": true}, 0},
			{map[string]any{"confirm": true}, 1},
		} {
			accept := func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				form, _ := json.Marshal(r.Params.RequestedSchema)
				rig.Holds(t, string(form), `"required":["confirm"]`, `"type":"boolean"`, "!default")
				return &mcp.ElicitResult{Action: "accept", Content: tt.content}, nil
			}
			text := call(t.Context(), s.connect(version, &mcp.ClientOptions{ElicitationHandler: accept}), "create", nil)
			if sent := len(s.API.Take()); sent != tt.want {
				t.Errorf("accepted with %v, %d were sent: %s", tt.content, sent, text)
			}
		}
	})
}

func TestARetryWithoutAnAnswerIsAskedAgain(t *testing.T) {
	s := start(t, rig.New(t, paths, confirming))
	client := s.lines()
	const params = `{"name":"create","_meta":{"io.modelcontextprotocol/protocolVersion":"` + modern + `",` +
		`"io.modelcontextprotocol/clientCapabilities":{"elicitation":{"form":{}}}}`
	retry := func(state, rest string) (result, nextState string) {
		answer := client.Ask("tools/call", params+`,"requestState":"`+state+`"`+rest+"}")
		return answer.String(), answer.Get("result", "requestState").Text()
	}
	_, state := retry("", "")
	for _, rest := range []string{"", `,"inputResponses":{}`, `,"inputResponses":{"other":{"action":"accept"}}`} {
		var result string
		result, state = retry(state, rest)
		rig.Holds(t, result, "input_required", "!did not confirm")
	}
	for _, content := range []string{"", `,"content":{}`, `,"content":{"confirm":1}`} {
		result, _ := retry(state, `,"inputResponses":{"confirm":{"action":"accept"`+content+`}}`)
		rig.Holds(t, result, "did not confirm")
		_, state = retry("", "")
	}
	retry(state, `,"inputResponses":{"confirm":{"action":"accept","content":{"confirm":true}}}`)
	if sent := len(s.API.Take()); sent != 1 {
		t.Errorf("%d were sent", sent)
	}
}
