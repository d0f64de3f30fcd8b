package schema

import (
	"slices"
	"unicode/utf8"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
)

// fewValues is how many plain values are compared one by one faster than they are numbered.
const fewValues = 16

// longestQuote bounds a pattern or a description in a fault.
const longestQuote = 300

// guardDescription returns the operator's description of the guard that set one of these keywords, or "".
func (s *Shape) guardDescription(keywords ...string) string {
	for _, guard := range slices.Backward(s.guards) {
		if slices.ContainsFunc(keywords, func(keyword string) bool { return guard.Get(keyword) != nil }) {
			return plain.Clip(plain.Line(guard.Get("description").Text()), longestQuote)
		}
	}
	return ""
}

// why returns a guard's description as the end of a fault, or nothing for the document's own keywords.
func (s *Shape) why(keywords ...string) lazyText {
	return func() string {
		description := s.guardDescription(keywords...)
		if description == "" {
			return ""
		}
		return " (" + description + ")"
	}
}

func (f *fitter) checkEnum(s *Shape, value *jsontree.Node) {
	const longestList = 1000
	// A document that lists null among the types means it, even if its enum forgets it.
	isTypedNull := isNull(value) && s.Types&Null != 0
	if s.Enum == nil || isTypedNull || f.isListed(s, value) {
		return
	}
	f.fail("must be one of %s%s", listed(s.Enum, ", ", longestList), s.why("enum", "const"))
}

func (f *fitter) isListed(s *Shape, value *jsontree.Node) bool {
	if len(s.Enum) <= fewValues && !value.IsContainer() {
		return slices.ContainsFunc(s.Enum, func(allowed *jsontree.Node) bool { return jsontree.Equal(allowed, value) })
	}
	w := f.work
	if w.enums[s] == nil {
		ids := make(map[int]bool, len(s.Enum))
		for _, allowed := range s.Enum {
			ids[w.ids.of(allowed)] = true
		}
		put(&w.enums, s, ids)
	}
	return w.enums[s][w.ids.of(value)]
}

// checkLimits applies each limit that speaks of the value's type.
func (f *fitter) checkLimits(s *Shape, value *jsontree.Node) {
	f.work.steps += len(s.Limits)
	kind := value.Kind()
	for _, limit := range s.Limits {
		switch limit.Key {
		case "pattern":
			if kind == jsontree.String {
				f.checkPattern(s, limit.Value.Text(), value.Text())
			}
		case "minLength", "maxLength":
			if kind == jsontree.String {
				f.checkCount(s, limit, utf8.RuneCountInString(value.Text()), "characters")
			}
		case "uniqueItems":
			f.checkUnique(value.Items())
		case "minItems", "maxItems":
			if kind == jsontree.Array {
				f.checkCount(s, limit, value.Len(), "items")
			}
		case "minProperties", "maxProperties":
			if kind == jsontree.Object {
				f.checkCount(s, limit, len(value.Members()), "fields")
			}
		case "multipleOf":
			if kind == jsontree.Number && !isMultiple(value, limit.Value) {
				f.fail("must be a multiple of %s%s", limit.Value.Text(), s.why(limit.Key))
			}
		default:
			if kind == jsontree.Number {
				f.checkRange(s, limit, value)
			}
		}
	}
}

func (f *fitter) checkPattern(s *Shape, pattern, text string) {
	if f.match(s, pattern, text) != unmatched {
		return
	}
	if description := s.guardDescription("pattern"); description != "" {
		f.fail("must match the description: %s", description)
		return
	}
	f.fail("must match the pattern %s", plain.Clip(pattern, longestQuote))
}

func (f *fitter) checkRange(s *Shape, limit jsontree.Member, number *jsontree.Node) {
	order := compareNumbers(number, limit.Value)
	var relation string
	switch {
	case limit.Key == "minimum" && order < 0:
		relation = "at least"
	case limit.Key == "maximum" && order > 0:
		relation = "at most"
	case limit.Key == "exclusiveMinimum" && order <= 0:
		relation = "above"
	case limit.Key == "exclusiveMaximum" && order >= 0:
		relation = "below"
	default:
		return
	}
	f.fail("must be %s %s%s", relation, limit.Value.Text(), s.why(limit.Key))
}

func (f *fitter) checkCount(s *Shape, limit jsontree.Member, count int, unit string) {
	order := compareCount(count, limit.Value)
	switch isLeast := isLeastCount(limit.Key); {
	case isLeast && order < 0:
		f.fail("must have at least %s %s%s", limit.Value.Text(), unit, s.why(limit.Key))
	case !isLeast && order > 0:
		f.fail("must have at most %s %s%s", limit.Value.Text(), unit, s.why(limit.Key))
	}
}

func isLeastCount(keyword string) bool {
	return keyword == "minLength" || keyword == "minItems" || keyword == "minProperties"
}

func (f *fitter) checkUnique(items []jsontree.Member) {
	f.work.steps += len(items)
	if i := f.firstRepeat(items); i >= 0 {
		f.fail("must not repeat an item, as item %d does", i)
	}
}

// firstRepeat returns the index of the first item that equals an earlier one, or -1.
func (f *fitter) firstRepeat(items []jsontree.Member) int {
	isContainer := func(item jsontree.Member) bool { return item.Value.IsContainer() }
	if len(items) <= fewValues && !slices.ContainsFunc(items, isContainer) {
		for i, item := range items {
			isEqual := func(earlier jsontree.Member) bool { return jsontree.Equal(earlier.Value, item.Value) }
			if slices.ContainsFunc(items[:i], isEqual) {
				return i
			}
		}
		return -1
	}
	seen := make(map[int]bool, len(items))
	for i, item := range items {
		id := f.work.ids.of(item.Value)
		if seen[id] {
			return i
		}
		seen[id] = true
	}
	return -1
}
