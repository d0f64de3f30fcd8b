package setting

import "testing"

func TestIsCredential(t *testing.T) {
	judge := NewJudge("a-known-value")
	for want, settings := range map[bool][][2]string{
		true: {
			{"api.headers.Authorization", "Bearer abc"},
			{"api.headers.X-Api-Key", "abc"},
			{"api.headers.Ocp-Apim-Subscription-Key", "abc"},
			{"api.headers.Cookie", "sid=1"},
			{"api.headers.Authorization", "Bearer ${A:-abc}"},
			{"api.headers.Authorization", "Bearer ${A:-${B:-abc}}"},
			{"api.headers.Cookie", "sid=abc; org=${ORG}"},
			{"api.headers.X-Tenant", "9f86d081884c7d659a2feaa0c55ad015"},
			{"api.credentials.basic", "admin:hunter2"},
			{"api.credentials.basic", "${USER}:hunter2"},
			{"api.oauth.client_secret", "abc"},
			{"server.keys.key", "abc"},
			{"server.store", "redis://:hunter2@cache"},
			{"api.url", "https://admin:hunter2@example.com"},
			{"api.url", "https://example.com/hooks/8f14e45fceea167a5a36dedd4bea2543"},
			{"api.url", "${URL:-https://admin:hunter2@example.com}"},
			{"api.spec", "https://example.com/openapi.json?api_key=abc123def"},
			{"tools.fixed.auth.password", "hunter2"},
			{"api.session.json.password", "hunter2"},
			{"api.session.json.secret_id", "3d1f6b52-8c47-4e0a-9b11-5a2e7c90d4f3"},
			{"api.oauth.refresh_token", "abc"},
			{"tools.fixed.q", "${API_TOKEN:-abc}"},
			{"instructions", "Sign in with password: hunter2"},
			{"instructions", "Use a-known-value."},
		},
		false: {
			{"api.headers.Authorization", "Bearer ${TOKEN}"},
			{"api.headers.Authorization", "Bearer ${TOKEN:-}"},
			{"api.headers.Authorization", "Token token=${A:-${B}}"},
			{"api.headers.Authorization", "DeepL-Auth-Key ${KEY}"},
			{"api.headers.Authorization", "Bearer ${file:~/token}"},
			{"api.headers.Cookie", "sid=${SID}; org=${ORG}"},
			{"api.headers.X-GitHub-Api-Version", "2022-11-28"},
			{"api.headers.Accept", "application/vnd.github+json"},
			{"api.headers.X-Org", "${ORG:-acme}"},
			{"api.credentials.basic", "admin:${PASSWORD}"},
			{"server.store", "redis://cache:6379"},
			{"api.url", "https://admin:${PASSWORD}@example.com"},
			{"api.spec", "https://example.com/openapi.json?api_key=${KEY}"},
			{"api.oauth.token_url", "${TOKEN_URL:-https://example.com/token}"},
			{"tools.fixed.password", "${PASSWORD}"},
			{"tools.fixed.source", "agent"},
			{"api.session.form.username", "admin"},
			{"api.session.form.password", "${PASSWORD}"},
			{"env.KEY.description", "Sent as Authorization: Bearer <key>."},
		},
	} {
		for _, s := range settings {
			if got := judge.IsCredential(s[0], s[1]); got != want {
				t.Errorf("%s: %s: got %v", s[0], s[1], got)
			}
		}
	}
}

func TestCheckURL(t *testing.T) {
	for address, want := range map[string]bool{
		"https://example.com/mcp": true, "http://localhost:8080/mcp": true, "http://127.0.0.2/mcp": true, "http://[::1]/mcp": true,
		"http://example.com/mcp": false, "http://localhost.example.com/": false, "https://user@example.com/": false, "https://example.com/#": false,
		"https://example.com/mcp?token=abc123def": false, "example.com/mcp": false, "https:///mcp": false, "https://example.com/${PATH}": false,
	} {
		if err := CheckURL(address); (err == nil) != want {
			t.Errorf("%s: got %v", address, err)
		}
	}
}
