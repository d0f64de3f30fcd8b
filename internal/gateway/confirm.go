package gateway

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/request"
)

// confirmWithin is how long a person has to answer.
const confirmWithin = 10 * time.Minute

// The refusals that the protocol has errors of its own for.
var (
	ErrCannotAsk    = errors.New("a person must confirm this call, and this client cannot ask them; ask the user to do it themselves, or to use a client that supports elicitation")
	ErrForeignState = errors.New("the confirmation is not for this caller, tool and arguments; make the call afresh to ask again")
)

// Question asks a person whether a request may be sent.
type Question struct {
	Message string
	// State comes back with the answer. It is signed for one caller, tool and request, and counts once.
	State string
}

// Answer is a person's reply to a [Question].
type Answer struct {
	State    string
	Accepted bool
}

// CallAsking makes a call, and puts its question, if it has one, to ask. A nil ask means that there is no one to ask.
func (g *Gateway) CallAsking(ctx context.Context, call Call, ask func(message string) bool) Outcome {
	call.CanAsk = func() bool { return ask != nil }
	out := g.Call(ctx, &call)
	if out.Question == nil {
		return out
	}
	call.Answer = &Answer{State: out.Question.State, Accepted: ask(out.Question.Message)}
	return g.Call(ctx, &call)
}

// confirm returns nil with no question only when a person has accepted this very request.
func (r *run) confirm(ctx context.Context, req *request.Request) error {
	shown, _ := r.show(req)
	text := shown.String()
	if r.CanAsk == nil || !r.CanAsk() {
		return ErrCannotAsk
	} else if r.Answer == nil || r.Answer.State == "" {
		return r.ask(ctx, text)
	}
	ticket, signature, _ := strings.Cut(r.Answer.State, ":")
	expiry, _, _ := strings.Cut(ticket, "-")
	if seconds, _ := strconv.ParseInt(expiry, 10, 64); !hmac.Equal([]byte(signature), []byte(r.sign(ticket, text))) {
		return ErrForeignState
	} else if time.Now().Unix() > seconds {
		return errors.New("the confirmation has expired; make the call afresh to ask again")
	}
	switch isFirst, err := r.services.tickets.Take(ctx, "confirm "+ticket); {
	case err != nil:
		return fmt.Errorf("the confirmation cannot be checked: %w; try again later", err)
	case !isFirst:
		return errors.New("the confirmation has been used, or the server has restarted; check whether the call was done before you ask again")
	case !r.Answer.Accepted:
		return errors.New("the user did not confirm the call; do not try another way")
	}
	r.entry.Confirmed = true
	return nil
}

func (r *run) ask(ctx context.Context, text string) error {
	// The store holds the open tickets, not the used ones, so losing it can only refuse.
	ticket := strconv.FormatInt(time.Now().Add(confirmWithin).Unix(), 10) + "-" + rand.Text()
	if err := r.services.tickets.Put(ctx, "confirm "+ticket, []byte{1}, confirmWithin); err != nil {
		return fmt.Errorf("a confirmation cannot be recorded: %w; try again later", err)
	}
	r.entry.Outcome = outcomeAsked
	r.question = &Question{State: ticket + ":" + r.sign(ticket, text),
		Message: fmt.Sprintf("An agent wants to call %s. Accept to send this request:\n\n%s", r.tool.Name, r.forPerson(text))}
	return nil
}

func (r *run) sign(ticket, request string) string {
	mac := hmac.New(sha256.New, r.services.stateKey)
	_, _ = fmt.Fprintf(mac, "%q %q %q %s", ticket, r.Caller.ID, r.tool.Name, request)
	return hex.EncodeToString(mac.Sum(nil))
}

// forPerson hides only the operator's credentials, since anything else hidden could be
// used to slip something past the person, and spells out the characters that they would not see.
func (r *run) forPerson(text string) string {
	for _, secret := range r.tool.API.client.Secrets() {
		if r.redactor.Leaks([]byte(secret)) {
			text = strings.ReplaceAll(text, secret, redact.Marker)
		}
	}
	return plain.Visible(strings.ReplaceAll(text, "\r\n", "\n"))
}
