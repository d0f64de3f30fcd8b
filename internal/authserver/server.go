// Package authserver is the OAuth authorization server at which MCP clients sign their users in.
//
// A person proves who they are with one of the server's keys or at an OpenID provider, and consents to one
// client, in the browser that began the request. The client gets tokens that only this server takes. Their
// rights are looked up in the settings at each use, so withdrawing a key or a person takes effect at once.
//
// Nothing is stored for a stranger: a client's registration and a sign-in under way are signed values that the
// client and the browser hold. The store has a grant only once someone has signed in, with our tokens as digests.
// The tokens are bearer tokens, so whoever steals one can use it until it expires or is revoked.
package authserver

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/approval/page"
	"github.com/toolgate-mcp/toolgate/internal/origin"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/store"
)

// The endpoints, at the origin of server.oauth.resource.
const (
	metadataPath  = "/.well-known/oauth-authorization-server"
	registerPath  = "/oauth/register"
	tokenPath     = "/oauth/token" //nolint:gosec // It is a path.
	revokePath    = "/oauth/revoke"
	authorizePath = "/oauth/authorize"
	callbackPath  = "/oauth/callback"
	approverPath  = "/oauth/approver"
	stylePath     = "/oauth/page.css"
	sessionPath   = page.Path + "/session"
)

// Options are what a [Server] is made of.
type Options struct {
	// Settings are the server's, and Profiles are all that it serves.
	Settings *profile.Server
	Profiles []*profile.Profile
	Store    store.Store
	Log      *slog.Logger
	// Previous is the server that this one replaces after a reload, or nil.
	Previous *Server
}

// Server is the authorization server for one version of the settings. It is safe for concurrent use.
type Server struct {
	settings *profile.Server
	login    *profile.Login
	issuer   string
	resource string
	log      *slog.Logger

	records   records
	signer    signer
	grants    grants
	documents *documents
	guesses   *access.Guesses
	provider  *provider // nil if people sign in with keys alone
	// users are login.Users, or everyone where the API judges each person itself.
	users []profile.User
	// callsAsPerson says that some API is called with the provider's token.
	callsAsPerson bool

	mux *http.ServeMux
}

// New returns the server, or nil if the settings have no login. It makes no connection and stores nothing.
func New(options Options) (*Server, error) {
	settings := options.Settings
	login := &settings.OAuth.Login
	if err := CheckProfiles(settings, options.Profiles); err != nil {
		return nil, err
	}
	if !login.IsSet() {
		return nil, nil
	}
	resource, isURL := origin.Parse(settings.OAuth.Resource)
	if !isURL {
		return nil, fmt.Errorf("%s: server.oauth.resource is not set; give this server's public URL", login.At)
	}
	documents, err := newDocuments(login.AllowIPs)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", login.At, err)
	}
	// Servers may share a store, so each keeps its records under its own resource.
	records := records{store: options.Store, resource: settings.OAuth.Resource}
	s := &Server{
		settings:      settings,
		login:         login,
		issuer:        origin.Of(resource).String(),
		resource:      settings.OAuth.Resource,
		log:           options.Log,
		records:       records,
		signer:        signer{records},
		grants:        grants{records},
		documents:     documents,
		guesses:       &access.Guesses{},
		users:         usersOf(login, options.Profiles),
		callsAsPerson: slices.ContainsFunc(options.Profiles, callsAsPerson),
	}
	if options.Previous != nil {
		s.guesses = options.Previous.guesses
	}
	if login.Issuer != "" {
		s.provider = newProvider(settings, options.Profiles, s.issuer+callbackPath)
	}
	s.route()
	return s, nil
}

