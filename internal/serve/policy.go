package serve

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/authserver"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/origin"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// policy is who may reach the HTTP server, in one version of the settings.
type policy struct {
	settings      *profile.Server
	authenticator *access.Authenticator
	login         *authserver.Server // nil without server.oauth.login
	certificate   *tls.Certificate   // nil without TLS
	callBytes     int64
	mayConfirm    bool
	takesAnyHost  bool
}

// configure puts a version of the settings in force, unless it would open the server to strangers.
func (h *httpHandler) configure(config *gateway.Config) error {
	settings := config.Server()
	old := h.policy.Load()
	var previous *access.Authenticator
	if old != nil {
		previous = old.authenticator
	}
	authenticator, err := access.NewAuthenticator(settings, config.Profiles, previous)
	if err != nil {
		return err
	}
	login, err := h.newLogin(config, old)
	if err != nil {
		return err
	}
	if login != nil {
		authenticator.UseOwnIssuer(login, settings.OAuth)
	}
	if authenticator.IsOpen() && h.isPublic {
		return fmt.Errorf("anyone could call a server that listens beyond loopback with no key; "+
			"set %s or server.keys, or listen on 127.0.0.1", access.KeyVariable)
	}
	if authenticator.IsOpen() && previous != nil && !previous.IsOpen() {
		return errors.New("the new version would let anyone in; restart the server if you mean that")
	}
	certificate, err := loadCertificate(settings.TLS)
	if err != nil {
		return err
	}
	if old != nil && (old.certificate == nil) != (certificate == nil) {
		return errors.New("server.tls can only be switched on or off by a restart")
	}
	h.policy.Store(&policy{
		settings:      settings,
		authenticator: authenticator,
		login:         login,
		certificate:   certificate,
		callBytes:     config.CallBytes(),
		mayConfirm:    slices.ContainsFunc(config.Profiles, (*profile.Profile).MayConfirm),
		takesAnyHost:  h.isPublic && len(settings.Hosts) == 0,
	})
	return nil
}

// newLogin returns the authorization server, or nil if the settings ask for none. At the start, old is nil.
func (h *httpHandler) newLogin(config *gateway.Config, old *policy) (*authserver.Server, error) {
	options := authserver.Options{
		Settings: config.Server(),
		Profiles: config.Profiles,
		Store:    h.server.services.Stores.State,
		Log:      h.server.log,
	}
	if old != nil {
		options.Previous = old.login
	}
	return authserver.New(options)
}

// identifyApprover also takes the session of an approver who has signed in, which is good for nothing else.
func (p *policy) identifyApprover(r *http.Request) (*access.Caller, *access.Denial) {
	if p.login != nil && authserver.HasSession(r) {
		return p.login.Approver(r)
	}
	return p.authenticator.Identify(r)
}

// loadCertificate returns nil if the settings name none.
func loadCertificate(files profile.ServerTLS) (*tls.Certificate, error) {
	if files.Cert == "" {
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(string(files.Cert), string(files.Key))
	if err != nil {
		return nil, fmt.Errorf("server.tls: %w; give a PEM certificate and its key", err)
	}
	return &pair, nil
}

// checkAddresses says why a request may not even try to sign in, if it may not. The Host is checked so that
// a web page cannot point its own name at a server on the user's machine or network.
func (p *policy) checkAddresses(r *http.Request) error {
	if p.authenticator.IsOpen() && !origin.IsLoopback(r.RemoteAddr) {
		return errors.New("this server has no keys, so it answers only on loopback; the operator can set server.keys")
	}
	if !p.acceptsHost(r.Host) {
		return errors.New("the Host header is not this server's; the operator can list it in server.hosts")
	}
	return nil
}

// checkOrigin refuses a request that a foreign web page had a browser send.
func (p *policy) checkOrigin(r *http.Request) error {
	if _, isFromPage := r.Header["Origin"]; isFromPage && !p.acceptsOrigin(r.Header.Get("Origin"), r.Host) {
		return errors.New("pages of this Origin may not call this server; the operator can list it in server.origins")
	}
	return nil
}

// acceptsHost takes a name that is listed without a port on any port.
func (p *policy) acceptsHost(host string) bool {
	if p.takesAnyHost || origin.IsLoopback(host) {
		return true
	}
	matches := func(known string) bool {
		return known != "" && (strings.EqualFold(known, host) || strings.EqualFold(known, origin.Hostname(host)))
	}
	if resource, ok := origin.Parse(p.settings.OAuth.Resource); ok && matches(resource.Host) {
		return true
	}
	return slices.ContainsFunc(p.settings.Hosts, matches)
}

// acceptsOrigin takes a listed origin, with or without its scheme, and a page of this very server on loopback.
func (p *policy) acceptsOrigin(pageOrigin, ownHost string) bool {
	_, pageHost, _ := strings.Cut(pageOrigin, "://")
	if pageHost == ownHost && origin.IsLoopback(pageHost) {
		return true
	}
	return slices.ContainsFunc(p.settings.Origins, func(listed string) bool {
		listed = strings.TrimSuffix(listed, "/")
		return listed != "" && (strings.EqualFold(listed, pageOrigin) || strings.EqualFold(listed, pageHost))
	})
}

// addCORSHeaders lets a page read the answer, once its origin has passed. It reports whether the request is a preflight.
func (p *policy) addCORSHeaders(header http.Header, r *http.Request) (isPreflight bool) {
	pageOrigin := r.Header.Get("Origin")
	if pageOrigin == "" {
		return false
	}
	header.Set("Access-Control-Allow-Origin", pageOrigin)
	header.Set("Access-Control-Expose-Headers", "Mcp-Session-Id, WWW-Authenticate, Retry-After")
	header.Add("Vary", "Origin")
	if r.Method != http.MethodOptions {
		return false
	}
	allowed := []string{
		"Authorization", "Content-Type", "Last-Event-Id",
		"Mcp-Method", "Mcp-Name", "Mcp-Protocol-Version", "Mcp-Session-Id",
		"Traceparent", "Tracestate",
	}
	allowed = append(allowed, p.authenticator.CredentialHeaders()...)
	header.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	header.Set("Access-Control-Allow-Headers", strings.Join(allowed, ", "))
	return true
}
