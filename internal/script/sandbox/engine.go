package sandbox

import (
	"errors"
	"fmt"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"github.com/toolgate-mcp/toolgate/internal/script"
)

const (
	// sourceName tells the script's own lines from the helpers' in a stack.
	sourceName = "script"
	// deepestCalls turns endless recursion into an error with a line.
	deepestCalls = 5000
)

// engine is one script with what it waits for.
type engine struct {
	vm     *goja.Runtime
	script script.Script
	// These are the helpers' forms of JSON.stringify. The first refuses a number that JSON would get wrong.
	encodeArguments, encodeResult goja.Callable
	// hasTimers tells whether a timer has neither fired nor been cleared.
	hasTimers goja.Callable

	// main is the promise of the script's function.
	main    *goja.Promise
	pending map[int]*pendingRequest
	lastID  int
	// requests are those of this turn.
	requests []script.Request
	slips    slips
}

func newEngine(s script.Script, send func(string)) (*engine, error) {
	e := &engine{vm: goja.New(), script: s, pending: map[int]*pendingRequest{}}
	// Otherwise a sourceMappingURL comment in evaluated code would have the parser read a file.
	e.vm.SetParserOptions(parser.WithDisableSourceMaps)
	e.vm.SetMaxCallStackSize(deepestCalls)
	e.vm.SetPromiseRejectionTracker(e.slips.trackRejection)
	return e, e.install(&console{send: send})
}

// start runs the script up to its first wait.
func (e *engine) start() script.Message {
	program, failure := compile(e.script.Code)
	if failure != nil {
		return script.Message{Result: &script.Result{Failure: failure}}
	}
	value, err := e.vm.RunProgram(program)
	if err != nil {
		return e.crash(err)
	}
	promise, isPromise := value.Export().(*goja.Promise)
	if !isPromise {
		return e.crash(errors.New("SyntaxError: the code closes a brace that it did not open"))
	}
	e.main = promise
	return e.endTurn()
}

// compile makes the code the body of an async function. That starts on the code's own first
// line, so that line numbers are the model's.
func compile(code string) (*goja.Program, *script.Failure) {
	source := `(async function () {` + code + "\n})()"
	tree, err := parser.ParseFile(nil, sourceName, source, 0, parser.WithDisableSourceMaps)
	if err != nil {
		return nil, syntaxFailure(err, code)
	}
	program, err := goja.CompileAST(tree, false)
	if err != nil {
		return nil, syntaxFailure(err, code)
	}
	return program, nil
}

// endTurn tells the parent what the script now waits for, or how it ended.
func (e *engine) endTurn() script.Message {
	if e.main.State() == goja.PromiseStateRejected {
		return e.fail(e.failureOf(e.main.Result()))
	}
	if e.main.State() == goja.PromiseStateFulfilled && !e.hasWorkLeft() {
		return e.finish()
	}
	if len(e.pending) == 0 {
		return e.fail(&script.Failure{Message: "it waits for a promise that nothing will settle", IsLimit: true})
	}
	message := script.Message{Requests: e.requests}
	e.requests = nil
	return message
}

// hasWorkLeft reports whether a script that has returned still has a call or a timer pending,
// and warns of it. That work is done all the same, or a forgotten await would lose a write.
func (e *engine) hasWorkLeft() bool {
	if line, isCalling := e.firstPendingCall(); isCalling {
		e.slips.noteUnawaited(line)
		return true
	}
	hasTimers, err := e.hasTimers(goja.Undefined())
	if err != nil || !hasTimers.ToBoolean() {
		return false
	}
	e.slips.warn("The script returned before a timer had fired, so that was waited for; is an await or a clearTimeout missing?")
	return true
}

func (e *engine) finish() script.Message {
	if reason, exists := e.slips.firstUnhandled(); exists {
		e.slips.noteUnhandled()
		return e.fail(e.failureOf(reason))
	}
	value, err := toJSON(e.encodeResult, e.main.Result())
	if err != nil {
		return e.crash(err)
	}
	if limit := e.script.Limits.MessageBytes; int64(len(value)) > limit {
		message := fmt.Sprintf("it returned %d bytes, and the limit is %d (limits.call_bytes); return only the answer",
			len(value), limit)
		return e.fail(&script.Failure{Message: message, IsLimit: true})
	}
	return script.Message{Result: &script.Result{Value: value, Warnings: e.slips.warnings}}
}

// crash ends the script with an error that reached Go, not the script's promise.
func (e *engine) crash(err error) script.Message {
	if overflow, is := errors.AsType[*goja.StackOverflowError](err); is {
		return e.fail(&script.Failure{Message: "RangeError: too much recursion", Line: lineIn(overflow.Stack())})
	}
	if exception, is := errors.AsType[*goja.Exception](err); is {
		return e.fail(e.failureOf(exception.Value()))
	}
	return e.fail(&script.Failure{Message: err.Error()})
}

func (e *engine) fail(failure *script.Failure) script.Message {
	if line, isCalling := e.firstPendingCall(); isCalling && isTypeError(failure) {
		e.slips.noteUnawaited(line)
	}
	return script.Message{Result: &script.Result{Failure: failure, Warnings: e.slips.warnings}}
}

// toJSON returns a value as JSON, or nil for undefined.
func toJSON(encode goja.Callable, value goja.Value) ([]byte, error) {
	text, err := encode(goja.Undefined(), value)
	if err != nil || goja.IsUndefined(text) {
		return nil, err
	}
	return []byte(text.String()), nil
}

// throw raises a JavaScript error from a function that the script has called.
func (e *engine) throw(err error) {
	if exception, is := errors.AsType[*goja.Exception](err); is {
		panic(exception)
	}
	panic(e.vm.NewTypeError("%s", err.Error()))
}
