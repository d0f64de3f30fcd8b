package schema

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
)

func (f *fitter) checkEnum(s *Shape, value *jsontree.Node) {
	// A document that lists null among the types means it, even if its enum forgets it.
	if s.Enum == nil || value.Kind() == jsontree.Null && s.Types&Null != 0 {
		return
	}
	if !f.isListed(s, value) {
		f.fail("must be one of %s", listed(s.Enum, ", ", 1000))
	}
}

func (f *fitter) isListed(s *Shape, value *jsontree.Node) bool {
	const fewValues = 16
	if len(s.Enum) <= fewValues && !value.IsContainer() {
		return slices.ContainsFunc(s.Enum, func(allowed *jsontree.Node) bool { return jsontree.Equal(allowed, value) })
	}
	if f.enums[s] == nil {
		put(&f.enums, s, make(map[int]bool, len(s.Enum)))
		for _, allowed := range s.Enum {
			f.enums[s][f.identify(allowed)] = true
		}
	}
	return f.enums[s][f.identify(value)]
}

func (f *fitter) checkLimits(s *Shape, value *jsontree.Node) {
	f.steps += len(s.Limits)
	for _, limit := range s.Limits {
		switch kind := value.Kind(); {
		case kind == jsontree.Number:
			f.checkNumber(limit, value.Decimal())
		case kind == jsontree.String && limit.Key == "pattern":
			if matches, known := f.matches(s, limit.Value.Text(), value.Text()); known && !matches {
				f.fail("must match the pattern %s", plain.Clip(limit.Value.Text(), 300))
			}
		case kind == jsontree.String && strings.HasSuffix(limit.Key, "Length"):
			f.checkCount(limit, utf8.RuneCountInString(value.Text()), "characters")
		case kind == jsontree.Array && limit.Key == "uniqueItems":
			f.checkUnique(value)
		case kind == jsontree.Array && strings.HasSuffix(limit.Key, "Items"):
			f.checkCount(limit, len(value.Members()), "items")
		case kind == jsontree.Object && strings.HasSuffix(limit.Key, "Properties"):
			f.checkCount(limit, len(value.Members()), "fields")
		}
	}
}

func (f *fitter) checkNumber(limit jsontree.Member, number jsontree.Decimal) {
	if limit.Value.Kind() != jsontree.Number || limit.Key == "pattern" {
		return
	}
	bound := limit.Value.Text()
	switch order := number.Compare(limit.Value.Decimal()); {
	case limit.Key == "minimum" && order < 0:
		f.fail("must be at least %s", bound)
	case limit.Key == "maximum" && order > 0:
		f.fail("must be at most %s", bound)
	case limit.Key == "exclusiveMinimum" && order <= 0:
		f.fail("must be above %s", bound)
	case limit.Key == "exclusiveMaximum" && order >= 0:
		f.fail("must be below %s", bound)
	case limit.Key == "multipleOf" && !number.IsMultipleOf(limit.Value.Decimal()):
		f.fail("must be a multiple of %s", bound)
	}
}

func (f *fitter) checkCount(limit jsontree.Member, count int, unit string) {
	switch order := jsontree.NewInt(count).Decimal().Compare(limit.Value.Decimal()); {
	case strings.HasPrefix(limit.Key, "min") && order < 0:
		f.fail("must have at least %s %s", limit.Value.Text(), unit)
	case strings.HasPrefix(limit.Key, "max") && order > 0:
		f.fail("must have at most %s %s", limit.Value.Text(), unit)
	}
}

func (f *fitter) checkUnique(array *jsontree.Node) {
	f.steps += len(array.Members())
	seen := make(map[int]bool, len(array.Members()))
	for i, item := range array.Members() {
		key := f.identify(item.Value)
		if seen[key] {
			f.fail("must not repeat an item, as item %d does", i)
			return
		}
		seen[key] = true
	}
}
