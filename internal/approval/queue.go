package approval

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/confirm"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/store"
)

const (
	// pollInterval is how often a waiting call looks for a decision, which another replica may have made.
	pollInterval = 150 * time.Millisecond
	// largestRequest is more than a person can review, and bounds what a caller can store.
	largestRequest = 1 << 20
	// An ID is the key of its caller's ledger, and then a random part.
	ledgerKeyLength = 16
	randomLength    = 10
)

// Queue is one server's requests for approval.
type Queue struct {
	Store store.Store
	// Server is the same on all the replicas of one server.
	Server   string
	Settings profile.Approvals
}

// Messenger tells people about a request that waits for them.
type Messenger interface {
	// Announce is called whenever a call begins to wait. It returns what to tell the model if nobody decides.
	Announce(item Item, isNew bool) *Undecided
}

// Asker is a [confirm.Asker] that puts requests in a queue, and waits a while for their decision.
type Asker struct {
	Queue     *Queue
	Messenger Messenger
}

// Undecided is the error of a call whose request is still open.
type Undecided struct {
	// Link is the page's address, which holds no secret.
	Link string
	// Problem says why the person may not have been told, or is nil.
	Problem error
}

func (u *Undecided) Error() string {
	text := "a person must approve this call, and nobody has decided yet. Tell the user that it waits at " + u.Link +
		" and then repeat the call with the same arguments"
	if u.Problem != nil {
		text += " (" + u.Problem.Error() + ")"
	}
	return text
}

// Rejection is the error of a call whose request was rejected.
type Rejection struct{ By, Note string }

func (r *Rejection) Error() string {
	if r.Note == "" {
		return "an approver rejected this call; do not try another way"
	}
	return fmt.Sprintf("an approver rejected this call, with the note %q; do not try another way", r.Note)
}

// Ask takes the decision on an identical request if there is one, and otherwise opens a request and waits.
func (a Asker) Ask(ctx context.Context, request confirm.Request) (confirm.Acceptance, error) {
	item, isNew, err := a.Queue.open(ctx, request)
	if err != nil {
		return confirm.Acceptance{}, err
	}
	status := item.Status
	if status.State == Open {
		undecided := a.Messenger.Announce(item, isNew)
		status, err = a.Queue.await(ctx, item.ID)
		if err != nil {
			return confirm.Acceptance{}, err
		}
		if status.State == Open {
			return confirm.Acceptance{}, undecided
		}
	}
	return a.Queue.spend(ctx, status)
}

// open returns the request that is identical to this one and still counts, or opens a new one.
func (q *Queue) open(ctx context.Context, request confirm.Request) (item Item, isNew bool, err error) {
	if len(request.Shown) > largestRequest {
		return Item{}, false, errors.New("a person must approve this call, and at over 1 MB it is too large to review; split it")
	}
	key := q.ledgerKey(request.Account)
	fingerprint := fingerprintOf(request)
	item.Details = detailsOf(request)
	isFull := false
	err = q.updateLedger(ctx, key, func(l *ledger, now time.Time) error {
		if same := l.standing(fingerprint, now); same != nil {
			item.Status = same.Status
			return store.ErrUnchanged
		}
		isFull = l.countOpen(now) >= q.Settings.Open
		if isFull {
			return store.ErrUnchanged
		}
		isNew = true
		id := key + strings.ToLower(rand.Text()[:randomLength])
		item.Status = Status{ID: id, State: Open, Created: now, Expires: now.Add(q.Settings.Expire)}
		l.Entries = append(l.Entries, &entry{
			Status:      item.Status,
			Fingerprint: fingerprint,
			Credential:  request.Credential,
			Grounds:     request.Grounds,
		})
		return nil
	})
	if err != nil {
		return Item{}, false, unavailable(err)
	}
	if isFull {
		return Item{}, false, fmt.Errorf("a person must approve this call, and you already have %d requests waiting, "+
			"which is the limit (server.approvals.open); wait until they are decided", q.Settings.Open)
	}
	if item.State == Open {
		err = q.keepDetails(ctx, item)
	}
	return item, isNew, err
}

func (q *Queue) ledgerKey(account string) string { return digest(q.Server, account)[:ledgerKeyLength] }