// CheckProfiles finds the faults of a login that show only beside all of a server's profiles.
func CheckProfiles(settings *profile.Server, profiles []*profile.Profile) error {
	login := &settings.OAuth.Login
	var faults []error
	refuse := func(message string) { faults = append(faults, fmt.Errorf("%s: %s", login.At, message)) }
	if login.Keys && len(settings.Keys) == 0 {
		refuse("server.oauth.login.keys is set, but there are none; add server.keys")
	}
	admitsNobody := len(usersOf(login, profiles)) == 0 && len(login.Approvers) == 0
	if login.Issuer != "" && admitsNobody {
		refuse("anyone with an account at the provider would call the API with this server's own access; " +
			"list who may in server.oauth.login.users, or set api.oauth.grant: login so that each acts as themselves")
	}
	for _, p := range profiles {
		if callsAsPerson(p) && login.Issuer == "" {
			faults = append(faults, fmt.Errorf("%s: api.oauth.grant: login calls the API with the token of a "+
				"provider, and there is none; give server.oauth.login.issuer", p.Name))
		}
		// Nobody else can read our tokens, and none may leave this server.
		own := p.API.CallerCredential
		needsOwn := own.Header != "" && !own.Optional
		if login.IsSet() && p.API.OAuth.Grant == profile.GrantTokenExchange && !needsOwn {
			refuse("the tokens of server.oauth.login cannot be exchanged; use api.oauth.grant: login")
		}
	}
	if hasSeveralTargets(profiles) {
		refuse("a person has one token, which would be sent to an API that it is not for; give every profile " +
			"with api.oauth.grant: login the same audience and resource, or serve them apart")
	}
	return errors.Join(faults...)
}

// hasSeveralTargets reports whether the APIs that are called as the person ask for different tokens.
func hasSeveralTargets(profiles []*profile.Profile) bool {
	type target struct{ audience, resource string }
	targets := map[target]bool{}
	for _, p := range profiles {
		if callsAsPerson(p) {
			targets[target{p.API.OAuth.Audience, p.API.OAuth.Resource}] = true
		}
	}
	return len(targets) > 1
}

func callsAsPerson(p *profile.Profile) bool { return p.API.OAuth.Grant == profile.GrantLogin }

func (s *Server) route() {
	s.mux = http.NewServeMux()
	s.mux.HandleFunc("GET "+metadataPath, s.serveMetadata)
	s.mux.Handle("POST "+registerPath, s.endpoint(s.register))
	s.mux.Handle("POST "+tokenPath, s.endpoint(s.issueTokens))
	s.mux.Handle("POST "+revokePath, s.endpoint(s.revoke))

	s.mux.Handle("GET "+authorizePath, s.page(s.askForConsent))
	s.mux.Handle("POST "+authorizePath, s.page(s.takeConsent))
	s.mux.Handle("GET "+callbackPath, s.page(s.returnFromProvider))
	s.mux.Handle("GET "+approverPath, s.page(s.signInApprover))
	s.mux.HandleFunc("GET "+stylePath, page.ServeStyle)
	s.mux.Handle("POST "+sessionPath, s.endpoint(s.startSession))
	s.mux.Handle("DELETE "+sessionPath, s.endpoint(s.endSession))
}

// IsPage reports whether a path is one that a person's browser visits. Its answers must get no CORS headers.
func IsPage(path string) bool {
	return slices.Contains([]string{authorizePath, callbackPath, approverPath, stylePath, sessionPath}, path)
}

// IsEndpoint reports whether a path is one that a client calls.
func IsEndpoint(path string) bool {
	return slices.Contains([]string{metadataPath, registerPath, tokenPath, revokePath}, path)
}

// ServeHTTP serves the pages and the endpoints. Whoever mounts it checks the Host header.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// URL returns the issuer's identifier, which is the origin of the resource.
func (s *Server) URL() string { return s.issuer }

func (s *Server) scopeNames() []string { return slices.Sorted(maps.Keys(s.settings.OAuth.Scopes)) }

// serveMetadata describes the server as RFC 8414 has it.
func (s *Server) serveMetadata(w http.ResponseWriter, _ *http.Request) {
	metadata := map[string]any{
		"issuer":                   s.issuer,
		"authorization_endpoint":   s.issuer + authorizePath,
		"token_endpoint":           s.issuer + tokenPath,
		"registration_endpoint":    s.issuer + registerPath,
		"revocation_endpoint":      s.issuer + revokePath,
		"response_types_supported": []string{"code"},
		"response_modes_supported": []string{"query"},
		"grant_types_supported":    grantTypes(),

		"code_challenge_methods_supported":               []string{"S256"},
		"token_endpoint_auth_methods_supported":          authMethods(),
		"revocation_endpoint_auth_methods_supported":     authMethods(),
		"client_id_metadata_document_supported":          s.login.ClientDocuments,
		"authorization_response_iss_parameter_supported": true,
	}
	if names := s.scopeNames(); len(names) > 0 {
		metadata["scopes_supported"] = names
	}
	writeJSON(w, http.StatusOK, metadata)
}
