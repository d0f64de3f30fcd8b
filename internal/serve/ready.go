package serve

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/upstream"
)

// failureFreshFor is how long requests get a failure as it is, so that a flood of them does not fetch the
// document over and over.
const failureFreshFor = 200 * time.Millisecond

// loadState is how the attempts to open the first gateway stand.
type loadState struct {
	// hurry asks for the next attempt now.
	hurry chan struct{}

	mu     sync.Mutex
	latest attempt
}

// attempt is how an attempt ended. Before the first, its number is 0.
type attempt struct {
	number  int
	failure error
	endedAt time.Time
	// next is closed when the following attempt has ended.
	next chan struct{}
}

func newLoadState() *loadState {
	return &loadState{hurry: make(chan struct{}, 1), latest: attempt{next: make(chan struct{})}}
}

func (l *loadState) lastAttempt() attempt {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.latest
}

// record ends an attempt, and wakes those who wait for it.
func (l *loadState) record(failure error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.latest.next)
	l.latest = attempt{number: l.latest.number + 1, failure: failure, endedAt: time.Now(), next: make(chan struct{})}
}

func (l *loadState) askToHurry() {
	select {
	case l.hurry <- struct{}{}:
	default: // someone has asked already
	}
}

// isPassing reports whether a failure may mend by itself, as when the document's server is down.
func isPassing(failure error) bool { return errors.As(failure, new(upstream.Unavailable)) }

// Ready returns the gateway. While there is none, it waits for an attempt to open one, and says why that failed.
func (s *Server) Ready(ctx context.Context) (*gateway.Gateway, error) {
	if g := s.gateway.Load(); g != nil {
		return g, nil
	}
	hasHurried := false
	for {
		last := s.loading.lastAttempt()
		if g := s.gateway.Load(); g != nil {
			return g, nil
		}
		switch {
		case last.failure == nil:
			// The first attempt is under way.
		case !isPassing(last.failure):
			return nil, last.failure
		case last.number == 1:
			// An API that starts beside toolgate is often a moment late, so requests wait out the first retry.
		case hasHurried || time.Since(last.endedAt) < failureFreshFor:
			return nil, last.failure
		default:
			s.loading.askToHurry()
			hasHurried = true
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-last.next:
		}
	}
}

// AwaitGateway waits until there is a gateway, through any failures. It returns false if the context ends first.
func (s *Server) AwaitGateway(ctx context.Context) bool {
	for {
		last := s.loading.lastAttempt()
		if s.gateway.Load() != nil {
			return true
		}
		select {
		case <-ctx.Done():
			return false
		case <-last.next:
		}
	}
}

// CheckLoaded waits for the first attempt to open a gateway, and returns an error unless there is one by now.
func (s *Server) CheckLoaded(ctx context.Context) error {
	if last := s.loading.lastAttempt(); last.number == 0 {
		select {
		case <-ctx.Done():
		case <-last.next:
		}
	}
	if s.gateway.Load() != nil {
		return nil
	}
	if failure := s.loading.lastAttempt().failure; failure != nil {
		return fmt.Errorf("the document never loaded: %w", failure)
	}
	return errors.New("the document was still loading when the server stopped; run toolgate check to see why")
}
