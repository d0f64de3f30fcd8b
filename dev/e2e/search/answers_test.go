//go:build e2e

package search_test

import (
	"path/filepath"
	"strconv"
	"testing"
	"unicode/utf8"

	"github.com/toolgate-mcp/toolgate/internal/testkit"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// TestAnswersAreShort sends every labelled query through search_tools.
func TestAnswersAreShort(t *testing.T) {
	const mostMeanCharacters = 800
	var queries, characters, longest int
	for _, row := range readTable(t, filepath.Join("testdata", "documents.tsv")) {
		r := rig.New(t, "", "")
		r.Quiet = true
		r.Write("toolgate.yaml", "name: api\nmode: search\ntools: [{match: {}}]\napi:\n  url: ${API}\n  spec: "+testkit.NPM(t, row[1]))
		r.Open()
		paths, err := filepath.Glob(filepath.Join("testdata", "*", row[0]+".tsv"))
		if err != nil || len(paths) != 1 {
			t.Fatalf("%s has the query files %q: %v", row[0], paths, err)
		}
		for _, labelled := range readTable(t, paths[0]) {
			length := utf8.RuneCountInString(r.Call("search_tools", `{"query":`+strconv.Quote(labelled[0])+`}`).Text)
			queries++
			characters += length
			longest = max(longest, length)
		}
	}
	t.Logf("%d queries: %d characters on average, and %d at most", queries, characters/queries, longest)
	if characters/queries > mostMeanCharacters {
		t.Errorf("an answer averages %d characters; want at most %d", characters/queries, mostMeanCharacters)
	}
}
