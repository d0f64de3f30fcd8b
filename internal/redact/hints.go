package redact

import (
	"slices"
	"strings"
)

// Hint is what the API's document says about a value; nil means nothing.
type Hint interface {
	Secret() bool           // format: password, or writeOnly
	Names() []string        // the names of the value's schemas
	Field(name []byte) Hint // nil when unknown; name is valid only during the call
	Item() Hint             // nil when unknown
}

// FromSecretStore returns the hint for a reply whose route says that it gives a secret.
// described is what its schema says, and may be nil.
func FromSecretStore(described Hint) Hint { return storeHint{described} }

// A storeHint stands only at the top of a reply, where the judge takes it apart.
type storeHint struct{ described Hint }

func (h storeHint) Secret() bool      { return h.described != nil && h.described.Secret() }
func (h storeHint) Names() []string   { return nil }
func (h storeHint) Field([]byte) Hint { return nil }
func (h storeHint) Item() Hint        { return nil }

// A listedHint marks the fields that a reply itself lists as secret, such as "url" and "keys.*".
type listedHint struct {
	paths     []string // the empty path is the value itself
	described Hint     // what the document says, or nil
}

func (h listedHint) Secret() bool {
	return slices.Contains(h.paths, "") || h.described != nil && h.described.Secret()
}

func (h listedHint) Names() []string {
	if h.described == nil {
		return nil
	}
	return h.described.Names()
}

func (h listedHint) Field(name []byte) Hint {
	var field listedHint
	if h.described != nil {
		field.described = h.described.Field(name)
	}
	for _, path := range h.paths {
		if step, rest, _ := strings.Cut(path, "."); step == string(name) || step == wildcard {
			field.paths = append(field.paths, rest)
		}
	}
	if field.paths == nil {
		return field.described
	}
	return field
}

func (h listedHint) Item() Hint {
	if h.described != nil {
		h.described = h.described.Item()
	}
	return h
}
