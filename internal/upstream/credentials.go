package upstream

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/redact"
)

// Identity is what a caller brings.
type Identity struct {
	// Own is the caller's own credential for the API, if any.
	Own string
	// Token is the caller's OAuth token for toolgate. It is only ever exchanged.
	Token string
	// Unverified says that toolgate has not checked the caller, who then gets nothing shared.
	Unverified bool
	// Pretend gets no token, and puts a mark in its place.
	Pretend bool
}

// Credentials are what is added to a request for a trusted origin.
type Credentials struct {
	// Secrets are those of this call that the profile does not hold.
	Secrets []string

	header  http.Header
	query   url.Values
	cookies []string
	refused func() // forgets a token that the API has turned down
}

// shared is the profile's headers, with those that are credentials apart.
type shared struct {
	plain, secret http.Header
	values        []string
}

func newShared(p *profile.Profile, base *url.URL) shared {
	s := shared{plain: http.Header{}, secret: http.Header{}, values: slices.Clone(p.Secrets)}
	byName := redact.New(redact.Rules{Keys: []string{"authorization", "cookie"}})
	for name, value := range p.API.Headers {
		switch holds := func(secret string) bool { return strings.Contains(value, secret) }; {
		case value == "":
		case slices.ContainsFunc(p.Secrets, holds):
			s.secret.Set(name, value)
		case byName.SecretKey(name) && !p.UsesVariable("api.headers."+name): // written out, as by a shell
			s.secret.Set(name, value)
			s.values = append(s.values, value[strings.LastIndexByte(value, ' ')+1:])
		default:
			s.plain.Set(name, value)
		}
	}
	for _, value := range p.API.Credentials {
		s.values = append(s.values, value)
	}
	if base != nil && base.User != nil {
		password, _ := base.User.Password()
		s.secret.Set("Authorization", basic(base.User.Username()+":"+password))
		s.values, base.User = append(s.values, cmp.Or(password, base.User.Username())), nil
	}
	s.values = slices.DeleteFunc(append(s.values, p.API.OAuth.ClientSecret, p.Server.StateKey), func(v string) bool { return v == "" })
	return s
}

func basic(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }

// Secrets returns every credential that the profile holds.
func (c *Client) Secrets() []string { return c.shared.values }

func (c *Client) hasCredentials() bool {
	api := &c.profile.API
	return len(c.shared.secret) > 0 || len(api.Credentials) > 0 || c.tokens != nil || api.CallerCredential.Header != ""
}

// Authorize returns the credentials for a caller's use of an operation, or with no operation for reading the document.
func (c *Client) Authorize(ctx context.Context, op *openapi.Operation, who Identity) (*Credentials, error) {
	own := c.profile.API.CallerCredential
	credentials := &Credentials{header: c.shared.plain.Clone()}
	isExchange := c.tokens != nil && c.profile.API.OAuth.Grant == "token_exchange"
	switch {
	case op == nil && isExchange:
		maps.Copy(credentials.header, c.shared.secret)
		return credentials, nil
	case op != nil && who.Own == "" && own.Header != "" && !own.Optional:
		return nil, fmt.Errorf("this server calls the API as you, so the client must send your own credential in the %s header, over HTTP", own.Header)
	case who.Own == "" && who.Unverified:
		return nil, errors.New("this tool needs one of the server's keys or tokens")
	case isExchange && who.Own == "" && who.Token == "":
		return nil, errors.New("this server calls the API as you, so the client must sign in with OAuth, over HTTP")
	case isExchange:
		return credentials, c.tokens.add(ctx, credentials, cmp.Or(who.Own, who.Token), who.Pretend)
	case who.Own != "":
		value, word := who.Own, strings.TrimSpace(own.Prefix)
		if first, rest, found := strings.Cut(value, " "); found && strings.EqualFold(first, word) {
			value = rest
		}
		credentials.header.Set(cmp.Or(own.SendAs, "Authorization"), strings.TrimSpace(word+" "+value))
		credentials.Secrets = []string{value[strings.LastIndexByte(value, ' ')+1:]}
		return credentials, nil
	}
	for _, id := range c.schemesFor(op) {
		credentials.addScheme(c.schemes[id], c.profile.API.Credentials[id])
	}
	maps.Copy(credentials.header, c.shared.secret)
	if c.tokens != nil {
		return credentials, c.tokens.add(ctx, credentials, "", who.Pretend)
	}
	return credentials, nil
}

// schemesFor returns the first of an operation's alternatives that the profile can meet, or else what it has of any.
func (c *Client) schemesFor(op *openapi.Operation) []string {
	have := c.profile.API.Credentials
	if len(have) == 0 || op == nil {
		return nil
	}
	lacks := func(id string) bool { return have[id] == "" }
	alternatives, stated := op.Security()
	if !stated {
		alternatives = [][]string{slices.Sorted(maps.Keys(have))}
	}
	for _, ids := range alternatives {
		if len(ids) > 0 && !slices.ContainsFunc(ids, lacks) {
			return ids
		}
	}
	return slices.DeleteFunc(slices.Concat(alternatives...), lacks)
}

func (c *Credentials) addScheme(scheme openapi.Scheme, value string) {
	switch {
	case scheme.Kind == "basic":
		c.header.Set(scheme.Name, basic(value))
		c.Secrets = append(c.Secrets, strings.TrimPrefix(basic(value), "Basic "))
		if _, password, _ := strings.Cut(value, ":"); password != "" {
			c.Secrets = append(c.Secrets, password)
		}
	case scheme.Kind == "bearer":
		c.header.Set(scheme.Name, "Bearer "+strings.TrimPrefix(value, "Bearer "))
	case scheme.In == openapi.InQuery:
		if c.query == nil {
			c.query = url.Values{}
		}
		c.query.Set(scheme.Name, value)
	case scheme.In == openapi.InCookie:
		c.cookies = append(c.cookies, scheme.Name+"="+value)
	default:
		c.header.Set(scheme.Name, value)
	}
}

// withoutQuery returns a query without the pairs that the credentials set.
func (c *Credentials) withoutQuery(query string) string {
	if c.query == nil {
		return query
	}
	return strings.Join(slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name)
		return pair == "" || c.query.Has(name)
	}), "&")
}

// addTo sets the credentials last, so that nothing of a call replaces them.
func (c *Credentials) addTo(r *http.Request) {
	cookies := slices.Concat(c.header["Cookie"], c.cookies, r.Header["Cookie"])
	maps.Copy(r.Header, c.header)
	if len(cookies) > 0 {
		r.Header.Set("Cookie", strings.Join(cookies, "; "))
	}
	if host := c.header.Get("Host"); host != "" {
		r.Host = host
	}
	if c.query != nil {
		r.URL.RawQuery = strings.TrimPrefix(c.withoutQuery(r.URL.RawQuery)+"&"+c.query.Encode(), "&")
	}
}

// Masked returns the credentials with a mark in place of each secret one, for showing a request.
func (c *Client) Masked(credentials *Credentials) *Credentials {
	masked := &Credentials{header: credentials.header.Clone(), query: maps.Clone(credentials.query)}
	for name := range masked.header {
		if c.shared.plain[name] == nil || name == "Authorization" {
			masked.header.Set(name, redact.Marker)
		}
	}
	for name := range masked.query {
		masked.query.Set(name, redact.Marker)
	}
	for _, cookie := range credentials.cookies {
		name, _, _ := strings.Cut(cookie, "=")
		masked.cookies = append(masked.cookies, name+"="+redact.Marker)
	}
	return masked
}
