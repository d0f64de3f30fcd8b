package credential

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"golang.org/x/net/http/httpguts"
)

// FuzzDigestChallenge answers any challenge. The answer is one valid header, without the password.
func FuzzDigestChallenge(f *testing.F) {
	f.Add(`Digest realm="a, \"b\"", nonce="n", qop="auth,auth-int", algorithm=SHA-256, opaque="o", userhash=true`)
	f.Add(`Digest realm=a,nonce=,algorithm=MD5-sess`)
	const password = "k9Zq4TmW2xLp"
	f.Fuzz(func(t *testing.T, text string) {
		challenge := &digestChallenge{}
		if !httpguts.ValidHeaderFieldValue(text) || !challenge.accept(http.Header{"Www-Authenticate": {text}}) {
			return
		}
		r := httptest.NewRequest(http.MethodGet, "/a?b=c", nil)
		login := &digestLogin{pair: "ann:" + password, challenge: challenge}
		login.sign(r)
		answer := r.Header.Get("Authorization")
		if !httpguts.ValidHeaderFieldValue(answer) || strings.Contains(answer, password) {
			t.Errorf("the answer is %q", answer)
		}
	})
}

// FuzzStoredToken reads any stored login.
func FuzzStoredToken(f *testing.F) {
	f.Add(`{"v":1,"access_token":"a","refresh_token":"r","expires":"2030-01-01T00:00:00Z"}`)
	f.Add(`null`)
	f.Fuzz(func(t *testing.T, text string) {
		stored, err := decodeRecord([]byte(text))
		if err == nil && stored.isUsable(stored.token()) {
			t.Error("a token that was refused is used again")
		}
	})
}
