package gateway

import (
	"context"
	"fmt"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

const (
	callReadDescription = "Calls a found tool that only reads. For a small result, name fields of each item " +
		"(id, user.name), or search for a text: lines come numbered."
	callWriteDescription = "As call_read_tool, for a [write] tool."

	// viewProperties are the arguments that make a [view].
	viewProperties = `"fields":{"type":"array","items":{"type":"string"},"maxItems":100},"search":{"type":"string"}`
)

// callSchema returns the input schema of call_read_tool and call_write_tool.
func (g *Gateway) callSchema() string {
	arguments := `{"type":"object"}`
	if slices.ContainsFunc(g.APIs, (*API).speaksGemini) {
		// Gemini refuses an object without properties.
		arguments = `{"type":"string","description":"A JSON object."}`
	}
	return `{"type":"object","properties":{"name":{"type":"string"},"arguments":` + arguments + `,` +
		viewProperties + `},"required":["name"]}`
}

// callReadTool refuses a tool that writes, so that a client which approves this one approves no write.
func (x *exchange) callReadTool(ctx context.Context, given *jsontree.Node) Result {
	t, arguments, err := x.namedTool(given)
	if err != nil {
		return x.fail(err)
	}
	if !t.Hints.ReadOnly {
		return x.fail(fmt.Errorf("%s changes data; call it with %s", t.Name, tool.CallWriteTool))
	}
	invocation := x.Invoke(ctx, t, arguments)
	return x.Present(ctx, invocation, viewOf(given))
}

func (x *exchange) callWriteTool(ctx context.Context, given *jsontree.Node) Result {
	t, arguments, err := x.namedTool(given)
	if err != nil {
		return x.fail(err)
	}
	invocation := x.Invoke(ctx, t, arguments)
	return x.Present(ctx, invocation, viewOf(given))
}

// namedTool returns the tool that an indirect call names, and the arguments for it.
func (x *exchange) namedTool(given *jsontree.Node) (*Tool, *jsontree.Node, error) {
	g := x.gateway
	name := given.Get("name").Text()
	arguments, err := innerArguments(given.Get("arguments"), g.APIs[0].Profile.Limits.Nesting)
	if err != nil {
		return nil, nil, err
	}
	t := g.byName[name]
	if t == nil {
		return nil, nil, g.unknownTool(x.call.Caller, name)
	}
	// The audit log names the tool that was asked for, also where the caller may not use it.
	x.settleOn(t, arguments)
	if !mayUse(x.call.Caller, t.Tool) {
		return nil, nil, g.unknownTool(x.call.Caller, name)
	}
	return t, arguments, nil
}

// innerArguments takes an object, a string that holds one, or nothing.
func innerArguments(value *jsontree.Node, nesting int) (*jsontree.Node, error) {
	if value.Kind() == jsontree.Object {
		return value, nil
	}
	return parseObject([]byte(value.Text()), nesting)
}

func viewOf(given *jsontree.Node) view {
	return view{fields: given.Get("fields").Texts(), search: given.Get("search").Text()}
}
