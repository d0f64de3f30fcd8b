package gateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/audit"
	"github.com/toolgate-mcp/toolgate/internal/files"
	"github.com/toolgate-mcp/toolgate/internal/gate"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/result"
	"github.com/toolgate-mcp/toolgate/internal/telemetry"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/upstream"
)

// Call is one use of a tool.
type Call struct {
	Caller *access.Caller
	Name   string
	// Arguments is a JSON object, or empty.
	Arguments []byte
	// ListedOnly refuses a tool that search mode keeps out of the list.
	ListedOnly bool
	// DryRun returns the request in place of sending it.
	DryRun bool
	// CanAsk, if set, reports whether a person can be asked to confirm. Answer is what they said to an earlier [Question].
	CanAsk func() bool
	Answer *Answer
	// Progress, if set, hears how many bytes of a file transfer are done. A total of 0 is unknown.
	Progress func(done, total int64)
}

// Outcome is a call's result, or a question to answer first.
type Outcome struct {
	result.Result
	Question *Question
	// Status is the API's, or 0 if it gave none.
	Status int
	// Cause is why there is no reply, or nil. The result says it in words.
	Cause error
}

// run is a call on its way.
type run struct {
	*Gateway
	*Call
	started    time.Time
	entry      audit.Entry
	tool       *Tool // nil until the call has come to one of an API's
	arguments  *jsontree.Node
	fields     []string
	isIndirect bool
	redactor   *redact.Redactor
	question   *Question
}

// Call makes a call. Whatever goes wrong is a result with IsError, in words for the model.
func (g *Gateway) Call(ctx context.Context, call *Call) Outcome {
	return g.perform(ctx, call, func(ctx context.Context, r *run) (result.Result, error) {
		if !g.offers(call.Caller, call.Name) {
			return result.Result{}, r.unknown(call.Name)
		} else if call.ListedOnly && !g.Lists(call.Caller, call.Name) {
			return result.Result{}, fmt.Errorf("%s is not in the tool list; call it through %s or %s", call.Name, tool.CallReadTool, tool.CallWriteTool)
		}
		t, nesting := g.byName[call.Name], g.APIs[0].Profile.Limits.Nesting
		if t != nil {
			nesting = t.API.Profile.Limits.Nesting
		}
		arguments, err := parseArguments(call.Arguments, g.config.CallBytes(), nesting)
		if err != nil {
			return result.Result{}, err
		} else if r.arguments = arguments; t == nil {
			return r.own(ctx, arguments)
		}
		return r.callAPI(ctx, t, arguments)
	})
}

// perform does what every call needs around its work: limits, recovery, and the record of it.
func (g *Gateway) perform(ctx context.Context, call *Call, work func(context.Context, *run) (result.Result, error)) (out Outcome) {
	r := &run{Gateway: g, Call: call, started: time.Now(), redactor: g.services.cleaner.Load()}
	r.entry.Outcome = outcomeRefused
	ctx = g.services.traces.Start(ctx)
	var err error
	defer func() {
		if cause := recover(); cause != nil {
			g.services.Log.Error("a call panicked", "tool", call.Name, "panic", cause, "stack", string(debug.Stack()))
			err = &upstream.Failure{Cause: errors.New("toolgate hit a fault of its own, which is in its log"), MayHaveArrived: r.entry.Outcome == outcomeSending}
		}
		if err != nil {
			out.Result = r.explain(err)
		}
		out.Question, out.Status, out.Cause = r.question, r.entry.Status, err
		r.record(ctx, &out)
	}()
	account := g.services.Account(call.Caller)
	if err = g.services.enter(ctx, account, g.server); err != nil {
		r.entry.Outcome = outcomeLimited
		return out
	}
	defer g.services.leave(account)
	if out.Result, err = work(ctx, r); err == nil && r.entry.Outcome == outcomeRefused {
		r.entry.Outcome = outcomeOK
	}
	return out
}

func parseArguments(data []byte, limit int64, nesting int) (*jsontree.Node, error) {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if len(bytes.TrimSpace(data)) == 0 {
		return jsontree.NewObject(), nil
	} else if int64(len(data)) > limit {
		return nil, fmt.Errorf("the arguments are larger than the limit of %d bytes (limits.call_bytes); send less, or give a file by path or URL", limit)
	}
	arguments, err := jsontree.ParseUnique(data, nesting)
	if arguments.Kind() == jsontree.String {
		arguments, err = jsontree.ParseUnique([]byte(arguments.Text()), nesting)
	}
	switch {
	case errors.Is(err, jsontree.ErrTooDeep):
		return nil, fmt.Errorf("the arguments are %w; flatten them, or the operator can raise limits.nesting", err)
	case err != nil:
		return nil, fmt.Errorf("the arguments are not valid JSON: %w", err)
	case arguments.Kind() == jsontree.Null:
		return jsontree.NewObject(), nil
	case arguments.Kind() != jsontree.Object:
		return nil, fmt.Errorf("the arguments must be an object of names and values, not %s", arguments.Kind())
	}
	return arguments, nil
}

// explain turns an error into a result.
func (r *run) explain(err error) result.Result {
	r.entry.Reason = r.redactor.Message(err.Error())
	text := "Nothing was sent: " + r.entry.Reason
	if !strings.HasSuffix(text, `"?`) { // a suggestion ends the sentence itself
		text += "."
	}
	failure, failed := errors.AsType[*upstream.Failure](err)
	switch {
	case failed && failure.MayHaveArrived:
		r.entry.Outcome, text = outcomeUnknown, "The call failed: "+r.entry.Reason+". "+result.OutcomeUnknown
	case failed:
		r.entry.Outcome, text = outcomeFailed, "The call failed: "+r.entry.Reason+"."
	case errors.As(err, new(request.Faults)):
		r.entry.Outcome, text = outcomeInvalid, "Nothing was sent. Correct the arguments and call again:\n- "+r.entry.Reason
	case errors.As(err, new(gate.Refusal)):
		text = "Refused, and nothing was sent:\n- " + r.entry.Reason
	}
	return result.Result{Text: text, IsError: true}
}

