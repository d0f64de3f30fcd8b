// Package upstream talks to the API: it adds credentials, follows redirects and bounds replies.
//
// Credentials go only to the configured origins, and a write is never sent twice.
package upstream

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/version"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// Client calls one profile's API. After [Client.Bind] it is safe for concurrent use.
type Client struct {
	profile            *profile.Profile
	transport, guarded http.RoundTripper
	network            *http.Transport
	userAgent          string

	base    *url.URL // nil if neither the profile nor the document gives one
	server  *url.URL // the document's own
	trusted map[string]bool
	shared  shared
	schemes map[string]openapi.Scheme
	tokens  *tokens
}

// New returns a client. Unless api is nil, it stands in for the network. Redirects to other origins go through guarded.
func New(p *profile.Profile, api http.Handler, guarded http.RoundTripper) (*Client, error) {
	c := &Client{profile: p, guarded: guarded, trusted: map[string]bool{}, userAgent: "toolgate/" + version.String()}
	config, err := tlsConfig(p.API.TLS)
	if err != nil {
		return nil, fmt.Errorf("api.tls: %w; give PEM files that can be read", err)
	}
	const connecting = 15 * time.Second
	c.network = &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: connecting}).DialContext,
		TLSClientConfig: config, TLSHandshakeTimeout: connecting, ForceAttemptHTTP2: true, DisableCompression: true,
		MaxIdleConnsPerHost: 256, MaxResponseHeaderBytes: 1 << 20,
		// Below the 5 s after which Node and Apache close one: a write that meets such a close has an unknown outcome.
		IdleConnTimeout: 4 * time.Second,
	}
	if c.transport = c.network; api != nil {
		c.transport = inProcess{api}
	}
	for _, text := range append([]string{p.API.URL}, p.API.Origins...) {
		if u, err := url.Parse(text); err == nil && u.Host != "" {
			c.trusted[originOf(u)] = true
		}
	}
	if p.API.URL != "" {
		c.base, _ = url.Parse(p.API.URL) // the profile has checked it
	}
	c.shared = newShared(p, c.base)
	if p.API.OAuth.TokenURL != "" {
		c.tokens = newTokens(p.API.OAuth, c.network)
	}
	return c, nil
}

func tlsConfig(files profile.ClientTLS) (*tls.Config, error) {
	config := &tls.Config{}
	if files.CA != "" {
		pem, err := files.CA.Read()
		if err != nil {
			return nil, err
		}
		if config.RootCAs, err = x509.SystemCertPool(); err != nil {
			return nil, err
		}
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no certificate", files.CA)
		}
	}
	if files.Cert != "" {
		pair, err := tls.LoadX509KeyPair(string(files.Cert), string(files.Key))
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// Close drops the idle connections.
func (c *Client) Close() { c.network.CloseIdleConnections() }

func originOf(u *url.URL) string {
	port := u.Port()
	if port == "" && u.Scheme == "https" {
		port = "443"
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(port, "80"))
}

// Bind takes the servers and security schemes from the document.
func (c *Client) Bind(document *openapi.Document) error {
	c.server, c.schemes = document.Server(), map[string]openapi.Scheme{}
	if c.base == nil && c.transport != c.network {
		c.base = &url.URL{Scheme: "http", Host: cmp.Or(c.server.Host, "localhost"), Path: "/" + strings.TrimPrefix(c.server.Path, "/")}
		c.trusted[originOf(c.base)] = true
	} else if c.base == nil && c.server.Host != "" {
		c.base = c.server
		// A file is the operator's own word. A fetched document can change, so it vouches only for its own origin.
		if spec, err := url.Parse(string(c.profile.API.Spec)); !c.profile.API.Spec.IsURL() || err == nil && originOf(spec) == originOf(c.base) {
			c.trusted[originOf(c.base)] = true
		}
	}
	for _, scheme := range document.Schemes() {
		c.schemes[scheme.ID] = scheme
	}
	known := slices.Sorted(maps.Keys(c.schemes))
	for _, id := range slices.Sorted(maps.Keys(c.profile.API.Credentials)) {
		if _, ok := c.schemes[id]; !ok {
			return fmt.Errorf("api.credentials: the document has no security scheme %q%s", id,
				cmp.Or(words.Suggest(id, known), "; it has "+cmp.Or(strings.Join(known, ", "), "none, so use api.headers")))
		}
	}
	return nil
}

// Unreachable returns why no call can be made, or nil.
func (c *Client) Unreachable() error {
	switch {
	case c.base == nil:
		return errors.New("the document does not say where the API is; the operator must give --base-url or api.url")
	case !c.trusted[originOf(c.base)] && c.hasCredentials():
		return fmt.Errorf("credentials are not sent to %s on a fetched document's word alone; the operator must give it as --base-url or api.url", c.base.Host)
	}
	return nil
}

// Note returns what the operator should know about the base URL, or "".
func (c *Client) Note() string {
	if c.profile.API.URL != "" && strings.Trim(c.base.Path, "/") == "" && strings.Trim(c.server.Path, "/") != "" {
		return fmt.Sprintf("the base URL has no path, while the document's server has %s; add it if calls answer 404", c.server.EscapedPath())
	}
	return ""
}

// baseFor returns where an operation is served. Its own server counts unless that would move a configured API elsewhere.
func (c *Client) baseFor(op *openapi.Operation) *url.URL {
	own := op.Server()
	switch {
	case own == nil || *own == *c.server:
		return c.base
	case own.Host == "" || own.Host == c.server.Host:
		moved := *c.base
		moved.Path, moved.RawPath = rebase(own.Path, c.server.Path, c.base.Path), ""
		return &moved
	case c.trusted[originOf(own)] || c.profile.API.URL == "":
		return own
	}
	return c.base
}

// rebase gives an operation's own path what the base URL puts before or in place of the document's, such as a proxy's prefix.
func rebase(own, server, base string) string {
	own, server, base = path.Join("/", own), path.Join("/", server), strings.TrimRight(base, "/")
	if rest, isBelow := strings.CutPrefix(own+"/", strings.TrimSuffix(server, "/")+"/"); isBelow && base != "" {
		return base + "/" + rest
	} else if prefix, isKept := strings.CutSuffix(base, server); isKept {
		return prefix + own
	}
	return own
}
