package serve

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// The pauses between attempts to fetch the first document.
const (
	firstRetry   = 3 * time.Second
	longestRetry = 30 * time.Second
)

// Use serves a gateway that is already open.
func (s *Server) Use(g *gateway.Gateway) {
	s.publish(g)
	s.loading.record(nil)
}

// Run opens the gateway, and keeps trying while its document cannot be fetched. Then it reloads on each signal
// and at the profile's interval, with the settings that reread returns. It ends with the context, or with a
// fault at the start that no further try can mend.
func (s *Server) Run(ctx context.Context, signals <-chan os.Signal, reread func() (gateway.Config, error)) error {
	l := loader{server: s, started: s.config.Load().Server(), signals: signals, reread: reread}
	if err := l.openFirst(ctx); err != nil {
		return err
	}
	for l.awaitReload(ctx) {
		l.reload(ctx)
	}
	return nil
}

// loader gives a server its gateways.
type loader struct {
	server *Server
	// started are the settings with which the process began.
	started *profile.Server
	signals <-chan os.Signal
	reread  func() (gateway.Config, error)
}

// openFirst returns nil once the server has a gateway, or the context has ended.
func (l loader) openFirst(ctx context.Context) error {
	s := l.server
	pause := firstRetry
	for s.gateway.Load() == nil && ctx.Err() == nil {
		var err error
		wasSignalled := l.untilSignal(ctx, func(ctx context.Context) { err = s.open(ctx, s.config.Load()) })
		if wasSignalled {
			l.reload(ctx)
			continue
		}
		if err == nil || ctx.Err() != nil {
			break
		}
		s.loading.record(err)
		if !isPassing(err) {
			return err
		}
		s.log.Warn("the document is not available; trying again", "error", err)
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		case <-s.loading.hurry:
		case <-l.signals:
			l.reload(ctx)
		}
		pause = min(2*pause, longestRetry)
	}
	return nil //nolint:nilerr // an attempt that the context cut short is no fault
}

// awaitReload returns true when a reload is due, and false when the context has ended.
func (l loader) awaitReload(ctx context.Context) bool {
	var tick <-chan time.Time
	if interval := l.server.config.Load().Server().Reload; interval > 0 {
		tick = time.After(interval)
	}
	select {
	case <-ctx.Done():
		return false
	case <-l.signals:
	case <-tick:
	}
	return true
}

// reload begins again at each further signal, since a fetch that hangs must not hold up the reload that
// withdraws a key.
func (l loader) reload(ctx context.Context) {
	for {
		if wasSignalled := l.untilSignal(ctx, l.reloadOnce); !wasSignalled {
			return
		}
	}
}

// untilSignal does some work, and reports whether a signal came meanwhile. A signal ends the work's context.
func (l loader) untilSignal(ctx context.Context, work func(context.Context)) bool {
	ctx, cancel := context.WithCancel(ctx)
	wasSignalled := make(chan bool)
	go func() {
		select {
		case <-l.signals:
			cancel()
			wasSignalled <- true
		case <-ctx.Done():
			wasSignalled <- false
		}
	}()
	work(ctx)
	cancel()
	return <-wasSignalled
}

// reloadOnce leaves the old version serving if the new one is bad.
func (l loader) reloadOnce(ctx context.Context) {
	s := l.server
	if audit := s.services.Audit; audit != nil {
		if err := audit.Reopen(); err != nil {
			s.log.Error("the audit log stays in its old file", "error", err)
		}
	}
	if err := l.openAgain(ctx); err != nil && ctx.Err() == nil {
		s.log.Error("the reload failed, and the old version keeps serving", "error", err)
	}
}

func (l loader) openAgain(ctx context.Context) error {
	config, err := l.reread()
	if err != nil {
		return err
	}
	if changed := needRestart(l.started, config.Server()); changed != nil {
		l.server.log.Warn("these settings have changed, and take effect only after a restart",
			"settings", strings.Join(changed, ", "))
	}
	// Callers change even if the document is down, so that a key can always be withdrawn.
	if handler := l.server.http.Load(); handler != nil {
		if err := handler.configure(&config); err != nil {
			return err
		}
	}
	return l.server.open(ctx, &config)
}

// open opens a gateway and serves it.
func (s *Server) open(ctx context.Context, config *gateway.Config) error {
	g, err := gateway.Open(ctx, *config, s.services)
	if err != nil {
		return err
	}
	if old := s.gateway.Load(); old != nil && hasEmptyDocument(g) && !hasEmptyDocument(old) {
		g.Close()
		return errors.New("the new document has no operations")
	}
	s.config.Store(config)
	s.Use(g)
	g.Report()
	s.log.Info("ready", "tools", len(g.Tools), "mode", g.Mode())
	return nil
}

// hasEmptyDocument finds a document that was read while it was being written.
func hasEmptyDocument(g *gateway.Gateway) bool {
	return slices.ContainsFunc(g.APIs, func(a *gateway.API) bool { return len(a.Document.Operations) == 0 })
}
