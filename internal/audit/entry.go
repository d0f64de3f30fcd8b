package audit

import (
	"encoding/json"
	"time"
)

// Format is the version of a line's layout. A new optional key does not change it.
const Format = 1

// Outcome is what became of a call. The metrics and the traces use the same words.
type Outcome string

// The outcomes.
const (
	OK Outcome = "ok"
	// APIError means that the API answered with an error, or with a reply that cannot be shown.
	APIError Outcome = "api_error"
	// Invalid means that the arguments do not fit the document.
	Invalid Outcome = "invalid"
	// Refused means that a guard, a right or a person stopped the call.
	Refused Outcome = "refused"
	// Limited means that the caller is over a limit on calls.
	Limited Outcome = "limited"
	// Asked means that a person was asked, and has not answered yet.
	Asked Outcome = "asked"
	// Approved and Rejected are an approver's decisions, which have lines of their own.
	Approved Outcome = "approved"
	Rejected Outcome = "rejected"
	// Started is the first of the two lines of a script that may write.
	Started Outcome = "started"
	// ScriptError means that a script threw, or was stopped at a limit.
	ScriptError Outcome = "script_error"
	// Sending is the first of a write's two lines: it is about to leave.
	Sending Outcome = "sending"
	// Failed means that there was no reply, and that nothing changed.
	Failed Outcome = "failed"
	// Unknown means that there was no reply to a write that may have been done.
	Unknown Outcome = "unknown"
)

// Entry is one line. A write has two with the same ID: [Sending] before it leaves, then its outcome.
type Entry struct {
	Format int       `json:"v"`
	Time   time.Time `json:"time"`
	ID     string    `json:"id"`
	// Script is the ID of the script that made the call.
	Script string `json:"script,omitempty"`
	// Parent is the ID of the call that needed this read before it could go on.
	Parent    string          `json:"parent,omitempty"`
	Caller    string          `json:"caller"`
	Tool      string          `json:"tool"`
	Route     string          `json:"route,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Outcome   Outcome         `json:"outcome"`
	Reason    string          `json:"reason,omitempty"`
	Confirmed bool            `json:"confirmed,omitempty"`
	// DecidedBy names the approver who approved or rejected the call.
	DecidedBy string `json:"decided_by,omitempty"`
	Status    int    `json:"status,omitempty"`

	Milliseconds float64 `json:"duration_ms"`
	RequestBytes int64   `json:"request_bytes"`
	ReplyBytes   int64   `json:"reply_bytes"`
	ResultBytes  int     `json:"result_bytes"`
}
