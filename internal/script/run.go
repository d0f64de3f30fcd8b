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

	running, computing stopwatch
	console            strings.Builder

	calls atomic.Int64
	// queued start or resume a call each, and paused resume one each after the next Unblock.
	queued, paused []func()
	inFlight       int
	pauses         chan func()
	settlements    chan Settlement
	workers        sync.WaitGroup
}

// Run runs a script to its end. When it returns, the process is gone and no call is in flight.
// The error is for a script that could not be started; what goes wrong later is in the result.
func Run(ctx context.Context, s Script, host Host) (*Result, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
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
		running:     stopwatch{left: s.Limits.Time, timeUp: func() { cancel(s.Limits.overTime()) }},
		computing:   stopwatch{left: s.Limits.Computing, timeUp: func() { end(s.Limits.overComputing()) }},
		pauses:      make(chan func()),
		settlements: make(chan Settlement),
	}
	r.running.start()
	defer r.running.pause()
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
		next, err = r.nextSettlement()
		if err != nil {
			return nil
		}
	}
}

// nextSettlement runs calls until one has something for the script.
func (r *run) nextSettlement() (Settlement, error) {
	for r.alive.Err() == nil {
		r.startQueued()
		if r.inFlight == 0 && len(r.paused) > 0 {
			r.unblock()
			continue
		}
		select {
		case settlement := <-r.settlements:
			if settlement.endsCall {
				r.inFlight--
			}
			return settlement, nil
		case resume := <-r.pauses:
			r.inFlight--
			r.paused = append(r.paused, resume)
		case <-r.alive.Done():
		}
	}
	return Settlement{}, context.Cause(r.alive)
}

func (r *run) unblock() {
	r.running.pause()
	defer r.running.start()
	r.host.Unblock(r.alive)
	r.queued = r.paused
	r.paused = nil
}

// takeTurn sends the child something, and returns the message that ends its turn.
func (r *run) takeTurn(sending any) (Message, error) {
	r.computing.start()
	defer r.computing.pause()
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
		r.queued = append(r.queued, func() {
			r.workers.Go(func() { r.call(request) })
		})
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
		start := r.queued[0]
		r.queued = r.queued[1:]
		r.inFlight++
		start()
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

func (o output) Pause() error {
	alive := o.run.alive
	resumed := make(chan struct{})
	select {
	case o.run.pauses <- func() { close(resumed) }:
	case <-alive.Done():
	}
	select {
	case <-resumed:
	case <-alive.Done():
	}
	return context.Cause(alive)
}

// whyStopped explains a process that ended without a result.
func (r *run) whyStopped(status int) string {
	cause := context.Cause(r.alive)
	if limit, isLimit := errors.AsType[Stop](cause); isLimit {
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
