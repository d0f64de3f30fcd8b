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
	if s.Enum == nil || value.Kind() == jsontree.Null && s.Types&Null != 0 || f.isFull() {
		return
	}
	if !slices.ContainsFunc(s.Enum, func(allowed *jsontree.Node) bool { return jsontree.Equal(allowed, value) }) {
		f.fail("must be one of %s", plain.Clip(listOf(s.Enum), 1000))
	}
}

func listOf(values []*jsontree.Node) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = value.String()
	}
	return strings.Join(texts, ", ")
}

func (f *fitter) checkLimits(s *Shape, value *jsontree.Node) {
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
	seen := make(map[string]bool, len(array.Members()))
	for i, item := range array.Members() {
		key := item.Value.Canonical()
		if seen[key] {
			f.fail("must not repeat an item, as item %d does", i)
			return
		}
		seen[key] = true
	}
}

// checkRules applies the keywords that are enforced but never advertised.
func (f *fitter) checkRules(s *Shape, value *jsontree.Node) {
	for _, rule := range s.rules {
		keyword := func(name string) *Schema { return s.set.Schema(rule.node.Get(name), rule.file) }
		passes := func(schema *Schema, v *jsontree.Node) bool { return f.try(schema, v, Exact).fault == "" }
		require := func(schema *Schema, v *jsontree.Node) {
			if fault := f.try(schema, v, Exact).fault; fault != "" && !f.isFull() {
				f.faults = append(f.faults, fault)
			}
		}
		if not := keyword("not"); not != nil && passes(not, value) {
			f.fail("must not be %s", plain.Clip(rule.node.Get("not").String(), 300))
		}
		if condition := keyword("if"); condition != nil && passes(condition, value) {
			require(keyword("then"), value)
		} else if condition != nil {
			require(keyword("else"), value)
		}
		if wanted := keyword("contains"); wanted != nil && value.Kind() == jsontree.Array && rule.node.Get("minContains").Text() != "0" &&
			!slices.ContainsFunc(value.Items(), func(item jsontree.Member) bool { return passes(wanted, item.Value) }) {
			f.fail("must contain an item that is %s", plain.Clip(rule.node.Get("contains").String(), 300))
		}
		names := keyword("propertyNames")
		for _, m := range value.Fields() {
			if names != nil {
				f.at(step{m.Key, -1}, func() { require(names, jsontree.NewString(m.Key)) })
			}
			if dependent := rule.node.Get("dependentSchemas", m.Key); dependent != nil {
				require(s.set.Schema(dependent, rule.file), value)
			}
			for _, needed := range rule.node.Get("dependentRequired", m.Key).Texts() {
				if value.Get(needed) == nil {
					f.at(step{needed, -1}, func() { f.fail("is required with %s", m.Key) })
				}
			}
		}
	}
}
