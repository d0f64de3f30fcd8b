package lock

import (
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// Snapshot is a profile's tools as they now are. It is not safe for concurrent use.
type Snapshot struct {
	profile  *profile.Profile
	document *openapi.Document
	// items holds the tools by name and the resources by URI.
	items    map[Subject]map[string]*tool.Tool
	digester digester
	// lines remembers arguments' lines, since the operations of a large document share most of theirs.
	lines map[argumentSource]string
	// redactor knows no credential, so that no record depends on one.
	redactor *redact.Redactor
}

// Take returns a snapshot of what a profile makes of a document.
func Take(p *profile.Profile, document *openapi.Document, set *tool.Set) *Snapshot {
	s := &Snapshot{
		profile:  p,
		document: document,
		items:    map[Subject]map[string]*tool.Tool{Tool: {}, Resource: {}},
		digester: newDigester(),
		lines:    map[argumentSource]string{},
		redactor: redact.New(redact.Rules{}),
	}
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
	record := jsontree.NewObject()
	put := func(key, text string) {
		if text != "" {
			record.Add(key, jsontree.NewString(plain.Visible(text)))
		}
	}
	put("route", t.Operation.String())
	put("server", s.ownServer(t.Operation))
	put("group", t.Group)
	put("title", withoutSecrets(s.profile, t.Entry.Title))
	put("description", s.description(t))
	put("hints", hintsLine(t.Hints, t.Operation))
	put("body", s.body(t))
	put("output_schema", s.outputSchema(t))

	var guards []string
	for _, g := range Guards(s.profile, t, s.redactor) {
		guards = append(guards, g.line())
	}
	if guards != nil {
		slices.Sort(guards)
		record.Add("guards", jsontree.NewTexts(guards))
	}
	var arguments []jsontree.Member
	for i := range t.Arguments {
		a := &t.Arguments[i]
		arguments = append(arguments, jsontree.Member{Key: a.Name, Value: jsontree.NewString(s.argument(t, a))})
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
	}
	usual := s.document.Server()
	switch {
	case own.Host != usual.Host:
		return own.Scheme + "://" + own.Host + own.Path
	case own.Path == usual.Path:
		return ""
	case own.Path == "":
		return "/"
	}
	return own.Path
}

func (s *Snapshot) description(t *tool.Tool) string {
	const longest = 2000
	text := withoutSecrets(s.profile, t.Entry.Description)
	if text == "" {
		text = t.Operation.Summary() + " " + t.Operation.Description()
	}
	text = oneLine(text)
	if clipped := plain.Clip(text, longest); clipped != text {
		return withDigest(clipped, sum([]byte(text)))
	}
	return text
}

func hintsLine(h tool.Hints, op *openapi.Operation) string {
	var line facts
	line.addIf(h.ReadOnly, "read-only")
	line.addIf(!h.ReadOnly, "writes")
	line.addIf(h.Destructive, "destructive")
	line.addIf(h.Idempotent, "idempotent")
	if h.OpenWorld != nil {
		line.addIf(*h.OpenWorld, "open world")
		line.addIf(!*h.OpenWorld, "closed world")
	}
	line.addIf(op.Deprecated, "deprecated")
	return line.String()
}

func (s *Snapshot) body(t *tool.Tool) string {
	body := t.Inputs.Body
	if body == nil {
		return ""
	}
	isOpen := t.Open && len(t.Rules.Only) == 0
	var line facts
	line.add(body.MediaType)
	line.addIf(body.Required, "required")
	line.addIf(isOpen, "takes undeclared fields")
	if isOpen && t.Extra != nil {
		return withDigest(line.String(), s.digester.schema(t.Extra))
	}
	return line.String()
}

func (s *Snapshot) outputSchema(t *tool.Tool) string {
	if !t.Entry.OutputSchema {
		return ""
	}
	replies := t.Replies().Schemas(200)
	if len(replies) == 0 {
		return ""
	}
	return withDigest("status 200", s.digester.schema(replies[0]))
}
