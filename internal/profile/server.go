package profile

import (
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Server says how toolgate is served and to whom.
type Server struct {
	At              Place
	HTTP            string        `key:"http" doc:"Serve streamable HTTP on this address, as --http does. A bare port is on loopback."`
	Keys            []Key         `key:"keys" guard:"" doc:"Bearer keys, each a caller."`
	OAuth           OAuthServer   `key:"oauth" doc:"Accept access tokens of the operator's own issuer, or issue them."`
	Approvals       Approvals     `key:"approvals" doc:"Let people approve calls outside the agent's client, on the page /approvals."`
	AdmitCredential bool          `key:"admit_credential" doc:"Admit a caller who brings only api.caller_credential, and let the API judge it."`
	Origins         []string      `key:"origins" doc:"Browser origins that may call."`
	Hosts           []string      `key:"hosts" guard:"" doc:"The Host headers to accept beside loopback names. Default: any, if the server listens beyond loopback."`
	TLS             ServerTLS     `key:"tls" doc:"Serve HTTPS."`
	Rate            int           `key:"rate" doc:"Calls a second for each caller; 0 for no limit."`
	InFlight        int           `key:"in_flight" doc:"Calls at once for each caller, on each replica."`
	ScriptsAtOnce   int           `key:"scripts_at_once" doc:"Scripts that run at once on each replica. One caller may have half of them."`
	HeldBytes       int64         `key:"held_bytes" doc:"Bytes of memory for the messages and replies of all the calls in flight."`
	KeptBytes       int64         `key:"kept_bytes" doc:"Bytes of all the replies kept for read_result, in memory or in the store."`
	KeptFor         time.Duration `key:"kept_for" doc:"How long a reply is kept."`
	Store           string        `key:"store" secret:"" doc:"A redis:// or rediss:// URL through which replicas share their state."`
	StoreCA         Path          `key:"store_ca" doc:"The certificates to trust for a rediss:// store, in place of the system's."`
	StateKey        string        `key:"state_key" secret:"" doc:"Signs confirmations and encrypts what goes to the store. Replicas need the same one."`
	Audit           Path          `key:"audit" doc:"Append a JSON line for each call and refusal to this file."`
	Reload          time.Duration `key:"reload" doc:"Read the profile and document again at this interval."`
	DrainDelay      time.Duration `key:"drain_delay" doc:"After SIGTERM, fail /health but keep serving this long, for a load balancer to notice."`
	Traces          string        `key:"traces" doc:"An OTLP/HTTP endpoint for traces."`
	LogFormat       string        `key:"log_format" enum:"text,json" doc:"The log's format."`
	LogLevel        string        `key:"log_level" enum:"debug,info,warn,error" doc:"How much is logged. At debug, every call has a line."`

	// StateDir is the user's folder for what outlives a restart when there is no Store, or "" if they have none.
	StateDir string
}

// Rights bound what a caller may use.
type Rights struct {
	Groups   []string `key:"groups" guard:"" doc:"Only the tools of these groups. Default: all."`
	ReadOnly bool     `key:"read_only" guard:"" doc:"Only tools that change nothing."`
}

// Key is a named caller.
type Key struct {
	At       Place
	Name     string `key:"name" doc:"The caller's name in the audit log."`
	Key      string `key:"key" secret:"" doc:"What the caller sends as a bearer token."`
	Metrics  bool   `key:"metrics" doc:"The key may read /metrics."`
	Approves bool   `key:"approves" guard:"" doc:"The key may approve or reject other callers' requests."`
	Rights
}

// OAuthServer makes toolgate an OAuth resource server.
type OAuthServer struct {
	Issuer   string            `key:"issuer" doc:"The issuer's URL."`
	Resource string            `key:"resource" doc:"This server's public URL, with /mcp."`
	Audience string            `key:"audience" doc:"The audience that tokens must name. Default: resource."`
	JWKSURL  string            `key:"jwks_url" doc:"The issuer's keys. Default: from its metadata."`
	Scopes   map[string]Rights `key:"scopes" guard:"" doc:"What each scope allows. With none listed, a valid token allows everything."`
	Login    Login             `key:"login" doc:"Issue the tokens here, to people who sign in with a key or at an OpenID provider."`
}

// Approvals says how people are asked outside the agent's client.
type Approvals struct {
	// At is set if the profile has the key at all, even with nothing in it.
	At     Place
	Wait   time.Duration `key:"wait" doc:"How long a call waits for a decision before it gives the model the link."`
	Expire time.Duration `key:"expire" doc:"How long a request stays open, and an approval can be used."`
	Open   int           `key:"open" doc:"How many open requests one caller may have."`
	URL    string        `key:"url" doc:"The page's public URL, for links. Default: from oauth.resource, hosts or http."`
	Notify string        `key:"notify" secret:"" doc:"A webhook that is told of each new request."`
	Secret string        `key:"secret" secret:"" doc:"Signs the webhook. Default: the notify URL."`
}

// ServerTLS names PEM files.
type ServerTLS struct {
	Cert Path `key:"cert" doc:"The certificate chain."`
	Key  Path `key:"key" doc:"Its private key."`
}

func defaultServer() Server {
	return Server{
		OAuth:         OAuthServer{Login: defaultLogin()},
		Approvals:     Approvals{Wait: 30 * time.Second, Expire: time.Hour, Open: 20},
		Rate:          1000,
		InFlight:      256,
		ScriptsAtOnce: 4,
		HeldBytes:     512 << 20,
		KeptBytes:     128 << 20,
		KeptFor:       10 * time.Minute,
		LogFormat:     "text",
		LogLevel:      "info",
	}
}

// IsForHTTP reports whether only a server on HTTP needs a setting, such as server.keys[0].key.
func IsForHTTP(setting string) bool {
	for _, key := range []string{"http", "keys", "oauth", "tls", "origins", "hosts"} {
		if strings.HasPrefix(setting, "server."+key) {
			return true
		}
	}
	return false
}

// stateDir follows the XDG Base Directory Specification, which ignores a relative path.
func stateDir(env func(string) (string, bool)) string {
	if dir, _ := env("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "toolgate")
	}
	if dir, _ := env("LOCALAPPDATA"); runtime.GOOS == "windows" && filepath.IsAbs(dir) {
		return filepath.Join(dir, "toolgate")
	}
	if home, _ := env("HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, ".local", "state", "toolgate")
	}
	return ""
}

func (d *decoder) validateServer(at Place) {
	s := &d.profile.Server
	s.StateDir = stateDir(d.env)
	d.needURL(at, "server.traces", s.Traces)
	if (s.TLS.Cert == "") != (s.TLS.Key == "") {
		d.refuse(at, "server.tls needs both cert and key")
	}
	if s.HTTP != "" && !endsInPort(s.HTTP) {
		d.refuse(at, "%s has no port; give one, or HOST:PORT", d.profile.Setting("server.http"))
	}
	if s.ScriptsAtOnce == 0 {
		d.refuse(at, "server.scripts_at_once is 0, which would allow no script; raise it, or set scripts: off")
	}
	d.validateOAuthServer(at)
	d.validateApprovals(at)
	d.validateStore(at)
	d.validateCallerKeys()
}

func endsInPort(address string) bool {
	port := address[strings.LastIndexByte(address, ':')+1:]
	_, err := strconv.ParseUint(port, 10, 16)
	return err == nil
}

// isLeftOut reports whether a setting has no value, and not because of a variable that is unset,
// which [Profile.Unset] reports.
func (d *decoder) isLeftOut(setting, value string) bool {
	awaitsVariable := slices.ContainsFunc(d.profile.uses[setting], func(u use) bool { return u.fault != "" })
	return value == "" && !awaitsVariable
}

func (d *decoder) validateOAuthServer(at Place) {
	o := d.profile.Server.OAuth
	if o.Login.At != (Place{}) {
		d.validateLogin()
		return
	}
	d.needURL(at, "server.oauth.issuer", o.Issuer)
	d.needURL(at, "server.oauth.resource", o.Resource)
	if o.Issuer == "" && o.Resource == "" && o.Scopes == nil {
		return
	}
	if d.isLeftOut("server.oauth.issuer", o.Issuer) || d.isLeftOut("server.oauth.resource", o.Resource) {
		d.refuse(at, "server.oauth needs both issuer and resource; give the issuer's URL, or login, "+
			"and this server's public URL")
	}
}

func (d *decoder) validateApprovals(at Place) {
	a := d.profile.Server.Approvals
	d.needURL(at, "server.approvals.url", a.URL)
	d.needURL(at, "server.approvals.notify", a.Notify)
	if a.Expire == 0 || a.Open == 0 {
		d.refuse(at, "server.approvals: expire or open is 0, which would allow no request; "+
			"raise it, or remove it for its default")
	}
}

func (d *decoder) validateStore(at Place) {
	const shortestKey = 32
	s := &d.profile.Server
	if s.Store == "" {
		return
	}
	if !isRedisURL(s.Store) {
		d.refuse(at, "%s is not a Redis URL; write redis://[user:password@]host:port[/database], "+
			"with the password percent-encoded or in a variable of its own", d.profile.Setting("server.store"))
	}
	if s.StoreCA != "" && !strings.HasPrefix(strings.ToLower(s.Store), "rediss:") {
		d.refuse(at, "server.store_ca is set, but server.store uses no TLS; start its URL with rediss://")
	}
	isShort := s.StateKey != "" && len(s.StateKey) < shortestKey
	if isShort || d.isLeftOut("server.state_key", s.StateKey) {
		d.refuse(at, "server.store needs a server.state_key of at least %d characters, the same on every replica; "+
			"make one with: openssl rand -hex 32", shortestKey)
	}
}

func isRedisURL(text string) bool {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" {
		return false
	}
	// An @ after the host is the end of a password that has an unescaped /, ? or #.
	if strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return false
	}
	return u.Scheme == "redis" || u.Scheme == "rediss"
}

func (d *decoder) validateCallerKeys() {
	names, values := map[string]bool{}, map[string]bool{}
	for _, key := range d.profile.Server.Keys {
		switch {
		case key.Name == "" || names[key.Name]:
			d.refuse(key.At, "server.keys: give each key a name of its own")
		case key.Key != "" && values[key.Key]:
			d.refuse(key.At, "server.keys: %q has the same key as an earlier caller; give each its own", key.Name)
		}
		names[key.Name] = true
		values[key.Key] = true
		d.profile.addSecret(key.Key)
	}
}
