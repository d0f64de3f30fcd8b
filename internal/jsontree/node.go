// Package jsontree reads JSON and YAML into a tree that keeps key order and every digit.
//
// A parsed tree is lazy: a container is opened when first asked for its members,
// so the parts of a large document that nobody reads cost one scan. Any number of
// goroutines may read a tree; changing one needs sole ownership. A nil *Node is a
// missing value, and is safe to read. A text may have up to 2 GB and [MaxDepth] levels.
package jsontree

import (
	"slices"
	"strconv"
	"sync/atomic"
)

// Kind is a JSON type, or Missing.
type Kind uint8

// The kinds of value.
const (
	Missing Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

func (k Kind) String() string {
	return [...]string{"nothing", "null", "boolean", "number", "string", "array", "object"}[k]
}

// Node is one JSON value.
type Node struct {
	kind Kind
	// isQuoted says that text is a string literal, with its quotes and escapes.
	isQuoted bool
	// span is a parsed container's index in source.spans.
	span int32
	// text is a scalar's text, or all the text of a parsed container.
	text   string
	source *source
	// members is nil until a parsed container is opened.
	members atomic.Pointer[[]Member]
}

// Member is a member of an object, or an item of an array with no Key.
type Member struct {
	Key   string
	Value *Node
}

// NewNull returns null.
func NewNull() *Node { return &Node{kind: Null, text: "null"} }

// NewBool returns true or false.
func NewBool(b bool) *Node { return &Node{kind: Bool, text: strconv.FormatBool(b)} }

// NewNumber returns the number with this literal, which must be valid JSON.
func NewNumber(literal string) *Node { return &Node{kind: Number, text: literal} }

// NewInt returns an integer.
func NewInt(i int) *Node { return NewNumber(strconv.Itoa(i)) }

// NewString returns a string.
func NewString(s string) *Node { return &Node{kind: String, text: s} }

// NewObject returns an object that owns the members.
func NewObject(members ...Member) *Node { return NewContainer(Object, members) }

// NewArray returns an array of the items.
func NewArray(items ...*Node) *Node {
	members := make([]Member, len(items))
	for i, item := range items {
		members[i].Value = item
	}
	return NewContainer(Array, members)
}

// NewTexts returns an array of strings.
func NewTexts(texts []string) *Node {
	members := make([]Member, len(texts))
	for i, text := range texts {
		members[i].Value = NewString(text)
	}
	return NewContainer(Array, members)
}

// NewContainer returns an object or array that owns the members.
func NewContainer(kind Kind, members []Member) *Node {
	n := &Node{kind: kind}
	n.members.Store(&members)
	return n
}

// Kind returns the value's type.
func (n *Node) Kind() Kind {
	if n == nil {
		return Missing
	}
	return n.kind
}

// IsContainer reports whether the value is an object or an array.
func (n *Node) IsContainer() bool {
	kind := n.Kind()
	return kind == Array || kind == Object
}

// isUnopened reports whether the value is a parsed container whose members nobody has asked for.
func (n *Node) isUnopened() bool { return n.IsContainer() && n.members.Load() == nil }

// IsTrue reports whether the value is true, or the string that careless documents write for it.
func (n *Node) IsTrue() bool { return n.Text() == "true" }

// Text returns a string's content or a number's or boolean's literal, and "" for the rest.
func (n *Node) Text() string {
	switch n.Kind() {
	case String, Number, Bool:
		if n.isQuoted {
			return unquote(n.text)
		}
		return n.text
	default:
		return ""
	}
}

// Source returns the text that the value was parsed from.
func (n *Node) Source() string {
	if n == nil {
		return ""
	}
	return n.text
}

// Untouched returns the text of a parsed container that nobody has opened, and so nobody has changed.
func (n *Node) Untouched() (text string, ok bool) {
	if !n.isUnopened() {
		return "", false
	}
	return n.text, true
}

// Extent returns where a parsed container starts and ends in the data that it was parsed from.
func (n *Node) Extent() (start, end int) {
	end = int(n.source.spans[n.span].end)
	return end - len(n.text), end
}

// Members returns an object's members or an array's items, which the caller must not change.
func (n *Node) Members() []Member {
	if !n.IsContainer() {
		return nil
	}
	if n.members.Load() == nil {
		// Goroutines that open it at once all use the first one's members.
		n.members.CompareAndSwap(nil, n.open())
	}
	return *n.members.Load()
}

// Fields returns an object's members, and nothing for any other value.
func (n *Node) Fields() []Member {
	if n.Kind() != Object {
		return nil
	}
	return n.Members()
}

// Items returns an array's items, and nothing for any other value.
func (n *Node) Items() []Member {
	if n.Kind() != Array {
		return nil
	}
	return n.Members()
}

// Texts returns the text of each item of an array, or of a lone string.
func (n *Node) Texts() []string {
	if n.Kind() == String {
		return []string{n.Text()}
	}
	var texts []string
	for _, item := range n.Items() {
		texts = append(texts, item.Value.Text())
	}
	return texts
}

// Get follows keys through objects. Of a repeated key, the last counts.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		i := n.index(key)
		if i < 0 {
			return nil
		}
		n = n.Members()[i].Value
	}
	return n
}

// Finder returns a function that does what [Node.Get] does for one key. It builds an index
// if the object is large and the function will be called often, as lookups says.
func (n *Node) Finder(lookups int) func(key string) *Node {
	if lookups <= fewMembers || len(n.Fields()) <= fewMembers {
		return func(key string) *Node { return n.Get(key) }
	}
	index := make(map[string]*Node, len(n.Fields()))
	for _, m := range n.Fields() {
		index[m.Key] = m.Value
	}
	return func(key string) *Node { return index[key] }
}

func (n *Node) index(key string) int {
	members := n.Fields()
	for i := len(members) - 1; i >= 0; i-- {
		if members[i].Key == key {
			return i
		}
	}
	return -1
}

// Set replaces or adds an object's member.
func (n *Node) Set(key string, value *Node) {
	if i := n.index(key); i >= 0 {
		n.Members()[i].Value = value
		return
	}
	n.Add(key, value)
}

// Add appends a member to an object, or with no key an item to an array.
func (n *Node) Add(key string, value *Node) {
	members := append(n.Members(), Member{key, value})
	*n.members.Load() = members
}

// DeleteFunc removes the members or items that match.
func (n *Node) DeleteFunc(match func(Member) bool) {
	if n.IsContainer() {
		members := slices.DeleteFunc(n.Members(), match)
		*n.members.Load() = members
	}
}

// Delete removes an object's member.
func (n *Node) Delete(key string) { n.DeleteFunc(func(m Member) bool { return m.Key == key }) }

// Become makes n a copy of other, in place.
func (n *Node) Become(other *Node) {
	n.kind = other.kind
	n.isQuoted = other.isQuoted
	n.span = other.span
	n.text = other.text
	n.source = other.source
	opened := other.members.Load()
	if opened == nil {
		n.members.Store(nil)
		return
	}
	members := slices.Clone(*opened)
	for i := range members {
		members[i].Value = members[i].Value.Clone()
	}
	n.members.Store(&members)
}

// Clone returns a copy that shares nothing changeable.
func (n *Node) Clone() *Node {
	if n == nil {
		return nil
	}
	clone := new(Node)
	clone.Become(n)
	return clone
}
