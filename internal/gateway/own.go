package gateway

import (
	"cmp"
	"context"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// ownTool is a tool that toolgate answers itself.
type ownTool struct {
	// isOffered says that clients can call the tool.
	isOffered bool
	listing   Listing
	run       func(x *exchange, ctx context.Context, arguments *jsontree.Node) Result
	// accepts is the schema that arguments are held to, if it is wider than the listed one.
	accepts string
	// callsAnother says that its arguments are those of the tool that it names.
	callsAnother bool
	// isForScripts says that a script can call it, offered or not.
	isForScripts bool

	schema *schema.Schema
}

// buildOwnTools is the table of toolgate's own tools, in the order of the list.
func (g *Gateway) buildOwnTools() []*ownTool {
	closedWorld := false
	local := tool.Hints{ReadOnly: true, Idempotent: true, OpenWorld: &closedWorld}
	reads := tool.Hints{ReadOnly: true, Idempotent: true}
	writes := tool.Hints{Destructive: true}
	table := []*ownTool{{
		isOffered:    g.Searching,
		listing:      ownListing(tool.SearchTools, local, g.searchDescription(), searchSchema),
		run:          (*exchange).searchTools,
		accepts:      searchAccepts,
		isForScripts: true,
	}, {
		isOffered:    g.Searching || g.listNeedsDescribe(),
		listing:      ownListing(tool.DescribeTool, local, describeDescription, describeSchema),
		run:          (*exchange).describeTool,
		isForScripts: true,
	}, {
		isOffered:    g.Searching,
		listing:      ownListing(tool.CallReadTool, reads, callReadDescription, g.callSchema()),
		run:          (*exchange).callReadTool,
		callsAnother: true,
	}, {
		isOffered:    g.Searching,
		listing:      ownListing(tool.CallWriteTool, writes, callWriteDescription, g.callSchema()),
		run:          (*exchange).callWriteTool,
		callsAnother: true,
	}, {
		isOffered: g.offersScripts(reachesReads),
		listing:   ownListing(tool.RunReadScript, reads, readScriptDescription, scriptSchema),
		run:       (*exchange).runReadScript,
	}, {
		isOffered: g.offersScripts(reachesWrites),
		listing:   ownListing(tool.RunWriteScript, writes, writeScriptDescription, scriptSchema),
		run:       (*exchange).runWriteScript,
	}, {
		isOffered: true,
		listing:   ownListing(tool.ReadResult, local, readResultDescription, readResultSchema),
		run:       (*exchange).readResult,
	}}
	for _, own := range table {
		own.schema = closedSchema(cmp.Or(own.accepts, string(own.listing.InputSchema)))
	}
	return table
}

func ownListing(name string, hints tool.Hints, description, inputSchema string) Listing {
	return Listing{Name: name, Description: description, InputSchema: []byte(inputSchema), Hints: hints}
}

// closedSchema refuses the arguments that a schema does not name, which the list need not spend tokens on.
func closedSchema(text string) *schema.Schema {
	node := jsontree.MustParse(text)
	node.Set("additionalProperties", jsontree.NewBool(false))
	return schema.Standalone(node)
}

// listNeedsDescribe reports whether the list has a schema that was cut short, and room for describe_tool.
func (g *Gateway) listNeedsDescribe() bool {
	const describeTool = 1
	hasRoom := g.listLength()+describeTool <= MostListed
	return hasRoom && slices.ContainsFunc(g.listings(), func(l Listing) bool { return l.isCollapsed })
}

// listLength counts the tools of a list without search, but for describe_tool.
func (g *Gateway) listLength() int {
	const readResult = 1
	length := len(g.Tools) + readResult
	for _, reach := range []scriptReach{reachesReads, reachesWrites} {
		if g.offersScripts(reach) {
			length++
		}
	}
	return length
}

// findOwn returns the tool of toolgate's own that a client can call by this name, or nil.
func (g *Gateway) findOwn(name string) *ownTool {
	for _, own := range g.ownTools() {
		if own.isOffered && own.listing.Name == name {
			return own
		}
	}
	return nil
}

// findOwnForScript returns the tool of toolgate's own that a script can call by this name, or nil.
func (g *Gateway) findOwnForScript(name string) *ownTool {
	for _, own := range g.ownTools() {
		if own.isForScripts && own.listing.Name == name {
			return own
		}
	}
	return nil
}

// OnlyReads reports whether a call of this name can change nothing.
func (g *Gateway) OnlyReads(name string) bool {
	if t := g.byName[name]; t != nil {
		return t.Hints.ReadOnly
	}
	own := g.findOwn(name)
	return own != nil && own.listing.Hints.ReadOnly
}

// isUsefulTo keeps a tool that writes out of the list of a caller who may make no write.
func (o *ownTool) isUsefulTo(g *Gateway, c *access.Caller) bool {
	if o.listing.Hints.ReadOnly {
		return true
	}
	return slices.ContainsFunc(g.Tools, func(t *Tool) bool { return !t.Hints.ReadOnly && mayUse(c, t.Tool) })
}

func (x *exchange) runOwn(ctx context.Context, own *ownTool) Result {
	arguments, err := x.parseArguments(x.gateway.APIs[0].Profile.Limits.Nesting)
	if err != nil {
		return x.fail(err)
	}
	fitted, faults := own.schema.Fit("", withoutFillers(arguments), schema.AsBody)
	if faults != nil {
		return x.fail(request.Faults(faults))
	}
	return own.run(x, ctx, fitted)
}

// withoutFillers drops what clients add to every call, and the empty strings with which
// models fill optional arguments. An empty query stays, and finds nothing.
func withoutFillers(arguments *jsontree.Node) *jsontree.Node {
	var kept []jsontree.Member
	for _, member := range arguments.Members() {
		isEmpty := member.Value.Kind() == jsontree.String && member.Value.Text() == ""
		isFiller := isEmpty && member.Key != "query"
		if !isFiller && !request.IsBookkeeping(member.Key, arguments) {
			kept = append(kept, member)
		}
	}
	return jsontree.NewObject(kept...)
}
