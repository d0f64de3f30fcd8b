package jsontree

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

func TestParseFile(t *testing.T) {
	for _, tt := range []struct{ name, text, want string }{
		{"version line", "# c\n%YAML 1.2\n---\na: '%YAML 1.2'", `{"a":"%YAML 1.2"}`},
		{"core schema", "- yes\n- off\n- True\n- ~\n- 2001-01-01\n- 1:30\n- 1_000\n- 0b1\n- =", `["yes","off",true,null,"2001-01-01","1:30","1_000","0b1","="]`},
		{"numbers", "a: [0x1F, 0o17, +1, .5, 1., 1.e3, 1.10, 1e999999999, 123456789012345678901234567890]", `{"a":[31,15,1,0.5,1,1e3,1.10,1e999999999,123456789012345678901234567890]}`},
		{"numbers kept as text", "a: [01234, .inf, '1', !!str 2]", `{"a":["01234",".inf","1","2"]}`},
		{"keys are text", "200: a\n1.0: b\nnull: c", `{"200":"a","1.0":"b","null":"c"}`},
		{"surrogates", `a: ["\ud83d\uDE00", "\ud83d", '\ud83d\uDE00', "\\ud83d", "\/"]`, "{\"a\":[\"😀\",\"\uFFFD\"," + `"\\ud83d\\uDE00","\\ud83d","/"]}`},
		{"what 1.1 refused or broke lines at", "a: x\u0080\u0085\u2028\x7fy", "{\"a\":\"x\u0080\u0085\u2028\x7fy\"}"},
		{"repeated key", "a: 1\nb: 2\na: 3", `{"a":3,"b":2}`},
		{"repeated key in JSON", `{"x":{"a":1,"a":3}}`, `{"x":{"a":3}}`},
		{"often repeated key", strings.Repeat("a: 1\nb: 2\n", 20) + "a: 3", `{"a":3,"b":2}`},
		{"merge", "x: &x {a: 1, b: 1}\ny: {<<: [*x, {a: 2, c: 2}], b: 3, b: 4}", `{"x":{"a":1,"b":1},"y":{"b":4,"a":1,"c":2}}`},
		{"tabs between tokens", "a:\tb\t# c\nd: [1,\t2]", `{"a":"b","d":[1,2]}`},
		{"tab in block text", "a: |\n  x\n  \ty\n", `{"a":"x\n\ty\n"}`},
		{"tab that opens block text", "a: |\n  \tx\n  y\n", `{"a":"\tx\ny\n"}`},
		{"tab on an empty line", "a: 1\n\t\nb:\n  c: 2\n  \t\n  d: 3", `{"a":1,"b":{"c":2,"d":3}}`},
		{"trailing comma", `{"a": [1,],}`, `{"a":[1]}`},
		{"closing marker", "---\na: 1\n---\n", `{"a":1}`},
		{"Latin-1", "a: caf\xe9", "{\"a\":\"caf\uFFFD\"}"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if got, err := ParseFile([]byte(tt.text), 10); err != nil || got.String() != tt.want {
				t.Errorf("got %s, %v; want %s", got, err, tt.want)
			}
		})
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const want = `{"a":"é😀\nx\n","b":[1]}`
	for _, text := range []string{"a: |\n  é😀\n  x\nb:\n- 1\n", "%YAML 1.2\n---\n" + want, "{\n\t" + want[1:] + "\n"} {
		for _, saved := range []encoding.Encoding{
			unicode.UTF8, unicode.UTF8BOM,
			unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
			unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
			utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
		} {
			for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
				data, _ := saved.NewEncoder().Bytes([]byte(strings.ReplaceAll(text, "\n", lineEnd)))
				if got, err := ParseFile(data, 10); err != nil || got.String() != want {
					t.Errorf("%q in %v with %q: got %s, %v", text, saved, lineEnd, got, err)
				}
			}
		}
	}
}

