package schema

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// oneFile resolves "#" and "#/$defs/name".
type oneFile struct{ find func(string) *jsontree.Node }

func (f *oneFile) Resolve(ref string) (*jsontree.Node, File, error) {
	if target := f.find(strings.TrimPrefix(ref, "#/$defs/")); target != nil {
		return target, f, nil
	}
	return nil, nil, errors.New("no such schema")
}

func parse(t testing.TB, text string) *jsontree.Node {
	t.Helper()
	node, err := jsontree.ParseFile([]byte(text), 100)
	if err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	return node
}

func read(t testing.TB, text string) *Schema {
	t.Helper()
	root := parse(t, text)
	definitions := root.Get("$defs").Finder(len(text))
	return (&Set{RefSiblings: true}).Schema(root, &oneFile{func(name string) *jsontree.Node {
		if name == "#" {
			return root
		}
		return definitions(name)
	}})
}

// series joins count copies of a text, in which @ is the copy's number and + the next one.
func series(count int, text string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = strings.ReplaceAll(strings.ReplaceAll(text, "@", fmt.Sprint(i)), "+", fmt.Sprint(i+1))
	}
	return strings.Join(items, ",")
}

func TestFitConverts(t *testing.T) {
	for _, tt := range []struct {
		name, schema, value string
		leniency            Leniency
		want                string
	}{
		{"JSON in strings", "properties: {a: {items: {type: integer}}}", `"{\"a\":\"[\\\"1\\\"]\"}"`, AsBody, `{"a":[1]}`},
		{"a string where one is allowed", "anyOf: [{type: object}, {type: string}]", `"{}"`, AsBody, `"{}"`},
		{"a number for a string", "type: string", "12345678901234567890.10", AsBody, `"12345678901234567890.10"`},
		{"a boolean for a parameter", "type: string", "true", AsParameter, `"true"`},
		{"int-or-string", "items: {type: string, format: int-or-string}", `[80,"80",0.5]`, AsBody, `[80,"80","0.5"]`},
		{"int-or-string as an extension", "{type: string, x-kubernetes-int-or-string: true}", "80", AsBody, "80"},
		{"an integer's spelling", "type: integer", "1.0e2", AsBody, "100"},
		{"a huge integer", "type: integer", "1e99999999999999999999999", AsBody, "1e99999999999999999999999"},
		{"null for absent", "properties: {a: {type: string}, b: {type: string, nullable: true}}", `{"a":null,"b":null,"c":null}`, AsBody, `{"b":null,"c":null}`},
		{"the variant that fits as it is", "oneOf: [{type: string}, {type: integer}]", "1", AsBody, "1"},

		// These depart from JSON Schema on purpose, for documents as they are really written.
		{"variants may overlap", "oneOf: [{}, {}]", "1", Exact, "1"},
		{"formats are advice", "format: email", `"x"`, Exact, `"x"`},
		{"readOnly is never required", "{required: [id], properties: {id: {readOnly: true}}}", "{}", Exact, "{}"},
		{"a closed part knows its siblings' fields", "allOf: [{additionalProperties: false}, {properties: {a: {}}}]", `{"a":1}`, Exact, `{"a":1}`},
		{"the first of clashing types wins", "allOf: [{type: string}, {type: object}]", `"x"`, Exact, `"x"`},
		{"an enum takes its schema's type", "{type: string, enum: [1.0, true]}", `"1.0"`, Exact, `"1.0"`},
		{"an array's enum is its items'", "{type: array, enum: [a]}", `["a"]`, Exact, `["a"]`},
		{"a null type outranks the enum", "{type: [string, 'null'], enum: [a]}", "null", Exact, "null"},
		{"malformed keywords are ignored", "{enum: [], maxLength: -1, pattern: '(', not: 3}", `"x"`, Exact, `"x"`},
		{"a broken reference forbids nothing", "{$ref: gone, not: {$ref: gone}}", "1", Exact, "1"},
		{"inherited variants declare fields", "{unevaluatedProperties: false, allOf: [{oneOf: [{properties: {a: {}}}]}]}", `{"a":1}`, Exact, `{"a":1}`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			value := jsontree.MustParse(tt.value)
			if got, faults := read(t, tt.schema).Fit("v", value, tt.leniency); got.String() != tt.want || faults != nil || value.String() != tt.value {
				t.Errorf("got %s, %q; want %s", got, faults, tt.want)
			}
		})
	}
}

