// Package field names a parameter or a nested body field, in every spelling that a server might accept.
package field

import (
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/words"
)

// Path is a field's name, a step for each level, folded.
type Path []string

// Split returns the steps of a name as they are spelt. Dots and brackets both separate steps, so
// items.id, items[id], items[].id, items[*].id and $.items.id all give items and id.
func Split(name string) []string {
	var steps []string
	for step := range strings.FieldsFuncSeq(name, isSeparator) {
		step = strings.TrimSpace(step)
		isRoot := step == "$" && steps == nil
		if step != "" && step != "*" && !isRoot {
			steps = append(steps, step)
		}
	}
	return steps
}

func isSeparator(r rune) bool { return r == '.' || r == '[' || r == ']' }

// Parse reads a name such as options.skipReview or options[skip_review].
func Parse(name string) Path {
	var path Path
	for step := range strings.FieldsFuncSeq(name, isSeparator) {
		if folded := words.Fold(SpellComparisons(step)); folded != "" {
			path = append(path, folded)
		}
	}
	return path
}

// SpellComparisons spells out < and >, the one kind of symbol that tells parameters apart.
func SpellComparisons(name string) string {
	if !strings.ContainsAny(name, "<>") {
		return name
	}
	return strings.NewReplacer("<=", " lte ", ">=", " gte ", "<", " lt ", ">", " gt ").Replace(name)
}

// Relation is how a key stands to a path.
type Relation uint8

// The relations.
const (
	Apart  Relation = iota
	Above           // the field is somewhere in the key's value
	Same            // the key is the field
	Within          // the key spells something inside the field, as in a[b]
)

// Enter follows a key, which may spell several steps or an index, and returns the steps still to go.
func (p Path) Enter(key string) (Relation, Path) {
	steps := Parse(key)
	for len(steps) > 0 && len(p) > 0 {
		switch i, j := align(steps, p); {
		case i > 0:
			steps, p = steps[i:], p[j:]
		case IsIndex(steps[0]):
			steps = steps[1:]
		default:
			return Apart, nil
		}
	}
	switch {
	case len(p) > 0:
		return Above, p
	case len(steps) > 0:
		return Within, nil
	}
	return Same, nil
}

// IsIndex reports whether a key is one that servers read as a position in an array.
func IsIndex(key string) bool { return strings.Trim(key, "0123456789") == "" }

// align returns the fewest leading steps of a and b that join into the same text, or 0, 0.
func align(a, b Path) (int, int) {
	i, j, restA, restB := 1, 1, a[0], b[0]
	for restA != restB {
		switch {
		case strings.HasPrefix(restB, restA) && i < len(a):
			restA, restB, i = a[i], restB[len(restA):], i+1
		case strings.HasPrefix(restA, restB) && j < len(b):
			restA, restB, j = restA[len(restB):], b[j], j+1
		default:
			return 0, 0
		}
	}
	return i, j
}
