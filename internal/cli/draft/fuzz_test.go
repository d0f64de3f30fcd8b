package draft

import (
	"testing"
	"unicode/utf8"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// FuzzText writes any text of a document into a draft. YAML reads it back as that one string, in a block or in brackets.
func FuzzText(f *testing.F) {
	for _, seed := range []string{"No", "a: b # c", "x\"\n- never: []", "\u0085\u2028\ufeff\x7f", "e1", "Inf"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) { // A document's text always is.
			return
		}
		drafted := "a: " + scalar(text) + trailingComment(text) + "\nb: [" + scalar(text) + "]\n"
		got, err := jsontree.ParseFile([]byte(drafted), jsontree.MaxDepth)
		want := jsontree.NewObject()
		want.Add("a", jsontree.NewString(text))
		want.Add("b", jsontree.NewTexts([]string{text}))
		if err != nil || !jsontree.Equal(got, want) {
			t.Errorf("%q reads as %s: %v", drafted, got, err)
		}
	})
}