func fingerprintOf(request confirm.Request) string {
	return digest(request.Caller, request.Tool, request.Exact)
}

// Withdraw is for a call that no longer needs a person, as when its budget has room again. It takes
// back an identical request that is still open. It reports whether one has been decided instead,
// which the call must then heed. describe is called only if the account has a request that still counts.
func (q *Queue) Withdraw(
	ctx context.Context, account string, describe func() (confirm.Request, error),
) (isDecided bool, err error) {
	key := q.ledgerKey(account)
	l, err := q.readLedger(ctx, key)
	if err != nil {
		return false, unavailable(err)
	}
	if !l.hasStanding(time.Now()) {
		return false, nil
	}
	request, err := describe()
	if err != nil {
		return false, err
	}
	fingerprint := fingerprintOf(request)
	if l.standing(fingerprint, time.Now()) == nil {
		return false, nil
	}
	err = q.updateLedger(ctx, key, func(l *ledger, now time.Time) error {
		same := l.standing(fingerprint, now)
		isDecided = same != nil && same.State != Open
		if same == nil || isDecided {
			return store.ErrUnchanged
		}
		same.IsSpent = true
		return nil
	})
	if err != nil {
		return false, unavailable(err)
	}
	return isDecided, nil
}

func detailsOf(request confirm.Request) Details {
	return Details{
		Caller:  request.Caller,
		Tool:    request.Tool,
		Summary: request.Summary,
		Request: request.Shown,
		Reasons: request.Reasons,
		Changes: request.Changes,
	}
}

// keepDetails stores a request's details unless it has some: they must not change under a person's eyes.
func (q *Queue) keepDetails(ctx context.Context, item Item) error {
	err := q.Store.Update(ctx, detailsBucket, item.ID, func(old []byte) ([]byte, time.Duration, error) {
		if old != nil {
			return nil, 0, store.ErrUnchanged
		}
		data, err := json.Marshal(storedDetails{Format: storedFormat, Details: item.Details})
		return data, q.storedFor(), err
	})
	if err != nil {
		return unavailable(err)
	}
	return nil
}

// await returns a request's status once it is decided, or when the wait is over.
func (q *Queue) await(ctx context.Context, id string) (Status, error) {
	deadline := time.Now().Add(q.Settings.Wait)
	for time.Now().Before(deadline) {
		select {
		case <-ctx.Done():
			return Status{}, context.Cause(ctx)
		case <-time.After(min(pollInterval, time.Until(deadline))):
		}
		l, err := q.readLedger(ctx, ledgerKeyOf(id))
		if err != nil {
			return Status{}, unavailable(err)
		}
		e := l.byID(id)
		if e == nil || !time.Now().Before(e.Expires) {
			return Status{}, errExpired
		}
		if e.State != Open {
			return e.Status, nil
		}
	}
	return Status{State: Open}, nil
}

var errExpired = errors.New("the request for approval has expired or was withdrawn; make the call afresh to ask again")

// spend takes a decision for one call. Every call that waited hears of a rejection, and only one gets an approval.
func (q *Queue) spend(ctx context.Context, decided Status) (confirm.Acceptance, error) {
	isFirst := false
	var grounds []string
	err := q.updateLedger(ctx, ledgerKeyOf(decided.ID), func(l *ledger, now time.Time) error {
		e := l.byID(decided.ID)
		if e == nil || !e.counts(now) {
			return store.ErrUnchanged
		}
		isFirst = true
		grounds = e.Grounds
		e.IsSpent = true
		return nil
	})
	switch {
	case err != nil:
		return confirm.Acceptance{}, unavailable(err)
	case decided.State != Approved:
		return confirm.Acceptance{}, &Rejection{By: decided.DecidedBy, Note: decided.Note}
	case !isFirst:
		return confirm.Acceptance{}, errors.New("an identical call has used the approval; check its result before you ask again")
	}
	return confirm.Acceptance{By: decided.DecidedBy, Grounds: grounds}, nil
}

func ledgerKeyOf(id string) string { return id[:min(len(id), ledgerKeyLength)] }

func unavailable(err error) error {
	return fmt.Errorf("approvals cannot be reached: %w; try again later, or tell the operator", err)
}
