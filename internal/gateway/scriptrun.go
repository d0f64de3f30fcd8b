package gateway

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/audit"
	"github.com/toolgate-mcp/toolgate/internal/confirm"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/script"
)

func (x *exchange) runReadScript(ctx context.Context, given *jsontree.Node) Result {
	return x.runScript(ctx, given.Get("code").Text(), reachesReads)
}

func (x *exchange) runWriteScript(ctx context.Context, given *jsontree.Node) Result {
	return x.runScript(ctx, given.Get("code").Text(), reachesWrites)
}

func (x *exchange) runScript(ctx context.Context, code string, reach scriptReach) Result {
	if x.call.DryRun {
		return x.fail(errors.New("a script has no dry run, since each call depends on the replies before it; try its calls one by one"))
	}
	key := x.scriptKey(code)
	run, err := x.findWaitingScript(ctx, key)
	if err == nil && run == nil {
		run, err = x.startScript(ctx, code, reach)
	}
	if err != nil {
		return x.fail(err)
	}
	return x.attend(ctx, key, run)
}

// scriptRun is a script in progress. It runs on a goroutine of its own, so that it can outlive
// the call that started it while it waits for a person.
type scriptRun struct {
	host *scriptHost
	slot *scriptSlot
	stop context.CancelCauseFunc
	// done is closed when ended or err is set.
	done  chan struct{}
	ended *script.Result
	err   error
	// question is what the script waits for, or nil.
	question *question
	// rounds counts the questions that went to the client.
	rounds int
	// hasWaited says that the store has a mark of it.
	hasWaited bool
}

func (x *exchange) startScript(ctx context.Context, code string, reach scriptReach) (*scriptRun, error) {
	limits := x.gateway.scriptLimits()
	if err := x.waitForSlot(ctx, limits.Time); err != nil {
		return nil, err
	}
	slot := &scriptSlot{account: x.account, pool: x.services.scriptSlots}

	// The code of a script that may write is on the disk before any of its writes is.
	if reach == reachesWrites {
		if err := x.announce(audit.Started); err != nil {
			slot.release()
			return nil, err
		}
	}
	ctx, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	host := newScriptHost(x, reach)
	run := &scriptRun{host: host, slot: slot, stop: stop, done: make(chan struct{})}
	go func() {
		defer close(run.done)
		defer slot.release()
		defer stop(nil)
		run.ended, run.err = script.Run(ctx, script.Script{Code: code, Tools: host.toolNames(), Limits: limits}, host)
	}()
	return run, nil
}

// attend stays with a script until it ends, or until it waits for a person who does not answer at once.
func (x *exchange) attend(ctx context.Context, key string, run *scriptRun) Result {
	run.host.bindTo(x)
	for run.awaitQuestion(ctx) {
		if err := x.markWaiting(ctx, key, run); err != nil {
			run.answer(grant{}, err)
			continue
		}
		granted, err := x.ask(ctx, *run.question)
		if isA[*confirm.Question](err) {
			err = run.countRound(err)
		}
		// A client that gives up while a person thinks may repeat the call, so the script is kept then too.
		if isUnanswered(err) || (err != nil && ctx.Err() != nil) {
			return x.leaveWaiting(key, run, err)
		}
		run.answer(granted, err)
	}
	x.forgetWaiting(ctx, key, run)
	if run.err != nil {
		return x.fail(run.err)
	}
	return x.presentScript(ctx, run.ended, run.host)
}

// countRound passes a question on, unless clients would give the call up at it: the SDKs stop after ten rounds.
func (r *scriptRun) countRound(question error) error {
	const mostRounds = 8
	r.rounds++
	if r.rounds > mostRounds {
		return fmt.Errorf("a person must confirm this call, and a script can ask only %d times; "+
			"make such calls together, with Promise.all", mostRounds)
	}
	return question
}

// awaitQuestion returns true when the script has a question, and false when it has ended.
// If the context ends first, it stops the script.
func (r *scriptRun) awaitQuestion(ctx context.Context) bool {
	select {
	case <-r.done:
		return false
	default:
	}
	if r.question != nil {
		return true
	}
	select {
	case q := <-r.host.questions:
		r.question = &q
		return true
	case <-ctx.Done():
		r.stop(context.Cause(ctx))
		<-r.done
	case <-r.done:
	}
	return false
}

func (r *scriptRun) answer(granted grant, err error) {
	r.question = nil
	select {
	case r.host.answers <- scriptAnswer{grant: granted, err: err}:
	case <-r.done:
	}
}

func (x *exchange) waitForSlot(ctx context.Context, longest time.Duration) error {
	busy := overLimit(fmt.Sprintf("too many scripts are running (server.scripts_at_once), and none ended within %s; "+
		"retry later", longest))
	ctx, cancel := context.WithTimeoutCause(ctx, longest, busy)
	defer cancel()
	return x.services.scriptSlots.Take(ctx, x.account)
}

// scriptSlot is a script's place among those that run, or among those that have come to wait for a person.
type scriptSlot struct {
	account string

	mu   sync.Mutex
	pool *script.Slots // nil once released
}

// moveTo takes a place in another pool, if that has one, and gives the present one back.
func (s *scriptSlot) moveTo(pool *script.Slots) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pool == nil || s.pool == pool || !pool.TryTake(s.account) {
		return
	}
	s.pool.Release(s.account)
	s.pool = pool
}

func (s *scriptSlot) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pool.Release(s.account)
	s.pool = nil
}
