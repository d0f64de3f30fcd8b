package tool

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/media"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// binder works out one tool's arguments, before any guard is applied to them.
type binder struct {
	*Tool
	profile *profile.Profile
	schemes []openapi.Scheme

	// defect is the document's and fault the profile's; either withholds the tool.
	defect, fault error
	warnings      []string
	// unrenamed are the arguments under their default names, if the entry changes any.
	unrenamed []Argument

	matchNames  map[matchName]bool // whether this operation has each
	onlyEntries []*profile.Tool    // where each list of Rules.Only is from
}

type matchName struct {
	entry *profile.Tool
	name  string
}

func (b *binder) bind(guards []*profile.Tool) {
	b.bindArguments()
	if b.defect != nil {
		return
	}
	if b.unrenamed == nil && guards != nil {
		b.unrenamed = slices.Clone(b.Arguments)
	}
	for _, g := range guards {
		b.Guards, b.Confirm = append(b.Guards, g.Guards), b.Confirm || g.Confirm
		b.addRules(g)
	}
	b.checkFixed()
	b.applyRules()
	if paging := b.Entry.Paging.Argument; paging != "" && b.Argument(paging) == nil && b.Entry.Match == nil {
		b.warnings = append(b.warnings, fmt.Sprintf("paging: it has no argument %q%s", paging, words.Suggest(paging, b.ArgumentNames())))
	}
}

// withhold records the first fault of the profile.
func (b *binder) withhold(format string, args ...any) {
	if b.fault == nil {
		b.fault = fmt.Errorf(format, args...)
	}
}

// bindArguments reads the operation, and makes an argument of each value that a model may give.
func (b *binder) bindArguments() {
	b.Inputs, b.defect = b.Operation.Inputs(b.Entry.BodyType)
	if b.defect != nil {
		return
	}
	b.reserve()
	b.addOmitted()
	b.addParameters()
	b.addBody()
	nameArguments(b.Arguments)
	if len(b.Entry.Rename) > 0 || len(b.Entry.Files) > 0 {
		b.unrenamed = slices.Clone(b.Arguments)
	}
	b.rename()
	b.addFiles()
}

// ArgumentNames returns the names of the arguments.
func (t *Tool) ArgumentNames() []string {
	names := make([]string, len(t.Arguments))
	for i, a := range t.Arguments {
		names[i] = a.Name
	}
	return names
}

// reserve lists the parameters that toolgate fills itself: credentials, and the query of the base URL or the path.
func (b *binder) reserve() {
	alternatives, isStated := b.Operation.Security()
	used := slices.Concat(alternatives...)
	for _, scheme := range b.schemes {
		// An operation that opts out of a scheme may use its name for something else, though not in a header.
		if !isStated || scheme.In == openapi.InHeader || slices.Contains(used, scheme.ID) {
			b.Reserved = append(b.Reserved, scheme)
		}
	}
	api := &b.profile.API
	for cookie := range strings.SplitSeq(api.Headers["cookie"], ";") {
		if name, _, found := strings.Cut(cookie, "="); found {
			b.reserveName(openapi.InCookie, strings.TrimSpace(name))
		}
	}
	_, baseQuery, _ := strings.Cut(api.URL, "?")
	for pair := range strings.SplitSeq(baseQuery+"&"+b.Inputs.Query, "&") {
		name, _, _ := strings.Cut(pair, "=")
		b.reserveName(openapi.InQuery, name)
	}
	b.reserveName(openapi.InHeader, api.CallerCredential.SendAs)
}

func (b *binder) reserveName(in openapi.Location, name string) {
	if name != "" {
		b.Reserved = append(b.Reserved, openapi.Scheme{In: in, Name: name})
	}
}

// IsReserved reports whether a parameter carries a credential or overrides the method.
func (t *Tool) IsReserved(in openapi.Location, name string) bool {
	if in != openapi.InPath && strings.EqualFold(name, "_method") {
		return true
	}
	return slices.ContainsFunc(t.Reserved, func(s openapi.Scheme) bool { return s.In == in && strings.EqualFold(s.Name, name) })
}

