package upstream

import "testing"

func TestContentType(t *testing.T) {
	for _, tt := range []struct{ own, configured, want string }{
		{"application/json", "", "application/json"},
		{"application/json", "application/vnd.api+json", "application/vnd.api+json"},
		{"text/plain", "Text/Plain; charset=utf-8", "Text/Plain; charset=utf-8"},
		{"application/json", "text/xml", "application/json"},
		{"application/merge-patch+json", "application/json", "application/merge-patch+json"},
		{"application/x-www-form-urlencoded", "application/json", "application/x-www-form-urlencoded"},
		{"multipart/form-data; boundary=b", "multipart/form-data", "multipart/form-data; boundary=b"},
	} {
		if got := contentType(tt.own, tt.configured); got != tt.want {
			t.Errorf("%s with %q configured: got %s", tt.own, tt.configured, got)
		}
	}
}

func TestRebase(t *testing.T) {
	for _, tt := range []struct{ own, server, base, want string }{
		{"/v1/files", "/v1", "/proxy/v1", "/proxy/v1/files/"},
		{"/v2", "/v1", "/proxy/v1", "/proxy/v2"},
		{"/v2", "/v1", "/other", "/v2"},
		{"/v10", "/v1", "/v1", "/v10"},
	} {
		if got := rebase(tt.own, tt.server, tt.base); got != tt.want {
			t.Errorf("%+v: got %s", tt, got)
		}
	}
}
