// Package credential decides as whom the API is called, and gets and renews what proves it.
//
// A [Provider] serves one version of a profile. For each call it makes [Credentials] of the profile's
// fixed values, or of the caller's own, and of a token from at most one source: OAuth, a login request
// or a command. Tokens are kept in a [Cache], which outlives a reload, or for a person's login on disk.
//
// Every secret that it hands out is listed, so that it can be removed from replies, and no error quotes
// one. It does not decide which origins may get credentials: package upstream does.
package credential

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/redact"
)

// Identity is what a caller brings.
type Identity struct {
	// Own is the caller's own credential for the API, if any.
	Own string
	// Token is the caller's OAuth token for toolgate. It is only ever exchanged.
	Token string
	// Upstream is the API's token that the caller got by signing in through toolgate, for the login grant.
	Upstream string
	// Unverified says that toolgate has not checked the caller, who then gets nothing shared.
	Unverified bool
	// Pretend gets no token, and puts a mark in its place.
	Pretend bool
}

// Credentials are what is added to the requests of one call. They are not safe for concurrent use.
type Credentials struct {
	// Secrets are those of this call that the loaded profile does not hold. A renewal adds to them.
	Secrets []string

	plain   http.Header // the profile's headers that are no secrets
	header  http.Header
	query   url.Values
	cookies []*http.Cookie
	digest  *digestLogin

	// What the credentials were made for and of, which a renewal needs.
	operation *openapi.Operation
	caller    Identity
	static    *static
	token     *token
	// isNewToken says that the token was got for this very call, and so cannot have expired.
	isNewToken bool
}

// AddTo puts the credentials into a request, in place of whatever it has under their names.
func (c *Credentials) AddTo(r *http.Request) {
	cookies := slices.Concat(c.plain["Cookie"], c.header["Cookie"])
	for _, cookie := range c.cookies {
		cookies = append(cookies, cookie.Name+"="+cookie.Value)
	}
	cookies = append(cookies, r.Header["Cookie"]...)

	maps.Copy(r.Header, c.plain)
	maps.Copy(r.Header, c.header)
	if len(cookies) > 0 {
		r.Header.Set("Cookie", strings.Join(cookies, "; "))
	}
	// net/http takes the Host header from this field alone.
	for _, header := range []http.Header{c.plain, c.header} {
		if host := header.Get("Host"); host != "" {
			r.Host = host
		}
	}
	if c.query != nil {
		query := c.WithoutQuery(r.URL.RawQuery) + "&" + c.query.Encode()
		r.URL.RawQuery = strings.TrimPrefix(query, "&")
	}
	if c.digest != nil {
		c.digest.sign(r)
	}
}

// WithoutQuery returns a query without the pairs that the credentials set.
func (c *Credentials) WithoutQuery(query string) string {
	if c.query == nil {
		return query
	}
	var kept []string
	for pair := range strings.SplitSeq(query, "&") {
		escaped, _, _ := strings.Cut(pair, "=")
		name, _ := url.QueryUnescape(escaped) // A name with a bad escape is none of ours.
		if pair != "" && !c.query.Has(name) {
			kept = append(kept, pair)
		}
	}
	return strings.Join(kept, "&")
}

// Masked returns the credentials with a mark in place of each secret, for showing a request.
func (c *Credentials) Masked() *Credentials {
	masked := &Credentials{
		plain:  c.plain,
		header: http.Header{},
		query:  maps.Clone(c.query),
	}
	for name := range c.header {
		masked.header.Set(name, redact.Marker)
	}
	if c.digest != nil || c.plain["Authorization"] != nil {
		masked.header.Set("Authorization", redact.Marker)
	}
	for name := range c.query {
		masked.query.Set(name, redact.Marker)
	}
	for _, cookie := range c.cookies {
		masked.cookies = append(masked.cookies, &http.Cookie{Name: cookie.Name, Value: redact.Marker})
	}
	return masked
}

// Observe takes note of a reply to a request that carried the credentials, since it may replace a session's cookies.
func (c *Credentials) Observe(reply *http.Response) {
	if c.token == nil || c.token.jar == nil || reply.Header["Set-Cookie"] == nil {
		return
	}
	c.Secrets = append(c.Secrets, cookieSecrets(reply.Cookies())...)
	c.token.jar.replace(reply.Cookies())
}

// withPrefix returns a header's value: a word such as Bearer, and a credential that may have the word already.
func withPrefix(prefix, credential string) string {
	prefix = strings.TrimSpace(prefix)
	if prefix == "" {
		return credential
	}
	if first, rest, found := strings.Cut(credential, " "); found && strings.EqualFold(first, prefix) {
		credential = rest
	}
	return prefix + " " + credential
}

// lastWord returns the secret part of a header's value, which follows a word such as Bearer.
func lastWord(value string) string {
	return value[strings.LastIndexByte(value, ' ')+1:]
}
