package approval

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Each caller has a small ledger, which is changed under the store's lock and read again and again
// by a call that waits. A request's details never change, and are stored apart under its ID.
const (
	ledgerBucket  = "approvals"
	detailsBucket = "approval-details"
	// storedFormat is the version of both.
	storedFormat = 1

	// A decision is listed as a recent one for this long, if it is among a caller's latest.
	recentFor  = 24 * time.Hour
	mostRecent = 20
)

type ledger struct {
	Format int `json:"v"`
	// Server tells apart the servers that share a store or a state folder.
	Server  string   `json:"server"`
	Entries []*entry `json:"entries"`
}

type entry struct {
	Status
	// Fingerprint is the same for identical requests of one caller.
	Fingerprint string `json:"fingerprint"`
	Credential  string `json:"credential"`
	// Grounds are those that the person is shown. A repeat of the call does not change them.
	Grounds []string `json:"grounds,omitempty"`
}

type storedDetails struct {
	Format int `json:"v"`
	Details
}

// counts reports whether an entry still waits for a person, or holds a decision for a call.
func (e *entry) counts(now time.Time) bool { return !e.IsSpent && now.Before(e.Expires) }

func (e *entry) isRecent(now time.Time) bool {
	return e.State != Open && now.Before(e.Decided.Add(recentFor))
}

func (l *ledger) find(matches func(*entry) bool) *entry {
	if i := slices.IndexFunc(l.Entries, matches); i >= 0 {
		return l.Entries[i]
	}
	return nil
}

// standing returns the request with this fingerprint that still counts, or nil.
func (l *ledger) standing(fingerprint string, now time.Time) *entry {
	return l.find(func(e *entry) bool { return e.Fingerprint == fingerprint && e.counts(now) })
}

func (l *ledger) hasStanding(now time.Time) bool {
	return l.find(func(e *entry) bool { return e.counts(now) }) != nil
}

func (l *ledger) byID(id string) *entry {
	return l.find(func(e *entry) bool { return e.ID == id })
}

func (l *ledger) countOpen(now time.Time) int {
	open := 0
	for _, e := range l.Entries {
		if e.State == Open && e.counts(now) {
			open++
		}
	}
	return open
}

// prune drops what neither counts nor is recent, and returns the IDs dropped.
func (l *ledger) prune(now time.Time) (dropped []string) {
	var kept []*entry
	past := 0
	for _, e := range slices.Backward(l.Entries) {
		switch {
		case e.counts(now):
			kept = append(kept, e)
		case e.isRecent(now) && past < mostRecent:
			kept = append(kept, e)
			past++
		default:
			dropped = append(dropped, e.ID)
		}
	}
	slices.Reverse(kept)
	l.Entries = kept
	return dropped
}

func parseLedger(data []byte) (*ledger, error) {
	l := &ledger{Format: storedFormat}
	if data == nil {
		return l, nil
	}
	if err := json.Unmarshal(data, l); err != nil {
		return nil, fmt.Errorf("a stored list of approvals is damaged: %w", err)
	}
	if l.Format != storedFormat {
		return nil, fmt.Errorf("a stored list of approvals has format %d, which is from a later toolgate", l.Format)
	}
	if slices.Contains(l.Entries, nil) {
		return nil, errors.New("a stored list of approvals is damaged: it has an empty entry")
	}
	return l, nil
}

func (q *Queue) readLedger(ctx context.Context, key string) (*ledger, error) {
	data, err := q.Store.Get(ctx, ledgerBucket, key)
	if err != nil {
		return nil, err
	}
	return parseLedger(data)
}

// updateLedger changes a ledger under the store's lock.
func (q *Queue) updateLedger(ctx context.Context, key string, change func(l *ledger, now time.Time) error) error {
	var dropped []string
	err := q.Store.Update(ctx, ledgerBucket, key, func(old []byte) ([]byte, time.Duration, error) {
		l, err := parseLedger(old)
		if err != nil {
			return nil, 0, err
		}
		now := time.Now().UTC()
		if err := change(l, now); err != nil {
			return nil, 0, err
		}
		l.Server = q.Server
		dropped = l.prune(now)
		data, err := json.Marshal(l)
		return data, q.storedFor(), err
	})
	if err != nil {
		return err
	}
	for _, id := range dropped {
		_ = q.Store.Delete(ctx, detailsBucket, id) // what is left expires by itself
	}
	return nil
}

// storedFor is the longest that a request can matter: open, then decided, and listed as recent.
func (q *Queue) storedFor() time.Duration {
	return q.Settings.Expire + max(q.Settings.Expire, recentFor)
}

// digest names some texts in hexadecimal, so that no two lists of them share a name.
func digest(texts ...string) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", texts)
	return hex.EncodeToString(hash.Sum(nil))
}
