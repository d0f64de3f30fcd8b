package credential

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/toolgate-mcp/toolgate/internal/jq"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/media"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/version"
)

// longestReply bounds what is read of a login's reply or an issuer's metadata.
const longestReply = 1 << 20

// sessionSource signs in with the request that api.session describes.
type sessionSource struct {
	provider  *Provider
	settings  *profile.Session
	transport http.RoundTripper
	cache     *Cache
	key       func() string
	// findToken and findLife are nil where the profile has no such program.
	findToken, findLife *jq.Program
}

func newSessionSource(provider *Provider, options Options) (*sessionSource, error) {
	api := &provider.profile.API
	s := &sessionSource{
		provider:  provider,
		settings:  &api.Session,
		transport: options.API,
		cache:     options.Cache,
	}
	// The base URL may be known only once the document has been read.
	s.key = sync.OnceValue(func() string {
		return keyOf("session", provider.base.String(), api.URL, fmt.Sprint(api.Headers),
			s.settings.Path, s.settings.Fields().String(), s.settings.Token, s.settings.Expires)
	})
	var err error
	s.findToken, err = compileFinder(s.settings.Token)
	if err != nil {
		return nil, fmt.Errorf("api.session.token: %w", err)
	}
	s.findLife, err = compileFinder(s.settings.Expires)
	if err != nil {
		return nil, fmt.Errorf("api.session.expires: %w", err)
	}
	return s, nil
}

func compileFinder(program string) (*jq.Program, error) {
	if program == "" {
		return nil, nil
	}
	return jq.Compile(program, jq.Options{Variables: []string{"headers", "cookies"}})
}

func (s *sessionSource) token(ctx context.Context, _ Identity, refused *token) (*token, error) {
	if s.provider.base == nil {
		return nil, notReady{errors.New("api.session needs to know where the API is; give --base-url or api.url")}
	}
	return s.cache.get(ctx, s.key(), refused, func(ctx context.Context) (*token, error) {
		t, err := s.signIn(ctx)
		if err != nil {
			return nil, fmt.Errorf("signing in to the API failed: %w; the operator should check api.session", err)
		}
		return t, nil
	})
}

func (s *sessionSource) signIn(ctx context.Context) (*token, error) {
	request, secrets, err := s.request(ctx)
	if err != nil {
		return nil, err
	}
	// A redirect is not followed: a form's login answers with one, and sets its cookies in it.
	reply, err := s.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	if reply.StatusCode >= http.StatusBadRequest {
		// The body is not quoted, since it may echo the password.
		return nil, fmt.Errorf("it answered %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
	}
	t := &token{jar: newJar(reply.Cookies()), secrets: secrets}
	if s.findToken == nil && len(t.jar.cookies()) == 0 {
		return nil, fmt.Errorf("it answered %d and set no cookie, and no token is asked for", reply.StatusCode)
	}
	if err := s.readReply(ctx, reply, t); err != nil {
		return nil, err
	}
	return t, nil
}

// request returns the login request, and the secrets in it that files have just given.
func (s *sessionSource) request(ctx context.Context) (*http.Request, []string, error) {
	path, query, _ := strings.Cut(s.settings.Path, "?")
	target := s.provider.base.JoinPath(path)
	target.RawQuery = strings.Trim(target.RawQuery+"&"+query, "&")
	body, contentType, secrets := s.body()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), strings.NewReader(body))
	if err != nil {
		return nil, nil, errors.New("its path does not make a valid URL")
	}
	request.Header.Set("Accept", media.JSON+", */*;q=0.8")
	request.Header.Set("User-Agent", "toolgate/"+version.String())
	s.provider.withoutToken(nil, Identity{}).AddTo(request)
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	return request, secrets, nil
}

// body reads each ${file:PATH} again, since a mounted token is replaced long before the next login.
func (s *sessionSource) body() (body, contentType string, secrets []string) {
	if s.settings.Fields() == nil {
		return "", "", nil
	}
	fields := s.settings.Fields().Clone()
	secrets = s.reread(fields)
	if s.settings.Form == nil {
		return fields.String(), media.JSON, secrets
	}
	form := url.Values{}
	for _, field := range fields.Fields() {
		form.Set(field.Key, scalarText(field.Value))
	}
	return form.Encode(), media.Form, secrets
}

// reread puts the files' present content into a value, and returns the strings that have changed.
func (s *sessionSource) reread(value *jsontree.Node) (changed []string) {
	for _, member := range value.Members() {
		changed = append(changed, s.reread(member.Value)...)
	}
	if value.Kind() != jsontree.String {
		return changed
	}
	current, _ := s.provider.profile.Reread("api.session.", value.Text())
	if current == value.Text() {
		return nil
	}
	value.Become(jsontree.NewString(current))
	return []string{current}
}

// scalarText returns a string as it is, a number or boolean as JSON writes it, and "" for anything else.
func scalarText(value *jsontree.Node) string {
	switch value.Kind() {
	case jsontree.String:
		return value.Text()
	case jsontree.Number, jsontree.Bool:
		return value.String()
	}
	return ""
}

// readReply sets a token's value and life from the login's reply.
func (s *sessionSource) readReply(ctx context.Context, reply *http.Response, t *token) error {
	data, err := io.ReadAll(io.LimitReader(reply.Body, longestReply))
	if err != nil {
		return fmt.Errorf("its reply broke off: %w", err)
	}
	text := strings.TrimPrefix(string(data), "\uFEFF")
	body, err := jsontree.Parse([]byte(text), jsontree.MaxDepth)
	if err != nil {
		body = jsontree.NewString(text) // A program can still search a page, or take a bare token.
	}
	variables := replyVariables(reply)

	if s.findToken != nil {
		found, err := s.findToken.Run(ctx, body, variables)
		if err == nil && found.Kind() == jsontree.String {
			t.value = strings.TrimSpace(found.Text())
		}
		if t.value == "" || !httpguts.ValidHeaderFieldValue(t.value) {
			return fmt.Errorf("it answered %d, but api.session.token finds no token in the reply", reply.StatusCode)
		}
	}
	if s.findLife != nil {
		found, err := s.findLife.Run(ctx, body, variables)
		if err != nil {
			return fmt.Errorf("api.session.expires: %w", err)
		}
		// Without a number above zero, the session lasts until it is refused.
		if life, err := time.ParseDuration(scalarText(found) + "s"); err == nil && life > 0 {
			t.renewAt = renewalTime(life)
		}
	}
	return nil
}

// replyVariables returns $headers, by their names in lower case, and $cookies.
func replyVariables(reply *http.Response) jq.Variables {
	headers := jsontree.NewObject()
	for name := range reply.Header {
		headers.Set(strings.ToLower(name), jsontree.NewString(reply.Header.Get(name)))
	}
	cookies := jsontree.NewObject()
	for _, cookie := range reply.Cookies() {
		cookies.Set(cookie.Name, jsontree.NewString(cookie.Value))
	}
	return jq.Variables{"headers": headers, "cookies": cookies}
}
