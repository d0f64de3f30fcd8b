package jsontree

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// readsAlike reports whether text could be read in pieces, and fails if that changed its meaning.
func readsAlike(t *testing.T, text string, size int) bool {
	t.Helper()
	data := toUTF8([]byte(text))
	inPieces := convertInPieces(data, size, 50)
	if inPieces == nil {
		return false
	}
	document, err := parseYAML(data)
	if err != nil {
		t.Fatalf("%q is read as %s, but: %v", text, inPieces, err)
	}
	if whole, err := FromYAML(document, len(data), 100); err != nil || whole.Source() != string(inPieces) {
		t.Fatalf("%q is read as %s; want %s, %v", text, inPieces, whole.Source(), err)
	}
	return true
}

func TestPiecesMeanWhatTheWholeDoes(t *testing.T) {
	lines := []string{"a:", "b:", "c:", "k: 1", "'/p': x", "2: [1]", "- x", "- k: 1", "t: |+", "t: >2", "", "# c", `q: "x`, `y: z"`, "f: {", "}",
		"n: &x 1", "r: *x", "<<: {a: 1}", "? k", ": v", "text", "---", "...", "\t", "e: &y"}
	random, cut := rand.New(rand.NewPCG(1, 2)), 0
	for range 20000 {
		text, indent, lineEnd := "", 0, []string{"\n", "\r\n"}[random.IntN(2)]
		for range 2 + random.IntN(6) {
			line := lines[random.IntN(1+random.IntN(len(lines)))]
			text += strings.Repeat("  ", indent) + line + lineEnd
			if strings.HasSuffix(line, ":") || strings.HasPrefix(line, "t:") {
				indent++
			} else if random.IntN(3) == 0 {
				indent = random.IntN(indent + 1)
			}
		}
		if readsAlike(t, text, random.IntN(12)) {
			cut++
		}
	}
	if cut < 5000 {
		t.Errorf("only %d texts were read in pieces", cut)
	}
}

func TestLargeFileKeepsAliasesAndLineNumbers(t *testing.T) {
	text := "a: &x 1\nb:\n" + strings.Repeat("  k: some text\n", 20000)
	for _, last := range []string{"c: 1", "c: *x"} {
		if got, err := ParseFile([]byte(text+last), 10); err != nil || got.String() != `{"a":1,"b":{"k":"some text"},"c":1}` {
			t.Errorf("%s: got %.100s, %v", last, got, err)
		}
	}
	if _, err := ParseFile([]byte(text+"c: a: b"), 10); err == nil || !strings.HasPrefix(err.Error(), "line 20003") {
		t.Errorf("got %v", err)
	}
}

func FuzzPieces(f *testing.F) {
	f.Add("---\na:\n  b:\n    c: |+\n      x\n\n    'd': [1,\n      2]\n  # c\n  e:\n  - &x f\n  - *x\ng: \"h\n  i\"\n", uint8(4))
	f.Fuzz(func(t *testing.T, text string, size uint8) { readsAlike(t, text, int(size%32)) })
}
