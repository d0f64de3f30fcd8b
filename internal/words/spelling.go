package words

import "slices"

// Nearest returns the candidate that name most likely misspells, or "".
func Nearest(name string, candidates []string) string {
	const longestCompared = 200
	if len(name) > longestCompared {
		return ""
	}
	folded := Fold(name)
	// A candidate must be nearer than this: about a third of the letters may differ, but never all.
	limit := min(len(folded)/3+2, max(len(folded), 1))
	nearest := ""
	for _, candidate := range candidates {
		if d := distance(folded, Fold(candidate), limit); d < limit {
			nearest = candidate
			limit = d
		}
	}
	return nearest
}

// Suggest returns `; did you mean "x"?` for the nearest candidate, or "".
func Suggest(name string, candidates []string) string {
	nearest := Nearest(name, candidates)
	if nearest == "" {
		return ""
	}
	return `; did you mean "` + nearest + `"?`
}

// IsSlip reports whether one name is likely a misspelling of another, whatever their letter case
// and separators. Short names never are, since one letter makes another word of them.
func IsSlip(a, b string) bool {
	const shortest = 5
	a = Fold(a)
	b = Fold(b)
	return min(len(a), len(b)) >= shortest && AreOneSlipApart(a, b)
}

// AreOneSlipApart reports whether two words differ by one slip of the hand: a letter wrong,
// added or lost, or two swapped.
func AreOneSlipApart(a, b string) bool {
	if len(a) > len(b) {
		return AreOneSlipApart(b, a)
	}
	if a == b || len(b)-len(a) > 1 {
		return false
	}
	at := 0
	for at < len(a) && a[at] == b[at] {
		at++
	}
	if len(a) < len(b) {
		return a[at:] == b[at+1:]
	}
	if a[at+1:] == b[at+1:] {
		return true
	}
	isSwap := a[at] == b[at+1] && a[at+1] == b[at]
	return isSwap && a[at+2:] == b[at+2:]
}

// distance is Levenshtein's, or any number from limit up once it cannot be less.
func distance(a, b string, limit int) int {
	if len(a)-len(b) >= limit || len(b)-len(a) >= limit {
		return limit
	}
	// row[j] is the distance between the part of a that has been read and the first j bytes of b.
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			replaced := diagonal
			if a[i] != b[j] {
				replaced++
			}
			diagonal = row[j+1]
			row[j+1] = min(replaced, row[j]+1, row[j+1]+1)
		}
		if slices.Min(row) >= limit {
			return limit
		}
	}
	return row[len(b)]
}
