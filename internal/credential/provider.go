package credential

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/store"
)

// Options are what a [Provider] needs besides its profile.
type Options struct {
	// Cache keeps the tokens. With nil they last only as long as the provider.
	Cache *Cache
	// API carries a login request to the API.
	API http.RoundTripper
	// Network carries requests to the authorization server.
	Network http.RoundTripper
}

// Provider makes the credentials for one version of a profile. After [Provider.Bind] it is safe for concurrent use.
type Provider struct {
	profile *profile.Profile
	secrets []string
	static  atomic.Pointer[static]

	// source is nil if the profile has none. Its token is sent in tokenHeader, after tokenPrefix.
	source      source
	tokenHeader string
	tokenPrefix string
	// unset says which of the source's variables have no value. Commands that make no call run without them.
	unset error

	base      *url.URL
	schemes   map[string]openapi.Scheme
	challenge digestChallenge
}

// NewProvider returns the provider for a profile. It sends nothing until it is asked for credentials.
func NewProvider(settings *profile.Profile, options Options) (*Provider, error) {
	if options.Cache == nil {
		options.Cache = NewCache(store.NewFileStore(settings.Server.StateDir))
	}
	p := &Provider{profile: settings}
	values, secrets := newStatic(settings)
	p.static.Store(values)
	p.secrets = secrets

	var err error
	switch api := &settings.API; {
	case api.OAuth.IsSet():
		p.use(newOAuthSource(settings, options), "api.oauth.", "", "")
	case api.Command.IsSet():
		p.use(newCommandSource(settings, options.Cache), "api.command.", api.Command.Header, api.Command.Prefix)
	case api.Session.IsSet():
		var session *sessionSource
		session, err = newSessionSource(p, options)
		p.use(session, "api.session.", api.Session.Header, api.Session.Prefix)
	}
	return p, err
}

// use makes s the source of tokens. Its settings' names start with section.
func (p *Provider) use(s source, section, header, prefix string) {
	if header == "" && prefix == "" {
		prefix = "Bearer"
	}
	if header == "" {
		header = "Authorization"
	}
	p.source = s
	p.tokenHeader = header
	p.tokenPrefix = prefix
	p.unset = p.profile.Unset(func(setting string) bool { return strings.HasPrefix(setting, section) })
}

// SetBase says where the API is, for a login request. It must be an origin that may get credentials.
func (p *Provider) SetBase(base *url.URL) {
	p.base = base
}

// Bind takes the document's security schemes, and checks api.credentials against them.
func (p *Provider) Bind(schemes []openapi.Scheme) error {
	p.schemes = map[string]openapi.Scheme{}
	for _, scheme := range schemes {
		p.schemes[scheme.ID] = scheme
	}
	values := p.profile.API.Credentials
	for _, id := range slices.Sorted(maps.Keys(values)) {
		if err := checkScheme(id, values[id], p.schemes); err != nil {
			return err
		}
	}
	return nil
}

// Secrets returns every credential that the loaded profile holds.
func (p *Provider) Secrets() []string { return p.secrets }

// HasCredentials reports whether any call may carry a secret.
func (p *Provider) HasCredentials() bool {
	values := p.static.Load()
	hasShared := len(values.secret) > 0 || len(values.byScheme) > 0 || p.source != nil
	return hasShared || p.profile.API.CallerCredential.Header != ""
}

// ForDocument returns the credentials for reading the document. If no token can be had before a person acts,
// it returns the fixed ones with the reason in missing, since many documents need no token.
func (p *Provider) ForDocument(ctx context.Context) (c *Credentials, missing, err error) {
	c = p.withoutToken(nil, Identity{})
	if p.source == nil || p.actsAsCaller() {
		return c, nil, nil
	}
	err = p.addToken(ctx, c, nil)
	if errors.As(err, new(notReady)) {
		return c, err, nil
	}
	return c, nil, err
}

// notReady is an error that lasts until a person signs in or completes the settings.
type notReady struct{ error }