func (b *binder) addParameters() {
	for i := range b.Inputs.Parameters {
		p := &b.Inputs.Parameters[i]
		if b.isOffered(p.In, p.Name) {
			b.addArgument(Argument{In: p.In, Key: p.Name, Parameter: p, Schema: p.Schema, Required: p.Required})
		}
		if p.Required && isMalformedHeader(p.In, p.Name) {
			b.defect = fmt.Errorf("the required header %q has a name that HTTP does not allow", p.Name)
		}
	}
}

// addArgument adds an argument that is required as the document says.
func (b *binder) addArgument(a Argument) {
	a.RequiredInDocument = a.Required
	b.Arguments = append(b.Arguments, a)
}

// isOffered reports whether a model may set a parameter or a body's field.
func (b *binder) isOffered(in openapi.Location, name string) bool {
	if b.IsReserved(in, name) || isMalformedHeader(in, name) {
		return false
	}
	if in != openapi.InHeader {
		return true
	}
	header := foldHeader(name)
	for setByProfile := range b.profile.API.Headers {
		if foldHeader(setByProfile) == header {
			return false
		}
	}
	return !isProtocolHeader(header)
}

func isMalformedHeader(in openapi.Location, name string) bool {
	return in == openapi.InHeader && !httpguts.ValidHeaderFieldName(name)
}

// foldHeader spells a header's name as CGI servers see it, to which _ and - are the same.
func foldHeader(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }

// isProtocolHeader reports whether a folded header belongs to HTTP itself, or could send the request elsewhere.
func isProtocolHeader(header string) bool {
	switch header {
	case "authorization", "proxy-authorization", "cookie",
		"accept", "accept-encoding", "content-type", "content-length", "content-encoding",
		"host", "connection", "transfer-encoding", "upgrade", "te", "trailer", "expect",
		"x-http-method-override", "x-http-method", "x-method-override",
		"x-original-url", "x-rewrite-url", "x-forwarded-host":
		return true
	}
	return false
}

// rename applies the profile's names. A match need not find every name in every operation.
func (b *binder) rename() {
	for _, old := range slices.Sorted(maps.Keys(b.Entry.Rename)) {
		a := b.argumentOrKey(old)
		if a == nil {
			if b.Entry.Match == nil {
				b.withhold("rename: it has no argument %q%s", old, words.Suggest(old, b.ArgumentNames()))
			}
			continue
		}
		name := b.Entry.Rename[old]
		b.checkNewName(name, a)
		a.Name = name
	}
}

// argumentOrKey returns the argument of this name, or else the first that the API spells so.
func (b *binder) argumentOrKey(name string) *Argument {
	if a := b.Argument(name); a != nil {
		return a
	}
	for i := range b.Arguments {
		if b.Arguments[i].Key == name {
			return &b.Arguments[i]
		}
	}
	return nil
}

// checkNewName checks a name that the profile gives to an argument.
func (b *binder) checkNewName(name string, a *Argument) {
	owner := b.Argument(name)
	isTaken := owner != nil && owner != a
	if isTaken || !isArgumentName(name) {
		b.withhold("%q is taken or is no argument name; choose another in letters, digits, _ . and -", name)
	}
}

// addBody makes an argument of each property of an object body, or else one argument of the whole body.
func (b *binder) addBody() {
	body := b.Inputs.Body
	if body == nil {
		return
	}
	shape := body.Schema.Simplified()
	isPatch := b.isJSONPatch()
	if body.IsStructured() && !isPatch && isFlat(shape) {
		b.addBodyFields(shape)
		return
	}
	// {} stands in for a required object that nothing is required in.
	mayBeEmpty := body.IsStructured() && shape.Is(schema.Object) && shape.Required == nil && shape.Unions == nil
	whole := Argument{In: openapi.InBody, Required: body.Required && !mayBeEmpty}
	whole.RequiredInDocument = whole.Required
	if isPatch {
		whole.Schema = body.Schema.AsJSONPatch()
		whole.Required = body.Required
	} else {
		whole.Schema = wholeBodySchema(body)
	}
	b.Arguments = append(b.Arguments, whole)
}

