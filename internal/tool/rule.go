package tool

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// Rules are a tool's guards on fields, resolved against its operation.
type Rules struct {
	Omit  []Rule
	Fixed []Rule
	// Narrow holds the rules of the profile's key arguments.
	Narrow []Rule
	// Only holds a list for each guard that has one. A field must be on every list.
	Only [][]Rule
}

// Rule is one guard on one field.
type Rule struct {
	// Name is as the profile writes it.
	Name string
	// In limits the rule to one part of the request; "" means any, since many servers merge them.
	In   openapi.Location
	Path field.Path
	// AnyDepth says that an omitted name holds inside other fields too.
	AnyDepth bool
	// Places are where the document has the field.
	Places []Place
	// StepsPastArrays counts the last steps of Path that have no declared array above them.
	// For steps.options.force, where steps is an array, it is 2: each step has them, but there may be no step.
	StepsPastArrays int

	// Value is a fixed value, or the keywords that narrow one.
	Value *jsontree.Node
	// Bound enforces those keywords. It is nil if they only describe.
	Bound *schema.Schema
	// AllowsNull says that the keywords name null as a value.
	AllowsNull bool
	// RequiredAt are the places where a request must have the field.
	RequiredAt []Place

	entry *profile.Tool
	// isGuessed says that the document declares no such field, and Places are free-form values that could hold it.
	isGuessed bool
	// isNested says that the keywords stand inside another rule's, which shows them to the model.
	isNested bool
	// statedRequired is the keyword required, where the profile gives it as true or false.
	statedRequired *bool
}

// Place is a field as the document spells it: a parameter or the body, then the keys inside that.
type Place struct {
	In        openapi.Location
	Parameter *openapi.Parameter // nil in the body
	Keys      []string
	// Schema is that of the parameter or the body.
	Schema *schema.Schema
	// Value is a fixed value, in the type that the field has here.
	Value *jsontree.Node
}

// Reaches reports how a parameter or body field, or with no key the whole body, stands to the rule's field.
func (r *Rule) Reaches(in openapi.Location, key string) (field.Relation, field.Path) {
	if r.In != "" && r.In != in {
		return field.Apart, nil
	}
	return r.Path.Enter(key)
}

// HasPlaceIn reports whether the document has the field in a part of the request.
func (r *Rule) HasPlaceIn(in openapi.Location) bool {
	return slices.ContainsFunc(r.Places, func(p Place) bool { return p.In == in })
}

// IsFixedTo reports whether a value is the rule's fixed one, as it is written or in the type of one of its places.
func (r *Rule) IsFixedTo(value *jsontree.Node) bool {
	if jsontree.Equal(value, r.Value) {
		return true
	}
	return slices.ContainsFunc(r.Places, func(p Place) bool { return jsontree.Equal(value, p.Value) })
}

// isAt reports whether a place is the rule's field, or lies inside it.
func (r *Rule) isAt(place Place) bool {
	relation, _ := r.Reaches(place.In, place.Name())
	return relation.SetsField()
}

// isArray reports whether the field is an array in every place that it has.
func (r *Rule) isArray() bool {
	for _, p := range r.Places {
		if !p.field().Simplified().Is(schema.Array) {
			return false
		}
	}
	return r.Places != nil
}

func (r *Rule) isInsideBody() bool {
	return slices.ContainsFunc(r.Places, func(p Place) bool { return p.In == openapi.InBody && len(p.Keys) > 0 })
}

// exactPlaces returns the places that are the field itself. A guard on created also keeps
// created[gte] out, and one on _sort also sort, but neither of those is to be given its value.
func (r *Rule) exactPlaces() []Place {
	whole := slices.DeleteFunc(slices.Clone(r.Places), func(p Place) bool {
		relation, _ := r.Path.Enter(p.Name())
		return relation == field.Within
	})
	isSpelt := func(p Place) bool { return strings.HasSuffix("."+r.Name, "."+p.Name()) }
	var exact []Place
	for _, p := range whole {
		isBetter := func(other Place) bool { return other.In == p.In && isSpelt(other) }
		if isSpelt(p) || !slices.ContainsFunc(whole, isBetter) {
			exact = append(exact, p)
		}
	}
	return exact
}

