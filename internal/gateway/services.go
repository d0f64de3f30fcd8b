package gateway

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/approval/page"
	"github.com/toolgate-mcp/toolgate/internal/audit"
	"github.com/toolgate-mcp/toolgate/internal/confirm"
	"github.com/toolgate-mcp/toolgate/internal/credential"
	"github.com/toolgate-mcp/toolgate/internal/memory"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/result"
	"github.com/toolgate-mcp/toolgate/internal/script"
	"github.com/toolgate-mcp/toolgate/internal/store"
	"github.com/toolgate-mcp/toolgate/internal/telemetry"
)

// Services are what outlives a reload: the log, the stores, the API's tokens and the audit file.
type Services struct {
	// Log removes secrets from what it is given.
	Log *slog.Logger
	// Metrics holds nil until a server that can show them sets it.
	Metrics atomic.Pointer[telemetry.Metrics]
	// Audit is nil without an audit file.
	Audit  *audit.Log
	Stores *store.Stores
	// Memory bounds what all the calls in flight hold.
	Memory *memory.Budget
	// Origin holds nil until a server that listens on HTTP sets where, such as http://127.0.0.1:8080.
	Origin atomic.Pointer[string]

	traces      *telemetry.Traces
	kept        *result.Kept
	tokens      *credential.Cache
	tickets     *confirm.Tickets
	limiter     *limiter
	scriptSlots *script.Slots
	// waitingSlots are for the scripts that wait for a person, so that they keep no other from running.
	waitingSlots   *script.Slots
	waitingScripts waitingScripts
	localPage      page.Local
	// localApprovers is kept for its count of wrong keys, which a further request must not reset.
	localApprovers atomic.Pointer[access.Authenticator]
	// notifying counts the webhook posts on their way.
	notifying sync.WaitGroup
	// accepted holds the callers whose own credential the API has accepted.
	accepted store.Cache

	// cleaner removes every credential seen, in any version of any profile.
	cleaner  atomic.Pointer[redact.Redactor]
	learning sync.Mutex
	secrets  []string
}

// NewServices starts the services that a server's settings ask for.
func NewServices(server *profile.Server, log slog.Handler) (*Services, error) {
	const acceptedBytes = 32 << 20
	s := &Services{
		Memory:       memory.NewBudget(server.HeldBytes),
		scriptSlots:  script.NewSlots(server.ScriptsAtOnce),
		waitingSlots: script.NewSlots(2 * server.ScriptsAtOnce),
		accepted:     store.NewMemoryCache(acceptedBytes),
	}
	s.learn(nil)
	s.Log = telemetry.Cleaning(log, s.Clean)

	var err error
	s.Stores, err = store.Open(server, s.Log)
	if err != nil {
		return nil, err
	}
	s.kept = &result.Kept{Cache: s.Stores.Replies, Life: server.KeptFor}
	s.tokens = credential.NewCache(s.Stores.State)
	s.tickets = &confirm.Tickets{Open: s.Stores.Tickets, Key: s.Stores.SigningKey}
	s.limiter = &limiter{rates: s.Stores.Rates, inFlight: map[string]int{}}

	if server.Audit != "" {
		s.Audit, err = audit.Open(string(server.Audit))
		if err != nil {
			return nil, err
		}
	}
	if server.Traces != "" {
		s.traces, err = telemetry.NewTraces(server.Traces, "toolgate", s.Log)
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}

// KeepRepliesOnDisk lets a later process read on from a handle, for a command that ends after one call.
// A shared store does that already. It must be called before the first call.
func (s *Services) KeepRepliesOnDisk(server *profile.Server) {
	if server.Store == "" {
		s.kept.Cache = store.NewFileCache(server.StateDir, server.KeptBytes)
	}
}

// Clean removes secrets from a message.
func (s *Services) Clean(text string) string { return s.cleaner.Load().Message(text) }

// learn adds credentials to those that are removed everywhere.
func (s *Services) learn(secrets []string) {
	s.learning.Lock()
	defer s.learning.Unlock()
	for _, secret := range secrets {
		if !slices.Contains(s.secrets, secret) {
			s.secrets = append(s.secrets, secret)
		}
	}
	s.cleaner.Store(redact.New(redact.Rules{Values: s.secrets}))
}

func (s *Services) knownSecrets() []string {
	s.learning.Lock()
	defer s.learning.Unlock()
	return slices.Clone(s.secrets)
}

// Account returns the name under which a caller's limits count. Anyone can make a credential up,
// so one gets limits of its own only after the API has accepted it.
func (s *Services) Account(c *access.Caller) string {
	if c.BaseID == "" {
		return c.ID
	}
	if mark, _ := s.accepted.Get(context.Background(), c.ID); mark != nil {
		return c.ID
	}
	return c.BaseID
}

// noteAccepted remembers for an hour that the API has accepted a caller's own credential.
func (s *Services) noteAccepted(c *access.Caller) {
	account := s.Account(c)
	if account != c.ID {
		_ = s.accepted.Put(context.Background(), account, c.ID, []byte{1}, time.Hour) // fails only for a large value
	}
}

// Close flushes and releases the services.
func (s *Services) Close() error {
	s.waitingScripts.stopAll()
	s.notifying.Wait()
	const forTraces = 3 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), forTraces)
	defer cancel()
	if err := s.traces.Close(ctx); err != nil {
		s.Log.Warn("the last traces were not sent", "error", err)
	}
	err := errors.Join(s.localPage.Close(), s.Stores.Close())
	if s.Audit != nil {
		err = errors.Join(err, s.Audit.Close())
	}
	return err
}
