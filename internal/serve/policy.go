package serve

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// policy is who may reach the HTTP server, in one version of the settings.
type policy struct {
	server      *profile.Server
	door        *access.Door
	certificate *tls.Certificate
	callBytes   int64
	mayConfirm  bool
	anyHost     bool
}

func (w *web) configure(config *gateway.Config) error {
	server := config.Server()
	door, err := access.NewDoor(server, config.Profiles)
	if err != nil {
		return err
	}
	old := w.policy.Load()
	if door.IsOpen() && w.isPublic {
		return fmt.Errorf("anyone could call a server that listens beyond loopback with no key; set %s or server.keys, or listen on 127.0.0.1", access.KeyVariable)
	} else if door.IsOpen() && old != nil && !old.door.IsOpen() {
		return errors.New("the new version would let anyone in; restart the server if you mean that")
	}
	p := &policy{server: server, door: door, callBytes: config.CallBytes(), mayConfirm: mayConfirm(config.Profiles), anyHost: w.isPublic && len(server.Hosts) == 0}
	if server.TLS.Cert != "" {
		pair, err := tls.LoadX509KeyPair(string(server.TLS.Cert), string(server.TLS.Key))
		if err != nil {
			return fmt.Errorf("server.tls: %w; give a PEM certificate and its key", err)
		}
		p.certificate = &pair
	}
	if old != nil && (old.certificate == nil) != (p.certificate == nil) {
		return errors.New("server.tls can only be switched on or off by a restart")
	}
	w.policy.Store(p)
	return nil
}

func hostOf(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		return host
	}
	return strings.Trim(address, "[]")
}

func isLoopback(address string) bool {
	ip, _ := netip.ParseAddr(hostOf(address))
	return ip.Unmap().IsLoopback() || strings.EqualFold(hostOf(address), "localhost")
}

// refuses returns why a request may not even try to sign in, or "".
func (p *policy) refuses(r *http.Request) string {
	if p.door.IsOpen() && !isLoopback(r.RemoteAddr) {
		return "this server has no keys, so it answers only on loopback; the operator can set server.keys"
	}
	if !p.anyHost && !isLoopback(r.Host) && !p.knowsHost(r.Host) {
		return "the Host header is not this server's; the operator can list it in server.hosts"
	}
	origin := r.Header.Get("Origin")
	_, host, _ := strings.Cut(origin, "://")
	isListed := func(allowed string) bool {
		allowed = strings.TrimSuffix(allowed, "/")
		return strings.EqualFold(allowed, origin) || strings.EqualFold(allowed, host)
	}
	if _, present := r.Header["Origin"]; present && (host != r.Host || !isLoopback(host)) && !slices.ContainsFunc(p.server.Origins, isListed) {
		return "pages of this Origin may not call this server; the operator can list it in server.origins"
	}
	return ""
}

func (p *policy) knowsHost(host string) bool {
	resource, _ := url.Parse(p.server.OAuth.Resource) // the profile has checked it
	return slices.ContainsFunc(append(slices.Clip(p.server.Hosts), resource.Host), func(known string) bool {
		return known != "" && (strings.EqualFold(known, host) || strings.EqualFold(known, hostOf(host)))
	})
}

// allowBrowser adds the CORS headers for an origin that has been accepted, and reports whether it has answered a preflight.
func (p *policy) allowBrowser(rw http.ResponseWriter, r *http.Request) bool {
	origin, h := r.Header.Get("Origin"), rw.Header()
	if origin == "" {
		return false
	}
	h.Set("Access-Control-Allow-Origin", origin)
	h.Set("Access-Control-Expose-Headers", "Mcp-Session-Id, WWW-Authenticate, Retry-After")
	h.Add("Vary", "Origin")
	if r.Method != http.MethodOptions {
		return false
	}
	h.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	h.Set("Access-Control-Allow-Headers", strings.Join(append([]string{"Authorization", "Content-Type", "Last-Event-Id", "Mcp-Method", "Mcp-Name",
		"Mcp-Protocol-Version", "Mcp-Session-Id", "Traceparent", "Tracestate"}, p.door.OwnHeaders()...), ", "))
	rw.WriteHeader(http.StatusNoContent)
	return true
}
