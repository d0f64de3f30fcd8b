package approval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Why a decision is not taken.
var (
	ErrNotFound = errors.New("there is no such request, or it has expired")
	ErrDecided  = errors.New("the request has been decided already")
	ErrOwn      = errors.New("the request was made with your own key or token, so another approver must decide it")
)

// Decide records an approver's answer to an open request, and returns that request.
func (q *Queue) Decide(ctx context.Context, id string, approver Approver, decision Decision) (Item, error) {
	// Nobody decides what cannot be shown to them.
	details, err := q.details(ctx, id)
	if err != nil {
		return Item{}, err
	}
	item := Item{Details: details}
	err = q.updateLedger(ctx, ledgerKeyOf(id), func(l *ledger, now time.Time) error {
		e := l.byID(id)
		switch {
		case e == nil || l.Server != q.Server || !now.Before(e.Expires):
			return ErrNotFound
		case e.State != Open:
			return ErrDecided
		case e.Credential == approver.Credential:
			return ErrOwn
		}
		e.State = Rejected
		if decision.Approves {
			e.State = Approved
		}
		e.DecidedBy = approver.Name
		e.Decided = now
		e.Note = decision.Note
		e.Expires = now.Add(q.Settings.Expire)
		item.Status = e.Status
		return nil
	})
	return item, err
}

// Lister is [Queue.ListOpen] or [Queue.ListRecent].
type Lister func(context.Context, Approver) ([]Item, error)

// ListOpen returns the requests that wait for a person, the oldest first.
func (q *Queue) ListOpen(ctx context.Context, approver Approver) ([]Item, error) {
	now := time.Now()
	entries, err := q.entries(ctx, func(e *entry) bool { return e.State == Open && e.counts(now) })
	if err != nil {
		return nil, err
	}
	slices.SortFunc(entries, func(a, b *entry) int { return a.Created.Compare(b.Created) })
	return q.items(ctx, entries, approver)
}

// ListRecent returns the latest decisions, the newest first.
func (q *Queue) ListRecent(ctx context.Context, approver Approver) ([]Item, error) {
	now := time.Now()
	entries, err := q.entries(ctx, func(e *entry) bool { return e.isRecent(now) })
	if err != nil {
		return nil, err
	}
	slices.SortFunc(entries, func(a, b *entry) int { return b.Decided.Compare(a.Decided) })
	return q.items(ctx, entries[:min(len(entries), mostRecent)], approver)
}

// entries returns those of all of this server's callers that match.
func (q *Queue) entries(ctx context.Context, matches func(*entry) bool) ([]*entry, error) {
	stored, err := q.Store.List(ctx, ledgerBucket)
	if err != nil {
		return nil, err
	}
	var entries []*entry
	for _, data := range stored {
		l, err := parseLedger(data)
		if err != nil {
			return nil, err
		}
		for _, e := range l.Entries {
			if l.Server == q.Server && matches(e) {
				entries = append(entries, e)
			}
		}
	}
	return entries, nil
}

func (q *Queue) items(ctx context.Context, entries []*entry, approver Approver) ([]Item, error) {
	items := []Item{}
	for _, e := range entries {
		details, err := q.details(ctx, e.ID)
		if errors.Is(err, ErrNotFound) {
			continue // its call is about to store them
		}
		if err != nil {
			return nil, err
		}
		items = append(items, Item{Status: e.Status, Details: details, IsOwn: e.Credential == approver.Credential})
	}
	return items, nil
}

func (q *Queue) details(ctx context.Context, id string) (Details, error) {
	data, err := q.Store.Get(ctx, detailsBucket, id)
	if err != nil {
		return Details{}, err
	}
	if data == nil {
		return Details{}, ErrNotFound
	}
	var stored storedDetails
	// A person must not decide on the part of a request that this version happens to understand.
	if err := json.Unmarshal(data, &stored); err != nil || stored.Format != storedFormat {
		return Details{}, fmt.Errorf("the stored request %s is damaged, or is from a later toolgate", id)
	}
	return stored.Details, nil
}
