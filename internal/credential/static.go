package credential

import (
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/credential/detect"
	"github.com/toolgate-mcp/toolgate/internal/origin"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// static holds the values that the profile itself gives. It is immutable.
type static struct {
	// plain and secret are api.headers. A caller with a credential of their own gets only the plain ones.
	plain, secret http.Header
	// byScheme is api.credentials.
	byScheme map[string]string
	// reread are the secrets that files have given since the profile was loaded.
	reread []string
}

// newStatic sorts a profile's headers into plain and secret ones, and returns every credential that it holds.
func newStatic(p *profile.Profile) (s *static, secrets []string) {
	s = &static{
		plain:    http.Header{},
		secret:   http.Header{},
		byScheme: p.API.Credentials,
	}
	secrets = slices.Clone(p.Secrets)
	for name, value := range p.API.Headers {
		if value == "" {
			continue
		}
		holdsSecret := slices.ContainsFunc(p.Secrets, func(secret string) bool { return strings.Contains(value, secret) })
		switch {
		case holdsSecret:
			s.secret.Set(name, value)
		case !p.UsesVariable("api.headers."+name) && detect.Header(name, value):
			s.secret.Set(name, value)
			secrets = append(secrets, headerSecrets(name, value)...)
		default:
			s.plain.Set(name, value)
		}
	}
	if base, ok := origin.Parse(p.API.URL); ok && base.User != nil {
		password, _ := base.User.Password()
		s.secret.Set("Authorization", basic(base.User.Username()+":"+password))
		secrets = append(secrets, userSecret(base.User))
	}
	secrets = slices.AppendSeq(secrets, maps.Values(p.API.Credentials))
	secrets = append(secrets, p.API.OAuth.ClientSecret, p.API.OAuth.RefreshToken, p.Server.StateKey)
	return s, slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" })
}

// headerSecrets returns the parts of a header that an API may echo by themselves.
func headerSecrets(name, value string) []string {
	secrets := []string{lastWord(value)}
	if strings.EqualFold(name, "Cookie") {
		cookies, _ := http.ParseCookie(value) // One that is malformed is still removed as a whole.
		secrets = append(secrets, cookieSecrets(cookies)...)
	}
	if strings.HasPrefix(strings.ToLower(value), "basic ") {
		secrets = append(secrets, value) // Given the whole header, package redact finds the password in it.
	}
	return secrets
}

// userSecret returns a URL's password, or with none its user's name, which is then a token.
func userSecret(user *url.Userinfo) string {
	if password, _ := user.Password(); password != "" {
		return password
	}
	return user.Username()
}

func basic(pair string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair))
}

// withFilesReread returns the values with each ${file:PATH} read again, or s itself if none has changed.
func (s *static) withFilesReread(p *profile.Profile) *static {
	next := &static{
		plain:    s.plain,
		secret:   s.secret.Clone(),
		byScheme: maps.Clone(s.byScheme),
	}
	for name, loaded := range p.API.Headers {
		current, secrets := p.Reread("api.headers."+name, loaded)
		if secrets != nil {
			next.secret.Set(name, current)
			next.reread = append(next.reread, secrets...)
		}
	}
	for id, loaded := range p.API.Credentials {
		current, secrets := p.Reread("api.credentials."+id, loaded)
		if secrets != nil {
			next.byScheme[id] = current
			next.reread = append(next.reread, secrets...)
		}
	}
	if maps.EqualFunc(next.secret, s.secret, slices.Equal) && maps.Equal(next.byScheme, s.byScheme) {
		return s
	}
	return next
}
