package serve

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/upstream"
)

// loader is how the attempts to open a gateway stand.
type loader struct {
	mu      sync.Mutex
	failure error
	// attempt is closed when the attempt under way, or else the next one, ends.
	attempt  chan struct{}
	hurry    chan struct{}
	failedAt time.Time
}

func newLoader() loader { return loader{attempt: make(chan struct{}), hurry: make(chan struct{}, 1)} }

func (l *loader) settle(failure error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.attempt)
	l.attempt, l.failure, l.failedAt = make(chan struct{}), failure, time.Now()
}

// Ready returns the gateway. While there is none, it waits for an attempt to open one, and says why that failed.
func (s *Server) Ready(ctx context.Context) (*gateway.Gateway, error) {
	if g := s.gateway.Load(); g != nil {
		return g, nil
	}
	s.mu.Lock()
	attempt, failure, isFresh := s.attempt, s.failure, time.Since(s.failedAt) < 200*time.Millisecond
	s.mu.Unlock()
	if s.gateway.Load() == nil && !isFresh && (failure == nil || errors.As(failure, new(upstream.Unavailable))) {
		if failure != nil {
			select {
			case s.hurry <- struct{}{}:
			default:
			}
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-attempt:
		}
	}
	if g := s.gateway.Load(); g != nil {
		return g, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return nil, s.failure
}

// Use serves a gateway that is already open.
func (s *Server) Use(g *gateway.Gateway) {
	s.publish(g)
	s.settle(nil)
}

// Keep opens the gateway, and keeps trying while its document cannot be fetched. Then it
// reloads on each signal and at the profile's interval, with what reread returns. It ends
// with the context, or with a fault at the start that no further try can mend.
func (s *Server) Keep(ctx context.Context, signals <-chan os.Signal, reread func() (gateway.Config, error)) error {
	const firstRetry, longestPause = 3 * time.Second, 30 * time.Second
	reload := func() {
		for again := true; again; {
			again = isSignalled(ctx, signals, func(ctx context.Context) { s.reload(ctx, reread) })
		}
	}
	for tries, pause := 1, firstRetry; s.gateway.Load() == nil; tries, pause = tries+1, min(2*pause, longestPause) {
		var g *gateway.Gateway
		var err error
		if isSignalled(ctx, signals, func(ctx context.Context) { g, err = gateway.Open(ctx, *s.config.Load(), s.services) }) {
			reload()
			continue
		}
		switch {
		case err == nil:
			s.Use(g)
			s.report(g)
			continue
		case ctx.Err() != nil:
			return nil //nolint:nilerr // it was told to stop
		case !errors.As(err, new(upstream.Unavailable)):
			s.settle(err)
			return err
		case tries > 1: // clients wait out the first retry
			s.settle(err)
		}
		s.log.Warn("the document is not available; trying again", "error", err)
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		case <-s.hurry:
		case <-signals:
			reload()
		}
	}
	for {
		var tick <-chan time.Time
		if interval := s.config.Load().Server().Reload; interval > 0 {
			tick = time.After(interval)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-signals:
		case <-tick:
		}
		reload()
	}
}

// isSignalled does some work, and reports whether a signal cut it short.
// A fetch that hangs must not hold up the reload that withdraws a key.
func isSignalled(ctx context.Context, signals <-chan os.Signal, work func(context.Context)) bool {
	ctx, cancel := context.WithCancel(ctx)
	signalled := make(chan bool)
	go func() {
		select {
		case <-signals:
			cancel()
			signalled <- true
		case <-ctx.Done():
			signalled <- false
		}
	}()
	work(ctx)
	cancel()
	return <-signalled
}

func (s *Server) report(g *gateway.Gateway) {
	g.Report()
	s.log.Info("ready", "tools", len(g.Tools), "mode", g.Mode())
}

// reload leaves the old version serving if the new one is bad.
func (s *Server) reload(ctx context.Context, reread func() (gateway.Config, error)) {
	if audit := s.services.Audit; audit != nil {
		if err := audit.Reopen(); err != nil {
			s.log.Error("the audit log stays in its old file", "error", err)
		}
	}
	config, err := reread()
	// Callers change even if the document is down, so that a key can always be withdrawn.
	if w := s.web.Load(); w != nil && err == nil {
		err = w.configure(&config)
	}
	var g *gateway.Gateway
	if err == nil {
		g, err = gateway.Open(ctx, config, s.services)
	}
	if old := s.gateway.Load(); err == nil && old != nil && hasEmptyDocument(g) && !hasEmptyDocument(old) {
		err = errors.New("the new document has no operations")
	}
	if err != nil {
		if ctx.Err() == nil {
			s.log.Error("the reload failed, and the old version keeps serving", "error", err)
		}
		return
	}
	s.config.Store(&config)
	s.Use(g)
	s.report(g)
}

// hasEmptyDocument finds a document that was read while it was being written.
func hasEmptyDocument(g *gateway.Gateway) bool {
	return slices.ContainsFunc(g.APIs, func(a *gateway.API) bool { return len(a.Document.Operations) == 0 })
}