func (r *Rule) countStepsPastArrays() int {
	steps := len(r.Path)
	for _, p := range r.Places {
		if past := p.keysPastArrays(); past < len(p.Keys) {
			lastKeys := strings.Join(p.Keys[len(p.Keys)-past:], ".")
			steps = min(steps, len(field.Parse(lastKeys)))
		}
	}
	return steps
}

// Name spells the place as a request does, with dots between its keys.
func (p Place) Name() string {
	if p.Parameter == nil || p.Keys != nil && spreadsKeys(p.Parameter) {
		return strings.Join(p.Keys, ".")
	}
	return strings.Join(append([]string{p.Parameter.Name}, p.Keys...), ".")
}

// spreadsKeys reports whether the keys of a parameter's value are sent without its own name.
func spreadsKeys(p *openapi.Parameter) bool { return p.SpreadsKeys() || p.In == openapi.InQueryString }

// outermost returns the name of the parameter, or of the body's field, that holds the place.
func (p Place) outermost() string {
	switch {
	case p.Parameter != nil:
		return p.Parameter.Name
	case len(p.Keys) > 0:
		return p.Keys[0]
	}
	return ""
}

// keysIn returns the keys that lead from an argument to the place, and whether the argument holds it.
func (p Place) keysIn(a *Argument) ([]string, bool) {
	switch {
	case a.In != p.In || a.Parameter != p.Parameter:
		return nil, false
	case a.Parameter != nil || a.Key == "":
		return p.Keys, true
	case len(p.Keys) > 0 && p.Keys[0] == a.Key:
		return p.Keys[1:], true
	}
	return nil, false
}

// field returns the schema of the field itself.
func (p Place) field() *schema.Schema { return p.schemaAt(len(p.Keys)) }

// schemaAt returns the schema that the first keys lead to.
func (p Place) schemaAt(depth int) *schema.Schema {
	s := p.Schema
	for _, key := range p.Keys[:depth] {
		if items := s.Simplified().Items; items != nil {
			s = items
		}
		s, _ = s.Simplified().Property(key)
	}
	return s
}

// keysPastArrays counts the last keys, up to the nearest array that the document declares above the field.
func (p Place) keysPastArrays() int {
	for depth := len(p.Keys) - 1; depth >= 0; depth-- {
		if p.schemaAt(depth).Simplified().Is(schema.Array) {
			return len(p.Keys) - depth
		}
	}
	return len(p.Keys)
}

// HasArrayFrom reports whether the document declares an array above the field, at the given number of keys or deeper.
func (p Place) HasArrayFrom(depth int) bool {
	for ; depth < len(p.Keys); depth++ {
		if p.schemaAt(depth).Simplified().Is(schema.Array) {
			return true
		}
	}
	return false
}

// MustArrive yields the places of the fields that the API must get: the fixed ones and the required ones.
func (r *Rules) MustArrive(yield func(Place) bool) {
	for i := range r.Fixed {
		for _, place := range r.Fixed[i].Places {
			if !yield(place) {
				return
			}
		}
	}
	for i := range r.Narrow {
		for _, place := range r.Narrow[i].RequiredAt {
			if !yield(place) {
				return
			}
		}
	}
}

// GuardPath reports whether a value of the path is fixed or bounded.
func (r *Rules) GuardPath() bool {
	isFixed := func(rule Rule) bool { return rule.HasPlaceIn(openapi.InPath) }
	isBounded := func(rule Rule) bool { return rule.Bound != nil && rule.HasPlaceIn(openapi.InPath) }
	return slices.ContainsFunc(r.Fixed, isFixed) || slices.ContainsFunc(r.Narrow, isBounded)
}

// GuardBodyFields reports whether a field inside the body is omitted, fixed or narrowed.
func (r *Rules) GuardBodyFields() bool {
	all := slices.Concat(r.Omit, r.Fixed, r.Narrow)
	return slices.ContainsFunc(all, func(rule Rule) bool { return rule.isInsideBody() })
}

// AreNone reports whether no field has a guard.
func (r *Rules) AreNone() bool { return len(r.Omit)+len(r.Fixed)+len(r.Narrow)+len(r.Only) == 0 }
