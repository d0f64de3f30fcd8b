package gateway

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/result"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

const (
	fieldsSchema = `"fields":{"type":"array","items":{"type":"string"},"maxItems":100,"description":"Return only these fields of each item, such as [\"id\",\"user.name\"]."}`
	callSchema   = `{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"object","description":"As the tool's schema gives them."},` + fieldsSchema + `},"required":["name"]}`
)

// ownSchema returns the input schema of one of toolgate's own tools.
func ownSchema(name string) string {
	switch name {
	case tool.SearchTools:
		return `{"type":"object","properties":{"query":{"type":"string","description":"One action in a few words, such as: list open invoices."},` +
			`"limit":{"type":"integer","minimum":1,"maximum":50,"default":8}},"required":["query"]}`
	case tool.DescribeTool:
		return `{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]}`
	case tool.ReadResult:
		return `{"type":"object","properties":{"handle":{"type":"string"},"cursor":{"type":"string","description":"From the last note; omit to start over."},` +
			fieldsSchema + `,"path":{"type":"string","description":"A JSONPath, such as $.items[?@.state=='open']."}},"required":["handle"]}`
	}
	return callSchema
}

// ownSchemas reads each of them once.
func ownSchemas() map[string]*schema.Schema {
	schemas := map[string]*schema.Schema{}
	for _, name := range []string{tool.SearchTools, tool.DescribeTool, tool.CallReadTool, tool.CallWriteTool, tool.ReadResult} {
		node := jsontree.MustParse(ownSchema(name))
		node.Set("additionalProperties", jsontree.NewBool(false))
		schemas[name] = schema.Standalone(node)
	}
	return schemas
}

func (g *Gateway) ownTools() []Listing {
	closed := false
	local := tool.Hints{ReadOnly: true, Idempotent: true, OpenWorld: &closed}
	var own []Listing
	if g.Searching {
		var titles []string
		for _, a := range g.APIs {
			titles = append(titles, cmp.Or(plain.Text(a.Document.Title, 60), a.Profile.Name))
		}
		own = []Listing{
			{Name: tool.SearchTools, Hints: local, Description: "Finds the tools of " + strings.Join(titles, " and ") +
				". Start here. Returns ranked hits, then the best one's arguments, ready to call."},
			{Name: tool.DescribeTool, Hints: local, Description: "Returns a found tool's full description and argument schema."},
			{Name: tool.CallReadTool, Hints: tool.Hints{ReadOnly: true, Idempotent: true}, Description: "Calls a found tool that only reads. Name fields to keep the result small."},
			{Name: tool.CallWriteTool, Hints: tool.Hints{Destructive: true}, Description: "Calls a found tool that creates, changes or deletes."},
		}
	}
	own = append(own, Listing{Name: tool.ReadResult, Hints: local, Description: "Reads more of a result that was cut, or picks parts of it, without calling the API again."})
	for i := range own {
		own[i].InputSchema = []byte(ownSchema(own[i].Name))
	}
	// Gemini refuses an object without properties; a string that holds the JSON is taken too.
	if slices.ContainsFunc(g.APIs, func(a *API) bool { return a.Profile.Dialect == "gemini" }) {
		for i := range own {
			own[i].InputSchema = []byte(strings.Replace(string(own[i].InputSchema), `{"type":"object","description":"As`, `{"type":"string","description":"A JSON object, as`, 1))
		}
	}
	return own
}

// own runs one of toolgate's own tools.
func (r *run) own(ctx context.Context, arguments *jsontree.Node) (result.Result, error) {
	given := jsontree.NewObject(slices.DeleteFunc(slices.Clone(arguments.Members()), func(m jsontree.Member) bool {
		return request.IsBookkeeping(m.Key, arguments) || m.Value.Kind() == jsontree.String && m.Value.Text() == "" && m.Key != "query"
	})...)
	given, faults := r.ownSchemas()[r.Name].Fit("", given, schema.AsBody)
	if faults != nil {
		return result.Result{}, request.Faults(faults)
	}
	text := func(key string) string { return given.Get(key).Text() }
	switch r.Name {
	case tool.SearchTools:
		limit, _ := strconv.Atoi(cmp.Or(text("limit"), "8"))
		return result.Result{Text: r.search(text("query"), limit)}, nil
	case tool.ReadResult:
		reading := result.Reading{Handle: text("handle"), Cursor: text("cursor"), Path: text("path"), Fields: given.Get("fields").Texts()}
		budget := slices.MinFunc(r.APIs, func(a, b *API) int { return a.renderer.Budget - b.renderer.Budget }).renderer.Budget
		return r.services.kept.Read(ctx, r.Caller.ID, reading, budget)
	}
	t := r.byName[text("name")]
	if t != nil && r.Name != tool.DescribeTool {
		r.identify(t, cmp.Or(given.Get("arguments"), jsontree.NewObject()))
	}
	switch {
	case t == nil || !mayUse(r.Caller, t.Tool):
		return result.Result{}, r.unknown(text("name"))
	case r.Name == tool.DescribeTool:
		return result.Result{Text: hitLine(t) + "\n" + usage(t, t.Description(whole.description), t.InputSchema(t.API.style(whole)))}, nil
	case r.Name == tool.CallReadTool && !t.Hints.ReadOnly:
		return result.Result{}, fmt.Errorf("%s changes data; call it with %s", t.Name, tool.CallWriteTool)
	}
	r.fields, r.isIndirect = given.Get("fields").Texts(), true
	return r.callAPI(ctx, t, r.arguments)
}

func (r *run) unknown(name string) error {
	var names []string
	for _, t := range r.Tools {
		if mayUse(r.Caller, t.Tool) {
			names = append(names, t.Name)
		}
	}
	name, next := plain.Clip(plain.Line(name), 80), "; use a name from the tool list"
	if r.Searching {
		next = "; find one with " + tool.SearchTools
	}
	return fmt.Errorf("there is no tool %q%s", name, cmp.Or(words.Suggest(name, names), next))
}
