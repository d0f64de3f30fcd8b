package authserver

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"sync"
	"time"
)

const (
	// largestBody and bodyTimeout bound what a stranger can make the server read.
	largestBody = 16 << 10
	bodyTimeout = 10 * time.Second

	// contentPolicy has no form-action, since browsers apply that to the redirects which follow a form too.
	contentPolicy = "default-src 'none'; style-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
)

//go:embed pages.html
var pagesSource string

// templates are parsed at their first use, so that a server without a login does not pay for them.
var templates = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(pagesSource)) })

// refusal is a fault of a request, which its sender may be told. Any other error is the server's own.
type refusal struct {
	status int
	// code is OAuth's name for the fault.
	code string
	// reason quotes nothing from the request. It has no double quote, which RFC 6749 forbids there.
	reason string
	// link takes the person back to the client with the refusal, and destination is its host. Both may be "".
	link, destination string
	// cause is for the log alone. It may be nil.
	cause error
}

func (r *refusal) Error() string { return r.reason }

func badRequest(code, reason string) *refusal {
	return &refusal{status: http.StatusBadRequest, code: code, reason: reason}
}

// refusalFor returns what to tell the sender of a request that failed. The server's own faults go to the log.
func (s *Server) refusalFor(err error) *refusal {
	if refused, ok := errors.AsType[*refusal](err); ok {
		if refused.cause != nil {
			s.log.Warn(refused.reason, "error", refused.cause)
		}
		return refused
	}
	s.log.Error("signing in is not possible", "error", err)
	return &refusal{
		status: http.StatusServiceUnavailable,
		code:   "temporarily_unavailable",
		reason: "the server cannot reach its store or its provider; try again shortly, or ask the operator to see its log",
	}
}

// handler answers a request, unless it returns an error.
type handler func(http.ResponseWriter, *http.Request) error

// endpoint serves a program, which is told of a failure in JSON.
func (s *Server) endpoint(serve handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, largestBody)
		err := serve(w, r)
		if err == nil {
			return
		}
		refused := s.refusalFor(err)
		if _, _, hasBasic := r.BasicAuth(); hasBasic && refused.status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", `Basic realm="toolgate"`)
		}
		writeJSON(w, refused.status, map[string]string{"error": refused.code, "error_description": refused.reason})
	}
}

// page serves a person, who is told of a failure on a page.
func (s *Server) page(serve handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, largestBody)
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Frame-Options", "DENY")
		header.Set("X-Content-Type-Options", "nosniff")
		// With no-referrer a browser would post the form with the Origin null.
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if err := serve(w, r); err != nil {
			refused := s.refusalFor(err)
			writePage(w, refused.status, "refusal", map[string]string{
				"Reason":      refused.reason,
				"Link":        refused.link,
				"Destination": refused.destination,
			})
		}
	}
}

// readBody runs read, which takes in the request's body, within the time that a body has to arrive.
func readBody(w http.ResponseWriter, read func() error) error {
	// A writer that has no deadlines is no connection of ours to protect.
	controller := http.NewResponseController(w)
	_ = controller.SetReadDeadline(time.Now().Add(bodyTimeout))
	if err := read(); err != nil {
		return err
	}
	_ = controller.SetReadDeadline(time.Time{})
	return nil
}

// readForm returns the fields of a request's body.
func readForm(w http.ResponseWriter, r *http.Request) (url.Values, error) {
	if err := readBody(w, r.ParseForm); err != nil {
		return nil, badRequest("invalid_request", fmt.Sprintf("send a URL-encoded form of at most %d bytes", largestBody))
	}
	return r.PostForm, checkNoRepeats(r.PostForm)
}

// checkNoRepeats refuses a parameter that is given twice, of which two readers might each take another.
// Only resource may be (RFC 8707).
func checkNoRepeats(parameters url.Values) error {
	for name, values := range parameters {
		if len(values) > 1 && name != "resource" {
			return badRequest("invalid_request", "a parameter is given twice; send each once")
		}
	}
	return nil
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // It fails only if the client has gone.
}

func writePage(w http.ResponseWriter, status int, name string, data any) {
	var text bytes.Buffer
	if err := templates().ExecuteTemplate(&text, name, data); err != nil {
		http.Error(w, "the page cannot be shown", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = text.WriteTo(w) // It fails only if the browser has gone.
}

// redirect uses 303, after which no browser sends the form, with its key, on to the next address.
func redirect(w http.ResponseWriter, address string) {
	w.Header().Set("Location", address)
	w.WriteHeader(http.StatusSeeOther)
}
