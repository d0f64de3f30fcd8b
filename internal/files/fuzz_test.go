package files

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzName takes any name and type from a server. Each is then text in a header, and the name one visible file.
func FuzzName(f *testing.F) {
	f.Add(`..\../.ssh/a"b.tar.gz. `, "Text/Plain; charset=\"a\r\nb\"")
	f.Add(strings.Repeat("é", 150)+".\u202epdf", "*/*")
	f.Fuzz(func(t *testing.T, offered, contentType string) {
		name := safeName(offered, "file")
		isOneFile := filepath.IsLocal(name) && !strings.ContainsAny(name, `/\`) && !strings.HasPrefix(name, ".")
		if !isOneFile || len(name) > longestName || !utf8.ValidString(name) {
			t.Errorf("the name is %q", name)
		}
		if text := withExtension(name, contentType) + mediaTypeOf(name, contentType); strings.ContainsAny(text, "\"\r\n\x00") {
			t.Errorf("a header would hold %q", text)
		}
	})
}

// FuzzOpenPath opens any path, in which DIR stands for the folder above the allowed one. Only what is inside opens.
func FuzzOpenPath(f *testing.F) {
	for _, seed := range []string{"DIR/in/a.txt", "deep/../../private/id.txt", "file://DIR/in/%2e%2e/in/sub/id.txt", "out"} {
		f.Add(seed)
	}
	dir, guard := tree(f)
	f.Fuzz(func(t *testing.T, path string) {
		file, err := guard.OpenPath(strings.ReplaceAll(path, "DIR", dir))
		if err == nil && drain(t, file) != "inside" {
			t.Errorf("%q was read", path)
		}
	})
}
