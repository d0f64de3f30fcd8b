package media

import (
	"strings"
	"testing"
)

func TestKinds(t *testing.T) {
	for mediaType, want := range map[string]string{
		" Application/JSON ; charset=utf-8":      "json text",
		"application/vnd.api+json":               "json text",
		"application/x-ndjson":                   "lines text",
		"application/geo+json-seq":               "lines sequence text",
		"application/strategic-merge-patch+json": "json merge text",
		"application/json-patch+json":            "json patch text",
		"application/atom+xml":                   "text",
		"text/anything":                          "text",
		"image/png; name=a.json":                 "",
		"":                                       "",
	} {
		var got []string
		for _, kind := range []struct {
			name string
			is   func(string) bool
		}{
			{"json", IsJSON}, {"lines", IsJSONLines}, {"sequence", IsJSONSequence},
			{"merge", IsMergePatch}, {"patch", IsJSONPatch}, {"text", IsText},
		} {
			if kind.is(mediaType) {
				got = append(got, kind.name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q is %q; want %q", mediaType, got, want)
		}
	}
}

func TestCharset(t *testing.T) {
	for mediaType, want := range map[string]string{`text/plain; CHARSET="latin1"`: "latin1", "text/plain": "", ";;": ""} {
		if got := Charset(mediaType); got != want {
			t.Errorf("%q: got %q; want %q", mediaType, got, want)
		}
	}
}
