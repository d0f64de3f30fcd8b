package sandbox

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dop251/goja"

	"github.com/toolgate-mcp/toolgate/internal/script"
)

// pendingRequest is a call or a wait that the parent has yet to answer.
type pendingRequest struct {
	call            *script.Call // nil for a wait
	resolve, reject func(any) error
	// failure is made when the call is, so that its stack has the script's line.
	failure *goja.Object
	value   goja.Value
	items   []any
}

// toolbox is the script's tools object. Any name gives a function, so that the parent can
// answer a misspelt one with the name that was meant.
type toolbox struct{ engine *engine }

func (t toolbox) Has(name string) bool      { return slices.Contains(t.engine.script.Tools, name) }
func (t toolbox) Keys() []string            { return t.engine.script.Tools }
func (toolbox) Set(string, goja.Value) bool { return false }
func (toolbox) Delete(string) bool          { return false }

func (t toolbox) Get(name string) goja.Value {
	// The language itself looks these up on any object that is awaited or printed.
	if (name == "then" || name == "toJSON") && !t.Has(name) {
		return nil
	}
	e := t.engine
	function := func(all bool) *goja.Object {
		return e.vm.ToValue(func(given goja.FunctionCall) goja.Value {
			return e.call(name, all, given)
		}).(*goja.Object)
	}
	one := function(false)
	_ = one.Set("all", function(true)) // a new function takes any property
	return one
}

// call asks the parent for a call, and returns the promise of its value.
func (e *engine) call(tool string, all bool, given goja.FunctionCall) goja.Value {
	if len(given.Arguments) > 1 {
		e.throw(fmt.Errorf("%s takes one object with all its arguments, the body's fields among them", tool))
	}
	arguments, err := toJSON(e.encodeArguments, given.Argument(0))
	if err != nil {
		e.throw(err)
	}
	if limit := e.script.Limits.MessageBytes; int64(len(arguments)) > limit {
		e.throw(fmt.Errorf("the arguments of %s are larger than the limit of %d bytes (limits.call_bytes)", tool, limit))
	}
	failure, err := e.vm.New(e.vm.Get("Error"))
	if err != nil {
		e.throw(err)
	}
	call := &script.Call{Tool: tool, Arguments: arguments, All: all, Line: lineIn(e.vm.CaptureCallStack(0, nil))}
	return e.request(script.Request{Call: call}, failure)
}

// sleep returns a promise that the parent settles after some milliseconds.
func (e *engine) sleep(milliseconds int64) goja.Value {
	// The parent keeps a timer for each, so their number is bounded like that of calls.
	if len(e.pending) > e.script.Limits.Calls {
		e.throw(errors.New("too many timers are set at once"))
	}
	milliseconds = min(milliseconds, e.script.Limits.Time.Milliseconds())
	return e.request(script.Request{Wait: time.Duration(milliseconds) * time.Millisecond}, nil)
}

func (e *engine) request(request script.Request, failure *goja.Object) goja.Value {
	promise, resolve, reject := e.vm.NewPromise()
	e.lastID++
	request.ID = e.lastID
	if request.Call != nil {
		request.Call.Number = request.ID
	}
	e.pending[request.ID] = &pendingRequest{call: request.Call, resolve: resolve, reject: reject, failure: failure}
	e.requests = append(e.requests, request)
	return e.vm.ToValue(promise)
}

// firstPendingCall returns the line of the oldest call that has no answer yet.
func (e *engine) firstPendingCall() (line int, exists bool) {
	oldest := e.lastID + 1
	for id, request := range e.pending {
		if request.call != nil && id < oldest {
			oldest = id
			line = request.call.Line
		}
	}
	return line, oldest <= e.lastID
}

// settle takes the parent's answer, and runs the script until it waits again.
func (e *engine) settle(s script.Settlement) script.Message {
	request := e.pending[s.ID]
	var err error
	if s.IsLast {
		delete(e.pending, s.ID)
		err = e.conclude(request, s.Error)
	} else {
		err = e.collect(request, s.Value)
	}
	if err != nil {
		return e.crash(err)
	}
	return e.endTurn()
}

// collect keeps a call's value, or one more page of its items.
func (e *engine) collect(request *pendingRequest, data []byte) error {
	var err error
	if request.call.All {
		request.items, err = newDecoder(e.vm, data).appendItems(request.items)
	} else {
		request.value, err = newDecoder(e.vm, data).whole()
	}
	return err
}

func (e *engine) conclude(request *pendingRequest, failure *script.APIError) error {
	switch {
	case failure != nil:
		return e.reject(request, failure)
	case request.call == nil:
		return request.resolve(goja.Undefined())
	case request.call.All:
		return request.resolve(e.vm.NewArray(request.items...))
	}
	return request.resolve(request.value)
}

func (e *engine) reject(request *pendingRequest, failure *script.APIError) error {
	body := goja.Null()
	if failure.Body != nil {
		var err error
		body, err = newDecoder(e.vm, failure.Body).whole()
		if err != nil {
			return err
		}
	}
	thrown := request.failure
	err := errors.Join(
		thrown.Set("message", failure.Message),
		thrown.Set("status", failure.Status),
		thrown.Set("body", body),
	)
	if err != nil {
		return err
	}
	return request.reject(thrown)
}
