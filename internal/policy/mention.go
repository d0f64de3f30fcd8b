package policy

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// mentions are the fields that programs name. They are found in the programs' text,
// so a name that a program computes is not among them.
type mentions struct {
	hasPrograms bool
	// paths start at the top of the input, as body, spec, replicas.
	paths [][]string
	// ofVariables are the paths that start at a variable, as $target, owner.
	ofVariables [][]string
	// names are all the steps that could be keys in a body or a query, at any depth.
	names []name
	// tested are the keys that a program asks about with has, and so can tell from null.
	tested []string
}

// A name is a key as the document or a program spells it.
type name struct {
	spelt string
	path  field.Path
}

func nameOf(spelt string) name { return name{spelt: spelt, path: field.Parse(spelt)} }

// add finds the chains of steps in a program, such as .body.items[].price and .query["page-size"].
func (m *mentions) add(source string) {
	const (
		step  = `\.([A-Za-z_]\w*)|\."([^"\\]*)"|\.?\["([^"\\]*)"\]`
		index = `\.?\[-?\d*\]|\?`
	)
	m.hasPrograms = true
	steps := regexp.MustCompile(step)
	chains := regexp.MustCompile(`(\$\w+)?(?:` + step + `)(?:` + step + `|` + index + `)*`)
	for _, match := range chains.FindAllStringSubmatch(source, -1) {
		chain, variable := match[0], match[1]
		var path []string
		for _, forms := range steps.FindAllStringSubmatch(chain, -1) {
			path = append(path, strings.Join(forms[1:], ""))
		}
		if variable != "" && !strings.Contains(source, " as $") { // It reads a lookup's reply.
			m.ofVariables = append(m.ofVariables, slices.Concat([]string{variable}, path))
			continue
		}
		m.addChain(path, variable != "")
	}
	for _, call := range regexp.MustCompile(`\bhas\("([^"\\]*)"\)`).FindAllStringSubmatch(source, -1) {
		m.addNames(call[1])
		m.tested = append(m.tested, call[1])
	}
}

func (m *mentions) addChain(path []string, isOfVariable bool) {
	switch root := path[0]; {
	case isOfVariable:
		m.addNames(path...)
	case root == inBody || root == inQuery:
		m.paths = append(m.paths, path)
		m.addNames(path[1:]...)
	case root == inPath || root == inHeaders:
		m.paths = append(m.paths, path)
	case root != inCaller: // It comes after a pipe, so it may be anywhere.
		m.addNames(path...)
	}
}

// addPlace records a value of the request that a lookup reuses.
func (m *mentions) addPlace(place tool.Place) {
	m.hasPrograms = true
	if place.In == openapi.InBody || place.In == openapi.InQuery {
		m.addNames(place.Name())
	}
}

func (m *mentions) addNames(names ...string) {
	for _, spelt := range names {
		if !m.has(spelt) {
			m.names = append(m.names, nameOf(spelt))
		}
	}
}

func (m *mentions) has(key string) bool {
	return slices.ContainsFunc(m.names, func(n name) bool { return n.spelt == key })
}

// atTopOf returns the names that programs look for at the top of the body or of the query.
func (m *mentions) atTopOf(root string) []name {
	var names []name
	for _, path := range m.paths {
		if path[0] == root && len(path) > 1 {
			names = append(names, nameOf(path[1]))
		}
	}
	return names
}

// Warnings names each field that a program reads and the operation or a lookup's reply lacks.
// Such a field is always null.
func (p *Policy) Warnings() []string {
	if p == nil {
		return nil
	}
	var warnings []string
	for _, path := range p.mentions.paths {
		missing, known := p.findMissing(path)
		if missing == "" {
			continue
		}
		warning := fmt.Sprintf("a rule, ask or sum reads .%s, but %s has no %q there%s",
			strings.Join(path, "."), p.tool.Operation, missing, words.Suggest(missing, known))
		warnings = append(warnings, warning)
	}
	for _, lookup := range p.lookups {
		warnings = append(warnings, p.slipsIn(lookup)...)
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}

// slipsIn names the fields of a lookup's reply that look misspelt. Other fields that the document
// lacks are passed over, since documents often declare only a part of a reply.
func (p *Policy) slipsIn(lookup Lookup) []string {
	schemas := lookup.Tool.Replies().Schemas(http.StatusOK)
	if len(schemas) == 0 {
		return nil
	}
	var warnings []string
	for _, path := range p.mentions.ofVariables {
		if path[0] != "$"+lookup.Name {
			continue
		}
		missing, known := findMissingIn(schemas[0], path[1:])
		if missing == "" {
			continue
		}
		suggestion := words.Suggest(missing, known)
		if suggestion != "" {
			warnings = append(warnings, fmt.Sprintf("a rule, ask or sum reads %s, but the reply of %s has no %q there%s",
				strings.Join(path, "."), lookup.Tool.Operation, missing, suggestion))
		}
	}
	return warnings
}

// findMissing returns the first step of a path that the operation cannot have, and the names that it does have there.
func (p *Policy) findMissing(path []string) (missing string, known []string) {
	inputs := &p.tool.Inputs
	if path[0] == inBody {
		if inputs.Body == nil {
			return inBody, nil
		}
		return findMissingIn(inputs.Body.Schema, path[1:])
	}
	if len(path) == 1 {
		return "", nil
	}
	in := openapi.Location(strings.TrimSuffix(path[0], "s")) // headers holds the parameters that are in a header.
	for _, parameter := range inputs.Parameters {
		if parameter.In != in {
			continue
		}
		isHeader := in == openapi.InHeader && strings.ToLower(parameter.Name) == path[1]
		if parameter.Name == path[1] || isHeader {
			return findMissingIn(parameter.Schema, path[2:])
		}
		known = append(known, parameter.Name)
	}
	if len(p.tool.SpreadObjects(in)) > 0 && words.Nearest(path[1], known) == "" { // It may be a key of one of those.
		return "", nil
	}
	return path[1], known
}

func findMissingIn(s *schema.Schema, steps []string) (missing string, known []string) {
	for _, step := range steps {
		properties := tool.PropertiesOf(s)
		i := slices.IndexFunc(properties, func(p schema.Property) bool { return p.Name == step })
		if i >= 0 {
			s = properties[i].Schema
			continue
		}
		for _, p := range properties {
			known = append(known, p.Name)
		}
		if isFreeForm(s) && words.Nearest(step, known) == "" {
			return "", nil
		}
		return step, known
	}
	return "", nil
}

func isFreeForm(s *schema.Schema) bool {
	shape := s.Simplified()
	if shape.Is(schema.Array) {
		shape = shape.Items.Simplified()
	}
	return slices.ContainsFunc(shape.Variants(), (*schema.Shape).IsFreeForm)
}
