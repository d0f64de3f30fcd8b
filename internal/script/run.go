package script

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// mostCallsAtOnce bounds the load that a Promise.all puts on an API.
const mostCallsAtOnce = 8

// run is the parent's side of one script.
type run struct {
	limits Limits
	host   Host
	// callContext outlives the script, so that a write in flight when it fails gets a known outcome.
	callContext context.Context
	// alive ends with the script. Ending it kills the process.
	alive   context.Context
	end     context.CancelCauseFunc
	process *process

	computed time.Duration
	console  strings.Builder

	calls       atomic.Int64
	queued      []Request
	inFlight    int
	settlements chan Settlement
	workers     sync.WaitGroup
}

// Run runs a script to its end. When it returns, the process is gone and no call is in flight.
// The error is for a script that could not be started; what goes wrong later is in the result.
func Run(ctx context.Context, s Script, host Host) (*Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, s.Limits.Time, s.Limits.overTime())
	defer cancel()
	alive, end := context.WithCancelCause(ctx)
	defer end(nil)
	process, err := startProcess(alive)
	if err != nil {
		return nil, err
	}
	r := &run{
		limits:      s.Limits,
		host:        host,
		callContext: ctx,
		alive:       alive,
		end:         end,
		process:     process,
		settlements: make(chan Settlement),
	}
	r.workers.Go(func() { watchMemory(alive, process, s.Limits, end) })

	result := r.converse(s)
	status := process.stop()
	if result == nil {
		result = &Result{Failure: &Failure{Message: r.whyStopped(status), IsLimit: true}}
	}
	end(nil)
	r.workers.Wait()
	result.Console = r.console.String()
	return result, nil
}

// converse takes turns with the child until it has a result. It returns nil if the child was stopped first.
func (r *run) converse(s Script) *Result {
	var next any = s
	for {
		message, err := r.takeTurn(next)
		if err != nil {
			return nil
		}
		if message.Result != nil {
			return message.Result
		}
		if err := r.accept(message.Requests); err != nil {
			return nil
		}
		r.startQueued()
		select {
		case settlement := <-r.settlements:
			r.noteEnded(settlement)
			next = settlement
		case <-r.alive.Done():
			return nil
		}
	}
}

// takeTurn sends the child something, and returns the message that ends its turn.
func (r *run) takeTurn(sending any) (Message, error) {
	started := time.Now()
	clock := time.AfterFunc(r.limits.Computing-r.computed, func() { r.end(r.limits.overComputing()) })
	defer func() {
		clock.Stop()
		r.computed += time.Since(started)
	}()
	if err := r.process.in.Encode(sending); err != nil {
		return Message{}, err
	}
	for {
		var message Message
		if err := r.process.out.Decode(&message); err != nil {
			return Message{}, err
		}
		if message.Print == "" {
			return message, nil
		}
		r.console.WriteString(message.Print)
	}
}

// accept queues a turn's calls and starts its waits. If the calls do not all fit in the limit, none is made.
func (r *run) accept(requests []Request) error {
	for _, request := range requests {
		if request.Call == nil {
			r.workers.Go(func() { r.wait(request) })
			continue
		}
		if err := r.countCall(); err != nil {
			return err
		}
		r.queued = append(r.queued, request)
	}
	return nil
}

func (r *run) countCall() error {
	if r.calls.Add(1) > int64(r.limits.Calls) {
		r.end(r.limits.overCalls())
	}
	return context.Cause(r.alive)
}

// startQueued starts calls in the order in which the script made them.
func (r *run) startQueued() {
	for len(r.queued) > 0 && r.inFlight < mostCallsAtOnce {
		request := r.queued[0]
		r.queued = r.queued[1:]
		r.inFlight++
		r.workers.Go(func() { r.call(request) })
	}
}

func (r *run) noteEnded(s Settlement) {
	if s.endsCall {
		r.inFlight--
	}
}

func (r *run) call(request Request) {
	last := Settlement{ID: request.ID, IsLast: true, endsCall: true}
	if err := r.host.Call(r.callContext, *request.Call, output{run: r, id: request.ID}); err != nil {
		last.Error = asAPIError(err)
	}
	r.settle(last)
}

// asAPIError gives every error the one form that the protocol has for them.
func asAPIError(err error) *APIError {
	if apiError, is := errors.AsType[*APIError](err); is {
		return apiError
	}
	return &APIError{Message: err.Error()}
}

func (r *run) wait(request Request) {
	select {
	case <-time.After(request.Wait):
		r.settle(Settlement{ID: request.ID, IsLast: true})
	case <-r.alive.Done():
	}
}

func (r *run) settle(s Settlement) {
	select {
	case r.settlements <- s:
	case <-r.alive.Done():
	}
}

// output is the [Output] of one request.
type output struct {
	run *run
	id  int
}

func (o output) Give(value []byte) { o.run.settle(Settlement{ID: o.id, Value: value}) }
func (o output) NextPage() error   { return o.run.countCall() }

// whyStopped explains a process that ended without a result.
func (r *run) whyStopped(status int) string {
	cause := context.Cause(r.alive)
	if limit, isLimit := errors.AsType[limitError](cause); isLimit {
		return limit.Error()
	}
	if cause != nil {
		return "the call was cancelled"
	}
	if status == ExitOutOfMemory {
		return r.limits.overMemory().Error()
	}
	return fmt.Sprintf("its process ended with status %d, most likely over data that is too large or too deeply nested", status)
}
