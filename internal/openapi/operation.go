package openapi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/route"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// Operation is one method on one path.
type Operation struct {
	Method     string
	Path       string // as the document writes it
	Route      route.Route
	ID         string
	Tags       []string
	Deprecated bool

	item, node     *jsontree.Node
	itemFile, file *file
}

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

// Parameter is a value outside the body.
type Parameter struct {
	Name        string
	In          Location
	Description *jsontree.Node
	Schema      *schema.Schema
	Encoding
	Required, AllowEmpty, Deprecated bool
}

// Encoding says how a parameter or form field is written.
type Encoding struct {
	Style string // simple, label, matrix, form, cookie or deepObject; "" where MediaType decides
	// Separator joins the items that are not exploded, and Inner the items of an array in them.
	Separator, Inner       string
	MediaType              string
	Explode, AllowReserved bool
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

// String returns the route as the document writes it.
func (o *Operation) String() string { return o.Method + " " + o.Path }

// IsRead reports whether the method only reads.
func (o *Operation) IsRead() bool {
	return o.Method == "GET" || o.Method == "HEAD" || o.Method == "QUERY"
}

// Summary returns the summary, as markup.
func (o *Operation) Summary() string { return o.text("summary") }

// Description returns the description, as markup.
func (o *Operation) Description() string { return o.text("description") }

func (o *Operation) text(key string) string {
	if o.node.Get("summary") == nil && o.node.Get("description") == nil {
		return o.item.Get(key).Text()
	}
	return o.node.Get(key).Text()
}

// Inputs reads the parameters and the body. A mediaType other than "" chooses among the body's.
func (o *Operation) Inputs(mediaType string) (Inputs, error) {
	if !httpguts.ValidHeaderFieldName(o.Method) {
		return Inputs{}, fmt.Errorf("%q is not an HTTP method", o.Method)
	}
	declared, err := o.declaredParameters()
	if err != nil {
		return Inputs{}, err
	}
	var in Inputs
	in.Parameters = slices.Grow(in.Parameters, len(declared))
	var inBody []located
	for _, p := range declared {
		switch where := Location(p.in); where {
		case InPath, InQuery, InQueryString, InHeader, InCookie:
			in.Parameters = append(in.Parameters, o.parameter(p, where))
		case InBody, "formdata":
			inBody = append(inBody, p)
		default:
			return in, fmt.Errorf("parameter %q is in %q, which is no place in a request", p.name, p.in)
		}
	}
	in.bindPath(o.Path)
	if inBody != nil && o.node.Get("requestBody") == nil {
		in.Body, err = o.swaggerBody(inBody, mediaType)
	} else {
		in.Body, err = o.requestBody(mediaType)
	}
	return in, err
}

// located is a parameter object with the file that its references start from.
type located struct {
	name, in string
	node     *jsontree.Node
	file     *file
}

// declaredParameters returns the path item's parameters, replaced and extended by the operation's.
func (o *Operation) declaredParameters() ([]located, error) {
	var all []located
	places := map[[2]string]int{}
	for _, owner := range []located{{node: o.item, file: o.itemFile}, {node: o.node, file: o.file}} {
		list := owner.node.Get("parameters")
		for i, item := range list.Items() {
			node, file, err := owner.file.homeOf(list).follow(item.Value)
			if err != nil {
				return nil, fmt.Errorf("parameter %d: %w", i+1, err)
			}
			p := located{node.Get("name").Text(), strings.ToLower(node.Get("in").Text()), node, file}
			if p.name == "" && p.in != string(InBody) {
				if node.Get("required").IsTrue() && p.in != string(InPath) {
					return nil, fmt.Errorf("parameter %d is required but has no name", i+1)
				}
				file.document.report(fmt.Errorf("%s: parameter %d has no name, and is left out", o, i+1))
				continue
			}
			identity := [2]string{p.in, p.name}
			if p.in == string(InHeader) {
				identity[1] = strings.ToLower(p.name)
			}
			if earlier, ok := places[identity]; ok {
				all[earlier].node = nil
			}
			places[identity], all = len(all), append(all, p)
		}
	}
	return slices.DeleteFunc(all, func(p located) bool { return p.node == nil }), nil
}

func (o *Operation) parameter(p located, in Location) Parameter {
	node, schemas := p.node, p.file.document.schemas
	parameter := Parameter{
		Name: p.name, In: in, Description: node.Get("description"), Deprecated: node.Get("deprecated").IsTrue(),
		Required: node.Get("required").IsTrue() || in == InPath, AllowEmpty: node.Get("allowEmptyValue").IsTrue(),
	}
	switch content := node.Get("content").Fields(); {
	case len(content) > 0:
		media, file, err := p.file.follow(content[0].Value)
		if err != nil {
			file.document.report(fmt.Errorf("%s: parameter %q: %w; any value is accepted there", o, p.name, err))
		}
		parameter.Schema, parameter.MediaType = schemas.Schema(media.Get("schema"), file), content[0].Key
		if in == InQueryString && EssenceOf(parameter.MediaType) == FormType {
			parameter.In, parameter.Encoding = InQuery, styled(nil, InQuery)
		}
	case node.Get("schema") == nil && node.Get("type") != nil:
		parameter.Schema, parameter.Encoding = schemas.Schema(node, p.file), collectionFormat(node, in)
	default:
		parameter.Schema, parameter.Encoding = schemas.Schema(node.Get("schema"), p.file), styled(node, in)
	}
	if in != InQuery && (in == InHeader || !p.file.document.reservedAnywhere) {
		parameter.AllowReserved = false
	}
	return parameter
}

// styled reads OpenAPI 3's style, explode and allowReserved, with their defaults.
func styled(node *jsontree.Node, in Location) Encoding {
	e := Encoding{Style: "form", Separator: ",", AllowReserved: node.Get("allowReserved").IsTrue()}
	if in == InPath || in == InHeader {
		e.Style = "simple"
	}
	switch style := node.Get("style").Text(); {
	case style == "spaceDelimited":
		e.Separator = " "
	case style == "pipeDelimited":
		e.Separator = "|"
	case in == InPath && (style == "label" || style == "matrix"), in == InQuery && style == "deepObject", in == InCookie && style == "cookie":
		e.Style = style
	}
	e.Explode = (e.Style == "form" || e.Style == "cookie") && e.Separator == ","
	if explode := node.Get("explode"); explode != nil {
		e.Explode = explode.IsTrue()
	}
	return e
}

// collectionFormat reads Swagger 2.0's way to write an array.
func collectionFormat(node *jsontree.Node, in Location) Encoding {
	separators := map[string]string{"ssv": " ", "tsv": "\t", "pipes": "|"}
	format := node.Get("collectionFormat").Text()
	e := styled(nil, in)
	e.Explode, e.Separator = format == "multi" && e.Style == "form", cmp.Or(separators[format], ",")
	if node.Get("items", "type").Text() == "array" {
		e.Inner = cmp.Or(separators[node.Get("items", "collectionFormat").Text()], ",")
	}
	return e
}

// bindPath makes the path parameters agree with the template, which is what gets sent.
func (in *Inputs) bindPath(template string) {
	template, query := route.Split(template)
	for _, p := range in.Parameters {
		if p.In == InPath && strings.Contains(template, "/:") { // as Express writes it
			template = strings.TrimSuffix(strings.ReplaceAll(template+"/", "/:"+p.Name+"/", "/{"+p.Name+"}/"), "/")
		}
	}
	in.Path = route.Parts(template)
	used := map[string]bool{}
	for i, part := range in.Path {
		if !part.Placeholder {
			continue
		}
		// {+path}, {path+} and {name=shelves/*} take slashes, and {id:[0-9]+} carries a router's pattern.
		end := strings.IndexAny(part.Text+"=", "=:")
		name := strings.Trim(part.Text[:end], "+*")
		takesSlashes := name != part.Text[:end] || strings.HasPrefix(part.Text[end:], "=") && part.Text[end:] != "=*"
		at := slices.IndexFunc(in.Parameters, func(p Parameter) bool { return p.In == InPath && (p.Name == name || p.Name == part.Text) })
		if at < 0 {
			at = len(in.Parameters)
			in.Parameters = append(in.Parameters, Parameter{Name: name, In: InPath, Required: true,
				Schema: schema.Of(schema.Shape{Types: schema.String}), Encoding: styled(nil, InPath)})
		}
		p := &in.Parameters[at]
		p.AllowReserved = takesSlashes || p.AllowReserved
		in.Path[i].Text, used[p.Name] = p.Name, true
	}
	in.bindQuery(query)
	in.Parameters = slices.DeleteFunc(in.Parameters, func(p Parameter) bool { return p.In == InPath && !used[p.Name] })
}

// bindQuery keeps the fixed pairs of a query written into a path, and turns key={name} into a parameter.
func (in *Inputs) bindQuery(query string) {
	if query == "" {
		return
	}
	var fixed []string
	for pair := range strings.SplitSeq(query, "&") {
		key, value, _ := strings.Cut(pair, "=")
		declared := slices.ContainsFunc(in.Parameters, func(p Parameter) bool { return p.In == InQuery && p.Name == key })
		switch {
		case pair == "" || declared && strings.HasPrefix(value, "{"):
		case strings.HasPrefix(value, "{"):
			p := Parameter{Name: key, In: InQuery, Required: true, Encoding: styled(nil, InQuery)}
			if at := slices.IndexFunc(in.Parameters, func(p Parameter) bool { return "{"+p.Name+"}" == value }); at >= 0 {
				p.Schema, p.Description = in.Parameters[at].Schema, in.Parameters[at].Description
			}
			in.Parameters = append(in.Parameters, p)
		default:
			fixed = append(fixed, pair)
			in.Parameters = slices.DeleteFunc(in.Parameters, func(p Parameter) bool { return p.In == InQuery && p.Name == key })
		}
	}
	in.Query = strings.Join(fixed, "&")
}

// isToken reports whether a word is what HTTP calls a token, as a method or a scheme's name must be.
func isToken(word string) bool { return httpguts.ValidHeaderFieldName(word) }
