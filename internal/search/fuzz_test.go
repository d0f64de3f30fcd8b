package search

import (
	"slices"
	"testing"
)

// FuzzSearch asks anything of tools of which one has any text. The hits are allowed, distinct and the same each time.
func FuzzSearch(f *testing.F) {
	f.Add("How do I get rid of a book?", "Remove a book")
	f.Add("get /v0/books/{book}/", "/v1/{a}:b/ÄÖ")
	f.Add("列出 書 `getBookOld` don't", "書籍を一覧")
	f.Fuzz(func(t *testing.T, query, text string) {
		const limit = 5
		entry := Entry{Name: text, Method: "POST", Path: text, Summary: text, Keywords: []string{text}}
		index := NewIndex(append([]Entry{entry}, library()...))
		isAllowed := func(i int) bool { return i%3 != 1 }
		hits := index.Search(query, limit, isAllowed)
		for n, hit := range hits {
			if n >= limit || !isAllowed(hit) || slices.Index(hits, hit) != n {
				t.Fatalf("the hits are %v", hits)
			}
		}
		if again := index.Search(query, limit, isAllowed); !slices.Equal(hits, again) {
			t.Errorf("the hits were %v, and then %v", hits, again)
		}
	})
}
