package redact

import (
	"path"
	"runtime"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/words"
)

// Rules add to the built-in rules. Keys, Keep, Cursors and IDs are patterns.
//
// A pattern is a name, or names with dots between them, and matches at any depth unless it begins
// with "$.". Letter case and separators do not count, and lists add no step. A "*" stands for any
// part of one name, and "**" for any number of names.
type Rules struct {
	// Keys name further secrets. Everything below such a key goes. They outrank the other lists.
	Keys []string
	// Keep names values that only look like secrets. Our own credentials still go from them.
	Keep []string
	// Cursors name page tokens, and IDs the ids of records.
	Cursors, IDs []string
	// UUIDTokensAreIDs says that a UUID under a name such as card_token is an id.
	UUIDTokensAreIDs bool
	// Values are our own credentials. [Compile] ignores them.
	Values []string
}

// A RuleSet is [Rules] made ready for use. It is safe for concurrent use.
type RuleSet struct {
	patterns         []pattern
	addsSecrets      bool
	uuidTokensAreIDs bool
	// Idle workspaces remember names, which a sync.Pool would lose between rare calls.
	idle chan *workspace
}

// Compile prepares rules for [Redactor.Under].
func Compile(rules Rules) *RuleSet {
	set := &RuleSet{
		addsSecrets:      len(rules.Keys) > 0,
		uuidTokensAreIDs: rules.UUIDTokensAreIDs,
		idle:             make(chan *workspace, runtime.GOMAXPROCS(0)+1),
	}
	set.add(rules.Keys, secret|total)
	set.add(rules.Keep, kept|spared)
	set.add(rules.Cursors, kept|paging)
	set.add(rules.IDs, kept|identifier)
	return set
}

func (s *RuleSet) acquire(own credentials) *workspace {
	select {
	case w := <-s.idle:
		w.own = own
		return w
	default:
		return &workspace{rules: s, names: newNameCache(s), own: own}
	}
}

func (s *RuleSet) release(w *workspace) {
	w.forget()
	select {
	case s.idle <- w:
	default:
	}
}

func (s *RuleSet) add(texts []string, r role) {
	for _, text := range texts {
		if p := parsePattern(text); len(p.steps) > 0 {
			p.role = r
			s.patterns = append(s.patterns, p)
		}
	}
}

// A pattern selects values by their name and the names above it.
type pattern struct {
	steps    []string // folded, but with their wildcards
	anchored bool     // the first step is at the top of the reply
	role     role
}

const (
	wildcard = "*"
	anyDepth = "**"
)

func parsePattern(text string) pattern {
	var p pattern
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "$.") || strings.HasPrefix(text, "$[") {
		p.anchored = true
		text = text[1:]
	}
	text = strings.ReplaceAll(text, "..", "."+anyDepth+".")
	for i, part := range strings.Split(text, "[") {
		// A list adds no step, so an index in brackets is dropped.
		if index, rest, ok := strings.Cut(part, "]"); ok && i > 0 && strings.Trim(index, "*-0123456789") == "" {
			part = rest
		}
		for step := range strings.SplitSeq(part, ".") {
			step = foldPattern(step)
			if step != "" {
				p.steps = append(p.steps, step)
			}
		}
	}
	return p
}

func foldPattern(step string) string {
	pieces := strings.Split(step, wildcard)
	for i, piece := range pieces {
		pieces[i] = words.Fold(piece)
	}
	return strings.Join(pieces, wildcard)
}

func matchesStep(step, folded string) bool {
	matches, _ := path.Match(step, folded) // A folded step has no syntax that could be wrong.
	return matches
}

// roleOf returns the role that the rules give a name wherever it stands.
func (s *RuleSet) roleOf(name string) role {
	var found role
	if len(s.patterns) == 0 {
		return found
	}
	// A name such as "user[password]" or "db.password" is a path itself.
	parts := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("[].:/", r) })
	for i := range parts {
		parts[i] = words.Fold(parts[i])
	}
	folded := words.Fold(name)
	for _, p := range s.patterns {
		isPlainName := len(p.steps) == 1 && !p.anchored
		switch {
		case isPlainName && matchesStep(p.steps[0], folded):
			return found | p.role
		case !p.anchored && (strings.Join(p.steps, "") == folded || p.matches(parts)):
			return found | p.role
		case !isPlainName && matchesStep(p.steps[len(p.steps)-1], folded):
			found = endsPath
		}
	}
	return found
}

// roleAt returns the role that the rules give a path of folded names, in which "" stands for an item of a list.
func (s *RuleSet) roleAt(names []string) role {
	for _, p := range s.patterns {
		if p.matches(names) {
			return p.role
		}
	}
	return 0
}

// matches compares the steps with the names from the end.
func (p pattern) matches(names []string) bool {
	if len(names) == 0 {
		return len(p.steps) == 0 || len(p.steps) == 1 && p.steps[0] == anyDepth
	}
	name, above := names[len(names)-1], names[:len(names)-1]
	if len(p.steps) == 0 {
		return !p.anchored || name == "" && p.matches(above)
	}
	step := p.steps[len(p.steps)-1]
	shorter := pattern{steps: p.steps[:len(p.steps)-1], anchored: p.anchored}
	switch {
	case step == anyDepth:
		return shorter.matches(names) || p.matches(above)
	case name == "":
		return p.matches(above) || step == wildcard && shorter.matches(above)
	}
	return matchesStep(step, name) && shorter.matches(above)
}
