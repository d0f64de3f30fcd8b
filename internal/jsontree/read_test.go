package jsontree

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestReadFileDropsOnlyJSONsIndentation(t *testing.T) {
	item := "\n           \"a  \\n  b\": [\r\n  1 ],"
	for text, want := range map[string]string{
		"{" + strings.Repeat(item, 9000) + "\n  \"z\": 1}": "{" + strings.Repeat("\n\"a  \\n  b\": [\r\n1 ],", 9000) + "\n\"z\": 1}",
		"a:\n  b: 1\n": "a:\n  b: 1\n",
	} {
		for _, rest := range []io.Reader{strings.NewReader(text[2:]), iotest.OneByteReader(strings.NewReader(text[2:]))} {
			got, read, err := ReadFile(io.MultiReader(strings.NewReader(text[:2]), rest), -1)
			if string(got) != want || read != int64(len(text)) || err != nil {
				t.Errorf("%.30q became %.30q, after %d bytes: %v", text, got, read, err)
			}
		}
	}
}
