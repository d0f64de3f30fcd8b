package authserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/origin"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/store"
)

func TestClientMetadataDocuments(t *testing.T) {
	var fetches atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fetches.Add(1)
		id, more := "https://"+r.Host+r.URL.Path, ""
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/good", http.StatusFound)
			return
		case "/copied":
			id = "https://" + r.Host + "/good"
		case "/secret":
			more = `,"token_endpoint_auth_method":"client_secret_basic"`
		case "/large":
			more = strings.Repeat(" ", largestDocument)
		case "/uncached":
			w.Header().Set("Cache-Control", "max-age=60, No-Store")
		}
		_, _ = fmt.Fprintf(w, `{"client_id":%q,"client_name":"Notes","redirect_uris":["http://localhost/"]%s}`, id, more)
	}))
	defer server.Close()

	d, _ := newDocuments(nil)
	_, err := d.read(t.Context(), server.URL+"/good")
	if !strings.Contains(fmt.Sprint(err), "not a public address") || fetches.Load() != 0 {
		t.Fatalf("a document on loopback: %v", err)
	}

	d.client.Transport = server.Client().Transport
	for _, tt := range []struct {
		path, wantError string
		fetches         int32 // for two reads
	}{
		{"/good", "<nil>", 1},
		{"/uncached", "<nil>", 2},
		{"/moved", "status 302", 2},
		{"/copied", "its own URL", 2},
		{"/secret", "auth_method", 2},
		{"/large", "larger than", 2},
		{"/", "a path", 0},
		{"/a/../good", "dot segment", 0},
		{"/good#", "fragment", 0},
	} {
		fetches.Store(0)
		for range 2 {
			if _, err := d.read(t.Context(), server.URL+tt.path); !strings.Contains(fmt.Sprint(err), tt.wantError) {
				t.Errorf("%s: %v, want %s", tt.path, err, tt.wantError)
			}
		}
		if fetches.Load() != tt.fetches {
			t.Errorf("%s was fetched %d times, want %d", tt.path, fetches.Load(), tt.fetches)
		}
	}
}

func TestOnePersonsTokenIsForOneTarget(t *testing.T) {
	settings := &profile.Server{}
	settings.OAuth.Login.Issuer = "https://provider.example"
	api := func(audience string) *profile.Profile {
		p := &profile.Profile{}
		p.API.OAuth = profile.OAuthClient{Grant: profile.GrantLogin, Audience: audience}
		return p
	}
	if err := CheckProfiles(settings, []*profile.Profile{api("tasks"), api("tasks")}); err != nil {
		t.Error(err)
	}
	err := CheckProfiles(settings, []*profile.Profile{api("tasks"), api("billing")})
	if !strings.Contains(fmt.Sprint(err), "the same audience") {
		t.Errorf("two audiences: %v", err)
	}
}

func TestOneHolderHasOnlySoManyGrants(t *testing.T) {
	state := store.NewMemoryStore()
	s := grants{records{store: state}}
	create := func(name string) string {
		code, err := s.create(t.Context(), &authorization{}, &grant{Key: &keyProof{Name: name}})
		if err != nil {
			t.Fatal(err)
		}
		return parseToken(code).grantID
	}
	other, oldest := create("other"), create("busy")
	for range mostGrants {
		if err := s.end(t.Context(), create("busy")); err != nil {
			t.Fatal(err)
		}
	}
	if s.hasEnded(t.Context(), oldest) {
		t.Error("grants that had ended pushed out one in use")
	}
	for range mostGrants {
		create("busy")
	}
	all, _ := state.List(t.Context(), grantBucket)
	if len(all) != mostGrants+1 || !s.hasEnded(t.Context(), oldest) || s.hasEnded(t.Context(), other) {
		t.Errorf("%d grants are left, or not the right ones", len(all))
	}
}

