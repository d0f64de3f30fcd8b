package secrecy

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// IsMarked reports whether a schema, or any variant of it, says that its value is a secret.
func IsMarked(s *schema.Schema) bool {
	return slices.ContainsFunc(shapesOf(s), marksSecret)
}

func marksSecret(shape *schema.Shape) bool {
	return shape.WriteOnly || shape.Format == "password"
}

// shapesOf returns every shape that a value of the schema may have.
func shapesOf(s *schema.Schema) []*schema.Shape {
	variants := s.Shape().Variants()
	shapes := slices.Clone(variants)
	for _, variant := range variants {
		for _, subtype := range variant.Subtypes() {
			shapes = append(shapes, subtype.Shape())
		}
	}
	return shapes
}

// hints turns schemas into hints for the redactor. It keeps what it has worked out,
// so that a reply costs one map lookup for each key.
type hints struct {
	bySchema sync.Map // *schema.Schema to *hint
}

// A hint describes a value that may have any of several shapes.
type hint struct {
	hints  *hints
	shapes []*schema.Shape
	secret bool
	names  []string

	indexOnce sync.Once
	fields    map[string]*lazyHint
	others    lazyHint // for the fields that no shape names
	item      lazyHint
}

// A lazyHint is made when first needed, because schemas may refer to each other in a circle.
type lazyHint struct {
	schemas []*schema.Schema
	made    atomic.Pointer[hint]
}

// of returns the hint for a value that may follow any of the schemas, or nil if there are none.
func (h *hints) of(schemas ...*schema.Schema) redact.Hint {
	if len(schemas) == 0 {
		return nil
	}
	return h.build(schemas)
}

// build shares the hint of a single schema, which keeps the number of hints finite in a cyclic document.
func (h *hints) build(schemas []*schema.Schema) *hint {
	isSingle := !slices.ContainsFunc(schemas, func(s *schema.Schema) bool { return s != schemas[0] })
	if known, ok := h.bySchema.Load(schemas[0]); ok && isSingle {
		return known.(*hint)
	}
	made := &hint{hints: h}
	seen := map[*schema.Shape]bool{}
	for _, s := range schemas {
		for _, shape := range shapesOf(s) {
			if seen[shape] {
				continue
			}
			seen[shape] = true
			made.shapes = append(made.shapes, shape)
			made.names = append(made.names, shape.Names...)
		}
	}
	made.secret = slices.ContainsFunc(made.shapes, marksSecret)
	if isSingle {
		h.bySchema.Store(schemas[0], made)
	}
	return made
}

func (h *hint) Secret() bool    { return h.secret }
func (h *hint) Names() []string { return h.names }

func (h *hint) Field(name []byte) redact.Hint {
	h.indexOnce.Do(h.index)
	if field := h.fields[string(name)]; field != nil {
		return h.open(field)
	}
	describesOnlyList := len(h.fields) == 0 && h.others.schemas == nil
	if !describesOnlyList {
		return h.open(&h.others)
	}
	// The API sent one item where its document has a list.
	item, ok := h.open(&h.item).(*hint)
	if !ok {
		return nil
	}
	item.indexOnce.Do(item.index)
	if field := item.fields[string(name)]; field != nil {
		return item.open(field)
	}
	return nil
}

func (h *hint) Item() redact.Hint {
	h.indexOnce.Do(h.index)
	if h.item.schemas == nil && len(h.fields) > 0 {
		return h // The API sent a list where its document has one item.
	}
	return h.open(&h.item)
}

// index sorts the schemas of the shapes' members by where they apply.
func (h *hint) index() {
	h.fields = map[string]*lazyHint{}
	for _, shape := range h.shapes {
		for _, property := range shape.Properties {
			h.addField(property.Name, property.Schema)
			if xmlName := property.Schema.Shape().XMLName; xmlName != "" {
				h.addField(xmlName, property.Schema)
			}
		}
		h.others.add(shape.Additional)
		for _, property := range shape.PatternProperties {
			h.others.add(property.Schema)
		}
		h.item.add(shape.Items)
		for _, item := range shape.Prefix {
			h.item.add(item)
		}
	}
}

func (h *hint) addField(name string, s *schema.Schema) {
	if h.fields[name] == nil {
		h.fields[name] = new(lazyHint)
	}
	h.fields[name].add(s)
}

func (l *lazyHint) add(s *schema.Schema) {
	if s != nil {
		l.schemas = append(l.schemas, s)
	}
}

func (h *hint) open(child *lazyHint) redact.Hint {
	if child.schemas == nil {
		return nil
	}
	if child.made.Load() == nil {
		child.made.Store(h.hints.build(child.schemas))
	}
	return child.made.Load()
}
