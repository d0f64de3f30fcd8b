package origin

import (
	"strings"
	"testing"
)

// FuzzOrigin reads any URL. Its origin as text names that same origin, and is as safe to send a secret to.
func FuzzOrigin(f *testing.F) {
	for _, seed := range []string{"HTTPS://A.example:443/x", "http://[::1]:80", "http://localhost@a.example/", "http://127.0.0.1:/"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		u, ok := Parse(text)
		if !ok || strings.Contains(text, "%") { // An origin does not write the escapes of a host.
			return
		}
		if !IsURL(text) {
			t.Errorf("%q would be taken for a file's name", text)
		}
		again, ok := Parse(Of(u).String())
		if !ok || !Same(u, again) || IsSecure(u) != IsSecure(again) {
			t.Errorf("%q has the origin %q", text, Of(u))
		}
	})
}
