package schema

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// generator writes schemas and values from few enough pieces that they often meet. Unless
// it is careless, it avoids the slips that [TestFitConverts] shows to be repaired.
type generator struct {
	*rand.Rand
	careless bool
}

func (g generator) pick(choices string) string {
	list := strings.Fields(choices)
	return list[g.IntN(len(list))]
}

func (g generator) value(depth int) string {
	var members []string
	switch kind := g.IntN(4); {
	case depth > 0 && kind == 0:
		for range g.IntN(4) {
			members = append(members, g.value(depth-1))
		}
		return "[" + strings.Join(members, ",") + "]"
	case depth > 0 && kind == 1:
		for _, i := range g.Perm(3)[:g.IntN(4)] {
			members = append(members, []string{`"a":`, `"b":`, `"cc":`}[i]+g.value(depth-1))
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	return g.pick(`null true false 0 1 1.0 2 -3 0.5 1.5 3e1 "" "a" "ab" "é😀" "1" "[1]" [] {}`)
}

// schema fills each ? of a keyword with a further schema, and each ! with a value.
func (g generator) schema(depth int) string {
	if depth == 0 || g.IntN(8) == 0 {
		return g.pick(`true false {} {"type":"string"} {"type":"integer"} {"type":["number","null"]} {"minimum":1} {"required":["a"]} {"$ref":"#/$defs/tree"}`)
	}
	groups := []string{
		`"minimum":1 "maximum":1.5 "exclusiveMinimum":0 "exclusiveMaximum":2 "multipleOf":0.5 "multipleOf":2`,
		`"minLength":2 "maxLength":1 "pattern":"^a" "minItems":2 "maxItems":1 "uniqueItems":true "minProperties":2 "maxProperties":1`,
		`"type":"object","properties":{"a":?,"b":?} "type":["object","array"],"properties":{"a":?},"additionalProperties":?
		 "type":"object","patternProperties":{"^[ac]":?},"properties":{"a":?},"additionalProperties":false
		 "type":["array","string"],"items":? "type":"array","prefixItems":[?,?],"items":? "enum":[!,!,!] "const":! "type":"number"
		 "$ref":"#/$defs/tree" "allOf":[?,{"maxLength":1,"minimum":0}] "type":"object","allOf":[{"properties":{"a":{"not":?}}},{"properties":{"a":?}}]`,
		`"required":["a"] "required":["b","cc"] "dependentRequired":{"a":["b"]} "dependentSchemas":{"a":?} "propertyNames":?`,
		`"anyOf":[?,?] "anyOf":[?,{"type":"null"}] "anyOf":[?,?,?]`,
		`"not":? "if":?,"then":?,"else":? "contains":? "contains":?,"minContains":2 "contains":?,"minContains":0,"maxContains":1`,
	}
	if g.careless {
		groups = append(groups, `"nullable":true "readOnly":true "deprecated":true "format":"uint64" "format":"uuid" "default":! "description":! "oneOf":[?,?]`,
			`"type":! "type":"file" "type":"array" "enum":! "enum":[!,!,1e999] "items":[?] "properties":{"a":?,"b":!} "required":! "minLength":! "$ref":"#"
			 "maximum":1e999999999 "exclusiveMinimum":true "pattern":"(?=a)" "pattern":"[[a]" "multipleOf":0 "default":1e999 "prefixItems":[] "anyOf":[]`)
	}
	var text strings.Builder
	for _, i := range g.Perm(len(groups))[:1+g.IntN(3)] {
		for _, r := range "," + g.pick(groups[i]) {
			switch {
			case r == '?' && !strings.HasSuffix(text.String(), "("):
				text.WriteString(g.schema(depth - 1))
			case r == '!':
				text.WriteString(g.value(1))
			default:
				text.WriteRune(r)
			}
		}
	}
	return "{" + text.String()[1:] + "}"
}

// document puts a schema under the property v.
func (g generator) document() string {
	return `{"type":"object","properties":{"v":` + g.schema(3) + `},"$defs":{"tree":{"type":["array","integer"],"items":{"$ref":"#/$defs/tree"}}}}`
}

func compile2020(t *testing.T, text string) *jsonschema.Schema {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	document, err := jsontree.ParseUnique([]byte(text), 200)
	if err == nil {
		err = compiler.AddResource("urn:schema", document.Any())
	}
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	compiled, err := compiler.Compile("urn:schema")
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return compiled
}

func TestExactFitAgreesWithAValidator(t *testing.T) {
	g, verdicts := generator{Rand: rand.New(rand.NewPCG(1, 2))}, map[bool]int{}
	for range 1500 {
		text := g.document()
		ours, theirs := read(t, text), compile2020(t, text)
		for range 30 {
			value := jsontree.MustParse(`{"v":` + g.value(3) + "}")
			got, faults := ours.Fit("", value, Exact)
			if err := theirs.Validate(value.Any()); (faults == nil) != (err == nil) || !jsontree.Equal(got, value) {
				t.Fatalf("%s\non %s: got %s, %q; want %v", text, value, got, faults, err)
			}
			verdicts[faults == nil]++
		}
	}
	if min(verdicts[true], verdicts[false]) < 10000 {
		t.Errorf("the cases are lopsided: %v", verdicts)
	}
}

func TestValidValuesAreLeftAloneAndAdvertised(t *testing.T) {
	g := generator{Rand: rand.New(rand.NewPCG(3, 4))}
	for range 1000 {
		text := g.document()
		s := read(t, text)
		written := string(s.Advertise(Style{Budget: 50 << g.IntN(6)}))
		advertised := compile2020(t, written)
		for range 30 {
			value := jsontree.MustParse(`{"v":` + g.value(3) + "}")
			if _, faults := s.Fit("", value, Exact); faults != nil {
				continue
			}
			if got, faults := s.Fit("", value, AsBody); faults != nil || !jsontree.Equal(got, value) {
				t.Fatalf("%s\nturns %s into %s, %q", text, value, got, faults)
			}
			if err := advertised.Validate(value.Any()); err != nil {
				t.Fatalf("%s\nis advertised as %s\nwhich refuses %s", text, written, value)
			}
		}
	}
}

func TestShortNumbersCompareAsLongOnesDo(t *testing.T) {
	g := generator{Rand: rand.New(rand.NewPCG(7, 8))}
	number := func() *jsontree.Node {
		return jsontree.MustParse(strings.Trim(g.pick("_ -")+g.pick("0 1 3 75 999999999999 9999999999999"), "_") +
			strings.ReplaceAll(g.pick("_ .0 .25 .000001 .999999 .0000001")+g.pick("_ _ _ e2 E-1"), "_", ""))
	}
	for range 20000 {
		a, b := number(), number()
		if got, want := compareNumbers(a, b), a.Decimal().Compare(b.Decimal()); got != want {
			t.Fatalf("%s against %s: got %d; want %d", a, b, got, want)
		}
		if b.Decimal().Sign() > 0 && isMultiple(a, b) != a.Decimal().IsMultipleOf(b.Decimal()) {
			t.Fatalf("%s as a multiple of %s: got %v", a, b, isMultiple(a, b))
		}
	}
}

// A long array's items are lent, and an opened one's are not.
func TestLentItemsFitAsOpenedOnesDo(t *testing.T) {
	g := generator{Rand: rand.New(rand.NewPCG(5, 6))}
	lists := 0
	for range 150 {
		item := read(t, g.document())
		list := Of(Shape{Items: item})
		var items []string
		for range 200 {
			value := `{"v":` + g.value(3) + "}"
			// A few faults are enough; the rest of the list is to be converted, or left alone.
			if _, faults := item.Fit("", jsontree.MustParse(value), AsBody); faults == nil || g.IntN(500) == 0 {
				items = append(items, value+strings.Repeat(" ", 400))
			}
		}
		text := "[" + strings.Join(items, ",") + "]"
		opened := jsontree.MustParse(text)
		if opened.Lend() == nil {
			continue
		}
		lists++
		opened.Members()
		want, wantFaults := list.Fit("", opened, AsBody)
		got, faults := list.Fit("", jsontree.MustParse(text), AsBody)
		if got.String() != want.String() || !slices.Equal(faults, wantFaults) {
			t.Fatalf("got %s, %q\nwant %s, %q", got, faults, want, wantFaults)
		}
	}
	if lists < 50 {
		t.Errorf("only %d lists were long", lists)
	}
}
