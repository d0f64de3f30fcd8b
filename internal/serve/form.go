package serve

import (
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/internal/confirm"
)

// formName names both the confirmation among a result's input requests, and its one field.
const formName = "confirm"

// formSchema has a required field with no default, because some clients accept a form without one
// by themselves, and ask no person.
const formSchema = `{"type":"object","properties":{"` + formName + `":{"type":"boolean","title":"Send this request"}},` +
	`"required":["` + formName + `"]}`

// formFor returns the result that has a client put a question to its person.
func formFor(question *confirm.Question) *mcp.CallToolResult {
	form := &mcp.ElicitParams{Message: question.Message, RequestedSchema: json.RawMessage(formSchema)}
	return &mcp.CallToolResult{RequestState: question.State, InputRequests: mcp.InputRequestMap{formName: form}}
}

// answerIn returns the answer that a repeated call brings, or nil, for which the person is asked (again).
// It is a yes only if the form was accepted with its field set to true.
func answerIn(params *mcp.CallToolParamsRaw) *confirm.Answer {
	response, _ := params.InputResponses[formName].(*mcp.ElicitResult)
	if params.RequestState == "" || response == nil {
		return nil
	}
	isChecked, _ := response.Content[formName].(bool)
	return &confirm.Answer{State: params.RequestState, Accepted: response.Action == "accept" && isChecked}
}

// showsForms reports whether a client can show a form. One that names no mode of elicitation can.
func showsForms(c *mcp.ClientCapabilities) bool {
	if c == nil || c.Elicitation == nil {
		return false
	}
	return c.Elicitation.Form != nil || c.Elicitation.URL == nil
}

// needsForms is the protocol's error for a client that cannot show one.
func needsForms(message string) error {
	err := rpcError(mcp.CodeMissingRequiredClientCapabilities, message)
	err.Data = json.RawMessage(`{"requiredCapabilities":{"elicitation":{"form":{}}}}`)
	return err
}