// isJSONPatch reports whether the body is a list of operations as in RFC 6902. Some generators give
// that media type to every JSON body, so outside a PATCH an object with other fields is taken at its word.
func (b *binder) isJSONPatch() bool {
	body := b.Inputs.Body
	if body.Kind != openapi.JSONBody || !media.IsJSONPatch(body.MediaType) {
		return false
	}
	shape := body.Schema.Simplified()
	_, hasOp := shape.Property("op")
	hasOtherFields := !hasOp && (len(shape.Properties) > 0 || shape.Unions != nil)
	return b.Operation.Method == http.MethodPatch || !hasOtherFields
}

// wholeBodySchema returns what a model writes for a body that is one argument.
func wholeBodySchema(body *openapi.Body) *schema.Schema {
	shape := body.Schema.Simplified()
	switch {
	case body.IsMergePatch():
		return body.Schema.AsMergePatch()
	case body.IsJSONLines():
		return linesSchema(body)
	case body.Kind == openapi.TextBody && !shape.Is(schema.String):
		return schema.Of(schema.Shape{Types: schema.String, Description: jsontree.NewString(outline(body))})
	case body.IsForm() && shape.Types == 0:
		return body.Schema.Over(jsontree.MustParse(`{"type":"object"}`))
	}
	return body.Schema
}

// linesSchema offers a body of JSON Lines as an array. Documents describe either the array, one line, or the text.
func linesSchema(body *openapi.Body) *schema.Schema {
	const note = "Each item is sent as one line of JSON."
	shape := body.Schema.Simplified()
	lines := schema.Shape{Types: schema.Array, Description: shape.Description, Items: body.ItemSchema}
	switch {
	case shape.Is(schema.Array) && (shape.Items != nil || body.ItemSchema == nil):
		lines = *shape
	case body.ItemSchema != nil:
		break
	case shape.Is(schema.String):
		lines = *shape
		lines.Types |= schema.Array
	default:
		lines.Items = body.Schema
	}
	return schema.Of(lines).WithNote(note)
}

// outline says what to write in a text body that the document describes as a structure.
func outline(body *openapi.Body) string {
	text := "The body as " + media.Essence(body.MediaType) + " text"
	var names []string
	for _, p := range body.Schema.Shape().Properties {
		names = append(names, p.Name)
	}
	if names != nil {
		text += ", with " + strings.Join(names, ", ")
	}
	return text + ". " + body.Description.Text()
}

// isFlat reports whether a body is an object whose properties can be arguments.
func isFlat(s *schema.Shape) bool {
	isObject := s.Is(schema.Object) || s.Types == 0
	isOnlyFreeForm := s.IsFreeForm() && len(s.Properties) == 0
	choosesSubtype := s.Discriminated && (s.Unions != nil || !s.Derived)
	if !isObject || isOnlyFreeForm || choosesSubtype {
		return false
	}
	// A union may constrain the properties, but not bring its own.
	for _, variant := range s.Variants()[1:] {
		if len(s.Properties) == 0 || !variant.Allows(schema.Object) {
			return false
		}
		for _, p := range variant.Properties {
			if _, isDeclared := s.Property(p.Name); !isDeclared {
				return false
			}
		}
	}
	return true
}

func (b *binder) addBodyFields(shape *schema.Shape) {
	b.Flat = true
	b.Open = shape.Open || shape.PatternProperties != nil
	b.Extra = shape.Additional
	first := len(b.Arguments)
	fields := slices.Concat(shape.Properties, shape.Conditional())
	for _, p := range fields {
		isSettable := !p.Schema.Shape().ReadOnly && !p.Schema.Shape().Never
		if isSettable && p.Name != "" && b.isOffered(openapi.InBody, p.Name) {
			isRequired := slices.Contains(shape.Required, p.Name)
			b.addArgument(Argument{In: openapi.InBody, Key: p.Name, Schema: p.Schema, Required: isRequired})
		}
	}
	for _, name := range shape.Required {
		isDeclared := slices.ContainsFunc(fields, func(p schema.Property) bool { return p.Name == name })
		if !isDeclared && name != "" {
			b.addArgument(Argument{In: openapi.InBody, Key: name, Schema: shape.Additional, Required: true})
		}
	}
	// Each field is checked as an argument, which leaves what holds of them together.
	together := *shape
	together.Properties = nil
	together.Required = nil
	together.Additional = nil
	together.Closed = false
	b.Whole = schema.Of(together)
	if b.Inputs.Body.IsMergePatch() {
		b.asMergePatch(b.Arguments[first:])
	}
}

