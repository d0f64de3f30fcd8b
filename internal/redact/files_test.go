package redact_test

import (
	"os"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/redact"
)

// Whole files, marked as samples are. Each follows a line "-- its name --".
func TestFiles(t *testing.T) {
	data, err := os.ReadFile("testdata/files.txt")
	if err != nil {
		t.Fatal(err)
	}
	r := redact.New(redact.Rules{})
	for _, file := range strings.Split("\n"+string(data), "\n-- ")[1:] {
		name, content, _ := strings.Cut(file, " --\n")
		t.Run(name, func(t *testing.T) {
			sent, want := marked(content)
			compareLines(t, "as text", string(r.Verbatim([]byte(sent), "text/plain", nil)), want)
			if t.Failed() {
				return
			}
			withCRLF := r.Verbatim([]byte(strings.ReplaceAll(sent, "\n", "\r\n")), "text/plain", nil)
			compareLines(t, "with CRLF", strings.ReplaceAll(string(withCRLF), "\r\n", "\n"), want)
			inJSON, _ := r.Body(encode(t, []string{sent}), "application/json", nil)
			compareLines(t, "in a string", decode[[]string](t, string(inJSON))[0], want)
		})
	}
}

func compareLines(t *testing.T, how, got, want string) {
	t.Helper()
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	if len(gotLines) != len(wantLines) {
		t.Fatalf("%s: got %d lines, want %d", how, len(gotLines), len(wantLines))
	}
	for i := range gotLines {
		if gotLines[i] != wantLines[i] {
			t.Errorf("%s:\n got %s\nwant %s", how, gotLines[i], wantLines[i])
		}
	}
}
