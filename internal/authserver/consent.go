package authserver

import (
	"crypto/rand"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/profile"
)

const (
	// personTimeout is how long a person has for the consent page, and again for the provider's pages.
	personTimeout = 15 * time.Minute
	// browserCookie holds a random value that tells one browser from another.
	browserCookie = "toolgate-browser"
)

// consentForm is the hidden field of the consent page. It binds what the person was shown to their browser.
type consentForm struct {
	Request *authorization `json:"request"`
	// Browser is the digest of the browser's cookie.
	Browser string `json:"browser"`
}

// consentPage is what the page shows.
type consentPage struct {
	Form, Problem         string
	Server                string
	ClientName, Publisher string
	// Destination is the part of RedirectURI by which a person can judge it.
	Destination, RedirectURI string
	IsOnThisComputer         bool
	// Scopes are those that the client asks for, and FurtherScopes those that the person may add.
	Scopes, FurtherScopes []scopeLine
	TakesKey              bool
	Provider              string // its host, or "" if nobody signs in there to call
	// ProviderScopes are those that this server asks the provider for.
	ProviderScopes []string
}

type scopeLine struct{ Name, Rights string }

func startAgain() *refusal {
	return &refusal{
		status: http.StatusForbidden,
		reason: "this sign-in has expired, or began in another browser; allow cookies, and start again from your client",
	}
}

// cookieName adds the prefix with which no other host, and no page without TLS, can set the cookie.
func (s *Server) cookieName(name string) string {
	if s.isHTTPS() {
		return "__Host-" + name
	}
	return name
}

func (s *Server) isHTTPS() bool { return strings.HasPrefix(s.issuer, "https:") }

// setCookie keeps a value in the browser for a time. A life below zero removes it.
func (s *Server) setCookie(w http.ResponseWriter, name, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name:     s.cookieName(name),
		Value:    value,
		Path:     "/",
		MaxAge:   int(life.Seconds()),
		Secure:   s.isHTTPS(),
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode, // With Strict it would not come back from the provider.
	})
}

// cookie returns a cookie's value, or "".
func (s *Server) cookie(r *http.Request, name string) string {
	cookie, err := r.Cookie(s.cookieName(name))
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (s *Server) showConsent(
	w http.ResponseWriter, r *http.Request, request *authorization, status int, problem string,
) error {
	// A browser keeps its value, so that a page which is open in another tab stays good.
	browser := s.cookie(r, browserCookie)
	if browser == "" {
		browser = rand.Text()
	}
	form, err := s.signer.sign(r.Context(), forConsent, consentForm{request, digestOf(browser)}, personTimeout)
	if err != nil {
		return err
	}
	shown := consentPage{
		Form:             form,
		Problem:          problem,
		Server:           destinationOf(s.issuer),
		ClientName:       request.ClientName,
		Publisher:        request.Publisher,
		Destination:      destinationOf(request.RedirectURI),
		RedirectURI:      request.RedirectURI,
		IsOnThisComputer: isOnThisComputer(request.RedirectURI),
		TakesKey:         s.login.Keys,
	}
	for _, name := range s.scopeNames() {
		line := scopeLine{Name: name, Rights: describeRights(s.settings.OAuth.Scopes[name])}
		if slices.Contains(request.Scopes, name) {
			shown.Scopes = append(shown.Scopes, line)
		} else {
			shown.FurtherScopes = append(shown.FurtherScopes, line)
		}
	}
	if s.providerAdmitsUsers() {
		shown.Provider = destinationOf(s.login.Issuer)
		shown.ProviderScopes = s.provider.scopes
	}
	s.setCookie(w, browserCookie, browser, personTimeout)
	writePage(w, status, "consent", shown)
	return nil
}

func (s *Server) providerAdmitsUsers() bool { return s.provider != nil && len(s.users) > 0 }

func describeRights(rights profile.Rights) string {
	actions := "read and change"
	if rights.ReadOnly {
		actions = "only read"
	}
	if rights.Groups == nil {
		return actions
	}
	return actions + ", in " + strings.Join(rights.Groups, ", ")
}

// takeConsent acts on the person's answer to the consent page.
func (s *Server) takeConsent(w http.ResponseWriter, r *http.Request) error {
	if err := new(http.CrossOriginProtection).Check(r); err != nil {
		return &refusal{status: http.StatusForbidden, reason: "another site cannot consent for you"}
	}
	fields, err := readForm(w, r)
	if err != nil {
		return err
	}
	var form consentForm
	err = s.signer.open(r.Context(), forConsent, fields.Get("request"), &form)
	if errors.Is(err, errNotSigned) {
		return startAgain()
	}
	if err != nil {
		return err
	}
	if !hasDigest(s.cookie(r, browserCookie), form.Browser) {
		return startAgain()
	}

	// A client is told to ask for the least, and lists no tool beyond that. So the person may give it more.
	for _, name := range s.scopeNames() {
		if fields.Has("scope:"+name) && !slices.Contains(form.Request.Scopes, name) {
			form.Request.Scopes = append(form.Request.Scopes, name)
		}
	}

	action := fields.Get("action")
	key := strings.TrimSpace(fields.Get("key"))
	switch {
	case action == "cancel":
		return s.refuseAuthorization(w, form.Request, badRequest("access_denied", "access was not allowed"))
	case s.providerAdmitsUsers() && (action == "provider" || key == ""):
		return s.goToProvider(w, r, form.Request)
	case s.login.Keys:
		return s.signInWithKey(w, r, form.Request, key)
	}
	return &refusal{status: http.StatusForbidden, reason: "this server lets no client sign in; ask its operator"}
}
