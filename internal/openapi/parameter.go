package openapi

import (
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/media"
	"github.com/toolgate-mcp/toolgate/internal/route"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// Location is the part of a request that a value goes in.
type Location string

// The locations. InQueryString is a value that makes the whole query.
const (
	InPath        Location = "path"
	InQuery       Location = "query"
	InQueryString Location = "querystring"
	InHeader      Location = "header"
	InCookie      Location = "cookie"
	InBody        Location = "body"
)

// inFormData is where Swagger 2.0 puts the fields of a form, in lower case.
const inFormData Location = "formdata"

// Parameter is a value outside the body.
type Parameter struct {
	Name        string
	In          Location
	Description *jsontree.Node
	Schema      *schema.Schema
	Encoding
	Required, AllowEmpty, Deprecated bool
	// SkipsEncoding is x-ms-skip-url-encoding on a path parameter, whose value is several segments.
	SkipsEncoding bool
}

// KeepsSlashes reports whether the slashes in a path parameter's value are sent as they are.
func (p *Parameter) KeepsSlashes() bool {
	return p.In == InPath && (p.AllowReserved || p.SkipsEncoding)
}

// Inputs is what an operation takes.
type Inputs struct {
	// Path is the template to send: the document's, less its fragment and query.
	Path []route.Part
	// Query is the fixed query that a document has written into its path.
	Query      string
	Parameters []Parameter
	Body       *Body
}

// Inputs reads the parameters and the body. A mediaType other than "" chooses among the body's.
// The caller owns the result, and may change it.
func (o *Operation) Inputs(mediaType string) (Inputs, error) {
	if !isToken(o.Method) {
		return Inputs{}, fmt.Errorf("%q is not an HTTP method", o.Method)
	}
	inputs, inBody, err := o.parameters()
	if err != nil {
		return Inputs{}, err
	}
	if inBody != nil && o.node.Get("requestBody") == nil {
		inputs.Body, err = o.swaggerBody(inBody, mediaType)
	} else {
		inputs.Body, err = o.requestBody(mediaType)
	}
	return inputs, err
}

// parameters returns the inputs without their body, and the parameters with which Swagger 2.0 describes that.
func (o *Operation) parameters() (inputs Inputs, inBody []declaration, err error) {
	declared, err := o.declarations()
	if err != nil {
		return Inputs{}, nil, err
	}
	inputs.Parameters = slices.Grow(inputs.Parameters, len(declared))
	for _, p := range declared {
		switch p.in {
		case InPath, InQuery, InQueryString, InHeader, InCookie:
			inputs.Parameters = append(inputs.Parameters, o.parameter(p))
		case InBody, inFormData:
			inBody = append(inBody, p)
		default:
			return Inputs{}, nil, fmt.Errorf("parameter %q is in %q, which is no place in a request", p.name, p.in)
		}
	}
	inputs.bindTemplate(o.Path, o.item.isOverload)
	return inputs, inBody, nil
}

// declaration is a parameter object with the file that its references start from.
type declaration struct {
	name string
	in   Location
	node *jsontree.Node
	file *file
}

// declarations returns the path item's parameters, replaced and extended by the operation's.
func (o *Operation) declarations() ([]declaration, error) {
	all, err := o.appendDeclarations(nil, o.item.node, o.item.file)
	if err != nil {
		return nil, err
	}
	all, err = o.appendDeclarations(all, o.node, o.file)
	if err != nil {
		return nil, err
	}
	return withoutReplaced(all), nil
}

func (o *Operation) appendDeclarations(all []declaration, owner *jsontree.Node, from *file) ([]declaration, error) {
	list := owner.Get("parameters")
	home := from.homeOf(list)
	all = slices.Grow(all, len(list.Items()))
	for i, item := range list.Items() {
		node, file, err := home.follow(home.firstAlike(item.Value))
		if err != nil {
			return nil, fmt.Errorf("parameter %d: %w", i+1, err)
		}
		p := declaration{
			name: node.Get("name").Text(),
			in:   Location(strings.ToLower(node.Get("in").Text())),
			node: node,
			file: file,
		}
		switch {
		case p.name != "" || p.in == InBody:
			all = append(all, p)
		case node.Get("required").IsTrue() && p.in != InPath:
			return nil, fmt.Errorf("parameter %d is required but has no name", i+1)
		default:
			file.document.report(fmt.Errorf("%s: parameter %d has no name, and is left out", o, i+1))
		}
	}
	return all, nil
}

// withoutReplaced keeps the last declaration of each parameter.
func withoutReplaced(all []declaration) []declaration {
	type identity struct {
		in   Location
		name string
	}
	latest := map[identity]int{}
	for i, p := range all {
		id := identity{p.in, p.name}
		if p.in == InHeader {
			id.name = strings.ToLower(p.name)
		}
		if earlier, ok := latest[id]; ok {
			all[earlier].node = nil
		}
		latest[id] = i
	}
	return slices.DeleteFunc(all, func(p declaration) bool { return p.node == nil })
}

func (o *Operation) parameter(p declaration) Parameter {
	node := p.node
	document := p.file.document
	parameter := Parameter{
		Name:          p.name,
		In:            p.in,
		Description:   node.Get("description"),
		Required:      node.Get("required").IsTrue() || p.in == InPath,
		AllowEmpty:    node.Get("allowEmptyValue").IsTrue(),
		Deprecated:    node.Get("deprecated").IsTrue(),
		SkipsEncoding: p.in == InPath && node.Get("x-ms-skip-url-encoding").IsTrue(),
	}
	content := node.Get("content").Fields()
	switch {
	case len(content) > 0:
		parameter.Schema = o.contentSchema(p, content[0].Value)
		parameter.MediaType = content[0].Key
	case node.Get("schema") == nil && node.Get("type") != nil:
		// In Swagger 2.0 the parameter is its own schema.
		parameter.Schema = document.schemas.Shared(node, p.file)
		parameter.Encoding = collectionFormat(node, p.in)
	default:
		parameter.Schema = document.schemas.Shared(node.Get("schema"), p.file)
		parameter.Encoding = styled(node, p.in)
	}
	if !document.honoursAllowReserved(p.in) {
		parameter.AllowReserved = false
	}
	// A whole query that is a form is the same as one exploded object.
	if p.in == InQueryString && media.Essence(parameter.MediaType) == media.Form {
		parameter.In = InQuery
		parameter.Encoding = DefaultEncoding(InQuery)
	}
	return parameter
}

func (o *Operation) contentSchema(p declaration, content *jsontree.Node) *schema.Schema {
	content, file, err := p.file.follow(content)
	if err != nil {
		file.document.report(fmt.Errorf("%s: parameter %q: %w; any value is accepted there", o, p.name, err))
	}
	return file.document.schemas.Schema(content.Get("schema"), file)
}

// honoursAllowReserved reports whether allowReserved counts in a location. Before OpenAPI 3.2 only the query has it.
func (d *Document) honoursAllowReserved(in Location) bool {
	return in == InQuery || in != InHeader && d.edition >= openAPI32
}
