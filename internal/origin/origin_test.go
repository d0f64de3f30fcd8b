package origin

import (
	"net/url"
	"testing"
)

func TestSpellingsOfAnOrigin(t *testing.T) {
	for text, want := range map[string]string{
		"https://example.com/a?b":          "https://example.com",
		"HTTPS://user:pw@Example.COM:443/": "https://example.com",
		"https://example.com:80":           "https://example.com:80",
		"http://example.com:80":            "http://example.com",
		"http://example.com:/":             "http://example.com",
		"http://[::1]:8080":                "http://[::1]:8080",
		"https://example.com@other.test":   "https://other.test",
	} {
		u, _ := url.Parse(text)
		canonical, _ := url.Parse(want)
		if got := Of(u).String(); got != want || !Same(u, canonical) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestIsLoopback(t *testing.T) {
	for address, want := range map[string]bool{
		"localhost": true, "LocalHost:80": true, "127.0.0.2:1": true, "[::1]:1": true, "[::1]": true, "::1": true,
		"[::ffff:127.0.0.1]:1": true,
		"":                     false, ":8080": false, "0.0.0.0:1": false, "localhost.example.com": false, "127.0.0.1.example.com": false,
	} {
		if IsLoopback(address) != want {
			t.Errorf("%q: want %v", address, want)
		}
	}
}

func TestKindsOfURL(t *testing.T) {
	for _, tt := range []struct {
		text                  string
		isURL, parses, secure bool
	}{
		{"https://example.com", true, true, true},
		{"HTTP://localhost:1", true, true, true},
		{"http://example.com", true, true, false},
		{"https://:443/", true, false, false},
		{"https://a b/", true, false, false},
		{"ftp://localhost", false, false, false},
		{"https:example.com", false, false, false},
		{"/tmp/http://x", false, false, false},
	} {
		u, parses := Parse(tt.text)
		secure := parses && IsSecure(u)
		if IsURL(tt.text) != tt.isURL || parses != tt.parses || secure != tt.secure {
			t.Errorf("%q: got %v, %v, %v", tt.text, IsURL(tt.text), parses, secure)
		}
	}
}
