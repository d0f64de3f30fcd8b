// Package script runs a model's JavaScript in a child process of this program.
//
// The child has no credentials, environment, files or network. All it can do is ask this
// side for calls, which a [Host] makes. A script that passes a limit is ended by killing
// its process, so it harms no other call. The package judges no call: the host does.
package script

import (
	"context"
	"sync/atomic"
	"time"
)

// ChildArgument is the first argument with which the program is started as a script's process.
const ChildArgument = "toolgate-script-sandbox"

// enabled is about the whole program: without the line in its main that makes it a sandbox
// when asked to, starting it again would run something else.
var enabled atomic.Bool

// Enable records that this program answers [ChildArgument]. Package sandbox calls it.
func Enable() { enabled.Store(true) }

// IsEnabled reports whether this program can run scripts.
func IsEnabled() bool { return enabled.Load() }

// Script is one run.
type Script struct {
	// Code is the body of an async function.
	Code string
	// Tools are the names that Object.keys(tools) gives. The host decides what can be called.
	Tools  []string
	Limits Limits
}

// Limits bound a run.
type Limits struct {
	// Calls counts each page of an .all() too.
	Calls int
	// Time is from start to end. Computing is the part of it in which the script is not waiting.
	Time, Computing time.Duration
	MemoryBytes     int64
	// MessageBytes bounds what the script returns, and the arguments of each call.
	MessageBytes int64
}

// Call is a script's use of a tool.
type Call struct {
	Tool string
	// Arguments is a JSON value.
	Arguments []byte
	// All asks for the items of every page.
	All bool
	// Line is where the script made the call, and Number grows with each call that it makes.
	Line, Number int
}

// Host makes a script's calls. It must be safe for concurrent use.
type Host interface {
	// Call makes a call, and gives its JSON value to out; for [Call.All], an array for each page.
	// The script gets an error as an exception, with a status and a body if it is an [*APIError].
	Call(ctx context.Context, call Call, out Output) error
	// Unblock is called when every call in progress is in [Output.Pause], and the script can make no
	// other. They all go on when it returns. The time that it takes is not the script's.
	Unblock(ctx context.Context)
}

// Output takes a call's values.
type Output interface {
	// Give returns when the script has the value, or has ended.
	Give(value []byte)
	// NextPage counts one more request against the limit on calls. If it fails, the script is ending.
	NextPage() error
	// Pause returns after the next [Host.Unblock]. If it fails, the script has ended.
	Pause() error
}

// APIError is an API's own refusal of a call.
type APIError struct {
	Message string
	Status  int
	// Body is the reply as a JSON value, or nil.
	Body []byte
}

func (e *APIError) Error() string { return e.Message }

// Result is how a script ended. Its text is the script's own, and so untrusted.
type Result struct {
	// Value is what the script returned as JSON, or nil for nothing.
	Value []byte
	// Console is what it printed.
	Console string
	// Failure is nil if it ran to its end.
	Failure *Failure
	// Warnings are toolgate's own sentences about likely slips.
	Warnings []string
}

// Failure is an exception that the script did not catch, or the limit that ended it.
type Failure struct {
	Message string
	// IsLimit says that toolgate ended the script, and that Message is in its own words.
	IsLimit bool
	// Line is 0 if it is not known.
	Line int
	// Status and Body are those of an [APIError].
	Status int
	Body   []byte
}
