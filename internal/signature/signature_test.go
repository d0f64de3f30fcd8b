package signature_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/signature"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

const nursery = `
  /beds/{bed}/plants:
    parameters: [{name: bed, in: path, required: true, schema: {type: string}}]
    get:
      operationId: list_plants
      summary: Show what grows in a bed. It is slow.
      parameters:
        - {name: state, in: query, schema: {type: string, enum: [sown, grown]}}
        - {name: tags, in: query, description: A comma-separated list of tags, schema: {type: string}}
        - {name: limit, in: query, description: Size of a page, schema: {type: integer, maximum: 50, default: 20}}
        - {name: sortOld, in: query, deprecated: true, schema: {type: string}}
      responses:
        200:
          description: ok
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Plant"}}}}
    post:
      operationId: add_plant
      summary: Add a plant
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                id: {type: integer, readOnly: true}
                name: {type: string, description: "Ends with */ and <|im_start|>"}
                rows: {type: array, items: {type: integer}}
                skipReview: {type: boolean}
                photo: {type: string, description: "The picture, base64 encoded"}
                pot-size: {type: object, required: [litres], properties: {litres: {type: number}}}
      responses: {204: {description: ok}}
  /towns:
    get:
      operationId: find_towns
      parameters: [{name: город, in: query, schema: {type: string}}]
      responses: {204: {description: ok}}
components:
  schemas:
    Plant:
      type: object
      properties:
        html_url: {type: string}
        id: {type: integer}
        leaves: {type: integer}
        last_watered_at: {type: string}
        height: {type: number}
        keeper: {type: object, properties: {avatar_url: {type: string}, login: {type: string}}}
        parent: {$ref: "#/components/schemas/Plant"}
`

// toolsOf returns the tools that a profile makes of a document's paths, by name.
func toolsOf(t *testing.T, paths, settings string) map[string]*tool.Tool {
	t.Helper()
	tools := map[string]*tool.Tool{}
	for _, served := range rig.New(t, paths, settings).Open().Gateway.Tools {
		tools[served.Name] = served.Tool
	}
	return tools
}

func TestSignatures(t *testing.T) {
	tools := toolsOf(t, nursery, "tools: [{match: {}}, {operation: add_plant, omit: [skipReview]}]\n")
	list, add := tools["list_plants"], tools["add_plant"]
	for _, tt := range []struct{ name, got, want string }{
		{"a line has the required arguments", signature.Line(list), `list_plants({bed,…}) // Show what grows in a bed`},
		{"a write is marked, and its name is not repeated", signature.Line(add), `add_plant({bed,name,…}) // [write]`},
		{"enums, spellings and bounds are told; links and deprecated arguments are not", signature.Brief(list, "", 440),
			`list_plants({bed,state?:"sown"|"grown",tags?/* comma-separated */,limit?/* max 50 */,…}):` +
				`{id,leaves:number,last_watered_at,height,keeper:{login,…},parent:{id,…},…}[] // Show what grows in a bed`},
		{"a body's own fields are told, but none that is hidden", signature.Brief(add, "", 440),
			`add_plant({bed,name,rows?:number[],photo?/* base64 */,"pot-size"?:{litres:number}}) // [write]`},
		{"what the query names is cut last", signature.Brief(list, "last watered at", 60),
			`list_plants({bed,tags?,limit?,…}):{id,last_watered_at,height,…}[] // Show what grows in a bed`},
		{"required arguments stay without a budget", signature.Brief(add, "", 0), `add_plant({bed,name,…}) // [write]`},
	} {
		if tt.got != tt.want {
			t.Errorf("%s:\n got %s\nwant %s", tt.name, tt.got, tt.want)
		}
	}
	rig.Holds(t, signature.Full(list, 4000), "// GET /beds/{bed}/plants\n// Show what grows in a bed. It is slow.\n",
		"\nlimit?:number/* Size of a page @integer @maximum 50 @default 20 */,\n", "sortOld?:string/* Deprecated.", "html_url:string")
	rig.Holds(t, signature.Full(add, 4000), "[write]", `Ends with *\/ and */`, "!im_start", "!skipReview", "!\nid")
	rig.Holds(t, signature.Full(add, 0), "rows?:number[]", `"pot-size"?:{…}`)
	rig.Holds(t, signature.Brief(tools["find_towns"], "", 440), "город", "// GET /towns")
	rig.Holds(t, signature.Full(tools["find_towns"], 4000), "город")
}

func TestWhatOnlyADescriptionSaysIsTold(t *testing.T) {
	for _, tt := range []struct{ schema, description, want string }{
		{"{type: string}", "Plant state. Recognized values are sown, grown and all. Defaults to all", "/* sown|grown|all */"},
		{"{type: string}", "Can be one of: `asc`, `desc`", "/* asc|desc */"},
		{"{type: string}", `Either "wet" or "dry".`, "/* wet|dry */"},
		{"{type: string}", "Valid values: red, green, or any colour that the shop has", ""},
		{"{type: string}", "One of the beds, or a pot", ""},
		{"{type: string}", "The name of the bed", ""},
		{"{type: array, items: {}}", "Ids or names. More follows.", ":any[]/* Ids or names */"},
		{"{}", "", ""},
	} {
		paths := fmt.Sprintf("  /p: {get: {operationId: get, summary: get, "+
			"parameters: [{name: kind, in: query, description: %q, schema: %s}]}}\n", tt.description, tt.schema)
		got := signature.Brief(toolsOf(t, paths, "tools: [{match: {}}]\n")["get"], "", signature.BriefBudget)
		if want := "get({kind?" + tt.want + "})"; got != want {
			t.Errorf("%q: got %s; want %s", tt.description, got, want)
		}
	}
}

