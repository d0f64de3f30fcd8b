package gateway

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/approval"
	"github.com/toolgate-mcp/toolgate/internal/budget"
	"github.com/toolgate-mcp/toolgate/internal/confirm"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/policy"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/request"
)

// question is a request that needs a person, and whether they must confirm or approve it.
type question struct {
	request confirm.Request
	action  policy.Action
	// costs are what the request would take from the budgets of account.
	costs   []policy.Cost
	account budget.Account
}

// grant is a person's yes: a confirmation, or an approval by someone who is named.
type grant struct {
	action policy.Action
	by     string
	// grounds are the guards that they were told of.
	grounds []string
}

// covers reports whether the person's yes is enough for what some guards need: it was given
// in a way at least as strict, and they had been told of each of those guards.
func (g grant) covers(needed policy.Action, grounds ...string) bool {
	if needed == policy.Allow {
		return true
	}
	isStrictEnough := needed != policy.Refuse && g.action != policy.Refuse && policy.Strictest(g.action, needed) == g.action
	isNew := func(ground string) bool { return !slices.Contains(g.grounds, ground) }
	return isStrictEnough && !slices.ContainsFunc(grounds, isNew)
}

// askPerson succeeds if a person has accepted this very request.
func (x *exchange) askPerson(ctx context.Context, req *request.Request, ruled *ruling) (grant, error) {
	uploads, err := x.fingerprintUploads(ctx, req)
	if err != nil {
		return grant{}, err
	}
	q := question{
		request: x.describeForPerson(req, uploads, ruled),
		action:  ruled.Action,
		costs:   ruled.Costs,
		account: x.budgetAccount(),
	}
	var granted grant
	if x.relay != nil {
		granted, err = x.relay(q)
	} else {
		granted, err = x.ask(ctx, q)
	}
	if err == nil {
		x.acceptedFiles = uploads
	}
	x.record.confirmed = err == nil
	x.record.decidedBy = granted.by
	if rejection, isRejected := errors.AsType[*approval.Rejection](err); isRejected {
		x.record.decidedBy = rejection.By
	}
	return granted, err
}

// ask puts a question in the way that this call's client and the server allow.
func (x *exchange) ask(ctx context.Context, q question) (grant, error) {
	asker, action, err := x.askerFor(q.action)
	if err != nil {
		return grant{}, err
	}
	acceptance, err := asker.Ask(ctx, q.request)
	return grant{action: action, by: acceptance.By, grounds: acceptance.Grounds}, err
}

// askerFor returns the way to a person for an action, and what their yes then amounts to.
func (x *exchange) askerFor(action policy.Action) (confirm.Asker, policy.Action, error) {
	clientCanAsk := x.call.CanAsk != nil && x.call.CanAsk()
	if action == policy.Confirm && clientCanAsk {
		// An answer is for one question, and a script may come to another.
		answer := x.answer
		x.answer = nil
		return confirm.Client{Tickets: x.services.tickets, Answer: answer}, policy.Confirm, nil
	}
	if action == policy.Confirm && !x.gateway.hasApprovalsSet() {
		return confirm.Nobody{}, policy.Confirm, nil
	}
	asker, err := x.gateway.approvalAsker(x.call.Caller)
	return asker, policy.Approve, err
}

func (x *exchange) describeForPerson(req *request.Request, uploads fingerprints, ruled *ruling) confirm.Request {
	const longestSummary = 500
	req = x.withMarks(req)
	exact := x.asText(req)
	exact.uploads = uploads
	// An agent could otherwise hide a word from the person by writing it in escapes.
	readable := *req
	readable.Body = req.Body.WithFewestEscapes()
	shown := x.asText(&readable)
	shown.uploads = uploads
	described := confirm.Request{
		Caller:     x.call.Caller.ID,
		Account:    x.account,
		Credential: credentialOf(x.call.Caller),
		Tool:       x.tool.Name,
		Exact:      inOneOrder(exact, req).String(),
		Shown:      x.forPerson(shown.String()),
		// One line, so that an API's text in it cannot pose as a request.
		Summary: plain.Clip(strings.Join(strings.Fields(x.forPerson(x.redactor.Message(ruled.Summary))), " "), longestSummary),
		Reasons: ruled.Reasons,
		Grounds: ruled.Grounds,
	}
	method := x.tool.Operation.Method
	if ruled.target != nil && method != http.MethodDelete {
		described.Changes = approval.Changes(ruled.target.value, readable.Body, method == http.MethodPut)
	}
	for i, change := range described.Changes {
		described.Changes[i].After = x.forPerson(change.After)
	}
	return described
}

// inOneOrder sorts the keys of a JSON body, since a model that repeats a call may write them in another order.
func inOneOrder(text requestText, req *request.Request) requestText {
	if req.Body.IsContainer() && req.Form.Kind == openapi.JSONBody {
		text.body = req.Body.Canonical()
	}
	return text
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
