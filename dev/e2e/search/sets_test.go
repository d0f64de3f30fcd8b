//go:build e2e

package search_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/search"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// querySet is one API with its model-labelled queries.
type querySet struct {
	name    string
	entries []search.Entry
	queries []labelledQuery
}

type labelledQuery struct {
	text     string
	accepted []string
}

// readSets reads every set in a folder of testdata.
func readSets(t testing.TB, folder string) []querySet {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("testdata", folder, "*.tsv"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no queries in %s: %v", folder, err)
	}
	var sets []querySet
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".tsv")
		set := querySet{name: name, entries: readEntries(t, name)}
		for _, row := range readTable(t, path) {
			set.queries = append(set.queries, labelledQuery{row[0], strings.Split(row[1], " | ")})
		}
		sets = append(sets, set)
	}
	return sets
}

func readTable(t testing.TB, path string) (rows [][]string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		rows = append(rows, strings.Split(strings.TrimSpace(line), "\t"))
	}
	return rows[1:]
}

// node is any object of an OpenAPI document.
type node map[string]any

func (n node) text(key string) string { text, _ := n[key].(string); return text }
func (n node) list(key string) []any  { list, _ := n[key].([]any); return list }

// resolve returns value as an object, following a $ref into the document n.
func (n node) resolve(value any) node {
	object, _ := value.(map[string]any)
	if pointer, ok := strings.CutPrefix(node(object).text("$ref"), "#/"); ok {
		object = n
		for key := range strings.SplitSeq(pointer, "/") {
			object, _ = object[strings.ReplaceAll(key, "~1", "/")].(map[string]any)
		}
	}
	return object
}

func readEntries(t testing.TB, api string) (entries []search.Entry) {
	t.Helper()
	documents := readTable(t, filepath.Join("testdata", "documents.tsv"))
	row := documents[slices.IndexFunc(documents, func(row []string) bool { return row[0] == api })]
	text, err := os.ReadFile(testkit.NPM(t, row[1]))
	if err != nil {
		t.Fatal(err)
	}
	var document node
	if err := json.Unmarshal(text, &document); err != nil {
		t.Fatal(err)
	}
	markup := regexp.MustCompile(`<[^>]*>|\]\([^)]*\)`)
	paths := document.resolve(document["paths"])
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		item := document.resolve(paths[path])
		for _, method := range []string{"get", "post", "put", "patch", "delete", "head", "options"} {
			op := document.resolve(item[method])
			if op == nil {
				continue
			}
			name := op.text("operationId")
			if name == "" {
				name = method + " " + path
			}
			entry := search.Entry{
				Name: strings.Join(words.Split(name), "_"), Method: strings.ToUpper(method), Path: path,
				Summary: op.text("summary"), Description: fmt.Sprintf("%.1000s", markup.ReplaceAllString(op.text("description"), "")),
				Deprecated: op["deprecated"] == true, Arguments: argumentNames(document, item, op),
			}
			for _, tag := range op.list("tags") {
				entry.Tags = append(entry.Tags, tag.(string))
			}
			entries = append(entries, entry)
		}
	}
	return entries
}

func argumentNames(document, item, op node) (names []string) {
	for _, parameter := range slices.Concat(item.list("parameters"), op.list("parameters")) {
		names = append(names, document.resolve(parameter).text("name"))
	}
	for _, media := range document.resolve(document.resolve(op["requestBody"])["content"]) {
		schema := document.resolve(document.resolve(media)["schema"])
		names = slices.AppendSeq(names, maps.Keys(document.resolve(schema["properties"])))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// tally counts the queries with a right route first, and in the top five.
type tally struct{ queries, first, topFive int }

func (c *tally) add(set querySet, find func(query string) []int) {
	for _, query := range set.queries {
		c.queries++
		switch rank := set.rankOf(query, find(query.text)); {
		case rank == 0:
			c.first++
			c.topFive++
		case rank > 0 && rank < 5:
			c.topFive++
		}
	}
}

func (c *tally) percent(count int) float64 { return 100 * float64(count) / float64(c.queries) }

// rankOf returns the position of the first right route in found, or -1.
func (s querySet) rankOf(query labelledQuery, found []int) int {
	return slices.IndexFunc(found, func(i int) bool {
		return slices.Contains(query.accepted, s.entries[i].Method+" "+s.entries[i].Path)
	})
}
