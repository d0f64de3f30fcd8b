package credential

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/toolgate-mcp/toolgate/internal/store"
)

const (
	// unstatedLife is how long a token is used when its source does not say how long it lasts.
	unstatedLife = 5 * time.Minute
	// fetchTimeout bounds the getting of one token.
	fetchTimeout = 30 * time.Second
	// mostTokens bounds a Cache, which under token exchange holds one for each caller's token.
	mostTokens = 10_000
)

// A source gives the tokens for calls.
type source interface {
	// token returns a token for a caller. Unless refused is nil, the API has turned that one down.
	token(ctx context.Context, caller Identity, refused *token) (*token, error)
}

// token is what a source adds to a request. Apart from its jar, it is immutable.
type token struct {
	// value is sent in the source's header. It is empty for a session that has only cookies.
	value string
	// jar holds a session's cookies, and is otherwise nil.
	jar *jar
	// secrets are further values that were used or got on the way, such as a refresh token.
	secrets []string
	gotAt   time.Time
	// renewAt is zero for a token that is used until the API refuses it.
	renewAt time.Time
	// revision is that of the [record] from which a stored token was read.
	revision int
}

func (t *token) isDue() bool {
	return !t.renewAt.IsZero() && !time.Now().Before(t.renewAt)
}

// renewalTime returns a time shortly before a token of this life expires, so that it does not expire on its way.
func renewalTime(life time.Duration) time.Time {
	margin := min(life/5, time.Minute)
	return time.Now().Add(life - margin)
}

// Cache keeps tokens, so that a reload does not throw them away. It is safe for concurrent use.
type Cache struct {
	// state keeps the refresh tokens that replace api.oauth.refresh_token. All else is in memory.
	state    store.Store
	fetching singleflight.Group

	mu     sync.Mutex
	tokens map[string]*token
}

// NewCache returns an empty cache. Replicas that share a refresh token must share the state too.
func NewCache(state store.Store) *Cache {
	return &Cache{state: state, tokens: map[string]*token{}}
}

// keyOf returns the name under which a token is kept. It must be given all that decides which token is got,
// so that a profile whose settings have changed never gets the token of the earlier ones.
func keyOf(settings ...string) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", settings))
	return hex.EncodeToString(digest[:])
}

// get returns the token under a key. If that is missing, due or refused, it fetches one, once for all who wait.
func (c *Cache) get(ctx context.Context, key string, refused *token, fetch fetchFunc) (*token, error) {
	if kept := c.usable(key, refused); kept != nil {
		return kept, nil
	}
	fetched := c.fetching.DoChan(key, func() (any, error) {
		// Another fetch may have ended since the look above.
		if kept := c.usable(key, refused); kept != nil {
			return kept, nil
		}
		// One caller's cancellation must not fail the others who wait.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), fetchTimeout)
		defer cancel()
		fresh, err := fetch(ctx)
		if err != nil {
			return nil, err
		}
		fresh.gotAt = time.Now()
		c.put(key, fresh)
		return fresh, nil
	})
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case result := <-fetched:
		if result.Err != nil {
			return nil, result.Err
		}
		return result.Val.(*token), nil
	}
}

type fetchFunc func(context.Context) (*token, error)

// usable returns the kept token, or forgets one that is due or refused and returns nil.
func (c *Cache) usable(key string, refused *token) *token {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept := c.tokens[key]
	if kept == nil || kept == refused || kept.isDue() {
		delete(c.tokens, key)
		return nil
	}
	return kept
}

func (c *Cache) put(key string, fresh *token) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.tokens) >= mostTokens {
		clear(c.tokens)
	}
	c.tokens[key] = fresh
}
