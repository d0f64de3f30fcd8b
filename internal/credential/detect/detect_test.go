package detect

import "testing"

func TestWhatIsACredential(t *testing.T) {
	const generated = "k3y-5f1c9a7e20d4"
	loginField := func(name, _ string) bool { return LoginField(name) }
	for _, tt := range []struct {
		judge       func(name, value string) bool
		name, value string
		want        bool
	}{
		{Variable, "WEATHER_API_KEY", "", true},
		{Variable, "db_password", "abc", true},
		{Variable, "WEATHER_KEY", generated, true},
		{Variable, "DB_PASSWORD_PROD", generated, true},
		{Variable, "PROJECT_KEY", "ACME", false},
		{Variable, "TOKEN_URL", "https://example.com/v2/token", false},
		{Variable, "SECRET_NAME", "prod-db-2024", false},
		{Variable, "TOKEN_LIMIT", "500000000", false},
		{Variable, "PROJECT", generated, false},
		{Field, "apiKey", "abc", true},
		{Field, "key", generated, true},
		{Field, "key", "color", false},
		{Field, "token", "ETH", false},
		{Field, "token", generated, true},
		{Header, "X-Auth", "abc", true},
		{Header, "Ocp-Apim-Subscription-Key", "abc", true},
		{Header, "X-Auth-Code", generated, true},
		{Header, "X-Tenant", "9f86d081884c7d659a2feaa0c55ad015", true},
		{Header, "X-Session-Mode", "fast", false},
		{Header, "X-Tenant", "3d1f6b52-8c47-4e0a-9b11-5a2e7c90d4f3", false},
		{Header, "Accept", "application/vnd.github.v3+json", false},
		{loginField, "secret_id", "", true},
		{loginField, "pin", "", true},
		{loginField, "userName", "", false},
	} {
		if got := tt.judge(tt.name, tt.value); got != tt.want {
			t.Errorf("%s: %q: got %v", tt.name, tt.value, got)
		}
	}
}

func TestWithoutPathKeys(t *testing.T) {
	for address, want := range map[string]string{
		"https://example.com/hooks/8f14e45fceea167a5a36dedd4bea2543/x": "https://example.com/hooks/…/x",
		"https://8f14e45fceea167a5a36dedd4bea2543.example.com/v1":      "https://8f14e45fceea167a5a36dedd4bea2543.example.com/v1",
		"example.com/internationalizationsettings":                     "example.com/internationalizationsettings",
	} {
		if got := WithoutPathKeys(address); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
