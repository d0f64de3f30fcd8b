package profile

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Server says how toolgate is served and to whom.
type Server struct {
	At              Place
	HTTP            string        `key:"http" doc:"Serve streamable HTTP on this address, as --http does. A bare port is on loopback."`
	Keys            []Key         `key:"keys" doc:"Bearer keys, each a caller."`
	OAuth           OAuthServer   `key:"oauth" doc:"Accept access tokens of the operator's own issuer."`
	AdmitCredential bool          `key:"admit_credential" doc:"Admit a caller who brings only api.caller_credential, and let the API judge it."`
	Origins         []string      `key:"origins" doc:"Browser origins that may call."`
	Hosts           []string      `key:"hosts" doc:"The Host headers to accept beside loopback names. Beyond loopback with none listed, any."`
	TLS             ServerTLS     `key:"tls" doc:"Serve HTTPS."`
	Rate            int           `key:"rate" doc:"Calls a second for each caller; 0 for no limit."`
	InFlight        int           `key:"in_flight" doc:"Calls at once for each caller, on each replica."`
	HeldBytes       int64         `key:"held_bytes" doc:"Bytes of all the replies being read at once."`
	KeptBytes       int64         `key:"kept_bytes" doc:"Bytes of all the replies kept in memory for read_result."`
	KeptFor         time.Duration `key:"kept_for" doc:"How long a reply is kept."`
	Store           string        `key:"store" secret:"" doc:"A redis:// or rediss:// URL through which replicas share rates, confirmations and kept replies."`
	StateKey        string        `key:"state_key" secret:"" doc:"Signs confirmations and encrypts what goes to the store. Replicas need the same one."`
	Audit           Path          `key:"audit" doc:"Append a JSON line for each call and refusal to this file."`
	Reload          time.Duration `key:"reload" doc:"Read the profile and document again at this interval."`
	DrainDelay      time.Duration `key:"drain_delay" doc:"After SIGTERM, fail /health but keep serving this long, for a load balancer to notice."`
	Traces          string        `key:"traces" doc:"An OTLP/HTTP endpoint for traces."`
	LogFormat       string        `key:"log_format" enum:"text,json" doc:"The log's format."`
	LogLevel        string        `key:"log_level" enum:"debug,info,warn,error" doc:"debug adds a line for each call that succeeds."`
}

// Rights bound what a caller may use.
type Rights struct {
	Groups   []string `key:"groups" doc:"Only the tools of these groups. Default: all."`
	ReadOnly bool     `key:"read_only" doc:"Only tools that change nothing."`
}

// Key is a named caller.
type Key struct {
	At      Place
	Name    string `key:"name" doc:"The caller's name in the audit log."`
	Key     string `key:"key" secret:"" doc:"What the caller sends as a bearer token."`
	Metrics bool   `key:"metrics" doc:"The key may read /metrics."`
	Rights
}

// OAuthServer makes toolgate an OAuth resource server.
type OAuthServer struct {
	Issuer   string            `key:"issuer" doc:"The issuer's URL."`
	Resource string            `key:"resource" doc:"This server's public URL, with /mcp."`
	Audience string            `key:"audience" doc:"The audience that tokens must name. Default: resource."`
	JWKSURL  string            `key:"jwks_url" doc:"The issuer's keys. Default: from its metadata."`
	Scopes   map[string]Rights `key:"scopes" doc:"What each scope allows. With none listed, a valid token allows everything."`
}

// ServerTLS names PEM files.
type ServerTLS struct {
	Cert Path `key:"cert" doc:"The certificate chain."`
	Key  Path `key:"key" doc:"Its private key."`
}

func defaultServer() Server {
	return Server{
		Rate:      1000,
		InFlight:  256,
		HeldBytes: 512 << 20,
		KeptBytes: 128 << 20,
		KeptFor:   10 * time.Minute,
		LogFormat: "text",
		LogLevel:  "info",
	}
}

func (d *decoder) validateServer(at Place) {
	s := &d.profile.Server
	d.needURL(at, "server.oauth.issuer", s.OAuth.Issuer)
	d.needURL(at, "server.oauth.resource", s.OAuth.Resource)
	d.needURL(at, "server.traces", s.Traces)
	if (s.TLS.Cert == "") != (s.TLS.Key == "") {
		d.refuse(at, "server.tls needs both cert and key")
	}
	lacks := func(key, value string) bool {
		return value == "" && !slices.ContainsFunc(d.profile.uses[key], func(u use) bool { return u.fault != "" })
	}
	if o := s.OAuth; (o.Issuer != "" || o.Resource != "" || o.Scopes != nil) && (lacks("server.oauth.issuer", o.Issuer) || lacks("server.oauth.resource", o.Resource)) {
		d.refuse(at, "server.oauth needs both issuer and resource; give the issuer's URL and this server's public one")
	}
	if _, err := strconv.ParseUint(s.HTTP[strings.LastIndexByte(s.HTTP, ':')+1:], 10, 16); s.HTTP != "" && err != nil {
		d.refuse(at, "%s has no port; give one, or HOST:PORT", d.profile.Setting("server.http"))
	}
	if u, err := url.Parse(s.Store); s.Store != "" && (err != nil || u.Host == "" || u.Scheme != "redis" && u.Scheme != "rediss" || strings.Contains(u.Path+u.Fragment+u.RawQuery, "@")) {
		d.refuse(at, "%s is not a Redis URL; write redis://[user:password@]host:port[/database], with the password percent-encoded or in a variable of its own", d.profile.Setting("server.store"))
	}
	const shortestKey = 32
	if s.Store != "" && (lacks("server.state_key", s.StateKey) || s.StateKey != "" && len(s.StateKey) < shortestKey) {
		d.refuse(at, "server.store needs a server.state_key of at least %d characters, the same on every replica; make one with: openssl rand -hex 32", shortestKey)
	}
	for i, key := range s.Keys {
		if key.Name == "" || slices.ContainsFunc(s.Keys[:i], func(k Key) bool { return k.Name == key.Name }) {
			d.refuse(key.At, "server.keys: give each key a name of its own")
		} else if key.Key != "" && slices.ContainsFunc(s.Keys[:i], func(k Key) bool { return k.Key == key.Key }) {
			d.refuse(key.At, "server.keys: %q has the same key as an earlier caller; give each its own", key.Name)
		}
		d.keep(key.Key, true)
	}
}