// For returns the credentials for a caller's use of an operation.
func (p *Provider) For(ctx context.Context, op *openapi.Operation, caller Identity) (*Credentials, error) {
	if err := p.checkCaller(caller); err != nil {
		return nil, err
	}
	c := p.withoutToken(op, caller)
	if !p.needsToken(caller) {
		return c, nil
	}
	if err := p.addToken(ctx, c, nil); err != nil {
		return nil, err
	}
	return c, nil
}

// grant returns api.oauth.grant.
func (p *Provider) grant() string { return p.profile.API.OAuth.Grant }

// actsAsCaller reports whether each caller gets a token of their own.
func (p *Provider) actsAsCaller() bool {
	return p.grant() == profile.GrantTokenExchange || p.grant() == profile.GrantLogin
}

// checkCaller refuses a caller who lacks what the profile needs to act as them, or who may not use what is shared.
func (p *Provider) checkCaller(caller Identity) error {
	if caller.Own != "" {
		return nil
	}
	own := p.profile.API.CallerCredential
	lacksExchangeToken := p.grant() == profile.GrantTokenExchange && caller.Token == ""
	lacksLoginToken := p.grant() == profile.GrantLogin && caller.Upstream == ""
	switch {
	case own.Header != "" && !own.Optional:
		return fmt.Errorf("this server calls the API as you, so the client must send your own credential "+
			"in the %s header, over HTTP", own.Header)
	case caller.Unverified:
		return errors.New("this tool needs one of the server's keys or tokens")
	case lacksExchangeToken, lacksLoginToken:
		return errors.New("this server calls the API as you, so the client must sign in with OAuth, over HTTP")
	}
	return nil
}

// sendsOwn reports whether the caller's own credential goes to the API as it is.
func (p *Provider) sendsOwn(caller Identity) bool {
	return caller.Own != "" && p.grant() != profile.GrantTokenExchange
}

func (p *Provider) needsToken(caller Identity) bool {
	return p.source != nil && !p.sendsOwn(caller)
}

// withoutToken returns all of a call's credentials but the source's token. With no operation, they are for the document.
// Whoever acts as themselves gets none of the shared secrets.
func (p *Provider) withoutToken(op *openapi.Operation, caller Identity) *Credentials {
	values := p.static.Load()
	c := &Credentials{
		plain:     values.plain,
		header:    http.Header{},
		operation: op,
		caller:    caller,
	}
	if p.sendsOwn(caller) {
		c.addOwn(p.profile.API.CallerCredential, caller.Own)
		return c
	}
	if p.actsAsCaller() && op != nil {
		return c
	}
	for _, id := range chooseSchemes(op, values.byScheme) {
		p.addScheme(c, p.schemes[id], values.byScheme[id])
	}
	maps.Copy(c.header, values.secret)
	c.Secrets = append(c.Secrets, values.reread...)
	c.static = values
	return c
}

func (c *Credentials) addOwn(settings profile.CallerCredential, own string) {
	header := settings.SendAs
	if header == "" {
		header = "Authorization"
	}
	c.header.Set(header, withPrefix(settings.Prefix, own))
	c.Secrets = append(c.Secrets, lastWord(own))
}

func (p *Provider) addToken(ctx context.Context, c *Credentials, refused *token) error {
	if c.caller.Pretend {
		c.header.Set(p.tokenHeader, p.tokenPrefix)
		return nil
	}
	if p.unset != nil {
		return notReady{p.unset}
	}
	askedAt := time.Now()
	t, err := p.source.token(ctx, c.caller, refused)
	if err != nil {
		return err
	}
	c.token = t
	c.isNewToken = !t.gotAt.Before(askedAt)
	c.Secrets = append(c.Secrets, t.secrets...)
	if t.value != "" {
		c.header.Set(p.tokenHeader, withPrefix(p.tokenPrefix, t.value))
		c.Secrets = append(c.Secrets, lastWord(t.value))
	}
	if t.jar != nil {
		cookies := t.jar.cookies()
		c.cookies = append(c.cookies, cookies...)
		c.Secrets = append(c.Secrets, cookieSecrets(cookies)...)
	}
	return nil
}
