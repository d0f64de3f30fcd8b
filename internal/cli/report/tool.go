package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/lock"
	"github.com/toolgate-mcp/toolgate/internal/plain"
)

// effect is the most that a tool's hints admit to.
type effect string

const (
	reads    effect = "read-only"
	writes   effect = "writes"
	destroys effect = "destructive"
)

// entry is one tool.
type entry struct {
	name, group, method, path string
	summary, description      string
	effect                    effect
	hints                     string
	// guards are in short, and spelt holds in full those that are too long for that.
	guards, spelt []cell
	// hidden are the operation's arguments that guards have taken away.
	hidden               cell
	arguments            table
	confirms, takesFiles bool
	bytes                int
}

func (e *entry) route() string { return e.method + " " + e.path }

func (r *Report) entry(l gateway.Listing) entry {
	const asDescribed = 4000 // the most that describe_tool shows
	const longestSummary, longestGuard = 140, 400
	t := l.Tool
	e := entry{name: t.Name, group: r.clean(t.Group), method: r.clean(t.Operation.Method), path: r.clean(t.Operation.Path),
		summary: r.clean(t.Summary()), description: r.clean(t.Description(asDescribed)),
		effect: writes, confirms: t.Confirm, takesFiles: len(t.Files) > 0, bytes: l.Size()}
	if own := t.Entry.Description; own != "" { // cleaned before it is cut, so that no part of a secret is left
		e.summary = plain.Clip(r.clean(own), longestSummary)
	}
	if t.Hints.ReadOnly {
		e.effect = reads
	} else if t.Hints.Destructive {
		e.effect = destroys
	}
	if e.hints = string(e.effect); t.Hints.Idempotent && !t.Hints.ReadOnly {
		e.hints += ", idempotent"
	}
	if t.Hints.OpenWorld != nil && *t.Hints.OpenWorld {
		e.hints += ", open world"
	}
	for _, g := range lock.Guards(t.API.Profile, t.Tool, r.secrets) {
		if len(g.Value) > longestGuard || g.Kind == "result.jq" {
			e.spelt, g.Value = append(e.spelt, r.guard(g)), ""
		}
		e.guards = append(e.guards, r.guard(g))
	}
	var hidden []string
	for _, a := range t.Hidden() {
		hidden = append(hidden, a.Name)
	}
	e.hidden, e.arguments = r.code(hidden...), r.arguments(t)
	return e
}

// arguments lists what the model is shown, nested fields included.
func (r *Report) arguments(t *gateway.Tool) table {
	list := table{head: []string{"Argument", "In", "Type", "Description"}, empty: "It takes no arguments."}
	root := jsontree.MustParse(string(t.Listing().InputSchema))
	var add func(parent *jsontree.Node, prefix, in string)
	seen := map[string]bool{}
	add = func(parent *jsontree.Node, prefix, in string) {
		required := parent.Get("required").Texts()
		for _, m := range parent.Get("properties").Fields() {
			name, kind := prefix+m.Key, typeOf(m.Value)
			if a := t.Argument(m.Key); prefix == "" && a != nil {
				if in = string(a.In); a.Key != "" && a.Key != a.Name {
					in += ", as " + a.Key
				}
			}
			if slices.Contains(required, m.Key) {
				kind += ", required"
			}
			if !seen[name] { // variants share fields
				seen[name] = true
				list.rows = append(list.rows, []cell{r.code(name), r.text(in), words(kind), lines(r.text(m.Value.Get("description").Text()), r.bounds(m.Value))})
			}
			add(m.Value, name+".", in)
		}
		for _, variant := range parent.Get("anyOf").Items() {
			add(variant.Value, prefix, in)
		}
		if items := parent.Get("items"); items != nil {
			add(items, prefix, in)
		}
	}
	add(root, "", "")
	if t.Open && len(t.Rules.Only) == 0 {
		list.rows = append(list.rows, []cell{words("any other"), words("body"), words("any"), words("The body takes fields that the document does not name.")})
	}
	return list
}

func typeOf(schema *jsontree.Node) string {
	kinds := schema.Get("type").Texts()
	if i := slices.Index(kinds, "array"); i >= 0 {
		kinds[i] = "array of " + typeOf(schema.Get("items"))
	} else if len(kinds) == 0 {
		for _, variant := range schema.Get("anyOf").Items() {
			if kind := typeOf(variant.Value); !slices.Contains(kinds, kind) {
				kinds = append(kinds, kind)
			}
		}
	}
	return cmp.Or(strings.Join(kinds, " or "), "any")
}

// bounds returns the keywords that limit a value.
func (r *Report) bounds(schema *jsontree.Node) cell {
	const longest = 400
	var bounds []string
	for _, m := range slices.Concat(schema.Fields(), schema.Get("items").Fields()) {
		if m.Key == "enum" || m.Key == "pattern" || m.Key == "default" || strings.Contains(m.Key, "imum") || strings.HasPrefix(m.Key, "max") {
			bounds = append(bounds, plain.Clip(r.clean(m.Key+": "+m.Value.String()), longest))
		}
	}
	return r.code(bounds...)
}
