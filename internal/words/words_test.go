package words

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for name, want := range map[string]string{
		"": "", "--": "", "listHTTPRoutes": "list http routes", "userIDs": "user ids", "getURLsFor": "get urls for",
		"APIUsers": "api users", "oauth2Token": "oauth2 token", "x-api_key.v2": "x api key v2", "GET": "get",
		"ÜberGröße": "über größe", "a\xffb": "a b", "名前 id": "名前 id",
	} {
		if got := strings.Join(Split(name), " "); got != want {
			t.Errorf("%q: got %q; want %q", name, got, want)
		}
	}
}

func TestFold(t *testing.T) {
	for _, name := range []string{"skipReview", "SKIP_REVIEW", " skip-review ", "\u017f\u212aip.review"} {
		if got := Fold(name); got != "skipreview" {
			t.Errorf("%q: got %q", name, got)
		}
	}
}

func TestSplittingLosesNoLetter(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("abszABS09_- .éÉ語")
	for range 5000 {
		name := make([]rune, random.IntN(12))
		for i := range name {
			name[i] = alphabet[random.IntN(len(alphabet))]
		}
		if got, want := strings.Join(Split(string(name)), ""), Fold(string(name)); got != want {
			t.Fatalf("%q: got %q; want %q", string(name), got, want)
		}
	}
}

func TestSuggest(t *testing.T) {
	for name, want := range map[string]string{
		"titel": `; did you mean "title"?`, "DUE-DATE": `; did you mean "dueDate"?`,
		"owner": "", "x": "", "": "", strings.Repeat("title", 1000): "",
	} {
		if got := Suggest(name, []string{"id", "title", "dueDate"}); got != want {
			t.Errorf("%.20q: got %q; want %q", name, got, want)
		}
	}
}
