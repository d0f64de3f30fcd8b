package schema

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// reader merges schema objects into one shape. Where they contradict each other,
// the first wins: that is the one that extends the others.
type reader struct {
	shape *Shape
	// merged holds the targets of the references that have been followed.
	merged map[*jsontree.Node]bool
	depth  int
	// parents counts the allOf that lie above what is being read.
	parents int

	// enum holds the shape's values, once a second enum has come.
	enum map[string]bool
	// closesUnevaluated says that unevaluatedProperties is false.
	closesUnevaluated bool
}

// read merges a schema object into the shape: its own keywords, then its $ref, then its allOf.
func (r *reader) read(src source) {
	const longestChain = 500
	set := r.shape.set
	if src.node.Kind() == jsontree.Bool && !src.node.IsTrue() {
		r.shape.Never = true
	}
	if r.depth >= longestChain {
		set.report(fmt.Errorf("$ref and allOf chain over %d schemas; the rest are not checked", longestChain))
		return
	}
	r.depth++
	defer func() { r.depth-- }()

	ref := src.node.Get("$ref")
	hasRef := ref.Kind() == jsontree.String
	constrains := !hasRef || set.RefSiblings || src.overrides
	r.keywords(src, constrains)
	if hasRef {
		r.follow(ref.Text(), src)
	}
	if constrains {
		r.allOf(src)
	}
}

// keywords takes an object's annotations, and the rest of its keywords too if it constrains the value.
func (r *reader) keywords(src source, constrains bool) {
	s := r.shape
	hasAssertions := false
	for _, m := range src.node.Fields() {
		isAnnotation := r.annotation(m.Key, m.Value, src.overrides)
		switch {
		case isAnnotation || !constrains:
			continue
		case isAssertion(m.Key):
			hasAssertions = true
		default:
			r.constraint(m.Key, m.Value, src)
		}
	}
	if hasAssertions {
		s.assertions = append(s.assertions, s.set.readAssertions(src))
	}
	isGuard := src.overrides || s.set.isBounds
	if isGuard && src.node.Get("description").Text() != "" {
		s.guards = append(s.guards, src.node)
	}
}

func (r *reader) allOf(src source) {
	parts := src.node.Get("allOf").Items()
	isInheritance := r.merged != nil || !onlyWraps(src.node, parts)
	if isInheritance {
		r.parents++
		defer func() { r.parents-- }()
	}
	for _, part := range parts {
		r.read(source{node: part.Value, file: src.file})
	}
}

// onlyWraps reports whether an allOf is there to put a description or the like beside one reference.
func onlyWraps(node *jsontree.Node, parts []jsontree.Member) bool {
	count := 0
	for _, part := range parts {
		if part.Value.Get("$ref") != nil || part.Value.Get("properties") != nil {
			count++
		}
	}
	return count == 1 && node.Get("properties") == nil
}

func (r *reader) follow(ref string, from source) {
	if from.file == nil {
		return
	}
	node, file, err := from.file.Resolve(ref)
	if err != nil {
		r.shape.set.report(fmt.Errorf("%w; any value is accepted there", err))
		return
	}
	if r.merged[node] {
		return
	}
	target := source{node: node, file: file}
	if r.merged == nil && r.parents == 0 {
		r.shape.component = target
	}
	put(&r.merged, node, true)
	r.shape.Names = append(r.shape.Names, ref[strings.LastIndexByte(ref, '/')+1:])
	r.read(target)
}

// finish fills in the type where a document only implies it, and repairs common slips.
func (r *reader) finish() *Shape {
	s := r.shape
	// A variant or a condition may declare further fields, which would count as evaluated.
	declaresAllFields := !s.Open && s.Unions == nil && s.assertions == nil
	if r.closesUnevaluated && declaresAllFields {
		s.Closed = true
	}
	if s.Closed {
		s.Open = false
	}
	s.Required = distinct(s.Required)
	// An array's enum of plain values is meant for its items.
	if s.Is(Array) && s.Enum != nil && !slices.ContainsFunc(s.Enum, (*jsontree.Node).IsContainer) {
		s.Items = s.Items.Over(jsontree.NewObject(jsontree.Member{Key: "enum", Value: jsontree.NewArray(s.Enum...)}))
		s.Enum = nil
	}
	if s.Types == 0 && s.Unions == nil {
		s.Types = impliedTypes(s)
	}
	s.Enum = retype(s.Enum, s)
	if s.discriminators != nil && s.Unions == nil && s.subtypes == nil {
		s.subtypes = sync.OnceValue(s.readSubtypes)
	}
	return s
}

func impliedTypes(s *Shape) Types {
	switch {
	case s.Properties != nil || s.Additional != nil:
		return Object
	case s.Items != nil || s.Prefix != nil:
		return Array
	case s.Format == "binary":
		return String
	}
	var types Types
	for _, value := range s.Enum {
		types |= typeOf(value)
	}
	return types
}

// retype drops repeats from an enum, and gives its values the schema's type: YAML
// turns an unquoted 1.0 or true into something that a string could never equal.
func retype(enum []*jsontree.Node, s *Shape) []*jsontree.Node {
	if enum == nil {
		return nil
	}
	var kept []*jsontree.Node
	seen := make(map[string]bool, len(enum))
	for _, value := range enum {
		if !isNull(value) && !s.Allows(typeOf(value)) {
			if converted := convert(value, s, AsParameter); converted != nil {
				value = converted
			}
		}
		key := value.Canonical()
		if !seen[key] {
			seen[key] = true
			kept = append(kept, value)
		}
	}
	return kept
}
