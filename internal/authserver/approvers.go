package authserver

import (
	"crypto/rand"
	"net/http"
	"strings"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/approval/page"
)

const (
	// ticketLife covers the browser's way from the provider to the approvals page.
	ticketLife  = time.Minute
	sessionLife = 8 * time.Hour
	// sessionPrefix tells a session from a key or a token without a look in the store.
	sessionPrefix = "tgs_"
)

// SignInAddress returns where an approver signs in, or "" if the settings list none.
func (s *Server) SignInAddress() string {
	if s.provider == nil || len(s.login.Approvers) == 0 {
		return ""
	}
	return s.issuer + approverPath
}

// signInApprover needs no consent page, since what comes of it goes to no client.
func (s *Server) signInApprover(w http.ResponseWriter, r *http.Request) error {
	if s.SignInAddress() == "" {
		return &refusal{status: http.StatusNotFound, reason: "this server has no server.oauth.login.approvers"}
	}
	return s.goToProvider(w, r, nil)
}

// admitApprover sends the browser to the approvals page with a ticket, which the page trades for a session.
// The address stays in the browser's history, and so holds nothing that works twice.
func (s *Server) admitApprover(w http.ResponseWriter, r *http.Request, who *person) error {
	if !s.isApprover(who) {
		return s.notListed(who, "approvers")
	}
	ticket := rand.Text()
	if err := save(r.Context(), s.records, ticketBucket, digestOf(ticket), who, ticketLife); err != nil {
		return err
	}
	address := s.settings.Approvals.URL
	if address == "" {
		address = s.issuer + page.Path
	}
	redirect(w, address+"#ticket="+ticket)
	return nil
}

func (s *Server) startSession(w http.ResponseWriter, r *http.Request) error {
	who, err := s.takeTicket(r)
	if err != nil {
		return err
	}
	if who == nil {
		const reason = "this link has been used or has expired; sign in again"
		writeJSON(w, http.StatusUnauthorized, map[string]string{"error": reason})
		return nil
	}
	session := sessionPrefix + rand.Text()
	if err := save(r.Context(), s.records, sessionBucket, digestOf(session), who, sessionLife); err != nil {
		return err
	}
	s.log.Info("an approver signed in", "approver", approverID(who))
	writeJSON(w, http.StatusOK, map[string]string{"session": session})
	return nil
}

// takeTicket returns the person of a request's ticket, to at most one request. Any other gets nil.
func (s *Server) takeTicket(r *http.Request) (*person, error) {
	name := digestOf(access.BearerOf(r.Header))
	// A made-up ticket takes no lock, for which real ones would have to wait.
	who, err := load[person](r.Context(), s.records, ticketBucket, name)
	if who == nil {
		return nil, err
	}
	err = update(r.Context(), s.records, ticketBucket, name, func(old *person) (*person, time.Duration, error) {
		who = old
		return nil, 0, nil
	})
	return who, err
}

func (s *Server) endSession(w http.ResponseWriter, r *http.Request) error {
	if err := s.records.delete(r.Context(), sessionBucket, digestOf(access.BearerOf(r.Header))); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// approverID differs from the ID of the same person's agent, whose requests are theirs to decide.
func approverID(who *person) string { return "approver:" + who.Subject }

// HasSession reports whether a request's bearer has the form of an approver's session.
func HasSession(r *http.Request) bool {
	return strings.HasPrefix(access.BearerOf(r.Header), sessionPrefix)
}

// Approver returns the caller whose session a request to the approvals page carries. They may use no tool.
func (s *Server) Approver(r *http.Request) (*access.Caller, *access.Denial) {
	who, err := load[person](r.Context(), s.records, sessionBucket, digestOf(access.BearerOf(r.Header)))
	if err != nil {
		return nil, s.denialFor(err)
	}
	if who == nil || !s.isApprover(who) {
		return nil, s.denialFor(ending("the session has ended"))
	}
	return &access.Caller{ID: approverID(who), Remote: true, Approves: true}, nil
}
