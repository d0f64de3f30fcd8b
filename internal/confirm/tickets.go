package confirm

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/store"
)

// answerWithin is how long a person has to answer a [Question].
const answerWithin = 10 * time.Minute

// ErrForeignState is an answer to a question about some other request, or to none.
var ErrForeignState = errors.New("the confirmation is not for this caller, tool and arguments, or a file has changed; " +
	"make the call afresh to ask again")

// Tickets ties each answer to its question. A question's state is "EXPIRY-RANDOM:SIGNATURE",
// and the part before the colon is its ticket.
type Tickets struct {
	// Open holds the tickets that await an answer, not the used ones, so losing it can only refuse.
	Open store.Cache
	// Key signs the states. Replicas need the same one.
	Key []byte
}

func storeKey(ticket string) string { return "confirm " + ticket }

// issue opens a ticket for a request, and returns its state.
func (t *Tickets) issue(ctx context.Context, request Request) (string, error) {
	expiry := time.Now().Add(answerWithin).Unix()
	ticket := strconv.FormatInt(expiry, 10) + "-" + rand.Text()
	grounds, _ := json.Marshal(request.Grounds) // plain text
	if err := t.Open.Put(ctx, request.Account, storeKey(ticket), grounds, answerWithin); err != nil {
		return "", fmt.Errorf("a confirmation cannot be recorded: %w; try again later", err)
	}
	return ticket + ":" + t.sign(ticket, request), nil
}

// redeem spends the ticket of a state, and returns the grounds on which it was issued. It fails
// unless the ticket is for this request and is still open.
func (t *Tickets) redeem(ctx context.Context, state string, request Request) ([]string, error) {
	ticket, signature, _ := strings.Cut(state, ":")
	if !hmac.Equal([]byte(signature), []byte(t.sign(ticket, request))) {
		return nil, ErrForeignState
	}
	if hasExpired(ticket) {
		return nil, errors.New("the confirmation has expired; make the call afresh to ask again")
	}
	stored, readErr := t.Open.Get(ctx, storeKey(ticket))
	wasOpen, takeErr := t.Open.Take(ctx, storeKey(ticket))
	if err := cmp.Or(readErr, takeErr); err != nil {
		return nil, fmt.Errorf("the confirmation cannot be checked: %w; try again later", err)
	}
	if !wasOpen {
		return nil, errors.New("the confirmation has been used, or the server has restarted; " +
			"check whether the call was done before you ask again")
	}
	var grounds []string
	err := json.Unmarshal(stored, &grounds)
	return grounds, err
}

func hasExpired(ticket string) bool {
	expiry, _, _ := strings.Cut(ticket, "-")
	seconds, err := strconv.ParseInt(expiry, 10, 64)
	return err != nil || time.Now().Unix() > seconds
}

func (t *Tickets) sign(ticket string, request Request) string {
	mac := hmac.New(sha256.New, t.Key)
	fmt.Fprintf(mac, "%q %q %q %s", ticket, request.Caller, request.Tool, request.Exact)
	return hex.EncodeToString(mac.Sum(nil))
}
