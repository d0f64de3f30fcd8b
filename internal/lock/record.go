package lock

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

const (
	// digestMark stands between what a line says for people and the digest of all that it stands for.
	digestMark = " #"
	// shortDigits is the length of a digest that decides nothing.
	shortDigits = 8
)

// Snapshot is a profile's tools as they now are. It is not safe for concurrent use.
type Snapshot struct {
	profile  *profile.Profile
	document *openapi.Document
	// items holds the tools by name and the resources by URI.
	items    map[Subject]map[string]*tool.Tool
	digester digester
	// lines remembers arguments' lines, since the operations of a large document share most of theirs.
	lines map[input]string
	// shapes knows no credential, so that no record depends on one.
	shapes *redact.Redactor
}

// Take returns a snapshot of what a profile makes of a document.
func Take(p *profile.Profile, document *openapi.Document, set *tool.Set) *Snapshot {
	s := &Snapshot{profile: p, document: document, items: map[Subject]map[string]*tool.Tool{Tool: {}, Resource: {}},
		digester: digester{vertices: map[*jsontree.Node]*vertex{}}, lines: map[input]string{}, shapes: redact.New(redact.Rules{})}
	for _, t := range set.Tools {
		s.items[Tool][t.Name] = t
	}
	for i, t := range set.Resources {
		if t != nil {
			s.items[Resource][p.Resources[i].URI] = t
		}
	}
	return s
}

// record returns all that decides whether a tool is still the one that was reviewed.
// It holds the document's own words and schemas, so that no budget or dialect changes it.
func (s *Snapshot) record(t *tool.Tool) *jsontree.Node {
	const longestDescription = 2000
	record := jsontree.NewObject()
	put := func(key, text string) {
		if text != "" {
			record.Add(key, jsontree.NewString(plain.Visible(text)))
		}
	}
	op := t.Operation
	put("route", op.String())
	put("server", s.ownServer(op))
	put("group", t.Group)
	put("title", withoutSecrets(s.profile, t.Entry.Title))
	description := oneLine(cmp.Or(withoutSecrets(s.profile, t.Entry.Description), op.Summary()+" "+op.Description()))
	if clipped := plain.Clip(description, longestDescription); clipped != description {
		description = marked(clipped, sum([]byte(description)))
	}
	put("description", description)
	put("hints", hints(t))
	put("body", s.body(t))
	if t.Entry.OutputSchema {
		if replies := t.Replies().Schemas(200); len(replies) > 0 {
			put("output_schema", marked("status 200", s.digester.schema(replies[0])))
		}
	}
	var guards, arguments []jsontree.Member
	for _, g := range Guards(s.profile, t, s.shapes) {
		text := strings.TrimSuffix(strings.TrimSpace(g.Kind+" "+g.Name)+": "+g.Value, ": ")
		guards = append(guards, jsontree.Member{Value: jsontree.NewString(plain.Visible(text))})
	}
	for i := range t.Arguments {
		arguments = append(arguments, jsontree.Member{Key: t.Arguments[i].Name, Value: jsontree.NewString(s.argument(t, &t.Arguments[i]))})
	}
	if guards != nil {
		slices.SortFunc(guards, func(a, b jsontree.Member) int { return strings.Compare(a.Value.Text(), b.Value.Text()) })
		record.Add("guards", jsontree.NewContainer(jsontree.Array, guards))
	}
	if arguments != nil {
		record.Add("arguments", jsontree.NewObject(sorted(arguments)...))
	}
	return record
}

// ownServer returns where an operation goes if the document sends it apart from the others.
func (s *Snapshot) ownServer(op *openapi.Operation) string {
	own := op.Server()
	if own == nil {
		return ""
	} else if usual := s.document.Server(); own.Host != usual.Host {
		return own.Scheme + "://" + own.Host + own.Path
	} else if own.Path != usual.Path {
		return cmp.Or(own.Path, "/")
	}
	return ""
}

func marked(text string, d digest) string { return text + digestMark + hex.EncodeToString(d[:]) }

// flags joins the words that are not empty.
func flags(words ...string) string {
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), ", ")
}

func when(holds bool, word string) string {
	if holds {
		return word
	}
	return ""
}

func hints(t *tool.Tool) string {
	h := t.Hints
	return flags(cmp.Or(when(h.ReadOnly, "read-only"), "writes"), when(h.Destructive, "destructive"), when(h.Idempotent, "idempotent"),
		when(h.OpenWorld != nil && *h.OpenWorld, "open world"), when(h.OpenWorld != nil && !*h.OpenWorld, "closed world"), when(t.Operation.Deprecated, "deprecated"))
}

func (s *Snapshot) body(t *tool.Tool) string {
	body := t.Inputs.Body
	if body == nil {
		return ""
	}
	isOpen := t.Open && len(t.Rules.Only) == 0
	text := flags(body.MediaType, when(body.Required, "required"), when(isOpen, "takes undeclared fields"))
	if isOpen && t.Extra != nil {
		return marked(text, s.digester.schema(t.Extra))
	}
	return text
}

