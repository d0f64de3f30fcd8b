package script

// The two processes take turns, in gob on the child's standard streams. The parent sends a
// [Script], and later one [Settlement] at a time. The child answers each with a [Message] that
// ends its turn, after any number that only print. So the parent always knows whether the
// script is computing or waiting.

import "time"

// Message is what the child sends.
type Message struct {
	// Print is console output. A message that has any says nothing else.
	Print string
	// Requests are those that the script made in this turn.
	Requests []Request
	// Result is set when the script has ended. Its Console is empty.
	Result *Result
}

// Request asks for a call or, without one, for a wait.
type Request struct {
	ID   int
	Call *Call
	Wait time.Duration
}

// Settlement is the parent's answer to a [Request], or a part of it.
type Settlement struct {
	ID int
	// Value is JSON. A request gets one, or for [Call.All] one for each page, before IsLast.
	Value []byte
	// IsLast ends the request, with Error or else with the values so far.
	IsLast bool
	Error  *APIError

	// endsCall stays in the parent, which has room for another call now.
	endsCall bool
}

// ExitOutOfMemory is the status with which the child ends itself when it passes its limit.
const ExitOutOfMemory = 3
