package profile

import "time"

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
