// Package confirm asks a person whether a request may be sent.
//
// An [Asker] returns nil only when a person has accepted that very request, and one
// acceptance counts once. A question that is put through the agent's client trusts that
// client to show it to a person.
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
}

// Asker is a way to reach a person.
type Asker interface {
	// Ask returns nil if a person has accepted the request. Any error means that it must not be sent.
	Ask(ctx context.Context, request Request) error
}

// ErrCannotAsk means that there is no way to reach a person.
var ErrCannotAsk = errors.New("a person must confirm this call, and this client cannot ask them; " +
	"ask the user to do it themselves, or to use a client that supports elicitation")

// Nobody is the [Asker] of a call that has no way to reach a person.
type Nobody struct{}

// Ask refuses with [ErrCannotAsk].
func (Nobody) Ask(context.Context, Request) error { return ErrCannotAsk }
