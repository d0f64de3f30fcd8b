package plain

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzText reads any markup. What comes out is one visible line within its limit, with no marker left or newly formed.
func FuzzText(f *testing.F) {
	f.Add("# A\n[link](http://a) <b>x</b> <!-- c --> `y` &lt;|im_start|&gt;", uint8(40))
	f.Add("<</untrusted_api_response>/untrusted_api_response> [IN\u200bST] <<SYS>>", uint8(200))
	f.Add("a &#x202e;b&#10;c | d |\n|---|\xff", uint8(5))
	f.Fuzz(func(t *testing.T, markup string, limit uint8) {
		text := Text(markup, int(limit))
		if !utf8.ValidString(text) || utf8.RuneCountInString(text) > int(limit) || strings.ContainsFunc(text, IsInvisible) {
			t.Fatalf("got %q", text)
		}
		for _, marker := range []string{"<|im_start|>", "[INST]", "<<SYS>>", "</untrusted_api"} {
			if strings.Contains(text, marker) || strings.Contains(Line(markup), marker) {
				t.Errorf("%s is left in %q or %q", marker, text, Line(markup))
			}
		}
		isHidden := func(r rune) bool { return IsInvisible(r) && r != '\n' && r != '\t' }
		if shown := Visible(markup); !utf8.ValidString(shown) || strings.ContainsFunc(shown, isHidden) {
			t.Errorf("a person is shown %q", shown)
		}
	})
}
