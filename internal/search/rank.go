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
	found := slices.DeleteFunc(x.exactMatches(query), func(i int) bool { return !allowed(i) })
	exact := len(found)
	for _, h := range x.rank(x.parse(query), allowed) {
		if len(found) >= limit {
			break
		}
		if !slices.Contains(found[:exact], h.entry) {
			found = append(found, h.entry)
		}
	}
	return found[:min(limit, len(found))]
}

// exactMatches returns the entries that query names, with one spelt just so first.
func (x *Index) exactMatches(query string) []int {
	var found []int
	for _, match := range x.exact[exactKey(query)] {
		found = append(found, match.entry)
		if last := len(found) - 1; match.text == query {
			found[0], found[last] = found[last], found[0]
		}
	}
	return found
}

type hit struct {
	entry int
	score float32
}

func (x *Index) rank(q query, allowed func(i int) bool) []hit {
	var hits []hit
	var best float32
	for entry, score := range x.textScores(q) {
		if score > 0 && allowed(entry) {
			hits = append(hits, hit{entry, score})
			best = max(best, score)
		}
	}
	shape := newShapeScorer(q, x.terms)
	for i, h := range hits {
		hits[i].score = h.score/best + shape.score(&x.operations[h.entry])
	}
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Or(cmp.Compare(b.score, a.score), a.entry-b.entry) })
	return hits
}

// textScores returns each entry's BM25F score. A concept counts once, by its best reading.
func (x *Index) textScores(q query) []float32 {
	total, best := make([]float32, len(x.operations)), make([]float32, len(x.operations))
	for _, c := range q.concepts {
		ceiling := x.ceiling(c)
		for _, r := range c.readings {
			worth := c.weight * r.closeness * min(ceiling, x.rarity(r))
			for _, p := range x.postings(r) {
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

// ceiling keeps a rare synonym from outweighing the common word that was said,
// or the commoner synonyms of a word that the API does not use.
func (v *vocabulary) ceiling(c concept) float32 {
	ceiling := float32(1)
	for _, r := range c.readings {
		switch {
		case !v.terms[r.terms[0]].names:
		case r.closeness >= sameCloseness:
			ceiling = min(ceiling, v.rarity(r))
		default:
			ceiling = min(ceiling, v.rarity(r)+rarityMargin)
		}
	}
	return ceiling
}

func (v *vocabulary) rarity(r reading) float32 {
	var rarest float32
	for _, id := range r.terms {
		rarest = max(rarest, v.terms[id].rarity)
	}
	return rarest
}

// postings returns the entries that have every term of r, each as strong as its weakest.
func (v *vocabulary) postings(r reading) []posting {
	common := v.terms[r.terms[0]].postings
	for _, id := range r.terms[1:] {
		var both []posting
		others := v.terms[id].postings
		for _, p := range common {
			if i, ok := slices.BinarySearchFunc(others, p, func(a, b posting) int { return int(a.entry - b.entry) }); ok {
				both = append(both, posting{p.entry, min(p.strength, others[i].strength)})
			}
		}
		common = both
	}
	return common
}
