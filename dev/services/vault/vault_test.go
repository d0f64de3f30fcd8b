//go:build e2e

package vault

import (
	"net/http"
	"testing"
)

func TestARoleLogsInWithThePolicyThatItWasGiven(t *testing.T) {
	root := Start(t)
	root.PutSecret(t, "team/db", map[string]any{"user": "app"})
	role := root.AddAppRole(t, "reader", `path "secret/data/team/*" { capabilities = ["read"] }`)

	var login struct {
		Auth struct {
			Token string `json:"client_token"`
		}
	}
	credentials := map[string]any{"role_id": role.RoleID, "secret_id": role.SecretID}
	root.API(t, http.MethodPost, "/auth/approle/login", credentials, &login)

	reader := &Server{URL: root.URL, Token: login.Auth.Token}
	if got := reader.Secret(t, "team/db"); got["user"] != "app" {
		t.Errorf("the role reads %v", got)
	}
	if status, _ := reader.Try(t, http.MethodDelete, "/secret/data/team/db", nil); status != http.StatusForbidden {
		t.Errorf("the role's delete gives %d, want 403", status)
	}
}
