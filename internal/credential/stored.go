package credential

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/store"
)

const (
	tokenBucket = "tokens"
	// recordFormat is the version of a [record].
	recordFormat = 1
	// refreshTimeout leaves time to store the new refresh token, without which the login is lost.
	refreshTimeout = store.LongestChange - 5*time.Second
)

// record is a pair of tokens as it is stored.
type record struct {
	Format  int    `json:"v"`
	Access  string `json:"access_token"`
	Refresh string `json:"refresh_token,omitempty"`
	// Revision counts the renewals, since a provider may hand out the same access token again.
	Revision int `json:"revision"`
	// RenewAt is zero if the provider did not say when the access token expires.
	RenewAt time.Time `json:"renew_at,omitzero"`
}

func newRecord(got *oauth2.Token) *record {
	r := &record{Format: recordFormat, Access: got.AccessToken, Refresh: got.RefreshToken}
	if !got.Expiry.IsZero() {
		r.RenewAt = renewalTime(time.Until(got.Expiry))
	}
	return r
}

// decodeRecord returns nil for no data.
func decodeRecord(data []byte) (*record, error) {
	if data == nil {
		return nil, nil
	}
	var r record
	if err := json.Unmarshal(data, &r); err != nil || r.Format != recordFormat {
		return nil, errors.New("the stored tokens are damaged, or from a newer toolgate")
	}
	return &r, nil
}

func (r *record) token() *token {
	t := &token{value: r.Access, renewAt: r.RenewAt, revision: r.Revision}
	if r.Refresh != "" {
		t.secrets = []string{r.Refresh}
	}
	return t
}

// isUsable reports whether the access token can be sent. Without a refresh token, it is until the API refuses it.
func (r *record) isUsable(refused *token) bool {
	if r == nil {
		return false
	}
	if refused != nil && refused.value == r.Access && refused.revision == r.Revision {
		return false
	}
	return r.Refresh == "" || !r.token().isDue()
}

// storedSource keeps an access token and its refresh token in a store. Providers replace a refresh token
// each time, and may end the login if an old one comes again. So it is spent only under the store's lock.
// The store is read for each call, so that a login or logout counts at once in a running server.
type storedSource struct {
	server *authServer
	state  store.Store
	key    string
	// first is the refresh token to start with, or "" where a person signs in.
	first string
	// remedy says what a person must do when no token can be had.
	remedy string
}

// newRefreshSource returns the source for the refresh_token grant.
func newRefreshSource(server *authServer, state store.Store) *storedSource {
	first := server.settings.RefreshToken
	return &storedSource{
		server: server,
		state:  state,
		key:    server.key(profile.GrantRefreshToken, first),
		first:  first,
		remedy: "the operator must give a new " + server.profile.Setting("api.oauth.refresh_token"),
	}
}

// newLoginSource returns the source for a person's login, which stays in their own state folder.
func newLoginSource(server *authServer) *storedSource {
	return &storedSource{
		server: server,
		state:  store.NewFileStore(server.profile.Server.StateDir),
		key:    server.key("login"),
		remedy: "the person must run `toolgate login " + sourceName(server.profile) + "` in a terminal, " +
			"and the call can then be made again",
	}
}

// sourceName returns how a command line names a profile.
func sourceName(p *profile.Profile) string {
	if len(p.Sources) == 0 {
		return "FLAGS (the server's own)"
	}
	file := p.Sources[len(p.Sources)-1]
	if file.IsBuiltIn() {
		return path.Base(path.Dir(string(file)))
	}
	if strings.Contains(string(file), " ") {
		return `"` + string(file) + `"`
	}
	return string(file)
}

func (s *storedSource) needsPerson(cause string) error {
	return notReady{fmt.Errorf("%s; %s", cause, s.remedy)}
}

func (s *storedSource) read(ctx context.Context) (*record, error) {
	data, err := s.state.Get(ctx, tokenBucket, s.key)
	if err != nil {
		return nil, fmt.Errorf("the stored tokens cannot be read: %w", err)
	}
	kept, err := decodeRecord(data)
	if err != nil {
		return nil, s.needsPerson(err.Error())
	}
	return kept, nil
}

func (s *storedSource) token(ctx context.Context, _ Identity, refused *token) (*token, error) {
	kept, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	if kept.isUsable(refused) {
		return kept.token(), nil
	}
	if kept == nil && s.first == "" {
		return nil, s.needsPerson("nobody is signed in to the API")
	}
	// Once the refresh token is spent, its successor must be stored even if the call is cancelled.
	return s.renew(context.WithoutCancel(ctx), refused)
}

// renew refreshes the tokens, unless another call or process has done so while this one waited for the lock.
func (s *storedSource) renew(ctx context.Context, refused *token) (*token, error) {
	var current *record
	err := s.state.Update(ctx, tokenBucket, s.key, func(old []byte) ([]byte, time.Duration, error) {
		var err error
		current, err = decodeRecord(old)
		if err != nil {
			return nil, 0, s.needsPerson(err.Error())
		}
		if current.isUsable(refused) {
			return nil, 0, store.ErrUnchanged
		}
		current, err = s.refresh(ctx, current)
		if errors.Is(err, errLoginEnded) && s.first == "" {
			return nil, 0, nil // Forgetting the login spares the provider the same question for each call.
		}
		if err != nil {
			return nil, 0, err
		}
		data, err := json.Marshal(current)
		return data, store.Forever, err
	})
	if errors.Is(err, errLoginEnded) || (err == nil && current == nil) {
		return nil, s.needsPerson(errLoginEnded.Error())
	}
	if err != nil {
		return nil, err
	}
	return current.token(), nil
}

var errLoginEnded = errors.New("the login to the API has expired or was withdrawn")

// refresh trades a record's refresh token, or with no record the first one, for new tokens.
func (s *storedSource) refresh(ctx context.Context, old *record) (*record, error) {
	if old == nil {
		old = &record{Refresh: s.first}
	}
	if old.Refresh == "" {
		return nil, s.needsPerson("the API refuses the login's token")
	}
	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	got, err := s.server.request(ctx, func(ctx context.Context, config *oauth2.Config) (*oauth2.Token, error) {
		return config.TokenSource(ctx, &oauth2.Token{RefreshToken: old.Refresh}).Token()
	})
	if refusal, ok := errors.AsType[oauthRefusal](err); ok {
		if refusal.code == invalidGrant {
			return nil, errLoginEnded
		}
		// Some providers have codes of their own for a dead refresh token, so the login may have ended.
		if refusal.status < http.StatusInternalServerError {
			return nil, fmt.Errorf("%w, or %s", err, s.remedy)
		}
	}
	if err != nil {
		return nil, err
	}
	next := newRecord(got)
	next.Revision = old.Revision + 1
	return next, nil
}
