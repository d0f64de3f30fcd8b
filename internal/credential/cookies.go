package credential

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// shortestSecretCookie keeps a preference such as lang=en from being removed from every reply.
const shortestSecretCookie = 8

// jar holds the cookies of one session with one API. They go with every call, whatever their Path and Domain.
type jar struct {
	mu   sync.Mutex
	kept []*http.Cookie
}

// newJar keeps the cookies that a login's reply sets.
func newJar(set []*http.Cookie) *jar {
	j := &jar{}
	for _, cookie := range set {
		j.kept = slices.DeleteFunc(j.kept, func(kept *http.Cookie) bool { return kept.Name == cookie.Name })
		if !isRemoval(cookie) {
			j.kept = append(j.kept, asSent(cookie))
		}
	}
	return j
}

func (j *jar) cookies() []*http.Cookie {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.kept)
}

// replace takes new values for the login's cookies. Others are ignored: one call must not set what another sends.
func (j *jar) replace(set []*http.Cookie) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, cookie := range set {
		i := slices.IndexFunc(j.kept, func(kept *http.Cookie) bool { return kept.Name == cookie.Name })
		if i >= 0 && !isRemoval(cookie) {
			j.kept[i] = asSent(cookie)
		}
	}
}

// isRemoval reports whether a Set-Cookie header tells a client to forget the cookie.
func isRemoval(cookie *http.Cookie) bool {
	if cookie.MaxAge != 0 {
		return cookie.MaxAge < 0
	}
	return !cookie.Expires.IsZero() && cookie.Expires.Before(time.Now())
}

// asSent returns a cookie's name, and its value with any quotes, as a browser sends them back.
func asSent(cookie *http.Cookie) *http.Cookie {
	value := cookie.Value
	if cookie.Quoted {
		value = `"` + value + `"`
	}
	return &http.Cookie{Name: cookie.Name, Value: value}
}

func cookieSecrets(cookies []*http.Cookie) []string {
	var secrets []string
	for _, cookie := range cookies {
		if len(cookie.Value) >= shortestSecretCookie {
			secrets = append(secrets, strings.Trim(cookie.Value, `"`))
		}
	}
	return secrets
}
