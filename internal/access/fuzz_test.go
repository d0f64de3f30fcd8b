package access

import (
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// FuzzClaims reads any claims of a token. It gets only listed scopes that it names, and an ID token gets no access.
func FuzzClaims(f *testing.F) {
	f.Add(`{"scope":"read api://app/write","roles":["admin"]}`)
	f.Add(`{"scp":["write"],"nonce":"n","uti":"u"}`)
	f.Add(`{"roles":[["read"],{"admin":1}],"typ":"ID"}`)
	scopes := map[string]profile.Rights{"read": {}, "admin": {}, "api://app/write": {}}
	s := newResourceServer(profile.OAuthServer{Scopes: scopes})
	f.Fuzz(func(t *testing.T, text string) {
		claims, err := jsontree.Parse([]byte(text), jsontree.MaxDepth)
		if err != nil {
			return
		}
		named := claims.Get("scope").Texts()
		if claims.Get("scope") == nil {
			named = append(claims.Get("scp").Texts(), claims.Get("roles").Texts()...)
		}
		for _, scope := range s.scopesOf(claims) {
			_, isListed := scopes[scope]
			if !isListed || !strings.Contains(strings.Join(named, " "), strings.TrimPrefix(scope, "api://app/")) {
				t.Errorf("it has the scope %q", scope)
			}
		}
		if s.isAccessToken("id_token+JWT", claims) || (claims.Get("typ").Text() == "ID" && s.isAccessToken("JWT", claims)) {
			t.Error("an ID token passes")
		}
	})
}
