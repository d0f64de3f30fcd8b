package serve

import (
	"context"
	"errors"
	"sync"
	"time"
)

// recordTime is how long cancelled calls get to write their audit lines.
const recordTime = 2 * time.Second

var errStopping = errors.New("the server is stopping")

// callGroup is the calls in flight on one transport. It lets the transport end them before the process ends,
// so that a write which hangs is recorded as one whose outcome is unknown.
type callGroup struct {
	mu       sync.Mutex
	isClosed bool
	// cancels has the way to end each call, by the call's context.
	cancels map[context.Context]context.CancelCauseFunc
	running sync.WaitGroup
}

func newCallGroup() *callGroup {
	return &callGroup{cancels: map[context.Context]context.CancelCauseFunc{}}
}

// enter adds a call. Its context also ends when the group stops, and when waiting does, unless that is nil.
// Unless enter fails, leave must follow.
func (g *callGroup) enter(ctx, waiting context.Context) (_ context.Context, leave func(), err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.isClosed {
		return nil, nil, errStopping
	}
	g.running.Add(1)
	ctx, cancel := context.WithCancelCause(ctx)
	g.cancels[ctx] = cancel
	forgetCaller := func() bool { return false }
	if waiting != nil {
		forgetCaller = context.AfterFunc(waiting, func() { cancel(context.Cause(waiting)) })
	}
	leave = func() {
		forgetCaller()
		cancel(nil)
		g.remove(ctx)
	}
	return ctx, leave, nil
}

func (g *callGroup) remove(call context.Context) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.cancels, call)
	g.running.Done()
}

func (g *callGroup) cancelAll() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, cancel := range g.cancels {
		cancel(errStopping)
	}
}

// stop takes no more calls, and lets those in flight run until grace ends. Then it cancels them,
// and waits for them to be recorded.
func (g *callGroup) stop(grace context.Context) {
	g.mu.Lock()
	g.isClosed = true
	g.mu.Unlock()
	ended := whenDone(&g.running)
	select {
	case <-ended:
	case <-grace.Done():
	}
	g.cancelAll()
	select {
	case <-ended:
	case <-time.After(recordTime):
	}
}

// whenDone returns a channel that is closed when a group has no members left.
func whenDone(group *sync.WaitGroup) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	return done
}
