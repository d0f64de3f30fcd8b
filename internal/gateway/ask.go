package gateway

import (
	"context"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/confirm"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/request"
)

// askPerson returns nil if the tool needs no person, or if one has accepted this very request.
func (x *exchange) askPerson(ctx context.Context, req *request.Request) error {
	if !x.tool.Confirm {
		return nil
	}
	exact := x.asText(x.withMarks(req)).String()
	_, err := x.asker().Ask(ctx, confirm.Request{
		Caller:  x.call.Caller.ID,
		Account: x.account,
		Tool:    x.tool.Name,
		Exact:   exact,
		Shown:   x.forPerson(exact),
	})
	x.record.confirmed = err == nil
	return err
}

// asker returns the way in which this call can reach a person.
func (x *exchange) asker() confirm.Asker {
	if x.call.CanAsk == nil || !x.call.CanAsk() {
		return confirm.Nobody{}
	}
	return confirm.Client{Tickets: x.services.tickets, Answer: x.call.Answer}
}

// forPerson hides only the operator's credentials, since anything else hidden could be used
// to slip something past the person. It spells out the characters that they would not see.
func (x *exchange) forPerson(text string) string {
	for _, secret := range x.tool.API.client.Secrets() {
		if x.redactor.Leaks([]byte(secret)) {
			text = strings.ReplaceAll(text, secret, redact.Marker)
		}
	}
	return plain.Visible(strings.ReplaceAll(text, "\r\n", "\n"))
}
