// Package approval asks a person outside the agent's client, where the agent cannot answer.
//
// Requests wait in a [Queue] in the store, so they outlive a restart, and any replica can show
// or decide them. An approval opens one identical request of the same caller, once, and nobody
// decides a request that was made with their own key. Whoever can write to the store can approve.
package approval

import (
	"time"

	"github.com/toolgate-mcp/toolgate/internal/confirm"
)

// State is how far a request has come.
type State string

// The states. A decision becomes spent when a call of the agent's has taken it.
const (
	Open     State = "open"
	Approved State = "approved"
	Rejected State = "rejected"
)

// Status is the part of a request that changes.
type Status struct {
	ID      string    `json:"id"`
	State   State     `json:"state"`
	Created time.Time `json:"created"`
	// Expires is when an open request, or a decision that no call has taken, stops counting.
	Expires time.Time `json:"expires"`

	DecidedBy string    `json:"decided_by,omitempty"`
	Decided   time.Time `json:"decided,omitzero"`
	Note      string    `json:"note,omitempty"`
	// IsSpent says that a call has taken the decision, or has withdrawn the request.
	IsSpent bool `json:"spent,omitempty"`
}

// Details are what a person is shown of a request. Its invisible characters are spelt out.
type Details struct {
	Caller  string           `json:"caller"`
	Tool    string           `json:"tool"`
	Summary string           `json:"summary"`
	Request string           `json:"request"`
	Reasons []string         `json:"reasons,omitempty"`
	Changes []confirm.Change `json:"changes,omitempty"`
}

// Item is a request as the JSON interface lists it.
type Item struct {
	Status
	Details
	// IsOwn says that it was made with the approver's own key, so that they cannot decide it.
	IsOwn bool `json:"own,omitempty"`
}

// Approver is a person with the right to decide.
type Approver struct {
	// Name goes into the audit log.
	Name string
	// Credential is as in [confirm.Request].
	Credential string
}

// Decision is an approver's answer.
type Decision struct {
	Approves bool
	Note     string
}