// identify notes which of an API's tools the call has come to.
func (r *run) identify(t *Tool, arguments *jsontree.Node) {
	r.tool, r.arguments, r.redactor = t, arguments, t.API.redactor
	if r.Caller.Bearer != "" && r.Caller.IsOAuth {
		r.redactor = r.redactor.With(r.Caller.Bearer)
	}
}

func (r *run) callAPI(ctx context.Context, t *Tool, arguments *jsontree.Node) (result.Result, error) {
	r.identify(t, arguments)
	a := t.API
	if t.Entry.Lacks != nil {
		return result.Result{}, fmt.Errorf("this tool needs %s, which the operator has not set", strings.Join(t.Entry.Lacks, " and "))
	} else if err := a.client.Unreachable(); err != nil {
		return result.Result{}, err
	}
	req, err := request.Build(t.Tool, arguments, r.config.Lenient)
	if err != nil && slices.ContainsFunc(arguments.Fields(), func(m jsontree.Member) bool { return t.Argument(m.Key) == nil && t.Hides(m.Key) }) {
		return result.Result{}, gate.Refusal{err.Error()}
	} else if err != nil {
		return result.Result{}, err
	}
	passage, err := a.gate.Admit(req, func(other *tool.Tool) bool { return mayUse(r.Caller, other) })
	if err != nil {
		return result.Result{}, err
	}
	if t.Confirm && !r.DryRun {
		if err := r.confirm(ctx, req); err != nil || r.question != nil {
			return result.Result{}, err
		}
	}
	return r.send(ctx, req, passage)
}

func (r *run) identity() (upstream.Identity, error) {
	c := r.Caller
	who := upstream.Identity{Unverified: c.Unverified}
	if name := r.tool.API.Profile.API.CallerCredential.Header; name != "" {
		who.Own = strings.TrimSpace(c.Header.Get(name))
	}
	if c.IsOAuth {
		if who.Token = c.Bearer; strings.Contains(who.Own, c.Bearer) {
			return who, errors.New("the token for this server cannot also be your credential for the API; send one that the API issued")
		}
	}
	return who, nil
}

// timeout is the cause of a call that ran out of time.
type timeout struct{ api *API }

func (t timeout) Error() string {
	return fmt.Sprintf("the API did not finish within the time limit of %s (api.timeout)", t.api.Profile.API.Timeout)
}

func (r *run) send(ctx context.Context, req *request.Request, passage *gate.Passage) (result.Result, error) {
	t, a := r.tool, r.tool.API
	who, err := r.identity()
	if err != nil {
		return result.Result{}, err
	} else if r.DryRun {
		return r.dryRun(ctx, req, who)
	}
	credentials, err := a.client.Authorize(ctx, t.Operation, who)
	if err != nil {
		return result.Result{}, err
	} else if credentials.Secrets != nil {
		r.redactor = r.redactor.With(credentials.Secrets...)
	}
	payload, err := req.Open(func(source string) (*files.File, error) { return r.openFile(ctx, source) })
	if err != nil {
		return result.Result{}, err
	}
	defer payload.Close()
	answered := &result.Call{Tool: t.Tool, Shaper: t.shaper, Caller: r.Caller.ID, Redactor: r.redactor, Arguments: r.arguments,
		Path: req.Path, Query: req.Query, Fields: t.Entry.Fields, MaySave: r.mayUseDisk(), Progress: r.Progress}
	if len(r.fields) > 0 {
		answered.Fields = r.fields
	}
	if payload != nil {
		r.entry.RequestBytes = payload.Length
		for _, file := range payload.Files {
			answered.FileNames = append(answered.FileNames, file.Name)
		}
	}
	if err := r.announce(); err != nil {
		return result.Result{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, a.Profile.API.Timeout, timeout{a})
	defer cancel()
	telemetry.Propagate(ctx, req.Header)
	reply, err := a.client.Send(ctx, &upstream.Call{Request: req, Payload: payload, Credentials: credentials,
		Redirect: passage.Redirect, Leaks: r.redactor.Leaks, Progress: r.Progress}, r.services.held)
	if err != nil {
		return result.Result{}, err
	}
	defer reply.Close()
	if who.Own != "" && reply.Status/100 == 2 {
		r.services.prove(r.Caller)
	}
	answered.Reached = passage.Reached
	rendered := a.renderer.Render(ctx, answered, reply)
	if r.isIndirect {
		rendered.Structured = nil
	}
	if r.entry.Outcome, r.entry.Status, r.entry.ReplyBytes = outcomeOK, reply.Status, reply.Received; rendered.IsError {
		r.entry.Outcome = outcomeAPIError
	}
	return rendered, nil
}

func (r *run) mayUseDisk() bool { return !r.Caller.Remote || r.tool.API.Profile.Files.RemoteCallers }

func (r *run) openFile(ctx context.Context, source string) (file *files.File, err error) {
	a := r.tool.API
	switch {
	case files.IsURL(source):
		file, err = a.files.Fetch(ctx, source, r.Progress)
	case r.mayUseDisk():
		file, err = a.files.OpenPath(source)
	default:
		err = errors.New("a remote caller cannot use the server's files; give a URL, or the operator can set files.remote_callers")
	}
	if err == nil && file.Size == 0 && a.Profile.Files.RefuseEmpty {
		return nil, errors.Join(errors.New("it is empty; give a file with content"), file.Close())
	}
	return file, err
}
