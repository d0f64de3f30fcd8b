package authserver

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/origin"
)

// longestState keeps an authorization within the cookie that takes it to the provider and back.
const longestState = 1500

// authorization is a client's request for access, once it has been checked.
type authorization struct {
	// Client is the digest of the client's ID.
	Client     string `json:"client"`
	ClientName string `json:"name,omitempty"`
	// Publisher is the host of the client's metadata document, or "" if the client has registered.
	Publisher   string   `json:"publisher,omitempty"`
	RedirectURI string   `json:"uri"`
	State       []byte   `json:"state,omitempty"` // bytes, since JSON would alter a text that is not UTF-8
	Challenge   string   `json:"challenge"`
	Scopes      []string `json:"scopes,omitempty"`
}

// askForConsent serves the authorization endpoint. It asks each time, whatever the person has allowed before.
func (s *Server) askForConsent(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	if err := checkNoRepeats(query); err != nil {
		return err
	}
	request, err := s.readAuthorization(r.Context(), query)
	if err != nil {
		return err
	}
	if refused := s.checkAuthorization(query); refused != nil {
		return s.refuseAuthorization(w, request, refused)
	}
	return s.showConsent(w, r, request, http.StatusOK, "")
}

// readAuthorization finds the client and where to answer it. Until both are known, no refusal may go there.
func (s *Server) readAuthorization(ctx context.Context, query url.Values) (*authorization, error) {
	id := query.Get("client_id")
	c, err := s.findClient(ctx, id)
	if err != nil {
		return nil, err
	}
	redirectURI := query.Get("redirect_uri")
	if redirectURI == "" && len(c.RedirectURIs) == 1 {
		redirectURI = c.RedirectURIs[0]
	}
	isRegistered := slices.ContainsFunc(c.RedirectURIs, func(uri string) bool { return matchesRedirect(uri, redirectURI) })
	if !isRegistered || !mayRedirectTo(redirectURI, s.login.AppSchemes) {
		return nil, badRequest("invalid_request", "the redirect_uri is not one that this client has registered")
	}
	state := query.Get("state")
	if len(state) > longestState {
		return nil, badRequest("invalid_request", fmt.Sprintf("the client's state is longer than %d bytes", longestState))
	}
	publisher, _ := documentHost(id)
	return &authorization{
		Client:      digestOf(id),
		ClientName:  c.Name,
		Publisher:   publisher,
		RedirectURI: redirectURI,
		State:       []byte(state),
		Challenge:   query.Get("code_challenge"),
		Scopes:      s.scopesToGrant(query.Get("scope")),
	}, nil
}

func (s *Server) checkAuthorization(query url.Values) *refusal {
	if query.Get("response_type") != "code" {
		return badRequest("unsupported_response_type", "the client must send response_type=code")
	}
	if query.Get("code_challenge_method") != "S256" || !isChallenge(query.Get("code_challenge")) {
		return badRequest("invalid_request", "the client must send a code_challenge, with code_challenge_method=S256")
	}
	return s.checkResource(query)
}

func isChallenge(text string) bool {
	_, err := base64.RawURLEncoding.DecodeString(text)
	return err == nil && len(text) == len(digestOf(""))
}

// checkResource refuses a request for tokens that are for another server (RFC 8707).
// One that names none gets tokens for this server, as any other does.
func (s *Server) checkResource(parameters url.Values) *refusal {
	for _, named := range parameters["resource"] {
		if named != "" && !namesResource(named, s.resource) {
			return badRequest("invalid_target", "tokens are issued here only for "+s.resource+"; give the client that URL")
		}
	}
	return nil
}

// namesResource takes any letter case of the host, a last slash, and the bare origin, which some clients send.
func namesResource(named, resource string) bool {
	given, isURL := origin.Parse(named)
	own, _ := origin.Parse(resource) // New has checked it.
	if !isURL || !origin.Same(given, own) || given.Fragment != "" {
		return false
	}
	path := strings.TrimSuffix(given.Path, "/")
	return path == "" || path == strings.TrimSuffix(own.Path, "/")
}

// scopesToGrant returns those of the server's scopes that a client asks for, or all if it names none of them.
// Others are passed over, since many clients add such as offline_access.
func (s *Server) scopesToGrant(asked string) []string {
	named := strings.Fields(asked)
	scopes := slices.DeleteFunc(s.scopeNames(), func(name string) bool { return !slices.Contains(named, name) })
	if len(scopes) == 0 {
		return s.scopeNames()
	}
	return scopes
}

// refuseAuthorization tells the client that it gets no access. Anyone can register any web address, so a browser
// is not sent to one unasked, least of all when the person has declined. That would lend this server's name to
// a phishing link (RFC 9700, section 4.11.2).
func (s *Server) refuseAuthorization(w http.ResponseWriter, request *authorization, refused *refusal) error {
	address := s.refusalAddress(request, refused)
	if isOnThisComputer(request.RedirectURI) {
		redirect(w, address)
		return nil
	}
	refused.link = address
	refused.destination = destinationOf(request.RedirectURI)
	return refused
}

func (s *Server) refusalAddress(request *authorization, refused *refusal) string {
	return s.answerAddress(request, url.Values{"error": {refused.code}, "error_description": {refused.reason}})
}

// answerAddress returns where the browser takes an answer to the client. It names the issuer, so that a client
// with several servers cannot be made to mix them up (RFC 9207).
func (s *Server) answerAddress(request *authorization, answer url.Values) string {
	answer.Set("iss", s.issuer)
	if len(request.State) > 0 {
		answer.Set("state", string(request.State))
	}
	return withQuery(request.RedirectURI, answer)
}

// grantAccess ends a sign-in that has succeeded, and sends the browser to the client with a code.
func (s *Server) grantAccess(w http.ResponseWriter, r *http.Request, request *authorization, g *grant) error {
	code, err := s.grants.create(r.Context(), request, g)
	if err != nil {
		return err
	}
	s.log.Info("a client was allowed to call",
		"caller", g.callerID(), "client", request.ClientName, "at", destinationOf(request.RedirectURI))
	redirect(w, s.answerAddress(request, url.Values{"code": {code}}))
	return nil
}
