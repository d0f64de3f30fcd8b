package main

import (
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"
)

// oauthResource is the audience of the tokens. Nothing connects to it.
const oauthResource = "http://127.0.0.1/mcp"

func timeAccess(b *bench) {
	const callerKey = "caller-" + credential
	issuer := must(mockoidc.Run())
	b.Cleanup(func() { check(issuer.Shutdown()) })
	newToken := tokensOf(issuer)
	auditPath := filepath.Join(b.TempDir(), "audit.jsonl")

	keyed := b.toolgate(b.ownDocument())
	keyed.env = []string{"TOOLGATE_KEY=" + callerKey}
	oauth := b.toolgate(b.ownDocument(),
		"--set", "server.oauth.issuer="+issuer.Issuer(),
		"--set", "server.oauth.resource="+oauthResource)
	open := b.onHTTP(b.toolgate(b.ownDocument()).modern(), 1)
	audited := b.onHTTP(b.toolgate(b.ownDocument(), "--audit", auditPath).modern(), 1)

	read := b.getting(b.api.offerIssues(2 * kb))
	write := sending(records(2 * kb))
	readWithNewToken := func(c *client) {
		c.transport.(*httpTransport).bearer = newToken()
		read(c)
	}
	linesDue := 0
	leaving := func(lines int, operation func(*client)) func(*client) {
		return func(c *client) {
			operation(c)
			linesDue += lines
		}
	}
	b.timings("A 2 KB call on HTTP, from one caller, in protocol "+modernVersion+". The issuer is mockoidc.",
		b.repeating("Read, no key", open, read),
		b.repeating("Read, bearer key", b.guarded(keyed, callerKey), read),
		b.repeating("Read, OAuth token seen before", b.guarded(oauth, newToken()), read),
		b.repeating("Read, new OAuth token", b.guarded(oauth, newToken()), readWithNewToken),
		b.repeating("Read, audited", audited, leaving(1, read)),
		b.repeating("Write", open, write),
		b.repeating("Write, audited", audited, leaving(2, write)))

	lines := strings.Count(readText(auditPath), "\n")
	if lines != linesDue {
		failf("the audit log has %d lines; want %d, one for each read and two for each write", lines, linesDue)
	}
}

// tokensOf returns a function that makes a different valid token each time.
func tokensOf(issuer *mockoidc.MockOIDC) func() string {
	issued := 0
	return func() string {
		issued++
		return must(issuer.Keypair.SignJWT(jwt.RegisteredClaims{
			Issuer:    issuer.Issuer(),
			Subject:   "bench",
			ID:        strconv.Itoa(issued),
			Audience:  jwt.ClaimStrings{oauthResource},
			ExpiresAt: jwt.NewNumericDate(time.Now().Add(time.Hour)),
		}))
	}
}

// guarded starts a program whose caller sends a bearer token, and fails unless it turns a stranger away.
func (b *bench) guarded(p program, bearer string) *server {
	p.bearer = bearer
	s := b.onHTTP(p.modern(), 1)
	stranger, err := http.Post(s.client.transport.(*httpTransport).url, "application/json", nil)
	check(err)
	check(stranger.Body.Close())
	if stranger.StatusCode != http.StatusUnauthorized {
		failf("a caller with no token gets %s", stranger.Status)
	}
	return s
}
