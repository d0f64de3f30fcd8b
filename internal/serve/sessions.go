package serve

import (
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/internal/access"
)

// The bounds on sessions. A client that gets none can still make every call that needs no confirmation.
const (
	mostSessions          = 10000
	mostSessionsOfAccount = 500
)

// sessions knows who opened each session of an older client, so that nobody else can use it.
type sessions struct {
	accountOf func(*access.Caller) string
	owners    sync.Map // a session's id to its *access.Caller
}

// bind gives a new session to its caller, until it ends. A request outside a session has one without an id.
func (s *sessions) bind(session *mcp.ServerSession, caller *access.Caller) {
	if session.ID() == "" {
		return
	}
	s.owners.Store(session.ID(), caller)
	go func() {
		_ = session.Wait() // however it ended
		s.owners.Delete(session.ID())
	}()
}

func (s *sessions) belongsTo(id string, caller *access.Caller) bool {
	owner, ok := s.owners.Load(id)
	return ok && owner.(*access.Caller).ID == caller.ID
}

func (s *sessions) hasRoomFor(caller *access.Caller) bool {
	account := s.accountOf(caller)
	var all, own int
	for _, owner := range s.owners.Range {
		all++
		if s.accountOf(owner.(*access.Caller)) == account {
			own++
		}
	}
	return all < mostSessions && own < mostSessionsOfAccount
}
