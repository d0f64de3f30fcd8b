package tool

import (
	"cmp"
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

const longestName = 64

// IsOwn reports whether a name is that of one of toolgate's own tools.
func IsOwn(name string) bool {
	return name == SearchTools || name == DescribeTool || name == CallReadTool || name == CallWriteTool || name == ReadResult
}

// Names returns the default name of each of a document's operations. A name depends on
// the other operations only where two would share it, and never on their order.
func Names(operations []*openapi.Operation, prefix string) []string {
	names, count := make([]string, len(operations)), make(map[string]int, len(operations))
	for i, op := range operations {
		names[i] = cmp.Or(snake(op.ID), snake(op.Method+" "+strings.ReplaceAll(op.Path, "{", " by ")))
		count[names[i]]++
	}
	taken := make(map[string]bool, len(operations))
	for i, op := range operations {
		if count[names[i]] > 1 || len(prefix+names[i]) > longestName || IsOwn(prefix+names[i]) {
			names[i] = withDigest(names[i], op.String(), longestName-len(prefix))
		}
		for taken[names[i]] { // a path that the document repeats
			names[i] = withDigest(names[i], names[i], longestName-len(prefix))
		}
		taken[names[i]] = true
	}
	return names
}

func snake(text string) string {
	unaccented := strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Mn, r):
			return -1
		case r > unicode.MaxASCII:
			return ' '
		}
		return r
	}, norm.NFKD.String(text))
	return strings.Join(words.Split(unaccented), "_")
}

func withDigest(name, identity string, limit int) string {
	sum := sha256.Sum256([]byte(identity))
	suffix := "_" + hex.EncodeToString(sum[:3])
	return strings.TrimRight(name[:max(0, min(len(name), limit-len(suffix)))], "_") + suffix
}

func isRefused(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.' && r != '-'
}

func isArgumentName(name string) bool {
	return name != "" && len(name) <= longestName && !strings.ContainsFunc(name, isRefused)
}

func legalName(key string) string {
	if isArgumentName(key) {
		return key
	}
	name := cmp.Or(strings.Join(strings.FieldsFunc(field.SpellComparisons(key), isRefused), "_"), "value")
	if len(name) > longestName {
		return withDigest(name, key, longestName)
	}
	return name
}

// nameArguments gives each argument a legal name of its own. Names that are legal as
// they stand go first, and among equals the body's, then the path's.
func nameArguments(arguments []Argument) {
	taken := make(map[string]bool, len(arguments))
	rank := func(a *Argument) int {
		rank := 2
		switch a.In {
		case openapi.InBody:
			rank = 0
		case openapi.InPath:
			rank = 1
		}
		if a.Key != "" && !isArgumentName(a.Key) {
			rank += 3
		}
		return rank
	}
	var clashing, others []*Argument
	for turn := range 6 {
		for i := range arguments {
			a := &arguments[i]
			if rank(a) != turn {
				continue
			}
			if a.Name = legalName(cmp.Or(a.Key, "body")); taken[a.Name] {
				clashing = append(clashing, a)
			} else if turn == 2 {
				others = append(others, a)
			}
			taken[a.Name] = true
		}
	}
	for _, a := range others { // only the body and the path keep a name that is wanted twice
		if slices.ContainsFunc(clashing, func(rival *Argument) bool { return rival.Key == a.Key }) {
			clashing = append(clashing, a)
		}
	}
	for _, a := range clashing {
		stem := a.Name[:min(len(a.Name), longestName-len("_querystring_99999"))] + "_" + string(a.In)
		a.Name = stem
		for n := 2; taken[a.Name]; n++ {
			a.Name = stem + "_" + strconv.Itoa(n)
		}
		taken[a.Name] = true
	}
}
