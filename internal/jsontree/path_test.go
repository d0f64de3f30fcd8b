package jsontree

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/theory/jsonpath"
)

const shelf = `{"b":[{"n":1,"t":"x"},{"n":2.0,"a":[3,4,5]},null],"a":{"n":10,"/p":true},"n":2}`

func selected(t *testing.T, path string) (values []*Node) {
	t.Helper()
	p, err := ParsePath(path)
	if err != nil {
		t.Fatal(err)
	}
	matches, err := p.Select(MustParse(shelf), 1e6)
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range matches {
		if match.Parent != nil && !slices.ContainsFunc(match.Parent.Members(), func(m Member) bool { return m.Value == match.Value }) {
			t.Errorf("%s: %s is not in its parent", path, match.Value)
		}
		values = append(values, match.Value)
	}
	return values
}

func TestSelect(t *testing.T) {
	for path, want := range map[string]string{
		"$..n": "[2,1,2.0,10]", "$.a['/p','n']": "[true,10]", "$.b[-1]": "[null]", "$.b[3]": "[]", "$.a[0]": "[]",
		"$..a[::-1]": "[5,4,3]", "$..a[::0]": "[]", "$.b[?@.n==$.n].n": "[2.0]", "$.b[?@.n<2].t": `["x"]`,
		"$.b[?match(@.t,'[x-z]')].n": "[1]", "$.b[?length(@.a)==3].n": "[2.0]", "$.b[?@==null]": "[null]",
	} {
		if got := NewArray(selected(t, path)...).String(); got != want {
			t.Errorf("%s: got %s; want %s", path, got, want)
		}
	}
}

func TestSelectAgreesWithTheLibrary(t *testing.T) {
	segments := strings.Fields(".a .b .n .* ..* ..a ..[0] [1] [-2] [1:] [:-1] [5:-9:-2] [-9:9:2] [0,0] ['a',*] [?@.n] [?@>3] ..[?@.n>=$.n]")
	random, root := rand.New(rand.NewPCG(1, 2)), MustParse(shelf).Any()
	for range 3000 {
		path := "$"
		for range random.IntN(4) {
			path += segments[random.IntN(len(segments))]
		}
		var got, want []string
		for _, value := range selected(t, path) {
			got = append(got, value.Canonical())
		}
		for _, value := range jsonpath.MustParse(path).Select(root) {
			text, _ := json.Marshal(value)
			want = append(want, MustParse(string(text)).Canonical())
		}
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Fatalf("%s: got %v; want %v", path, got, want)
		}
	}
}

func TestPathLimits(t *testing.T) {
	for path, want := range map[string]bool{
		"$..a[?@.b=='$..,']": true, "$[?@..a]": false, "$[?@.a==$.b]": false, "$[?@[?@.a]]": false, "$[?@[*,*]]": false, "$[?count(@..a)>1]": false, "$[?!@..a]": false,
	} {
		if p, err := ParsePath(path); err != nil || p.IsBounded() != want {
			t.Errorf("%s: want bounded to be %v (%v)", path, want, err)
		}
	}
	doubling, _ := ParsePath("$" + strings.Repeat("[*,*]", 60))
	if _, err := doubling.Select(MustParse(strings.Repeat("[", 70)+strings.Repeat("]", 70)), 10000); !errors.Is(err, ErrTooMuchWork) {
		t.Errorf("got %v", err)
	}
	if _, err := ParsePath("$[?" + strings.Repeat("(", 4<<20)); err == nil || len(err.Error()) > 200 {
		t.Errorf("got %.200v", err)
	}
}