func TestFitFaults(t *testing.T) {
	for _, tt := range []struct{ schema, value, want string }{
		{"type: string", "true", "v: must be string, not boolean"},
		{"properties: {}", "[]", ""},
		{"properties: {a: {}}", "[]", "v: must be object, not array"},
		{"{required: [a, a], properties: {b: {items: {enum: [x, 1]}}}}", `{"b":["x","secret"]}`, `v.b[1]: must be one of "x", 1 | v.a: is required`},
		{"{properties: {title: {}}, additionalProperties: false}", `{"titel":1}`, `v.titel: is not a known field; did you mean "title"?`},
		{"{minimum: 1, exclusiveMinimum: true}", "1", "v: must be above 1"},
		{"{maximum: 1e999999998, multipleOf: 7}", "1e999999999", "v: must be at most 1e999999998 | v: must be a multiple of 7"},
		{"type: object", `"{\"a\":1,\"a\":2}"`, "v: must be object, not string"},
		{"pattern: '^(?!a)'", `"ab"`, "v: must match the pattern ^(?!a)"},
		{"pattern: '/^a$/i'", `"A"`, ""},
		{"pattern: '^(?=a)(a|aa|a?a)+$'", `"` + strings.Repeat("a", 200) + `!"`, "v: took too long to check against its pattern; send a shorter value"},
		{"oneOf: [{properties: {k: {const: a}}}, {properties: {k: {const: b}}, required: [x, y]}]", `{"k":"b"}`, "v.x: is required | v.y: is required"},
		{"anyOf: [{type: array}, {type: object}]", "1", "v: fits none of its forms (v: must be array, not number; or v: must be object, not number)"},
		{"{contains: {const: 1}, maxContains: 1}", "[1,1]", `v: must have at most 1 items that are {"const":1}`},
		{"items: false", "[" + series(MostFaults+5, "@") + "]", strings.ReplaceAll(series(MostFaults, "v[@]: no value is allowed here"), ",", " | ")},
	} {
		if _, faults := read(t, tt.schema).Fit("v", jsontree.MustParse(tt.value), AsBody); strings.Join(faults, " | ") != tt.want {
			t.Errorf("%s: got %q; want %q", tt.schema, faults, tt.want)
		}
	}
}

func TestCyclesEnd(t *testing.T) {
	for _, text := range []string{
		"$ref: '#'", "allOf: [{$ref: '#'}]", "anyOf: [{$ref: '#'}, {$ref: '#', title: x}]",
		"not: {$ref: '#', title: x}", "{if: {allOf: [{$ref: '#'}]}, then: {$ref: '#', title: x}}",
		"{type: string, anyOf: [{type: integer, anyOf: [{$ref: '#'}]}]}",
	} {
		s := read(t, text)
		if got, faults := s.Fit("v", jsontree.NewString("1"), AsBody); got.Text() != "1" || len(faults) > 1 {
			t.Errorf("%s: got %s, %q", text, got, faults)
		}
	}
}

// growing holds schemas and values whose checking must take work in step with n.
func growing(n int) map[string][2]string {
	depth := n / 10
	nested := func(open, leaf, end string) string {
		return strings.Repeat(open, depth) + leaf + strings.Repeat(end, depth)
	}
	const child = `{"properties":{"a":{"$ref":"#"}},"required":["r@"]}`
	return map[string][2]string{
		"unique items":   {`{"uniqueItems":true}`, "[" + series(n, `{"a":[@]}`) + "]"},
		"nested unique":  {`{"type":["array","integer"],"uniqueItems":true,"items":{"$ref":"#"}}`, nested("[", series(n, "@"), "]")},
		"long enum":      {`{"items":{"anyOf":[{"enum":[` + series(n, `"@"`) + `]},{}]}}`, "[" + series(n, "@") + "]"},
		"many keys":      {`{"properties":{` + series(n, `"k@":{"type":"integer"}`) + `},"required":[` + series(n, `"k@"`) + `]}`, "{" + series(n, `"k@":"@"`) + "}"},
		"dependent keys": {`{"dependentRequired":{` + series(n, `"k@":["k0"]`) + `}}`, "{" + series(n, `"k@":1`) + "}"},
		"deep unions":    {`{"anyOf":[` + series(5, child) + `]}`, nested(`{"r4":1,"a":`, `{"r4":1}`, "}")},
		"checked twice":  {`{"properties":{"a":{"$ref":"#"}},"patternProperties":{"a":{"$ref":"#"}},"allOf":[{"if":{},"then":{"properties":{"a":{"$ref":"#"}}}}]}`, nested(`{"a":`, "{}", "}")},
		"wide allOf":     {`{"allOf":[` + series(n, `{"properties":{"a":{"minimum":0}},"not":false}`) + `]}`, `{"a":1}`},
	}
}

func TestWorkIsLinear(t *testing.T) {
	cost := func(texts [2]string) float64 {
		return testing.AllocsPerRun(1, func() {
			if _, faults := read(t, texts[0]).Fit("v", jsontree.MustParse(texts[1]), AsBody); faults != nil {
				t.Fatalf("%.60s: %q", texts[0], faults)
			}
		})
	}
	small := growing(500)
	for name, large := range growing(5000) {
		if ratio := cost(large) / cost(small[name]); ratio > 13 {
			t.Errorf("%s: ten times the input makes %.0f times the allocations", name, ratio)
		}
	}
}

