package page

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/approval"
	"github.com/toolgate-mcp/toolgate/internal/origin"
)

const (
	// A page that has asked within watchedFor is taken to be in front of the person.
	watchedFor = 6 * time.Second
	// reopenAfter keeps an agent that repeats its call from filling the screen with tabs.
	reopenAfter = 20 * time.Second
	// ticketLife is how long a browser has to start.
	ticketLife = 5 * time.Minute
)

// localApprover is whoever sits at the browser that was opened.
var localApprover = approval.Approver{Name: "browser", Credential: "browser"}

// Local serves the page on loopback, for a server that has no HTTP side of its own. The zero value is ready.
//
// It opens the person's browser with a ticket that counts once, since other programs can read a
// command line. The page trades that for a session, which lasts as long as the process.
type Local struct {
	mu      sync.Mutex
	server  *http.Server
	link    string
	handler Handler
	// Both hold only digests, so a lookup's time tells nothing of a secret.
	tickets  map[[sha256.Size]byte]time.Time
	sessions map[[sha256.Size]byte]bool

	lastSeen, lastOpened time.Time
}

// Show serves a handler, and opens it with open unless the person is looking at it. It returns the
// page's address, which holds no secret. The handler's own Authenticate admits further approvers.
func (l *Local) Show(handler Handler, open func(address string) error) (link string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.handler = handler
	if l.server == nil {
		if err := l.listen(); err != nil {
			return "", fmt.Errorf("the approvals page cannot be served on loopback: %w", err)
		}
	}
	if time.Since(l.lastSeen) < watchedFor || time.Since(l.lastOpened) < reopenAfter {
		return l.link, nil
	}
	ticket := rand.Text()
	if err := open(l.link + "#ticket=" + ticket); err != nil {
		return l.link, fmt.Errorf("no browser could be opened: %w; the operator can set BROWSER", err)
	}
	l.tickets[sha256.Sum256([]byte(ticket))] = time.Now().Add(ticketLife)
	l.lastOpened = time.Now()
	return l.link, nil
}

func (l *Local) listen() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	l.link = "http://" + listener.Addr().String() + Path
	l.tickets = map[[sha256.Size]byte]time.Time{}
	l.sessions = map[[sha256.Size]byte]bool{}
	server := &http.Server{Handler: http.HandlerFunc(l.serve), ReadTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // it ends at Close
	l.server = server
	return nil
}

func (l *Local) serve(w http.ResponseWriter, r *http.Request) {
	switch {
	case !origin.IsLoopback(r.Host): // a site's name that was made to resolve to this machine
		writeError(w, http.StatusForbidden, "the page answers only to a loopback address")
	case r.Method == http.MethodPost && r.URL.Path == Path+"/session":
		l.startSession(w, r)
	case r.Method == http.MethodDelete && r.URL.Path == Path+"/session":
		l.endSession(w, r)
	case r.URL.Path == Path || strings.HasPrefix(r.URL.Path, Path+"/"):
		l.admittingSessions().ServeHTTP(w, r)
	default:
		writeError(w, http.StatusNotFound, "the page is at "+Path)
	}
}

// admittingSessions returns the handler with the browser's sessions as further approvers.
func (l *Local) admittingSessions() Handler {
	l.mu.Lock()
	defer l.mu.Unlock()
	handler := l.handler
	others := handler.Authenticate
	handler.Authenticate = func(r *http.Request) (approval.Approver, *Denial) {
		if l.hasSession(r) {
			return localApprover, nil
		}
		return others(r)
	}
	return handler
}

func bearerDigest(r *http.Request) [sha256.Size]byte {
	return sha256.Sum256([]byte(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")))
}

func (l *Local) hasSession(r *http.Request) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.sessions[bearerDigest(r)] {
		return false
	}
	l.lastSeen = time.Now()
	return true
}

func (l *Local) startSession(w http.ResponseWriter, r *http.Request) {
	setProtectiveHeaders(w.Header())
	l.mu.Lock()
	defer l.mu.Unlock()
	ticket := bearerDigest(r)
	expires := l.tickets[ticket]
	delete(l.tickets, ticket)
	if time.Now().After(expires) {
		writeError(w, http.StatusUnauthorized, "this link has been used or has expired; the agent's next try opens a new one")
		return
	}
	session := rand.Text()
	l.sessions[sha256.Sum256([]byte(session))] = true
	writeJSON(w, http.StatusOK, map[string]string{"session": session})
}

func (l *Local) endSession(w http.ResponseWriter, r *http.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.sessions, bearerDigest(r))
	w.WriteHeader(http.StatusNoContent)
}

// Close stops serving the page.
func (l *Local) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.server == nil {
		return nil
	}
	return l.server.Close()
}
