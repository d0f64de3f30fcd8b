// Package page serves the approvals page and its JSON interface.
//
// The page itself holds no request. It fetches them with a bearer credential, and no cookie
// exists, so neither a link nor another site can act for a person. Text from a model or an API is
// only ever set as text, and the page's policy lets nothing load from elsewhere.
package page

import (
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/approval"
	"github.com/toolgate-mcp/toolgate/internal/plain"
)

// Path is where the page is, below a server's root.
const Path = "/approvals"

const (
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
	longestNote = 1000
)

//go:embed page.html page.css page.js
var assets embed.FS

// Denial is why a request is not an approver's.
type Denial struct {
	Status int
	Reason string
}

// Handler serves [Path] and what is below it. Whoever mounts it checks the Host header.
type Handler struct {
	Queue *approval.Queue
	// Authenticate returns the approver whose credential a request carries.
	Authenticate func(*http.Request) (approval.Approver, *Denial)
	// SignIn is the address at which a person signs in for the page, or "" if they enter a key.
	SignIn string
	// Decided hears of each decision.
	Decided func(approval.Item)
}

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	setProtectiveHeaders(w.Header())
	if err := new(http.CrossOriginProtection).Check(r); err != nil {
		writeError(w, http.StatusForbidden, "another site cannot decide a request")
		return
	}
	name := strings.Trim(strings.TrimPrefix(r.URL.Path, Path), "/")
	wantsJSON := strings.Contains(r.Header.Get("Accept"), "application/json")
	switch {
	case r.Method == http.MethodPost && name != "":
		h.decide(w, r, name)
	case r.Method != http.MethodGet:
		writeError(w, http.StatusMethodNotAllowed, "GET lists the requests, and POST to "+Path+"/ID decides one")
	case name == "" && wantsJSON:
		h.list(w, r, h.Queue.ListOpen)
	case name == "recent":
		h.list(w, r, h.Queue.ListRecent)
	case name == "" && r.URL.Path == Path:
		http.ServeFileFS(w, r, assets, "page.html")
	case name == "page.css" || name == "page.js":
		http.ServeFileFS(w, r, assets, name)
	default:
		// The address is relative, so that it holds behind a proxy that adds a prefix.
		w.Header().Set("Location", ".."+Path)
		w.WriteHeader(http.StatusSeeOther)
	}
}

// ServeStyle serves the page's style sheet, which the pages for signing in share.
func ServeStyle(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, assets, "page.css") }

func setProtectiveHeaders(header http.Header) {
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Frame-Options", "DENY")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")
}

// admit returns the request's approver, or answers that it has none.
func (h Handler) admit(w http.ResponseWriter, r *http.Request) (approval.Approver, bool) {
	approver, denial := h.Authenticate(r)
	if denial == nil {
		return approver, true
	}
	if denial.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	writeJSON(w, denial.Status, map[string]string{"error": denial.Reason, "sign_in": h.SignIn})
	return approval.Approver{}, false
}

func (h Handler) list(w http.ResponseWriter, r *http.Request, items approval.Lister) {
	approver, isAdmitted := h.admit(w, r)
	if !isAdmitted {
		return
	}
	listed, err := items(r.Context(), approver)
	if err != nil {
		writeError(w, http.StatusServiceUnavailable, err.Error())
		return
	}
	body, _ := json.Marshal(listed) // plain data
	// The page asks every few seconds, and mostly nothing has changed.
	tag := fmt.Sprintf(`"%x"`, sha256.Sum256(body))
	w.Header().Set("ETag", tag)
	if r.Header.Get("If-None-Match") == tag {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	writeJSON(w, http.StatusOK, json.RawMessage(body))
}

func (h Handler) decide(w http.ResponseWriter, r *http.Request, id string) {
	approver, isAdmitted := h.admit(w, r)
	if !isAdmitted {
		return
	}
	decision, err := readDecision(w, r)
	if err != nil {
		writeError(w, http.StatusBadRequest, err.Error())
		return
	}
	item, err := h.Queue.Decide(r.Context(), id, approver, decision)
	if err != nil {
		writeError(w, statusOf(err), err.Error())
		return
	}
	h.Decided(item)
	writeJSON(w, http.StatusOK, item)
}

func readDecision(w http.ResponseWriter, r *http.Request) (approval.Decision, error) {
	const largestBody = 16 << 10
	var given struct{ Decision, Note string }
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, largestBody)).Decode(&given)
	if err != nil || (given.Decision != "approve" && given.Decision != "reject") {
		return approval.Decision{}, errors.New(`send {"decision": "approve"} or {"decision": "reject", "note": "why"}`)
	}
	note := plain.Visible(strings.TrimSpace(given.Note))
	if len([]rune(note)) > longestNote {
		return approval.Decision{}, fmt.Errorf("the note is longer than %d characters; shorten it", longestNote)
	}
	return approval.Decision{Approves: given.Decision == "approve", Note: note}, nil
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, approval.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, approval.ErrDecided):
		return http.StatusConflict
	case errors.Is(err, approval.ErrOwn):
		return http.StatusForbidden
	}
	return http.StatusServiceUnavailable
}

func writeError(w http.ResponseWriter, status int, reason string) {
	writeJSON(w, status, map[string]string{"error": reason})
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // it fails only if the client has gone
}