func FuzzParseToken(f *testing.F) {
	for _, seed := range []string{"", "tga_A_B", "tgr_A_B_C", "tgc__", "tga_A_B_C", "tgr_A_B"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed := parseToken(text)
		if parsed != (token{}) && parsed.String() != text {
			t.Errorf("%q reads as %q", text, parsed)
		}
		if parsed.family != "" && parsed.kind != refreshKind {
			t.Errorf("%q has a family", text)
		}
	})
}

// Two URIs that match may differ in nothing but a port on loopback.
func FuzzRedirect(f *testing.F) {
	f.Add("http://127.0.0.1/a?b", "http://127.0.0.1:80/a?b")
	f.Add("http://[::1]:1", "http://[::1]:2")
	f.Add("http://localhost/", "http://localhost:1@a.example/")
	f.Add("https://a.example/", "https://a.example:1/")
	f.Fuzz(func(t *testing.T, registered, given string) {
		if !mayRedirectTo(registered, nil) || !mayRedirectTo(given, nil) || !matchesRedirect(registered, given) {
			return
		}
		a, _ := url.Parse(registered)
		b, err := url.Parse(withQuery(given, url.Values{"code": {"c"}}))
		if err != nil || !origin.IsSecure(b) || !strings.HasSuffix(b.RawQuery, "code=c") {
			t.Fatalf("%q gets no code safely: %v", given, err)
		}
		isSamePlace := a.Scheme == b.Scheme && a.Hostname() == b.Hostname() && a.Path == b.Path
		if !isSamePlace || (registered != given && !origin.IsLoopback(b.Host)) {
			t.Errorf("%q matches %q", given, registered)
		}
	})
}

func FuzzDocument(f *testing.F) {
	f.Add("https://a.example/c", `{"client_id":"https://a.example/c","client_name":"A"}`, "public, max-age=99999999999")
	f.Add("https://a.example/", "null", "max-age=-1")
	f.Fuzz(func(t *testing.T, id, text, cacheControl string) {
		if _, ok := documentHost(id); ok && !strings.HasPrefix(strings.ToLower(id), "https://") {
			t.Errorf("%q would be fetched", id)
		}
		if metadata, err := parseDocument(id, []byte(text)); err == nil && metadata.ID != id {
			t.Errorf("%q passes for %q", text, id)
		}
		if freshness := freshnessOf(cacheControl); freshness < 0 || freshness > time.Hour {
			t.Errorf("%q keeps a document for %s", cacheControl, freshness)
		}
	})
}

// FuzzSignedValue changes a part of a signed or sealed value. It then opens as what was signed, or not at all.
func FuzzSignedValue(f *testing.F) {
	f.Add(uint16(0), uint16(0), "")
	f.Add(uint16(0), uint16(20), "eyJhbGciOiJub25lIn0")
	f.Add(uint16(60), uint16(1), "..")
	s := signer{records{store: store.NewMemoryStore()}}
	signed, signErr := s.sign(f.Context(), forConsent, "the value", time.Hour)
	sealed, sealErr := s.seal(f.Context(), forConsent, "the value", time.Hour)
	if signErr != nil || sealErr != nil {
		f.Fatal(signErr, sealErr)
	}
	f.Fuzz(func(t *testing.T, at, length uint16, replacement string) {
		for _, text := range []string{signed, sealed} {
			start := int(at) % len(text)
			text = text[:start] + replacement + text[min(start+int(length), len(text)):]
			for _, open := range []func(context.Context, purpose, string, any) error{s.open, s.unseal} {
				var value string
				err := open(t.Context(), forConsent, text, &value)
				if !errors.Is(err, errNotSigned) && value != "the value" {
					t.Errorf("%q opens as %q: %v", text, value, err)
				}
				if err := open(t.Context(), forClientID, text, &value); !errors.Is(err, errNotSigned) {
					t.Errorf("%q serves another purpose: %v", text, err)
				}
			}
		}
	})
}
