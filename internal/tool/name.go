package tool

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// longestName is what every client accepts for a tool or an argument.
const longestName = 64

// Names returns the default name of each of a document's operations. A name depends on
// the other operations only where two would share it, and never on their order.
func Names(operations []*openapi.Operation, prefix string) []string {
	names := make([]string, len(operations))
	uses := make(map[string]int, len(operations))
	for i, op := range operations {
		names[i] = plainName(op)
		uses[names[i]]++
	}
	room := longestName - len(prefix)
	taken := make(map[string]bool, len(operations))
	for i, op := range operations {
		name := names[i]
		if uses[name] > 1 || len(name) > room || IsOwnName(prefix+name) {
			name = withDigest(name, op.String(), room)
		}
		for taken[name] { // a path that the document repeats
			name = withDigest(name, name, room)
		}
		taken[name] = true
		names[i] = name
	}
	return names
}

// plainName returns the operationId in snake_case, or else a name such as get_beds_by_id.
func plainName(op *openapi.Operation) string {
	if name := snakeCase(op.ID); name != "" {
		return name
	}
	return snakeCase(op.Method + " " + strings.ReplaceAll(op.Path, "{", " by "))
}

// snakeCase joins a text's words with underscores. Letters lose their accents, and those of other scripts are left out.
func snakeCase(text string) string {
	ascii := strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Mn, r):
			return -1
		case r > unicode.MaxASCII:
			return ' '
		}
		return r
	}, norm.NFKD.String(text))
	return strings.Join(words.Split(ascii), "_")
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}

// hasOtherScript reports whether a text has letters that snakeCase leaves out.
func hasOtherScript(text string) bool {
	isOtherLetter := func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) }
	return strings.ContainsFunc(norm.NFKD.String(text), isOtherLetter)
}

// withDigest ends a name in a short digest of what it stands for, and cuts it to stay within limit bytes.
func withDigest(name, identity string, limit int) string {
	const digestBytes = 3
	sum := sha256.Sum256([]byte(identity))
	suffix := "_" + hex.EncodeToString(sum[:digestBytes])
	return strings.TrimRight(cutTo(name, limit-len(suffix)), "_") + suffix
}

// cutTo returns the start of an ASCII name.
func cutTo(name string, length int) string {
	if len(name) <= length {
		return name
	}
	return name[:max(length, 0)]
}

// isRefusedInName reports whether some client refuses a character in an argument's name.
func isRefusedInName(r rune) bool {
	if r > unicode.MaxASCII {
		return true
	}
	isAllowed := unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '.' || r == '-'
	return !isAllowed
}

func isArgumentName(name string) bool {
	return name != "" && len(name) <= longestName && !strings.ContainsFunc(name, isRefusedInName)
}

// legalName returns the name for a parameter or field as the API spells it, or with no key for the whole body.
func legalName(key string) string {
	if key == "" {
		return "body"
	}
	if isArgumentName(key) {
		return key
	}
	name := strings.Join(strings.FieldsFunc(field.SpellComparisons(key), isRefusedInName), "_")
	switch {
	case name == "":
		return "value"
	case len(name) > longestName:
		return withDigest(name, key, longestName)
	}
	return name
}

// The order in which arguments choose their names. Those whose key is no legal name follow in the same order.
const (
	rankBody = iota
	rankPath
	rankOther
	ranks
)

func namingRank(a *Argument) int {
	rank := rankOther
	switch a.In {
	case openapi.InBody:
		rank = rankBody
	case openapi.InPath:
		rank = rankPath
	}
	if a.Key != "" && !isArgumentName(a.Key) {
		rank += ranks
	}
	return rank
}

// nameArguments gives each argument a legal name of its own. One that cannot have
// the name that it wants gets its location as a suffix, as in id_query.
func nameArguments(arguments []Argument) {
	var byRank [2 * ranks][]*Argument
	for i := range arguments {
		rank := namingRank(&arguments[i])
		byRank[rank] = append(byRank[rank], &arguments[i])
	}
	taken := make(map[string]bool, len(arguments))
	var clashing []*Argument
	for _, group := range byRank {
		for _, a := range group {
			a.Name = legalName(a.Key)
			if taken[a.Name] {
				clashing = append(clashing, a)
			}
			taken[a.Name] = true
		}
	}
	// Only the body and the path keep a name that is wanted twice.
	for _, a := range byRank[rankOther] {
		hasRival := slices.ContainsFunc(clashing, func(rival *Argument) bool { return rival.Key == a.Key })
		if hasRival && !slices.Contains(clashing, a) {
			clashing = append(clashing, a)
		}
	}
	for _, a := range clashing {
		a.Name = freeName(a, taken)
		taken[a.Name] = true
	}
}

// freeName adds an argument's location to its name, and a number too if that is taken.
func freeName(a *Argument, taken map[string]bool) string {
	const longestSuffix = len("_querystring_99999")
	stem := cutTo(a.Name, longestName-longestSuffix) + "_" + string(a.In)
	name := stem
	for n := 2; taken[name]; n++ {
		name = stem + "_" + strconv.Itoa(n)
	}
	return name
}
