// Package field reads the names of parameters and nested fields, such as options.skipReview.
//
// [Split] is the one grammar for such names. A [Path] matches every spelling that a server
// might take for the same field: any letter case, any separators, dots or brackets. It
// knows nothing of schemas, so it also takes fields such as id and _id for one.
package field

import (
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/words"
)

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

// Path is a field's name, a step for each level, in lower-case letters and digits.
type Path []string

// Parse reads a name such as options.skipReview or options[skip_review].
func Parse(name string) Path {
	steps := Split(name)
	path := steps[:0]
	for _, step := range steps {
		if folded := words.Fold(SpellComparisons(step)); folded != "" {
			path = append(path, folded)
		}
	}
	if len(path) == 0 {
		return nil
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

// Relation is how a key stands to a field.
type Relation uint8

// The relations, with a key for the field options.limit.
const (
	Apart  Relation = iota // title: the key has nothing to do with the field
	Above                  // options: the field is somewhere in the key's value
	Same                   // options[limit]: the key is the field
	Within                 // options[limit][max]: the key is a part of the field
)

// SetsField reports whether the key gives the field its value, or a part of it.
func (r Relation) SetsField() bool { return r == Same || r == Within }

// Enter follows a key, which may spell several steps or an index, and returns the steps still to go.
func (p Path) Enter(key string) (Relation, Path) { return p.enter(Parse(key)) }

func (p Path) enter(key Path) (Relation, Path) {
	for len(key) > 0 && len(p) > 0 {
		keySteps, pathSteps := align(key, p)
		switch {
		case keySteps > 0:
			key = key[keySteps:]
			p = p[pathSteps:]
		case IsIndex(key[0]):
			key = key[1:]
		default:
			return Apart, nil
		}
	}
	switch {
	case len(p) > 0:
		return Above, p
	case len(key) > 0:
		return Within, nil
	}
	return Same, nil
}

// IsSetBy reports whether a server could read a key as the field, or as a part of it.
func (p Path) IsSetBy(key string) bool { return p.IsSetByPath(Parse(key)) }

// IsSetByPath is like [Path.IsSetBy], for a key that has been parsed.
func (p Path) IsSetByPath(key Path) bool {
	relation, _ := p.enter(key)
	return len(p) > 0 && relation.SetsField()
}

// OccursIn reports whether a key sets a field of this name at any depth, as steps[0][force] sets force.
func (p Path) OccursIn(key Path) bool {
	for start := range key {
		// Starting at an index would only walk the following steps twice.
		if IsIndex(key[start]) && !strings.HasPrefix(p[0], key[start]) {
			continue
		}
		if relation, _ := p.enter(key[start:]); relation.SetsField() {
			return true
		}
	}
	return false
}

// IsIndex reports whether a key is one that servers read as a position in an array.
func IsIndex(key string) bool { return strings.Trim(key, "0123456789") == "" }

// align returns the fewest leading steps of a and of b that join into the same text, as
// skip.review and skipreview do. It returns 0, 0 if there are none.
func align(a, b Path) (stepsOfA, stepsOfB int) {
	stepsOfA, stepsOfB = 1, 1
	restOfA, restOfB := a[0], b[0]
	for restOfA != restOfB {
		switch {
		case strings.HasPrefix(restOfB, restOfA) && stepsOfA < len(a):
			restOfB = restOfB[len(restOfA):]
			restOfA = a[stepsOfA]
			stepsOfA++
		case strings.HasPrefix(restOfA, restOfB) && stepsOfB < len(b):
			restOfA = restOfA[len(restOfB):]
			restOfB = b[stepsOfB]
			stepsOfB++
		default:
			return 0, 0
		}
	}
	return stepsOfA, stepsOfB
}
