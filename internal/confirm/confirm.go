// Package confirm asks a person whether a request may be sent.
//
// An [Asker] succeeds only when a person has accepted that very request, and one
// acceptance counts once. A question that is put through the agent's client trusts that
// client to show it to a person; package approval asks where the agent cannot answer.
package confirm

import (
	"context"
	"errors"
)

// Request is what a person is asked about.
type Request struct {
	// Caller and Tool say who wants to make which call.
	Caller, Tool string
	// Account is the name under which the caller's limits count.
	Account string
	// Exact is the whole request as text. An acceptance is bound to it.
	Exact string
	// Shown is Exact as a person should see it: without the operator's credentials, and
	// with invisible characters spelt out.
	Shown string
	// Credential tells the key or token with which the call was made from all others.
	Credential string
	// Summary says what the request means, in the words of the profile's ask, and Reasons why a person is needed.
	Summary string
	Reasons []string
	// Grounds name the guards behind those reasons. A yes covers no others.
	Grounds []string
	// Changes are the fields that an edit would change, where its target was read first.
	Changes []Change
}

// Change is one field of an edit, with its values as JSON. An empty value means that the field is absent.
type Change struct {
	Field  string `json:"field"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// Acceptance is a person's yes.
type Acceptance struct {
	// By names them, if toolgate knows who they are.
	By string
	// Grounds are those of the request as the person saw it, which may have been in an earlier call.
	Grounds []string
}

// Asker is a way to reach a person.
type Asker interface {
	// Ask succeeds if a person has accepted the request. Any error means that it must not be sent.
	Ask(ctx context.Context, request Request) (Acceptance, error)
}

// ErrCannotAsk means that there is no way to reach a person.
var ErrCannotAsk = errors.New("a person must confirm this call, and this client cannot ask them; " +
	"ask the user to do it themselves, or to use a client that supports elicitation")

// Nobody is the [Asker] of a call that has no way to reach a person.
type Nobody struct{}

// Ask refuses with [ErrCannotAsk].
func (Nobody) Ask(context.Context, Request) (Acceptance, error) { return Acceptance{}, ErrCannotAsk }
