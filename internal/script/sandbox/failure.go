package sandbox

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"github.com/toolgate-mcp/toolgate/internal/script"
)

// longestMessage bounds the text of an exception, which the script can make as long as it likes.
const longestMessage = 4000

func syntaxFailure(err error, code string) *script.Failure {
	failure := &script.Failure{Message: err.Error()}
	if list, is := errors.AsType[parser.ErrorList](err); is && len(list) > 0 {
		failure.Message = "SyntaxError: " + list[0].Message
		failure.Line = list[0].File.Position(list[0].Offset).Line
	}
	if compiling, is := errors.AsType[*goja.CompilerSyntaxError](err); is && compiling.File != nil {
		failure.Message = "SyntaxError: " + compiling.Message
		failure.Line = compiling.File.Position(compiling.Offset).Line
	}
	// What the code leaves open is found only on the wrapper's line, after the code's last.
	failure.Line = min(failure.Line, strings.Count(code, "\n")+1)
	return failure
}

// failureOf describes a value that the script threw.
func (e *engine) failureOf(thrown goja.Value) *script.Failure {
	// Throwing it again is the engine's way to give the stack with which an Error was made.
	stack := e.vm.Try(func() { panic(thrown) }).Stack()
	failure := &script.Failure{Message: "a value that has no text was thrown", Line: lineIn(stack)}
	_ = e.vm.Try(func() { e.describe(thrown, failure) }) // If a getter throws in turn, the message above stands.
	if len(failure.Message) > longestMessage {
		failure.Message = strings.ToValidUTF8(failure.Message[:longestMessage], "") + "…"
	}
	return failure
}

func (e *engine) describe(thrown goja.Value, failure *script.Failure) {
	failure.Message = thrown.String()
	object, isObject := thrown.(*goja.Object)
	if !isObject {
		return
	}
	if object.ClassName() != "Error" {
		text, _ := toJSON(e.encodeResult, object)
		failure.Message = string(text)
		return
	}
	failure.Message = strings.TrimPrefix(failure.Message, "Error: ")
	if status := object.Get("status"); status != nil {
		failure.Status = int(status.ToInteger())
	}
	if body := object.Get("body"); body != nil && !goja.IsNull(body) {
		text, _ := toJSON(e.encodeResult, body)
		if int64(len(text)) <= e.script.Limits.MessageBytes {
			failure.Body = text
		}
	}
}

// lineIn returns the innermost line of a stack that is the script's own, or 0.
func lineIn(stack []goja.StackFrame) int {
	for _, frame := range stack {
		if frame.SrcName() == sourceName {
			return frame.Position().Line
		}
	}
	return 0
}

// isTypeError reports whether a failure is of the kind that using a promise as its value gives.
func isTypeError(failure *script.Failure) bool {
	return strings.HasPrefix(failure.Message, "TypeError")
}

// slips collects the signs of a missing await.
type slips struct {
	warnings   []string
	lacksAwait bool
	// unhandled are the promises that were rejected with nothing waiting for them, oldest first.
	unhandled []*goja.Promise
}

// warn keeps only the first warning of a missing await, since the others follow from the same slip.
func (s *slips) warn(warning string) {
	if !s.lacksAwait {
		s.lacksAwait = true
		s.warnings = append(s.warnings, warning)
	}
}

// noteRounded gives its warning once, whatever other warning there is.
func (s *slips) noteRounded() {
	const warning = "A returned integer has lost digits; use BigInt."
	if !slices.Contains(s.warnings, warning) {
		s.warnings = append(s.warnings, warning)
	}
}

func (s *slips) noteUnawaited(line int) {
	s.warn(fmt.Sprintf("The script did not wait for the call on line %d; is an await missing?", line))
}

func (s *slips) notePromiseAsValue() {
	s.warn("A promise was used as a value; is an await or a Promise.all missing?")
}

func (s *slips) noteUnhandled() {
	s.warn("Nothing waited for the promise that failed; is an await missing?")
}

func (s *slips) trackRejection(promise *goja.Promise, operation goja.PromiseRejectionOperation) {
	if operation == goja.PromiseRejectionReject {
		s.unhandled = append(s.unhandled, promise)
		return
	}
	s.unhandled = slices.DeleteFunc(s.unhandled, func(other *goja.Promise) bool { return other == promise })
}

func (s *slips) firstUnhandled() (reason goja.Value, exists bool) {
	if len(s.unhandled) == 0 {
		return nil, false
	}
	return s.unhandled[0].Result(), true
}
