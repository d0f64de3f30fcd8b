package schema

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

func TestAdvertise(t *testing.T) {
	for _, tt := range []struct {
		name, property string
		style          Style
		want           string
	}{
		{"nullable", "{type: string, nullable: true, enum: [a, a]}", Style{}, `{"type":["string","null"],"enum":["a",null]}`},
		{"nullable union", "{nullable: true, oneOf: [{type: string}, {type: integer}]}", Style{}, `{"anyOf":[{"type":"string"},{"type":"integer"},{"type":"null"}]}`},
		{"optional wrapper", "{description: '**Day**', format: date, anyOf: [{type: string}, {type: 'null'}]}", Style{}, `{"type":["string","null"],"description":"Day","format":"date"}`},
		{"old exclusive bound", "{type: integer, format: int32, minimum: 0, exclusiveMinimum: true, maximum: 2147483647}", Style{}, `{"type":"integer","exclusiveMinimum":0}`},
		{"int-or-string", "{type: string, format: int-or-string}", Style{}, `{"type":["string","integer"]}`},
		{"array without items", "{type: array}", Style{}, `{"type":"array","items":{}}`},
		{"readOnly", "{required: [id], properties: {id: {readOnly: true}}}", Style{}, `{"type":"object","properties":{}}`},
		{"cycle", "{$ref: '#'}", Style{}, `{"type":"object","properties":{"v":{"type":"object"}}}`},
		{"collapsed", "{properties: {a: {properties: {" + series(99, "k@: {}") + "}}}}", Style{}, `{"type":"object","properties":{"a":{"type":"object"}}}`},
		{"long enum", "{enum: [" + series(999, "@") + "]}", Style{}, `{"type":"integer","description":"For example 0, 1, 2."}`},
		{"Gemini enum", "{type: [integer, 'null'], enum: [1, 2]}", Style{Gemini: true}, `{"type":"integer","description":"One of 1, 2."}`},
		{"Gemini union", "{required: [a], oneOf: [{properties: {a: {const: x}}}, {required: [b], properties: {a: {const: y}, b: {}}}]}", Style{Gemini: true},
			`{"type":"object","properties":{"a":{"type":"string","enum":["x","y"]},"b":{"type":"string"}},"required":["a"]}`},
		{"reply", "{required: [id], properties: {id: {readOnly: true, maximum: 1}, key: {writeOnly: true}}}", Style{Reply: true}, `{"type":["object","null"],"properties":{"id":{}}}`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			tt.style.Budget, tt.style.Description = 300, 100
			written := read(t, "properties: {v: "+tt.property+"}").Advertise(tt.style)
			if got := jsontree.MustParse(string(written)).Get("properties", "v").String(); got != tt.want {
				t.Errorf("got %s; want %s", got, tt.want)
			}
		})
	}
}

func TestTheBudgetShortensDescriptionsLastAndSaysSo(t *testing.T) {
	s := read(t, "properties: {"+series(20, "k@: {description: "+strings.Repeat("Some words. ", 20)+"}")+"}")
	for budget, collapsed := range map[int]bool{10000: false, 2500: true} {
		got := s.Advertised(Style{Budget: budget, Description: 300})
		if got.Collapsed != collapsed || len(got.JSON) > budget || strings.Count(string(got.JSON), `"Some words.`) != 20 {
			t.Errorf("with %d bytes: collapsed %v, %s", budget, got.Collapsed, got.JSON)
		}
	}
}

func TestPortablePatterns(t *testing.T) {
	for pattern, want := range map[string]bool{
		`^[a-z\d_\-]{1,64}(?:\.x)?$`: true, `[\w-]`: true,
		`(?=a)`: false, `(?i)a`: false, `[[a]`: false, `[\w-.]`: false, `a{,3}`: false, `{id}`: false, `\p{L}`: false, `\_`: false, `(`: false,
	} {
		if isPortable(pattern) != want {
			t.Errorf("%s: want %v", pattern, want)
		}
	}
}

func TestReferenceBombsStaySmall(t *testing.T) {
	const next, budget = `{"$ref":"#/$defs/s+"}`, 2000
	ten := func(text string) string { return strings.Repeat(text+",", 9) + text }
	for _, level := range []string{
		`"properties":{"a":` + next + `,"b":` + next + `,"c":` + next + `}`, `"anyOf":[` + ten(next) + `]`,
		`"allOf":[` + ten(next) + `]`, `"prefixItems":[` + ten(next) + `]`, `"items":{"anyOf":[` + ten(next) + `]}`,
	} {
		s := read(t, `{"properties":{"v":{"$ref":"#/$defs/s0"}},"$defs":{`+series(60, `"s@":{`+level+`}`)+`}}`)
		for _, gemini := range []bool{false, true} {
			if written := s.Advertise(Style{Budget: budget, Gemini: gemini}); len(written) > budget || !strings.Contains(string(written), `"v":`) {
				t.Errorf("%.30s: got %.3000s", level, written)
			}
		}
	}
}

func TestClientsAcceptWhatIsAdvertised(t *testing.T) {
	g := generator{Rand: rand.New(rand.NewPCG(5, 6)), careless: true}
	for i := range 3000 {
		text := g.document()
		style := Style{Budget: 50 << g.IntN(6), Description: 100, Gemini: i%3 == 1, Reply: i%3 == 2}
		written := string(read(t, text).Advertise(style))
		compile2020(t, written)
		root := jsontree.MustParse(written)
		if root.Get("type").Text() != "object" || root.Get("properties") == nil || root.Get("anyOf") != nil {
			t.Fatalf("%s\nhas the root %s", text, written)
		}
		if keyword := refusedKeyword(root, style.Gemini); keyword != "" {
			t.Fatalf("%s\nis advertised with a bad %s: %s", text, keyword, written)
		}
	}
}

// refusedKeyword returns a keyword that some client is known to refuse as it stands.
func refusedKeyword(s *jsontree.Node, gemini bool) string {
	kind := s.Get("type").Text()
	if slices.Contains(s.Get("type").Texts(), "array") && s.Get("items") == nil || gemini && (kind == "" || kind == "null") {
		return "type"
	}
	for _, m := range s.Fields() {
		var below []jsontree.Member
		ok := true
		switch m.Key {
		case "type", "description":
		case "default", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
			ok = !strings.Contains(m.Value.String(), "e999")
		case "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "uniqueItems":
			ok = !gemini
		case "pattern":
			ok = !strings.Contains(m.Value.Text(), "(?=") && !strings.Contains(m.Value.Text(), "[[")
		case "format":
			ok = m.Value.Text() == "uuid" && !gemini
		case "enum":
			seen := map[string]bool{}
			for _, item := range m.Value.Items() {
				key := item.Value.Canonical()
				ok = ok && !seen[key] && !strings.Contains(key, "e999") && (!gemini || kind == "string" && key[0] == '"' && key != `""`)
				seen[key] = true
			}
		case "required", "properties":
			ok, below = !gemini || kind == "object", m.Value.Fields()
		case "items", "additionalProperties":
			ok, below = !gemini || m.Key == "items", []jsontree.Member{m}
		case "anyOf", "prefixItems":
			ok, below = !gemini, m.Value.Items()
		default:
			ok = false
		}
		if !ok {
			return m.Key
		}
		for _, child := range below {
			if keyword := refusedKeyword(child.Value, gemini); keyword != "" {
				return keyword
			}
		}
	}
	return ""
}
