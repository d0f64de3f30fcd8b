package authserver

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"

	"github.com/toolgate-mcp/toolgate/internal/credential"
	"github.com/toolgate-mcp/toolgate/internal/plain"
)

// largestCookie leaves room for the name within the 4096 bytes that browsers keep.
const largestCookie = 4000

// tripCookie returns the name of a trip's cookie. Each has its own, so that a browser can be on several trips.
func tripCookie(state string) string { return "toolgate-trip-" + digestOf(state) }

// trip is a browser's visit to the provider. It is kept in a cookie that is set only once the person has consented,
// so a link to the provider that someone else has made leads to nothing, even if the provider asks no question.
type trip struct {
	// Issuer is the provider that was asked. The settings may name another by the time that it answers.
	Issuer   string `json:"issuer"`
	State    string `json:"state"`
	Nonce    string `json:"nonce"`
	Verifier string `json:"verifier"`
	// Request is what the person has consented to. It is nil if they sign in to the approvals page.
	Request *authorization `json:"request,omitempty"`
}

func (s *Server) goToProvider(w http.ResponseWriter, r *http.Request, request *authorization) error {
	t := &trip{
		Issuer:   s.login.Issuer,
		State:    rand.Text(),
		Nonce:    rand.Text(),
		Verifier: oauth2.GenerateVerifier(),
		Request:  request,
	}
	address, err := s.provider.signInAddress(r.Context(), t)
	if err != nil {
		return err
	}
	cookie, err := s.signer.seal(r.Context(), forProviderTrip, t, personTimeout)
	if err != nil {
		return err
	}
	if len(cookie) > largestCookie {
		return badRequest("invalid_request", "the client's state and redirect_uri are too long together")
	}
	s.setCookie(w, tripCookie(t.State), cookie, personTimeout)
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
	if err := s.provider.checkIssuer(r.Context(), answer); err != nil {
		return err
	}
	if answer.Get("error") == "access_denied" && t.Request != nil {
		return s.refuseAuthorization(w, t.Request, badRequest("access_denied", "the provider did not allow it"))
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
	err := s.signer.unseal(r.Context(), forProviderTrip, s.cookie(r, tripCookie(state)), &t)
	if err != nil && !errors.Is(err, errNotSigned) {
		return nil, err
	}
	if err != nil || t.State != state || t.Issuer != s.login.Issuer {
		return nil, startAgain()
	}
	s.setCookie(w, tripCookie(state), "", -time.Second)
	return &t, nil
}

// redeemAnswer trades the provider's code for the person and their tokens.
func (s *Server) redeemAnswer(ctx context.Context, t *trip, answer url.Values) (*person, *oauth2.Token, error) {
	const longestError = 60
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
	idToken, err := s.provider.verifyIDToken(ctx, tokens)
	if err != nil {
		return nil, nil, err
	}
	// Until this has passed the tokens may be someone else's, and are used for nothing (RFC 9700, section 4.5.3.2).
	if idToken.Nonce != t.Nonce {
		return nil, nil, startAgain()
	}
	who, err := s.provider.personOf(ctx, idToken, tokens)
	return who, tokens, err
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
