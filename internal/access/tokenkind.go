package access

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// isAccessToken tells an access token from the other JWTs that an issuer signs with the same keys, above all
// from an ID token. That one only says who signed in to a client, which may have shown it to anyone.
//
// Few issuers label their tokens as RFC 9068 asks, so the first rule that applies decides.
func (s *resourceServer) isAccessToken(mediaType string, claims *jsontree.Node) bool {
	hasAny := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return claims.Get(name) != nil })
	}
	// The header's type, of RFC 9068.
	switch strings.TrimPrefix(strings.ToLower(mediaType), "application/") {
	case "at+jwt":
		return true
	case "id_token+jwt", "logout+jwt", "secevent+jwt":
		return false
	}
	// A claim that names the kind, as Keycloak's typ and Cognito's token_use do.
	for _, name := range []string{"typ", "token_use"} {
		switch strings.ToLower(claims.Get(name).Text()) {
		case "bearer", "access":
			return true
		case "id", "refresh", "offline", "logout":
			return false
		}
	}
	// OpenID Connect defines these for ID tokens and logout tokens alone.
	if hasAny("at_hash", "c_hash", "s_hash", "events") {
		return false
	}
	// An ID token has no scope. Some issuers copy a nonce into access tokens, so this rule comes first.
	if hasAny("scope", "scp") {
		return true
	}
	if hasAny("nonce") {
		return false
	}
	// An ID token's audience is a client, and so not this server's URL.
	if s.audience == s.settings.Resource || hasAny("client_id") {
		return true
	}
	// Every token of Entra has a uti, and its access tokens also name their client.
	if hasAny("uti") {
		return hasAny("azp", "appid")
	}
	// What is left has no scope, so it is an application's token unless it describes a person.
	return !hasAny("auth_time", "email", "name", "preferred_username")
}