func TestSettingsAreNotMisread(t *testing.T) {
	for text, want := range map[string]string{
		"{\n/* c */ \"a\": 1}": "no comments",
		"// c\n{\n\"a\": 1}":   "no comments",
		"a: 1\nb: [caf\xe9]":   "line 2: a letter cannot be read",
		"a: 1 # caf\xe9":       "<nil>",
		"{a: //b}":             "no comments",
		"{\"a\": [1,], \"b\": [\"x\",\n// c\n\"y\"]}":      "line 2: JSON has no comments",
		"{\"a\": [1,], \"b\": [2 // c\n]}":                 "no comments",
		"{\"a\": \"b\" // c\n}":                            "no comments",
		"{a: /b/*, u: http://c, q: '// d', c: '\uFFFD'}\n": "<nil>",
	} {
		if _, err := ParseYAML([]byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v; want %s", text, err, want)
		}
	}
}

func TestParseFileRefusals(t *testing.T) {
	bomb := func(level string) string {
		text := "a0: &a0 {k: v}\n"
		for i := range 60 {
			text += fmt.Sprintf("a%d: &a%[1]d "+level+"\n", i+1, i)
		}
		return text
	}
	for _, tt := range []struct{ name, text, want string }{
		{"empty", "# nothing\n", "empty"},
		{"two documents", "a: 1\n---\nb: 2", "line 2: a second"},
		{"indented with tabs", "a:\n\tb: 1", "not tabs"},
		{"cut JSON", "{\n\"a\": [1,", "line 2"},
		{"comment in JSON", `{/* c */ "a": 1}`, "no comments"},
		{"comment after a trailing comma", `{"a": [1,], /* c */ "b": 1}`, "no comments"},
		{"comment before JSON", "// c\n{\n\"a\": 1}", "no comments"},
		{"alias bomb", bomb("[*a%[2]d, *a%[2]d]"), "aliases expand"},
		{"merge bomb", bomb("{<<: [*a%[2]d, *a%[2]d]}"), "aliases expand"},
		{"alias cycle", "&a\n- *a", "nested too deeply"},
		{"merge cycle", "&a\n<<: *a", "nested too deeply"},
		{"merge of text", "<<: x", "mappings only"},
		{"deep JSON", strings.Repeat("[", 1<<20), "nested too deeply"},
		{"deep YAML", strings.Repeat("- ", 101) + "x", "nested too deeply"},
		{"very deep YAML", "a: " + strings.Repeat("[", 1<<20), "nested too deeply"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if _, err := ParseFile([]byte(tt.text), 100); err == nil || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("got %v; want %q", err, tt.want)
			}
		})
	}
}

func TestJSONStringsReadTheSameAsYAML(t *testing.T) {
	pieces := strings.Fields(`a é 😀 \ud83d \ude00 \uD83D\uDE00 \\ \" \/ \n ud83d \u0085 # : ' ` + "\u0080 \x7f")
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var text string
		for range random.IntN(8) {
			text += pieces[random.IntN(len(pieces))]
		}
		got, err := ParseFile([]byte(`k: "`+text+`"`), 10)
		if want := MustParse(`"` + text + `"`).Text(); err != nil || got.Get("k").Text() != want {
			t.Fatalf("%s: got %s, %v; want %q", text, got, err, want)
		}
	}
}

func FuzzParseFile(f *testing.F) {
	for _, seed := range []string{"%YAML 1.2\n---\na: &x [1, 0x2, {b: ~}]\nc: *x\n", "<<: {a: 1}\na: >\n  t\n", `a: "\ud83d\ude00"`, "\xff\xfea\x00", `{"a":1,"a":2,}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		n, err := ParseFile(data, 50)
		if err != nil {
			return
		}
		text := n.Append(nil)
		if _, err := ParseUnique(text, 50); err != nil || !json.Valid(text) || !utf8.Valid(text) {
			t.Fatalf("%s is not clean JSON: %v", text, err)
		}
		if again, err := ParseFile(text, 50); n.IsContainer() && (err != nil || !Equal(n, again)) {
			t.Fatalf("%s reads back as %s, %v", text, again, err)
		}
	})
}
