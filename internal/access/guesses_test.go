package access_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

const (
	shortKey = "anns-key"
	longKey  = "bobs-key-of-many-characters"
)

var twoKeys = profile.Server{Keys: []profile.Key{{Name: "ann", Key: shortKey}, {Name: "bob", Key: longKey}}}

func verdictFrom(a *access.Authenticator, address, key string) string {
	r := request("Bearer " + key)
	r.RemoteAddr = address
	return verdict(a, r)
}

// guess tries some different wrong keys of one length, and returns the verdicts.
func guess(a *access.Authenticator, address string, length, count int) string {
	var verdicts []string
	for i := range count {
		verdicts = append(verdicts, verdictFrom(a, address, fmt.Sprintf("%0*d", length, i)))
	}
	return strings.Join(verdicts, " ")
}

func TestGuessingAKeyIsLimited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const guesser = "[2001:db8::1]:1000"
		a := newAuthenticator(t, twoKeys, &profile.Profile{})
		for _, length := range []int{len(shortKey), len(longKey)} {
			if got, want := guess(a, guesser, length, 12), strings.Repeat("401 ", 10)+"429 429"; got != want {
				t.Errorf("guesses of %d characters got %s", length, got)
			}
		}
		a, _ = access.NewAuthenticator(&twoKeys, []*profile.Profile{{}}, a) // a reload
		for _, tt := range []struct{ name, address, key, want string }{
			{"a lucky guess", guesser, shortKey, "429"},
			{"the same, from elsewhere in its /64", "[2001:db8::2]:2000", shortKey, "429"},
			{"a caller elsewhere", "[2001:db8:1::1]:1000", shortKey, "key:ann"},
			{"a long key behind the same proxy", guesser, longKey, "key:bob"},
			{"a client that has no key yet", guesser, "", "401"},
		} {
			if got := verdictFrom(a, tt.address, tt.key); got != tt.want {
				t.Errorf("%s: got %s; want %s", tt.name, got, tt.want)
			}
		}
		time.Sleep(time.Minute)
		if got := verdictFrom(a, guesser, shortKey); got != "key:ann" {
			t.Errorf("a minute later, got %s", got)
		}
	})
}

func TestAMisconfiguredNeighbourLocksNobodyOut(t *testing.T) {
	const proxy = "192.0.2.1:1000"
	a := newAuthenticator(t, twoKeys, &profile.Profile{})
	for range 100 {
		if got := verdictFrom(a, proxy, "olds-key"); got != "401" {
			t.Fatalf("a withdrawn key got %s", got)
		}
	}
	guess(a, proxy, len(shortKey)+1, 100)
	guess(a, proxy, len(longKey), 100)
	if got := verdictFrom(a, proxy, shortKey); got != "key:ann" {
		t.Errorf("got %s", got)
	}
}

func TestABadTokenIsAlwaysToldToSignInAgain(t *testing.T) {
	settings := twoKeys
	settings.OAuth = profile.OAuthServer{Issuer: "http://127.0.0.1:1", Resource: "http://127.0.0.1:2/mcp"}
	a := newAuthenticator(t, settings, &profile.Profile{})
	if got := guess(a, "192.0.2.1:1000", 100, 50); strings.Contains(got, "429") {
		t.Errorf("got %s", got)
	}
	if got := guess(a, "192.0.2.1:1000", len(shortKey), 11); !strings.HasSuffix(got, "429") {
		t.Errorf("short guesses got %s", got)
	}
}
