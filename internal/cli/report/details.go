package report

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

const (
	// mostFields is how many fields, of all tools together, a person can be expected to read about.
	mostFields = 150
	// longestDescription is the most that describe_tool shows a model.
	longestDescription = 4000
)

// addDetails gives each tool its description and fields, and reports whether it did.
// Unless the report is to be full, it does so only if they are few enough to read.
func addDetails(c *cleaner, tools []*toolFacts, listings []gateway.Listing, full bool) bool {
	var tables []table
	count := 0
	for _, l := range listings {
		fields := fieldsTable(c, l)
		tables = append(tables, fields)
		count += len(fields.rows)
		if count > mostFields && !full {
			return false
		}
	}
	for i, t := range tools {
		t.description = c.clean(listings[i].Tool.Description(longestDescription))
		t.fields = tables[i]
	}
	return true
}

// fieldsTable lists what the model is shown of a tool's arguments, nested fields included.
func fieldsTable(c *cleaner, l gateway.Listing) table {
	lister := fieldLister{
		cleaner: c,
		tool:    l.Tool.Tool,
		table:   table{head: []string{"Argument", "In", "Type", "Description"}, empty: "It takes no arguments."},
		listed:  map[string]bool{},
	}
	lister.list(jsontree.MustParse(string(l.InputSchema)), "", "")
	if takesOtherFields(lister.tool) {
		lister.table.add(words("any other"), words("body"), words("any"),
			words("The body takes fields that the document does not name."))
	}
	return lister.table
}

// fieldLister walks a tool's input schema, and adds a row for each field.
type fieldLister struct {
	cleaner *cleaner
	tool    *tool.Tool
	table   table
	// listed holds the fields that have a row, since the variants of a value share fields.
	listed map[string]bool
}

// list adds the fields below a schema. prefix is the path to them, and in is where that goes in a request.
func (l *fieldLister) list(schema *jsontree.Node, prefix, in string) {
	required := schema.Get("required").Texts()
	for _, property := range schema.Get("properties").Fields() {
		if prefix == "" {
			in = l.placeOf(property.Key)
		}
		name := prefix + property.Key
		l.addRow(name, in, property.Value, slices.Contains(required, property.Key))
		l.list(property.Value, name+".", in)
	}
	for _, variant := range schema.Get("anyOf").Items() {
		l.list(variant.Value, prefix, in)
	}
	if items := schema.Get("items"); items != nil {
		l.list(items, prefix, in)
	}
}

// placeOf says where an argument goes in a request, and under which name if that is another.
func (l *fieldLister) placeOf(name string) string {
	a := l.tool.Argument(name)
	switch {
	case a == nil:
		return ""
	case a.Key != "" && a.Key != a.Name:
		return string(a.In) + ", as " + a.Key
	}
	return string(a.In)
}

func (l *fieldLister) addRow(name, in string, schema *jsontree.Node, isRequired bool) {
	if l.listed[name] {
		return
	}
	l.listed[name] = true
	kind := typeOf(schema)
	if isRequired {
		kind += ", required"
	}
	c := l.cleaner
	about := lines(c.text(schema.Get("description").Text()), boundsOf(c, schema))
	l.table.add(c.code(name), c.text(in), words(kind), about)
}

func typeOf(schema *jsontree.Node) string {
	kinds := schema.Get("type").Texts()
	if i := slices.Index(kinds, "array"); i >= 0 {
		kinds[i] = "array of " + typeOf(schema.Get("items"))
	}
	if len(kinds) == 0 {
		kinds = typesOfVariants(schema)
	}
	if len(kinds) == 0 {
		return "any"
	}
	return strings.Join(kinds, " or ")
}

func typesOfVariants(schema *jsontree.Node) []string {
	var kinds []string
	for _, variant := range schema.Get("anyOf").Items() {
		if kind := typeOf(variant.Value); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// boundsOf returns the keywords that limit a value or its items.
func boundsOf(c *cleaner, schema *jsontree.Node) cell {
	const longest = 400
	var bounds []string
	for _, keyword := range slices.Concat(schema.Fields(), schema.Get("items").Fields()) {
		switch keyword.Key {
		case "enum", "pattern", "default", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum",
			"maxLength", "maxItems", "maxProperties":
			bounds = append(bounds, plain.Clip(c.clean(keyword.Key+": "+keyword.Value.String()), longest))
		}
	}
	return c.code(bounds...)
}