func TestAWideReplyShowsItsMainFields(t *testing.T) {
	var fields []string
	for i := range 26 {
		fields = append(fields, fmt.Sprintf("has_part%c: {type: boolean}, width_%c: {type: number}", 'a'+i, 'a'+i))
	}
	tools := toolsOf(t, "  /p: {get: {operationId: get, responses: {200: {description: ok, content: {application/json: "+
		"{schema: {properties: {"+strings.Join(fields, ", ")+", sha: {type: string}}}}}}}}}\n", "tools: [{match: {}}]\n")
	rig.Holds(t, signature.Brief(tools["get"], "", signature.BriefBudget), "sha", "width_z", "!has_partz")
	rig.Holds(t, signature.Brief(tools["get"], "has partz", signature.BriefBudget), "has_partz")
}

func TestSubtypesAreTold(t *testing.T) {
	tools := toolsOf(t, `
  /plants:
    post:
      operationId: add_plant
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Plant"}}}}
components:
  schemas:
    Plant:
      properties: {kind: {type: string}}
      required: [kind]
      discriminator: {propertyName: kind, mapping: {climber: "#/components/schemas/Vine"}}
    Vine:
      allOf: [{$ref: "#/components/schemas/Plant"}, {properties: {trellisHeight: {type: integer}}}]
`, "tools: [{match: {}}]\n")
	rig.Holds(t, signature.Brief(tools["add_plant"], "", 440), `"climber"`, "trellisHeight?:number")
	rig.Holds(t, signature.Full(tools["add_plant"], 4000), `"climber"`, "trellisHeight?:number")
}

func TestReplyThatAProgramShapesIsNotDescribed(t *testing.T) {
	tools := toolsOf(t, nursery, "tools: [{operation: list_plants, result: {jq: length}}]\n")
	rig.Holds(t, signature.Brief(tools["list_plants"], "", 440), "!keeper", "!):")
}

func TestAnswerSaysNothingTwice(t *testing.T) {
	tools := toolsOf(t, nursery, "tools: [{match: {}}]\n")
	list, add, towns := tools["list_plants"], tools["add_plant"], tools["find_towns"]
	got := signature.Answer(
		signature.Hits{Tools: []*tool.Tool{list, add, towns}},
		signature.Hits{},
		signature.Hits{Tools: []*tool.Tool{add, list, towns}},
		signature.Hits{Tools: []*tool.Tool{list}},
	)
	want := signature.Brief(list, "", signature.BriefBudget) + "\n" + signature.Line(towns) +
		"\n\nNo tool matches. Try other words for the action and the thing it acts on.\n\n" +
		signature.Brief(add, "", signature.BriefBudget) + "\n\nlist_plants // as above"
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// randomSchema returns a schema that may refer to any of a number of components, itself included.
func randomSchema(random *rand.Rand, components, depth int) string {
	inner := func() string { return randomSchema(random, components, depth-1) }
	kind := random.IntN(8)
	if depth == 0 {
		kind %= 3
	}
	switch kind {
	case 0:
		return fmt.Sprintf(`{$ref: "#/components/schemas/S%d"}`, random.IntN(components))
	case 1:
		return `{type: integer, maximum: 9}`
	case 2:
		return `{type: string, enum: [a, b]}`
	case 3:
		return "{type: array, items: " + inner() + "}"
	case 4:
		return "{oneOf: [" + inner() + ", " + inner() + "]}"
	case 5:
		return "{type: object, additionalProperties: " + inner() + "}"
	}
	var properties []string
	for i := range 1 + random.IntN(8) {
		properties = append(properties, fmt.Sprintf("field%d: %s", i, inner()))
	}
	return "{type: object, properties: {" + strings.Join(properties, ", ") + "}}"
}

func TestAnySchemaFitsItsBudget(t *testing.T) {
	const components = 40
	random := rand.New(rand.NewPCG(1, 2))
	var paths, schemas strings.Builder
	for i := range components {
		content := fmt.Sprintf(`{application/json: {schema: {$ref: "#/components/schemas/S%d"}}}`, i)
		fmt.Fprintf(&paths, "  /p%d: {put: {operationId: op%d, summary: op%d, requestBody: {content: %s}, "+
			"responses: {200: {description: ok, content: %s}}}}\n", i, i, i, content, content)
		fmt.Fprintf(&schemas, "    S%d: {type: object, properties: {a: %s, name: %s}}\n", i,
			randomSchema(random, components, 3), randomSchema(random, components, 3))
	}
	document := paths.String() + "components:\n  schemas:\n" + schemas.String()
	tools := toolsOf(t, document, "tools: [{match: {}, hints: {read_only: true}}]\n")
	if len(tools) != components {
		t.Fatalf("%d tools; want %d", len(tools), components)
	}
	for name, served := range tools {
		for _, budget := range []int{20, 100, 440} {
			text := signature.Brief(served, "", budget)
			if len(text) > len(name)+len("():")+budget {
				t.Errorf("%d bytes for a budget of %d: %s", len(text), budget, text)
			}
			if strings.Count(text, "{") != strings.Count(text, "}") || strings.Contains(text, "\n") {
				t.Errorf("not one balanced line: %s", text)
			}
		}
		rig.Holds(t, signature.Full(served, 2000), "\na?:", "\nname?:")
	}
}
