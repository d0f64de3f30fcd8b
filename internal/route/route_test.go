package route

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func mustParse(t *testing.T, text string) Route {
	t.Helper()
	r, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestParts(t *testing.T) {
	want := []Part{{"/a/", false}, {"x", true}, {"y", true}, {".{z", false}}
	if got := Parts("/a/{x}{y}.{z"); !slices.Equal(got, want) {
		t.Errorf("got %v; want %v", got, want)
	}
}

func TestSplit(t *testing.T) {
	for template, want := range map[string][2]string{
		"/a": {"/a"}, "/a?x=1#f": {"/a", "x=1"}, "/a#f?x": {"/a"}, "/a{?x,y}": {"/a"}, "/a{#f}": {"/a"}, "/a?x=1{&y}": {"/a", "x=1"},
	} {
		if path, query := Split(template); [2]string{path, query} != want {
			t.Errorf("%s: got %q, %q; want %q", template, path, query, want)
		}
	}
}

func TestSpellingsOfOneRoute(t *testing.T) {
	want := New("GET", "/tasks/{id}{?page}").Key()
	for _, text := range []string{"get /Tasks/{task}/", " GET\t/tasks/:id", "GET //tasks/*", "GET /t%61sks/{path*}", "GET /tasks/{id}?x=1"} {
		if got := mustParse(t, text).Key(); got != want {
			t.Errorf("%s: got %q; want %q", text, got, want)
		}
	}
	if mustParse(t, "GET /tasks/*/**").Key() == want {
		t.Error("a subtree has the key of its root")
	}
}

func TestRoutesThatCouldMatchNothingAreRefused(t *testing.T) {
	for _, text := range []string{"", "/tasks", "GET tasks", "GET /a /b", "GET,POST /a", "GET|POST /a", "GET /**/a", "GET /a/{id/b", "GET /a/id}", "GET /a/{{id}}"} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestMatches(t *testing.T) {
	for _, tt := range []struct {
		route, request  string
		asSent, decoded bool
	}{
		{"POST /t/{id}/approve", "POST /T/1/APPROVE/", true, true},
		{"POST /t/{id}/approve", "PUT /t/1/approve", false, false},
		{"POST /t/{id}/approve", "POST /t/1%2Fapprove", false, true},
		{"POST /t/{id}/approve", "POST /t/1%5capprove", false, true},
		{"POST /t/{id}/approve", "POST /t/5%%2Fapprove", false, true},
		{"POST /t/{id}/approve", "POST /t/1%252Fapprove", false, false},
		{"GET /t/{id}", "HEAD /t/a%2Fb", true, false},
		{"* /admin/**", "PUT /admin", true, true},
		{"* /admin/**", "PUT /admin/a/b", true, true},
		{"* /admin/**", "PUT /admins", false, false},
		{"GET /{name}.json", "GET /.json", false, false},
	} {
		r := mustParse(t, tt.route)
		method, path, _ := strings.Cut(tt.request, " ")
		if asSent, decoded := r.Matches(method, AsSent(path)), r.Matches(method, Decoded(path)); asSent != tt.asSent || decoded != tt.decoded {
			t.Errorf("%s on %s: got %v as sent and %v decoded", tt.request, tt.route, asSent, decoded)
		}
	}
}

func TestCovers(t *testing.T) {
	for _, pair := range [][2]string{{"GET /a/{id}", "GET /a/me"}, {"* /a", "PUT /a"}, {"GET /a/**", "GET /a"}} {
		if wide, narrow := mustParse(t, pair[0]), mustParse(t, pair[1]); !wide.Covers(narrow) || narrow.Covers(wide) {
			t.Errorf("%s must cover %s, and not the reverse", pair[0], pair[1])
		}
	}
}

func TestMatchesAgreesWithARegularExpression(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(pieces ...string) (joined string) {
		for range 1 + random.IntN(6) {
			joined += pieces[random.IntN(len(pieces))]
		}
		return joined
	}
	for range 5000 {
		template, segment := text("a", "b", "{x}"), text("a", "b")
		want := regexp.MustCompile("^" + strings.ReplaceAll(template, "{x}", ".+") + "$").MatchString(segment)
		if got := New("GET", template).Matches("GET", []string{segment}); got != want {
			t.Fatalf("%s on %s: got %v", segment, template, got)
		}
	}
}
