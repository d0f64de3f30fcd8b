package gateway

import (
	"context"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/audit"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/result"
	"github.com/toolgate-mcp/toolgate/internal/store"
	"github.com/toolgate-mcp/toolgate/internal/telemetry"
	"github.com/toolgate-mcp/toolgate/internal/upstream"
)

// Services are what outlives a reload: the log, the stores and the audit file.
type Services struct {
	// Log removes secrets from what it is given.
	Log *slog.Logger
	// Metrics holds nil until a server that can show them sets it.
	Metrics atomic.Pointer[telemetry.Metrics]
	// Audit is nil without an audit file.
	Audit *audit.Log

	traces   *telemetry.Traces
	kept     *result.Kept
	tickets  store.Tickets
	rates    store.Rates
	proven   *store.Memory // the callers whose own credential the API has accepted
	redis    *store.Redis
	held     *upstream.Budget
	stateKey []byte
	cleaner  atomic.Pointer[redact.Redactor]

	mu       sync.Mutex
	inFlight map[string]int
	secrets  []string // every credential seen, in any version of any profile
}

// NewServices starts the services that a server's settings ask for.
func NewServices(server *profile.Server, log slog.Handler) (*Services, error) {
	const forTickets = 32 << 20
	replies, small := store.NewMemory(server.KeptBytes), store.NewMemory(forTickets)
	s := &Services{kept: &result.Kept{Store: replies, Life: server.KeptFor}, tickets: small, rates: small, proven: store.NewMemory(forTickets),
		held: upstream.NewBudget(server.HeldBytes), stateKey: []byte(rand.Text()), inFlight: map[string]int{}}
	s.Log = telemetry.Cleaning(log, s.Clean)
	s.learn(nil)
	var err error
	if server.Store != "" {
		keys, _ := hkdf.Key(sha256.New, []byte(server.StateKey), nil, "toolgate state", 64) // fails only for a longer output
		if s.redis, err = store.NewRedis(server.Store, [32]byte(keys), s.Log); err != nil {
			return nil, err
		}
		s.stateKey, s.tickets, s.rates, s.kept.Store = keys[32:], s.redis, s.redis, store.Fallback{Shared: s.redis, Local: replies}
	}
	if server.Audit != "" {
		if s.Audit, err = audit.Open(string(server.Audit)); err != nil {
			return nil, err
		}
	}
	if server.Traces != "" {
		s.traces, err = telemetry.NewTraces(server.Traces, "toolgate", s.Log)
	}
	return s, err
}

// Clean removes secrets from a message.
func (s *Services) Clean(text string) string { return s.cleaner.Load().Message(text) }

// learn adds credentials to those that are removed everywhere, and returns them all.
func (s *Services) learn(secrets []string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, secret := range secrets {
		if !slices.Contains(s.secrets, secret) {
			s.secrets = append(s.secrets, secret)
		}
	}
	s.cleaner.Store(redact.New(redact.Rules{Values: s.secrets}))
	return slices.Clone(s.secrets)
}

// Account returns the name under which a caller's limits count. Anyone can make a credential up,
// so one gets limits of its own only after the API has accepted it.
func (s *Services) Account(c *access.Caller) string {
	if c.Sponsor != "" {
		if accepted, _ := s.proven.Get(context.Background(), c.ID); accepted == nil {
			return c.Sponsor
		}
	}
	return c.ID
}

func (s *Services) prove(c *access.Caller) {
	if s.Account(c) != c.ID {
		_ = s.proven.Put(context.Background(), c.ID, []byte{1}, time.Hour) // fails only for a large value
	}
}

// enter counts a call against its caller's limits. Unless it fails, leave must follow.
func (s *Services) enter(ctx context.Context, caller string, limits *profile.Server) error {
	if limits.Rate > 0 {
		if wait := s.rates.Admit(ctx, caller, limits.Rate); wait > 0 {
			return fmt.Errorf("you are over the rate limit of %d calls a second (--rate); retry in %s", limits.Rate, (wait + time.Millisecond).Truncate(time.Millisecond))
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inFlight[caller] >= limits.InFlight {
		return fmt.Errorf("you have %d calls in flight, which is the limit (server.in_flight); retry in 1s, or when one has answered", limits.InFlight)
	}
	s.inFlight[caller]++
	return nil
}

func (s *Services) leave(caller string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inFlight[caller]--; s.inFlight[caller] == 0 {
		delete(s.inFlight, caller)
	}
}

// Close flushes and releases the services.
func (s *Services) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	if err := s.traces.Close(ctx); err != nil {
		s.Log.Warn("the last traces were not sent", "error", err)
	}
	var errs []error
	if s.redis != nil {
		errs = append(errs, s.redis.Close())
	}
	if s.Audit != nil {
		errs = append(errs, s.Audit.Close())
	}
	return errors.Join(errs...)
}