func BenchmarkFit(b *testing.B) {
	for _, n := range []int{5000, 50000} {
		for name, texts := range growing(n) {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				for b.Loop() {
					read(b, texts[0]).Fit("v", jsontree.MustParse(texts[1]), AsBody)
				}
			})
		}
	}
}

func TestNilSchemaAllowsAnything(t *testing.T) {
	var s *Schema
	shape := *s.Shape()
	shape.Limits = []jsontree.Member{{Key: "pattern", Value: jsontree.NewString("a")}}
	f := newFitter("v", Exact)
	if f.check(&shape, jsontree.NewString("b")); len(f.faults) != 1 || !s.AllowsNull() {
		t.Errorf("got %v", f.faults)
	}
}

func TestOver(t *testing.T) {
	base := read(t, "properties: {a: {type: string, nullable: true, enum: [x, y]}, b: {maximum: 5}}")
	over := parse(t, "{properties: {a: {enum: [x]}, b: {maximum: 9}}, allOf: [{properties: {b: {minimum: 2}}}]}")
	for _, s := range []*Schema{base.Over(over), Of(*base.Shape()).Over(over), base.Edit(field.Parse("b.c"), nil).Over(over)} {
		for value, want := range map[string]bool{`{"a":"x","b":9}`: true, `{"a":"y"}`: false, `{"a":null}`: false, `{"b":10}`: false, `{"b":1}`: false} {
			if _, faults := s.Fit("v", jsontree.MustParse(value), Exact); (faults == nil) != want {
				t.Errorf("%s: got %q", value, faults)
			}
		}
	}
	if _, faults := base.Fit("v", jsontree.MustParse(`{"a":null,"b":9}`), Exact); len(faults) != 1 {
		t.Errorf("the original changed: %q", faults)
	}
}

func TestFindAndEdit(t *testing.T) {
	s := read(t, `properties: {Rows: {items: {oneOf: [{properties: {skip_review: {}, x: {}}, required: [skip_review]}]}}, free: {type: object}, pair: {prefixItems: [{properties: {y: {}}}], items: {type: string}}}`)
	for path, want := range map[string]string{"rows.skipReview": "[Rows skip_review] true", "rows.other": "[] false", "free.any": "[free] true", "pair.y": "[pair y] true"} {
		if got := fmt.Sprint(s.Find(field.Parse(path), path)); got != want {
			t.Errorf("%s: got %s; want %s", path, got, want)
		}
	}
	remove := func(*Schema) (*Schema, bool) { return nil, false }
	style := Style{Budget: 1000}
	before := string(s.Advertise(style))
	after := string(s.Edit(field.Parse("rows.skipReview"), remove).Edit(field.Parse("pair.y"), remove).Advertise(style))
	if strings.Contains(after, "skip") || strings.Contains(after, `"y"`) || !strings.Contains(after, `"x"`) || string(s.Advertise(style)) != before {
		t.Errorf("got %s from %s", after, before)
	}
	fan, deep := read(t, `{"oneOf":[`+series(50, `{"properties":{"a":{"$ref":"#"}}}`)+`]}`), field.Parse(strings.Repeat("a.", 20)+"b")
	if _, possible := fan.Edit(deep, remove).Find(deep, ""); possible {
		t.Error("found a field that no variant has")
	}
}

func TestALongArrayIsConvertedAndFaultedAtEachPlace(t *testing.T) {
	s := Standalone(jsontree.MustParse(`{"items":{"properties":{"n":{"type":"integer"}}}}`))
	around := func(item string) string {
		return "[" + strings.Repeat(`{"n":1},`, 2500) + item + strings.Repeat(`,{"n":1}`, 2500) + "]"
	}
	fitted, faults := s.Fit("list", jsontree.MustParse(around(`{"n":"7"}`)), AsBody)
	if fitted.String() != around(`{"n":7}`) || faults != nil {
		t.Errorf("the one string did not become a number in its place; faults: %q", faults)
	}
	_, faults = s.Fit("list", jsontree.MustParse(around(`{"n":"x"}`)), AsBody)
	if len(faults) != 1 || !strings.HasPrefix(faults[0], "list[2500].n:") {
		t.Errorf("got %q, want one fault at list[2500].n", faults)
	}
}

func TestABoundsDescriptionExplainsItsFault(t *testing.T) {
	_, faults := Bounds(parse(t, "{not: {pattern: x}, description: No x.}")).Fit("v", jsontree.NewString("box"), Exact)
	if want := `v: must not be {"pattern":"x"} (No x.)`; len(faults) != 1 || faults[0] != want {
		t.Errorf("got %q, want %q", faults, want)
	}
}
