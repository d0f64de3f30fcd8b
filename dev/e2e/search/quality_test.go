//go:build e2e

package search_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"

	"github.com/toolgate-mcp/toolgate/internal/search"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

func topFive(entries []search.Entry) func(query string) []int {
	index := search.NewIndex(entries)
	return func(query string) []int { return index.Search(query, 5, nil) }
}

func stem(word string) string {
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// plainBM25 is the baseline: each entry is one bag of stemmed words, with k1 = 1.2 and b = 0.75.
func plainBM25(entries []search.Entry) func(query string) []int {
	counts, lengths, total := map[string]map[int]float64{}, make([]float64, len(entries)), 0.0
	for i, e := range entries {
		for _, word := range words.Split(strings.Join(append([]string{e.Name, e.Method, e.Path, e.Summary, e.Description}, e.Tags...), " ")) {
			root := stem(word)
			if counts[root] == nil {
				counts[root] = map[int]float64{}
			}
			counts[root][i]++
			lengths[i]++
			total++
		}
	}
	n := float64(len(entries))
	return func(query string) (found []int) {
		scores := make([]float64, len(entries))
		for _, word := range words.Split(query) {
			holders := counts[stem(word)]
			idf := math.Log(1 + (n-float64(len(holders))+0.5)/(float64(len(holders))+0.5))
			for i, count := range holders {
				scores[i] += idf * count * 2.2 / (count + 1.2*(0.25+0.75*lengths[i]*n/total))
			}
		}
		for i, score := range scores {
			if score > 0 {
				found = append(found, i)
			}
		}
		slices.SortStableFunc(found, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
		return found
	}
}

// TestQualityFloor holds the ranking to what it has been measured to reach.
func TestQualityFloor(t *testing.T) {
	for _, floor := range []struct {
		folder         string
		first, topFive float64
	}{{"tuning", 79.6, 95.8}, {"heldout", 80, 95.7}, {"unseen", 88.8, 96.6}} {
		var all tally
		for _, set := range readSets(t, floor.folder) {
			all.add(set, topFive(set.entries))
			for _, query := range set.queries {
				if !slices.ContainsFunc(set.entries, func(e search.Entry) bool { return slices.Contains(query.accepted, e.Method+" "+e.Path) }) {
					t.Errorf("%s: the document has no route for %q", set.name, query.text)
				}
			}
		}
		if first, five := all.percent(all.first), all.percent(all.topFive); first < floor.first || five < floor.topFive {
			t.Errorf("%s: %.1f%% first and %.1f%% in the top five; want %v%% and %v%%", floor.folder, first, five, floor.first, floor.topFive)
		}
	}
}

// BenchmarkQuality reports how often a right route is first, and in the top five.
// Each folder is for other APIs. The weights were fitted to tuning, and heldout decided which
// signals stay. The unseen sets have decided nothing; once one has, it belongs in another folder.
func BenchmarkQuality(b *testing.B) {
	for _, folder := range []string{"tuning", "heldout", "unseen"} {
		sets := readSets(b, folder)
		for _, set := range sets {
			b.Run(folder+"/"+set.name, func(b *testing.B) { reportQuality(b, set) })
		}
		b.Run(folder+"/all", func(b *testing.B) { reportQuality(b, sets...) })
	}
}

func reportQuality(b *testing.B, sets ...querySet) {
	var ours, plain tally
	for _, set := range sets {
		ours.add(set, topFive(set.entries))
		plain.add(set, plainBM25(set.entries))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(ours.queries), "queries")
	for prefix, counted := range map[string]tally{"": ours, "bm25-": plain} {
		b.ReportMetric(counted.percent(counted.first), prefix+"top1-%")
		b.ReportMetric(counted.percent(counted.topFive), prefix+"top5-%")
	}
}

func BenchmarkSpeed(b *testing.B) {
	github := readEntries(b, "github")
	for _, copies := range []int{1, 20} {
		var entries []search.Entry
		for n := range copies {
			for _, entry := range github {
				entry.Name, entry.Path = fmt.Sprint("area", n, "_", entry.Name), fmt.Sprint("/area", n, entry.Path)
				entries = append(entries, entry)
			}
		}
		index := search.NewIndex(entries)
		huge := strings.Repeat("list repo user org isssue pull request commment team get ", 70000)
		for _, step := range []struct {
			name string
			run  func()
		}{
			{"index", func() { search.NewIndex(entries) }},
			{"search", func() { index.Search("add a label to an isssue", 10, nil) }},
			{"search-4MB", func() { index.Search(huge, 10, nil) }},
		} {
			b.Run(fmt.Sprint(step.name, "/", len(entries)), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					step.run()
				}
			})
		}
	}
}