// declared returns an argument's schema before guards changed it. The guards are recorded as written.
func declared(t *tool.Tool, a *tool.Argument) *schema.Schema {
	switch {
	case a.Parameter != nil:
		return a.Parameter.Schema
	case a.Key == "":
		return t.Inputs.Body.Schema
	}
	if property, ok := t.Inputs.Body.Schema.Simplified().Property(a.Key); ok {
		return property
	}
	return t.Extra
}

// input is all that an argument's line is made from.
type input struct {
	facts       string
	value       *schema.Schema
	about       *jsontree.Node
	encoding    openapi.Encoding
	allowsEmpty bool
}

func (s *Snapshot) argument(t *tool.Tool, a *tool.Argument) string {
	const longest = 200
	in, isOld := input{value: declared(t, a)}, false
	if p := a.Parameter; p != nil {
		in.about, in.encoding, in.allowsEmpty, isOld = p.Description, p.Encoding, p.AllowEmpty, p.Deprecated
	} else if in.encoding = t.Inputs.Body.Encodings[a.Key]; a.Key == "" {
		in.about = t.Inputs.Body.Description
	}
	_, isFile := t.Files[a.Key]
	in.facts = flags(place(a), when(a.In == openapi.InBody && (isFile || a.Key == "" && len(t.Files) > 0), strings.TrimSpace("file "+a.Takes)),
		when(a.Required, "required"), when(isOld, "deprecated"))
	line, known := s.lines[in]
	if !known {
		e, value := in.encoding, s.digester.schema(in.value)
		whole := strings.Join([]string{string(value[:]), e.Style, e.Separator, e.Inner, e.MediaType,
			when(e.Explode, "explode"), when(e.AllowReserved, "reserved"), when(in.allowsEmpty, "empty"), oneLine(in.about.Text())}, "\n")
		line = marked(outline(in.facts, in.value, in.about, longest), sum([]byte(whole)))
		s.lines[in] = line
	}
	return line
}

func place(a *tool.Argument) string {
	return "in " + string(a.In) + when(a.Key != "" && a.Key != a.Name, " as "+a.Key)
}

// outline says in a line what a value is.
func outline(facts string, value *schema.Schema, about *jsontree.Node, longest int) string {
	shape := value.Simplified()
	var types, values []string
	for i, name := range []string{"string", "number", "integer", "boolean", "array", "object"} {
		if bit := schema.Types(1 << i); shape.Types&bit != 0 && (bit != schema.Integer || shape.Types&schema.Number == 0) {
			types = append(types, name)
		}
	}
	for _, v := range shape.Enum {
		values = append(values, v.String())
	}
	slices.Sort(values)
	text := flags(facts, strings.Join(types, " or "), when(values != nil, "one of "+plain.Clip(strings.ReplaceAll(strings.Join(values, " "), `"`, ""), longest)))
	if description := oneLine(cmp.Or(about.Text(), shape.Description.Text())); description != "" {
		text += when(text != "", ": ") + plain.Clip(description, longest)
	}
	return plain.Visible(strings.TrimSpace(text))
}

// fields returns the nested fields, as many whole levels of them as fit. They decide nothing,
// since an argument's digest covers every depth; they let a change be named.
func (s *Snapshot) fields(t *tool.Tool) *jsontree.Node {
	const most, longest = 80, 80
	var level []schema.Property
	for i, a := range t.Arguments {
		level = append(level, schema.Property{Name: a.Name, Schema: declared(t, &t.Arguments[i])})
	}
	var found []jsontree.Member
	for len(level) > 0 {
		var next []schema.Property
		for _, parent := range level {
			if next = appendFields(next, parent); len(found)+len(next) > most {
				return jsontree.NewObject(sorted(found)...)
			}
		}
		for _, p := range next {
			line := marked(outline("", p.Schema, nil, longest), s.digester.schema(p.Schema))
			found = append(found, jsontree.Member{Key: plain.Visible(p.Name), Value: jsontree.NewString(strings.TrimSpace(line[:len(line)-2*len(digest{})+shortDigits]))})
		}
		level = next
	}
	return jsontree.NewObject(sorted(found)...)
}

// appendFields adds the fields of a value, of its variants and of their items.
func appendFields(fields []schema.Property, parent schema.Property) []schema.Property {
	shapes := parent.Schema.Shape().Variants()
	for _, shape := range slices.Clone(shapes) {
		if shape.Items != nil {
			shapes = append(shapes, shape.Items.Shape().Variants()...)
		}
	}
	seen := map[string]bool{}
	for _, shape := range shapes {
		for _, p := range shape.Properties {
			if !seen[p.Name] && !p.Schema.Shape().ReadOnly {
				fields, seen[p.Name] = append(fields, schema.Property{Name: parent.Name + "." + p.Name, Schema: p.Schema}), true
			}
		}
	}
	return fields
}
