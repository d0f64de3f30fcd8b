package field

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestEnter(t *testing.T) {
	for _, tt := range []struct {
		path, key string
		want      Relation
		rest      string
	}{
		{"skipReview", "SKIP_REVIEW", Same, ""},
		{"skipReview", "skip.review", Same, ""},
		{"skipReview", "skipReviews", Apart, ""},
		{"skipReview", "skip", Apart, ""},
		{"options.bypass", "Options", Above, "bypass"},
		{"options.bypass", "options[bypass]", Same, ""},
		{"options.bypass", "options_bypass", Same, ""},
		{"options.bypass", "options[0][bypass]", Same, ""},
		{"options.bypass", "options[other]", Apart, ""},
		{"options.bypass", "0", Above, "options.bypass"},
		{"options", "options[]", Same, ""},
		{"options", "options.bypass", Within, ""},
		{"Sown<", "Sown>", Apart, ""},
		{"Sown<=", "sown_lte", Same, ""},
	} {
		if got, rest := Parse(tt.path).Enter(tt.key); got != tt.want || strings.Join(rest, ".") != tt.rest {
			t.Errorf("%s, key %s: got %v, %q; want %v, %q", tt.path, tt.key, got, rest, tt.want, tt.rest)
		}
	}
}

func TestEverySpellingIsTheSameField(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	spell := func(letters string) (name string) {
		for _, letter := range strings.Split(letters, "") {
			name += []string{letter, strings.ToUpper(letter)}[random.IntN(2)] + []string{"", "", "_", "-", ".", "[", "]["}[random.IntN(7)]
		}
		return name
	}
	for range 3000 {
		path, key, other := spell("abcab"), spell("abcab"), spell("abcbb")
		if got, _ := Parse(path).Enter(key); got != Same {
			t.Fatalf("%s, key %s: got %v", path, key, got)
		}
		if got, _ := Parse(path).Enter(other); got != Apart {
			t.Fatalf("%s, key %s: got %v", path, other, got)
		}
	}
}

func TestSplit(t *testing.T) {
	for _, name := range []string{"items.Id", "items[Id]", "items[].Id", "items[*].Id", "$.items.Id", " items . Id"} {
		if got := strings.Join(Split(name), "/"); got != "items/Id" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
