package gateway_test

import (
	"net/http"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

const hookPaths = `
  /hooks/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get: {operationId: get_hook}
    put:
      operationId: put_hook
      parameters: [{name: note, in: query, schema: {type: string}}]
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {url: {type: string}, secret: {type: string}, otp: {type: integer}}}
    patch:
      operationId: patch_hook
      requestBody: {content: {application/json-patch+json: {schema: {type: array, items: {type: object}}}}}`

const hookEdit = `{"id":"7","url":"b","secret":"[toolgate:redacted]","otp":"[toolgate:redacted]"}`

// openHooks serves one hook, and rejects each write with an echo of its secret.
func openHooks(t *testing.T, tools string) *rig.Rig {
	r := rig.New(t, hookPaths, "tools: "+tools).Open()
	r.API.Answer(func(w http.ResponseWriter, req *http.Request) {
		if req.Method == http.MethodGet {
			rig.JSON(200, `{"url":"a","secret":"Hq4tW9bK2mZr","otp":4711}`)(w, req)
			return
		}
		rig.JSON(409, `{"message":"Hq4tW9bK2mZr is in use"}`)(w, req)
	})
	return r
}

func TestAnEditKeepsItsSecrets(t *testing.T) {
	r := openHooks(t, "[{match: {}}]")
	rig.Holds(t, r.Call("put_hook", hookEdit).Text, "is in use", "!Hq4t")
	sent := r.API.Take()
	if len(sent) != 2 || sent[0].Path != "/hooks/7" || sent[1].Body != `{"url":"b","secret":"Hq4tW9bK2mZr","otp":4711}` {
		t.Errorf("the API got %+v", sent)
	}
	rig.Holds(t, r.Log.String(), "!Hq4t")
}

func TestAnEditThatCannotBeRestoredIsNotSent(t *testing.T) {
	for _, tt := range []struct{ name, tools, tool, arguments, want string }{
		{"no tool reads", "[{operation: put_hook}]", "put_hook", hookEdit, "no tool that reads"},
		{"the read is of another hook", "[{operation: put_hook}, {operation: get_hook, fixed: {id: '8'}}]", "put_hook", hookEdit, "another resource"},
		{"a mark in the query", "[{match: {}}]", "put_hook", `{"id":"7","note":"[toolgate:redacted]"}`, "note holds"},
		{"a mark in another field", "[{match: {}}]", "put_hook", `{"id":"7","url":"[toolgate:redacted]"}`, "url holds"},
		{"a patch that copies", "[{match: {}}]", "patch_hook", `{"id":"7","body":[{"op":"copy","from":"/secret","path":"/url"}]}`, "hides a secret"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r := openHooks(t, tt.tools)
			rig.Holds(t, r.Call(tt.tool, tt.arguments).Text, tt.want, "!Hq4t", "!leave that field out")
			for _, sent := range r.API.Take() {
				if sent.Method != http.MethodGet {
					t.Errorf("the API got %+v", sent)
				}
			}
		})
	}
}

func TestAToolHasItsOwnRedactSettings(t *testing.T) {
	r := rig.New(t, "\n  /a: {get: {operationId: a}}\n  /b: {get: {operationId: b}}",
		"tools: [{operation: a, redact: {keys: [owner.*], keep: [link]}}, {operation: b}]").Open()
	r.API.Answer(rig.JSON(200, `{"owner":{"phone":"5550"},"link":"https://a.example/?sig=ab12"}`))
	rig.Holds(t, r.Call("a", "").Text, "!5550", "ab12")
	rig.Holds(t, r.Call("b", "").Text, "5550", "!ab12")
}

func TestOnlyTokensThatAddressRecordsAreIDs(t *testing.T) {
	const uuid = "3d1f6b52-8c47-4e0a-9b11-5a2e7c90d4f3"
	r := rig.New(t, `
  /cards: {get: {operationId: cards}}
  /login: {get: {operationId: login}}
  /cards/{card_token}: {get: {parameters: [{name: card_token, in: path, required: true}]}}
  /invitations/{join_token}: {get: {parameters: [{name: join_token, in: path, required: true}]}}`, "tools: [{match: {}}]").Open()
	r.API.Answer(rig.JSON(200, `{"token":"`+uuid+`","card_token":"c4rd","join_token":"v4lue"}`))
	rig.Holds(t, r.Call("cards", "").Text, uuid, "c4rd", "!v4lue")
	rig.Holds(t, r.Call("login", "").Text, "!"+uuid, "c4rd", "!v4lue")
}

func TestACursorNamedTokenDoesNotKeepOtherTokens(t *testing.T) {
	r := rig.New(t, "\n  /a: {get: {operationId: a, parameters: [{name: token, in: query, schema: {type: string}}]}}",
		"tools: [{operation: a, paging: {cursor: $.token, argument: token}}]").Open()
	r.API.Answer(rig.JSON(200, `{"items":[{"token":"v4lue"}],"token":"c77a91"}`))
	rig.Holds(t, r.Call("a", "").Text, "!v4lue", `call with {"token":"c77a91"}`)
}

func TestAPersonIsShownNoRestoredSecret(t *testing.T) {
	r := openHooks(t, `[{operation: get_hook}, {operation: put_hook, confirm: true, ask: '"Set \(.body)"'}]`)
	var question string
	call := gateway.Call{Caller: access.Local(), Name: "put_hook", Arguments: []byte(hookEdit)}
	r.Gateway.CallAsking(t.Context(), call, func(message string) bool {
		question = message
		return true
	})
	rig.Holds(t, question, "Set {", `"secret":"[toolgate:redacted]"`, "!Hq4t", `!"otp":4711`)
	sent := r.API.Take()
	rig.Holds(t, sent[len(sent)-1].Body, "Hq4tW9bK2mZr", "4711")
}
