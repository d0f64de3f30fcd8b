package search

import (
	"cmp"
	"slices"
)

// Search returns the positions of at most limit entries, best first; an exact
// name or "METHOD /path" leads. Unless allowed is nil, only entries that it
// accepts are returned. Only the first 40 words of a query count.
func (x *Index) Search(query string, limit int, allowed func(i int) bool) []int {
	if limit <= 0 {
		return nil
	}
	if allowed == nil {
		allowed = func(int) bool { return true }
	}
	exact := x.exactMatches(query, allowed)
	found := slices.Clone(exact[:min(limit, len(exact))])
	for _, h := range x.rank(x.vocabulary.parse(query), allowed) {
		if len(found) == limit {
			break
		}
		if !slices.Contains(exact, h.entry) {
			found = append(found, h.entry)
		}
	}
	return found
}

// exactMatches returns the entries that the query names, with one that is spelt just so first.
func (x *Index) exactMatches(query string, allowed func(i int) bool) []int {
	var sameSpelling, otherSpelling []int
	for _, match := range x.labels[exactKey(query)] {
		switch {
		case !allowed(match.entry):
			continue
		case match.text == query:
			sameSpelling = append(sameSpelling, match.entry)
		default:
			otherSpelling = append(otherSpelling, match.entry)
		}
	}
	return append(sameSpelling, otherSpelling...)
}

type hit struct {
	entry int
	score float32
}

// rank returns the allowed entries that share a word with the query, best first.
func (x *Index) rank(q query, allowed func(i int) bool) []hit {
	var hits []hit
	var bestText float32
	for entry, score := range x.textScores(q) {
		if score > 0 && allowed(entry) {
			hits = append(hits, hit{entry, score})
			bestText = max(bestText, score)
		}
	}
	fit := newFitScorer(q, x.vocabulary.terms)
	for i, h := range hits {
		hits[i].score = h.score/bestText + fit.score(&x.operations[h.entry])
	}
	slices.SortFunc(hits, func(a, b hit) int {
		if a.score == b.score {
			return cmp.Compare(a.entry, b.entry)
		}
		return cmp.Compare(b.score, a.score)
	})
	return hits
}

// textScores returns each entry's BM25F score. A concept counts once, by its best reading.
func (x *Index) textScores(q query) []float32 {
	v := x.vocabulary
	total := make([]float32, len(x.operations))
	best := make([]float32, len(x.operations))
	for _, c := range q.concepts {
		mostRarity := v.mostRarity(c)
		for _, r := range c.readings {
			worth := c.weight * r.closeness * min(mostRarity, v.rarity(r))
			for _, p := range v.postings(r) {
				best[p.entry] = max(best[p.entry], worth*p.strength)
			}
		}
		for entry, score := range best {
			total[entry] += score
		}
		clear(best)
	}
	return total
}

// mostRarity returns the rarity of a concept's commonest reading. No reading counts for more,
// so that a rare synonym cannot outweigh the common word that was said.
func (v *vocabulary) mostRarity(c concept) float32 {
	most := float32(1)
	for _, r := range c.readings {
		if v.terms[r.terms[0]].isNaming {
			most = min(most, v.rarity(r))
		}
	}
	return most
}

// rarity returns that of a reading's rarest term.
func (v *vocabulary) rarity(r reading) float32 {
	var rarest float32
	for _, id := range r.terms {
		rarest = max(rarest, v.terms[id].rarity)
	}
	return rarest
}

// postings returns the entries that have every term of a reading, each as strong as its weakest.
func (v *vocabulary) postings(r reading) []posting {
	byEntry := func(a, b posting) int { return cmp.Compare(a.entry, b.entry) }
	common := v.terms[r.terms[0]].postings
	for _, id := range r.terms[1:] {
		var both []posting
		others := v.terms[id].postings
		for _, p := range common {
			if i, ok := slices.BinarySearchFunc(others, p, byEntry); ok {
				both = append(both, posting{p.entry, min(p.strength, others[i].strength)})
			}
		}
		common = both
	}
	return common
}