// asMergePatch lets each of a body's fields be null or left out.
func (b *binder) asMergePatch(fields []Argument) {
	for i := range fields {
		fields[i].Schema = fields[i].Schema.AsMergePatchField()
		fields[i].Required = false
	}
	b.Extra = b.Extra.AsMergePatchField()
	b.Whole = b.Whole.AsMergePatch()
}

// addOmitted adds to the inputs what the profile says that the document omits, so that the guards
// hold for it as for any other. Once the document has a name itself, its description counts.
func (b *binder) addOmitted() {
	for _, name := range slices.Sorted(maps.Keys(b.Entry.Parameters)) {
		added := b.Entry.Parameters[name]
		in := openapi.Location(added.In)
		if in == "" {
			in = openapi.InQuery
		}
		switch {
		case name == "" || !b.isOffered(in, name):
			b.withhold("parameters: %q is a credential's or HTTP's own, or no valid name, so an agent cannot set it; remove it", name)
		case in == openapi.InBody:
			b.addOmittedField(name, added)
		default:
			b.addOmittedParameter(name, in, added)
		}
	}
}

func (b *binder) addOmittedParameter(name string, in openapi.Location, added profile.AddedParameter) {
	for _, p := range b.Inputs.Parameters {
		isSame := p.Name == name || in == openapi.InHeader && strings.EqualFold(p.Name, name)
		if p.In == in && isSame {
			return
		}
	}
	if added.Type == "" {
		added.Type = "string"
	}
	b.Inputs.Parameters = append(b.Inputs.Parameters, openapi.Parameter{
		Name:     name,
		In:       in,
		Schema:   schema.Standalone(keywordsOf(added)),
		Encoding: openapi.DefaultEncoding(in),
		Required: added.Required,
	})
}

func (b *binder) addOmittedField(name string, added profile.AddedParameter) {
	if b.Inputs.Body == nil {
		noFields := schema.Of(schema.Shape{Types: schema.Object, Properties: []schema.Property{}})
		b.Inputs.Body = &openapi.Body{Kind: openapi.JSONBody, MediaType: media.JSON, Schema: noFields}
	}
	body := b.Inputs.Body
	shape := *body.Schema.Simplified()
	if !body.IsStructured() || !shape.Allows(schema.Object) {
		b.withhold("parameters: %s cannot go in the body, which is no object; remove it, or repair the body with an overlay", name)
		return
	}
	if _, isDeclared := shape.Property(name); isDeclared {
		return
	}
	if added.Type == "" && body.IsForm() {
		added.Type = "string" // a part with no type would be a file
	}
	// A body that took any field must not come to take only this one.
	shape.Open = shape.Open || shape.IsFreeForm() && shape.PatternProperties == nil
	shape.Properties = append(slices.Clip(shape.Properties), schema.Property{Name: name, Schema: schema.Standalone(keywordsOf(added))})
	if added.Required {
		shape.Required = append(slices.Clip(shape.Required), name)
		body.Required = true
	}
	body.Schema = schema.Of(shape)
}

// keywordsOf returns the JSON Schema of an added parameter.
func keywordsOf(added profile.AddedParameter) *jsontree.Node {
	keywords := jsontree.NewObject()
	if added.Type != "" {
		keywords.Set("type", jsontree.NewString(added.Type))
	}
	if added.Description != "" {
		keywords.Set("description", jsontree.NewString(added.Description))
	}
	return keywords
}
