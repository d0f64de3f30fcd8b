package credential

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/toolgate-mcp/toolgate/internal/origin"
	"github.com/toolgate-mcp/toolgate/internal/plain"
)

const (
	// defaultRedirect has no port, so a free one is taken. Providers must allow that on loopback (RFC 8252).
	defaultRedirect = "http://127.0.0.1/"
	// personTimeout is how long a person has to sign in.
	personTimeout = 10 * time.Minute
	// pageTimeout bounds the reading of the browser's request, and the sending of our answer.
	pageTimeout = 2 * time.Second
)

// signInByBrowser runs the authorization code grant with PKCE, as RFC 8252 has it for a native program.
func (a *authServer) signInByBrowser(ctx context.Context, prompt Prompt) (*oauth2.Token, error) {
	config, err := a.config(ctx)
	if err != nil {
		return nil, err
	}
	if config.Endpoint.AuthURL == "" {
		return nil, errors.New("the issuer has no authorization endpoint; give api.oauth.authorization_url")
	}
	listener, redirect, err := listenForRedirect(a.settings.RedirectURL)
	if err != nil {
		return nil, err
	}
	config.RedirectURL = redirect
	back := &callback{state: rand.Text(), answers: make(chan url.Values, 1)}
	verifier := oauth2.GenerateVerifier()
	options := append(a.targetOptions(), oauth2.S256ChallengeOption(verifier))

	answer, err := back.await(ctx, listener, func() { prompt(config.AuthCodeURL(back.state, options...), "") })
	if err != nil {
		return nil, err
	}
	if err := a.checkAnswer(answer); err != nil {
		return nil, err
	}
	return a.request(ctx, func(ctx context.Context, config *oauth2.Config) (*oauth2.Token, error) {
		config.RedirectURL = redirect
		return config.Exchange(ctx, answer.Get("code"), append(a.targetOptions(), oauth2.VerifierOption(verifier))...)
	})
}

// listenForRedirect opens the loopback port of a redirect URL, and returns the URL with that port.
func listenForRedirect(configured string) (net.Listener, string, error) {
	if configured == "" {
		configured = defaultRedirect
	}
	redirect, _ := origin.Parse(configured) // The profile has checked it.
	listener, err := net.Listen("tcp", net.JoinHostPort(redirect.Hostname(), redirect.Port()))
	if err != nil {
		return nil, "", fmt.Errorf("%w; free that port, or change api.oauth.redirect_url", err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	redirect.Host = net.JoinHostPort(redirect.Hostname(), port)
	return listener, redirect.String(), nil
}

// callback takes the provider's answer, which the browser brings back.
type callback struct {
	state   string
	answers chan url.Values
}

// await serves the listener, calls ready, and returns the first answer that has our state.
func (c *callback) await(ctx context.Context, listener net.Listener, ready func()) (url.Values, error) {
	server := &http.Server{Handler: c, ReadHeaderTimeout: pageTimeout}
	go func() { _ = server.Serve(listener) }() // It ends with the shutdown below.
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), pageTimeout)
		defer cancel()
		_ = server.Shutdown(ctx) // At worst, the browser misses our page.
	}()
	ready()
	select {
	case answer := <-c.answers:
		return answer, nil
	case <-time.After(personTimeout):
		return nil, fmt.Errorf("nobody signed in within %s; run the command again", personTimeout)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (c *callback) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer := r.URL.Query()
	// Any page can send a browser here, so a request without our state neither signs in nor ends the wait.
	if subtle.ConstantTimeCompare([]byte(answer.Get("state")), []byte(c.state)) != 1 {
		http.Error(w, "This is not the sign-in that toolgate is waiting for.", http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	_, _ = fmt.Fprintln(w, "toolgate has the provider's answer. You can close this page and go back to the terminal.")
	select {
	case c.answers <- answer:
	default: // The page was loaded again.
	}
}

// checkAnswer returns why the provider's answer holds no code that may be used, or nil.
func (a *authServer) checkAnswer(answer url.Values) error {
	const longestError = 200
	named := strings.TrimSuffix(answer.Get("iss"), "/")
	expected := strings.TrimSuffix(a.settings.Issuer, "/")
	switch {
	case named != "" && expected != "" && named != expected: // RFC 9207
		return errors.New("the answer came from another issuer than api.oauth.issuer, so its code is not used")
	case answer.Get("error") == "access_denied":
		return errDenied
	case answer.Get("code") == "":
		reason := plain.Line(answer.Get("error") + " " + answer.Get("error_description"))
		return fmt.Errorf("the provider gave no code (%s); check api.oauth", plain.Clip(reason, longestError))
	}
	return nil
}
