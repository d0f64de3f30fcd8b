package result

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// Hints tells the redactor what a document says about values. It keeps what it has
// worked out, so that a reply costs one map lookup a key. The zero value is ready.
type Hints struct {
	single  sync.Map // *schema.Schema to *hint
	replies sync.Map // replyKey to *hint
}

// hint is a value that may follow any of some shapes.
type hint struct {
	hints  *Hints
	shapes []*schema.Shape
	secret bool
	names  []string

	once         sync.Once
	fields       map[string]*lazyHint
	others, item lazyHint
}

type lazyHint struct {
	schemas []*schema.Schema
	made    atomic.Pointer[hint]
}

// Of returns the hint for a value that may follow any of the schemas, or nil.
func (h *Hints) Of(schemas []*schema.Schema) redact.Hint {
	if made := h.of(schemas); made != nil {
		return made
	}
	return nil
}

// of shares the hint of a lone schema, which keeps their number finite in a cyclic document.
func (h *Hints) of(schemas []*schema.Schema) *hint {
	if len(schemas) == 0 {
		return nil
	}
	isLone := !slices.ContainsFunc(schemas, func(s *schema.Schema) bool { return s != schemas[0] })
	if known, ok := h.single.Load(schemas[0]); ok && isLone {
		return known.(*hint)
	}
	made := &hint{hints: h}
	seen := map[*schema.Shape]bool{}
	for _, s := range schemas {
		shapes := s.Shape().Variants()
		for _, variant := range slices.Clone(shapes) {
			for _, subtype := range variant.Subtypes() {
				shapes = append(shapes, subtype.Shape())
			}
		}
		for _, shape := range shapes {
			if !seen[shape] {
				seen[shape] = true
				made.shapes, made.names = append(made.shapes, shape), append(made.names, shape.Names...)
				made.secret = made.secret || shape.WriteOnly || shape.Format == "password"
			}
		}
	}
	if isLone {
		h.single.Store(schemas[0], made)
	}
	return made
}

func (h *hint) Secret() bool    { return h.secret }
func (h *hint) Names() []string { return h.names }

func (h *hint) Field(name []byte) redact.Hint {
	h.once.Do(h.index)
	if field := h.fields[string(name)]; field != nil {
		return h.open(field)
	}
	if len(h.fields) == 0 && h.others.schemas == nil { // one item where the document has a list
		if item, _ := h.open(&h.item).(*hint); item != nil {
			item.once.Do(item.index)
			if field := item.fields[string(name)]; field != nil {
				return item.open(field)
			}
		}
	}
	return h.open(&h.others)
}

func (h *hint) Item() redact.Hint {
	h.once.Do(h.index)
	if h.item.schemas == nil && len(h.fields) > 0 { // a list where the document has one item
		return h
	}
	return h.open(&h.item)
}

func (h *hint) index() {
	h.fields = map[string]*lazyHint{}
	add := func(to *lazyHint, schemas ...*schema.Schema) {
		for _, s := range schemas {
			if s != nil {
				to.schemas = append(to.schemas, s)
			}
		}
	}
	for _, shape := range h.shapes {
		for _, p := range shape.Properties {
			for _, name := range slices.Compact([]string{p.Name, cmp.Or(p.Schema.Shape().XMLName, p.Name)}) {
				if h.fields[name] == nil {
					h.fields[name] = new(lazyHint)
				}
				add(h.fields[name], p.Schema)
			}
		}
		add(&h.others, shape.Additional)
		for _, p := range shape.PatternProperties {
			add(&h.others, p.Schema)
		}
		add(&h.item, shape.Items)
		add(&h.item, shape.Prefix...)
	}
}

func (h *hint) open(child *lazyHint) redact.Hint {
	if child.schemas == nil {
		return nil
	}
	if child.made.Load() == nil {
		child.made.Store(h.hints.of(child.schemas))
	}
	return child.made.Load()
}

type replyKey struct {
	tool   *tool.Tool
	status int
}

func (w *rendering) hint() redact.Hint {
	key := replyKey{w.Tool, w.reply.Status}
	if known, ok := w.Hints.replies.Load(key); ok && w.Reached == nil {
		hint, _ := known.(redact.Hint)
		return hint
	}
	var schemas []*schema.Schema
	for _, t := range append([]*tool.Tool{w.Tool}, w.Reached...) {
		schemas = append(schemas, t.Replies().Schemas(key.status)...)
	}
	if body := w.Tool.Inputs.Body; schemas == nil && body != nil && body.Schema != nil { // an undescribed reply often echoes the request
		schemas = append(schemas, body.Schema)
	}
	hint := w.Hints.Of(schemas)
	if w.Reached == nil {
		w.Hints.replies.Store(key, hint)
	}
	return hint
}
