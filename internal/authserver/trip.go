package authserver

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/toolgate-mcp/toolgate/internal/credential"
	"github.com/toolgate-mcp/toolgate/internal/plain"
)

const (
	// tripCookie starts the name of a trip's cookie, which ends in the trip's state.
	tripCookie = "toolgate-trip-"
	// largestCookie leaves room for the name within the 4096 bytes that browsers keep.
	largestCookie = 4000
)

// trip is a browser's visit to the provider. It is kept in a cookie that is set only once the person has consented,
// so a link to the provider that someone else has made leads to nothing, even if the provider asks no question.
type trip struct {
	State    string `json:"state"`
	Nonce    string `json:"nonce"`
	Verifier string `json:"verifier"`
	// Request is what the person has consented to. It is nil if they sign in to the approvals page.
	Request *authorization `json:"request,omitempty"`
}

func (s *Server) goToProvider(w http.ResponseWriter, r *http.Request, request *authorization) error {
	t := &trip{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Request: request}
	address, err := s.provider.signInAddress(r.Context(), t)
	if err != nil {
		return err
	}
	cookie, err := s.signer.sign(r.Context(), forProviderTrip, t, personTimeout)
	if err != nil {
		return err
	}
	if len(cookie) > largestCookie {
		return badRequest("invalid_request", "the client's state and redirect_uri are too long together")
	}
	s.setCookie(w, tripCookie+t.State, cookie, personTimeout)
	redirect(w, address)
	return nil
}

// returnFromProvider takes the provider's answer, which the browser brings back.
func (s *Server) returnFromProvider(w http.ResponseWriter, r *http.Request) error {
	answer := r.URL.Query()
	t, err := s.endTrip(w, r, answer.Get("state"))
	if err != nil {
		return err
	}
	if answer.Get("error") == "access_denied" && t.Request != nil {
		redirect(w, s.refusalAddress(t.Request, badRequest("access_denied", "the provider did not allow it")))
		return nil
	}
	who, tokens, err := s.redeemAnswer(r.Context(), t, answer)
	if err != nil {
		return err
	}
	if t.Request == nil {
		return s.admitApprover(w, r, who)
	}
	if len(s.rightsOf(who)) == 0 {
		refused := s.notListed(who, "users")
		refused.link = s.refusalAddress(t.Request, badRequest("access_denied", "this account may not use the server"))
		refused.destination = destinationOf(t.Request.RedirectURI)
		return refused
	}
	return s.grantAccess(w, r, t.Request, &grant{Person: who, Upstream: s.keepUpstream(tokens)})
}

// endTrip takes the trip with a state out of the browser.
func (s *Server) endTrip(w http.ResponseWriter, r *http.Request, state string) (*trip, error) {
	var t trip
	err := s.signer.open(r.Context(), forProviderTrip, s.cookie(r, tripCookie+state), &t)
	if err != nil && !errors.Is(err, errNotSigned) {
		return nil, err
	}
	if err != nil || t.State != state || s.provider == nil {
		return nil, startAgain()
	}
	s.setCookie(w, tripCookie+state, "", -time.Second)
	return &t, nil
}

// redeemAnswer trades the provider's code for the person and their tokens.
func (s *Server) redeemAnswer(ctx context.Context, t *trip, answer url.Values) (*person, *oauth2.Token, error) {
	const longestError = 60
	named := strings.TrimSuffix(answer.Get("iss"), "/")
	if named != "" && named != strings.TrimSuffix(s.login.Issuer, "/") {
		return nil, nil, badRequest("invalid_request", "the answer came from another provider than this server's")
	}
	if answer.Get("code") == "" {
		code := plain.Clip(plain.Line(answer.Get("error")), longestError)
		return nil, nil, badRequest("access_denied", fmt.Sprintf("the provider did not sign you in (%s); "+
			"try again, or ask the operator to check server.oauth.login", code))
	}
	tokens, err := s.provider.client.Exchange(ctx, answer.Get("code"), t.Verifier, s.provider.redirectURI)
	if errors.Is(err, credential.ErrGrantEnded) {
		return nil, nil, startAgain()
	}
	if err != nil {
		return nil, nil, err
	}
	who, nonce, err := s.provider.identify(ctx, tokens)
	if err != nil {
		return nil, nil, err
	}
	if nonce != t.Nonce {
		return nil, nil, startAgain()
	}
	return who, tokens, nil
}

// notListed tells a person their subject, which the operator needs in order to list them.
func (s *Server) notListed(who *person, list string) *refusal {
	s.log.Warn("someone signed in who is not listed", "subject", who.Subject, "list", list)
	return &refusal{
		status: http.StatusForbidden,
		reason: fmt.Sprintf("your account, with the subject %s, is not among this server's %s; "+
			"the operator can add it to server.oauth.login.%[2]s", plain.Line(who.Subject), list),
	}
}
