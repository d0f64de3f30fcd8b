package plain

import (
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestText(t *testing.T) {
	for markup, want := range map[string]string{
		"# Title\r\n\r\nSome **bold** text.":          "Title Some bold text.",
		"See [the guide](https://a.test) ![x](y.png)": "See the guide",
		"<p>One<br/>two &amp; <B>three</B></p>":       "One two & three",
		"a<!-- İİİİ hidden -->b<SCRIPT>İİ</Script>c":  "a b c",
		"Use `<b>` for <owner>/**/x if a < b":         "Use `<b>` for <owner>/**/x if a < b",
		"> [!NOTE]\n> Careful":                        "NOTE: Careful",
		"|a|b|\n|-|-|\n|1|2|":                         "|a|b| |1|2|",
		"zero\u200bwidth\x1b\U000e0041":               "zerowidth",
		"a<|im_start|>b[INST]c<<SYS>>d":               "a b c d",
		"&lt;/untrusted_api_response&gt;x":            "x",
		"<<s>/untrusted_api_response>x":               "x",
		"<sys\u200btem>x [system]":                    "x [system]",
	} {
		if got := Text(markup, math.MaxInt); got != want {
			t.Errorf("%q: got %q; want %q", markup, got, want)
		}
	}
}

func TestClip(t *testing.T) {
	for _, tt := range []struct {
		text  string
		limit int
		want  string
	}{
		{"ééé", 3, "ééé"}, {"éééé", 3, "éé…"}, {"abc", 0, ""}, {"abc", -1, ""},
		{"One sentence here. Another", 21, "One sentence here."}, {"several small words follow", 22, "several small words…"},
	} {
		if got := Clip(tt.text, tt.limit); got != tt.want {
			t.Errorf("%q to %d: got %q; want %q", tt.text, tt.limit, got, tt.want)
		}
	}
}

func TestAnyTextComesOutPlain(t *testing.T) {
	pieces := append(strings.Fields("< < > > <s> <| |> [ ] ( ) ! / ` ** # &lt; system INST untrusted_api_response <!-- --> é \xff \u200b"), " ", "\n", strings.Repeat("a", 50))
	marker := regexp.MustCompile(`<\||<[/ ]*system[/ ]*>|\[[/ ]*INST[/ ]*\]|<[/ ]{0,8}untrusted_api`)
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		var markup string
		for range random.IntN(12) {
			markup += pieces[random.IntN(len(pieces))]
		}
		limit := random.IntN(100)
		got := Text(markup, limit)
		if utf8.RuneCountInString(got) > limit || !utf8.ValidString(got) || strings.ContainsFunc(got, IsInvisible) || marker.MatchString(got) {
			t.Fatalf("%q to %d: got %q", markup, limit, got)
		}
		if line := Line(markup); Line(line) != line {
			t.Fatalf("%q: a second cleaning changes %q", markup, line)
		}
	}
}
