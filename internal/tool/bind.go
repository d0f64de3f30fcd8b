package tool

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// binder works out one tool's arguments and rules.
type binder struct {
	*Tool
	profile *profile.Profile
	schemes []openapi.Scheme

	// defect is the document's and fault the profile's; either withholds the tool.
	defect, fault error
	warnings      []string
	matchNames    map[matchName]bool // whether this operation has each
	onlyEntries   []*profile.Tool    // where each list of Rules.Only is from
	unrenamed     []Argument
}

type matchName struct {
	entry *profile.Tool
	name  string
}

func (b *binder) withhold(format string, args ...any) {
	b.fault = cmp.Or(b.fault, fmt.Errorf(format, args...))
}

func (b *binder) bind(guards []*profile.Tool) {
	if b.Inputs, b.defect = b.Operation.Inputs(b.Entry.BodyType); b.defect != nil {
		return
	}
	b.reserve()
	for i := range b.Inputs.Parameters {
		if p := &b.Inputs.Parameters[i]; b.isOffered(p) {
			b.Arguments = append(b.Arguments, Argument{In: p.In, Key: p.Name, Parameter: p, Schema: p.Schema, Required: p.Required})
		}
	}
	b.addBody()
	nameArguments(b.Arguments)
	if guards != nil {
		b.unrenamed = slices.Clone(b.Arguments)
	}
	b.rename()
	b.addFiles()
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

// ArgumentNames returns the names of the arguments.
func (t *Tool) ArgumentNames() []string {
	names := make([]string, len(t.Arguments))
	for i, a := range t.Arguments {
		names[i] = a.Name
	}
	return names
}

// reserve lists where credentials and the URL's own query go. An operation that opts out of a scheme may use its name for something else.
func (b *binder) reserve() {
	alternatives, stated := b.Operation.Security()
	for _, scheme := range b.schemes {
		if !stated || scheme.In == openapi.InHeader || slices.Contains(slices.Concat(alternatives...), scheme.ID) {
			b.Reserved = append(b.Reserved, scheme)
		}
	}
	api := &b.profile.API
	for cookie := range strings.SplitSeq(api.Headers["cookie"], ";") {
		if name, _, found := strings.Cut(cookie, "="); found {
			b.Reserved = append(b.Reserved, openapi.Scheme{In: openapi.InCookie, Name: strings.TrimSpace(name)})
		}
	}
	_, query, _ := strings.Cut(api.URL, "?")
	for pair := range strings.SplitSeq(query+"&"+b.Inputs.Query, "&") {
		if name, _, _ := strings.Cut(pair, "="); name != "" {
			b.Reserved = append(b.Reserved, openapi.Scheme{In: openapi.InQuery, Name: name})
		}
	}
	if api.CallerCredential.SendAs != "" {
		b.Reserved = append(b.Reserved, openapi.Scheme{In: openapi.InHeader, Name: api.CallerCredential.SendAs})
	}
}

// IsReserved reports whether a parameter carries a credential or overrides the method.
func (t *Tool) IsReserved(in openapi.Location, name string) bool {
	return strings.EqualFold(name, "_method") && in != openapi.InPath ||
		slices.ContainsFunc(t.Reserved, func(s openapi.Scheme) bool { return s.In == in && strings.EqualFold(s.Name, name) })
}

func (b *binder) isOffered(p *openapi.Parameter) bool {
	if p.In == openapi.InHeader {
		name := strings.ToLower(p.Name)
		for set := range b.profile.API.Headers {
			if set == name || strings.ReplaceAll(set, "_", "-") == strings.ReplaceAll(name, "_", "-") {
				return false
			}
		}
		switch strings.ReplaceAll(name, "_", "-") {
		case "authorization", "proxy-authorization", "cookie", "accept", "accept-encoding", "content-type", "content-length", "content-encoding",
			"host", "connection", "transfer-encoding", "upgrade", "te", "trailer", "expect",
			"x-http-method-override", "x-http-method", "x-method-override", "x-original-url", "x-rewrite-url", "x-forwarded-host":
			return false
		}
		if !httpguts.ValidHeaderFieldName(p.Name) {
			if p.Required {
				b.defect = fmt.Errorf("the required header %q has a name that HTTP does not allow", p.Name)
			}
			return false
		}
	}
	return !b.IsReserved(p.In, p.Name)
}

func (b *binder) addBody() {
	body := b.Inputs.Body
	if body == nil {
		return
	}
	shape := body.Schema.Simplified()
	if body.Kind > openapi.MultipartBody || !isFlat(shape) {
		whole := Argument{In: openapi.InBody, Schema: body.Schema, Required: body.Required}
		if body.Kind == openapi.TextBody && !shape.Is(schema.String) {
			whole.Schema = schema.Of(schema.Shape{Types: schema.String, Description: jsontree.NewString(outline(body))})
		} else if body.Kind != openapi.JSONBody && body.Kind != openapi.TextBody && shape.Types == 0 {
			whole.Schema = body.Schema.Over(jsontree.MustParse(`{"type":"object"}`))
		}
		// {} stands in for a required object that nothing is required in.
		if body.Kind <= openapi.MultipartBody && shape.Is(schema.Object) && shape.Required == nil && shape.Unions == nil {
			whole.Required = false
		}
		b.Arguments = append(b.Arguments, whole)
		return
	}
	b.Flat, b.Open, b.Extra = true, shape.Open || shape.PatternProperties != nil, shape.Additional
	conditional := shape.Conditional()
	for _, p := range append(slices.Clip(shape.Properties), conditional...) {
		if s := p.Schema.Shape(); !s.ReadOnly && !s.Never && p.Name != "" && !b.IsReserved(openapi.InBody, p.Name) {
			b.Arguments = append(b.Arguments, Argument{In: openapi.InBody, Key: p.Name, Schema: p.Schema, Required: slices.Contains(shape.Required, p.Name)})
		}
	}
	for _, name := range shape.Required {
		if _, declared := shape.Property(name); !declared && name != "" && !slices.ContainsFunc(conditional, func(p schema.Property) bool { return p.Name == name }) {
			b.Arguments = append(b.Arguments, Argument{In: openapi.InBody, Key: name, Schema: shape.Additional, Required: true})
		}
	}
	whole := *shape
	whole.Properties, whole.Required, whole.Additional, whole.Closed = nil, nil, nil, false
	b.Whole = schema.Of(whole)
}

// isFlat reports whether a body is an object whose properties can be arguments.
func isFlat(s *schema.Shape) bool {
	if !s.Is(schema.Object) && s.Types != 0 || s.IsFreeForm() && len(s.Properties) == 0 || s.Discriminated && (s.Unions != nil || !s.Derived) {
		return false
	}
	for _, variant := range s.Variants()[1:] {
		if len(s.Properties) == 0 || !variant.Allows(schema.Object) {
			return false
		}
		for _, p := range variant.Properties {
			if _, declared := s.Property(p.Name); !declared {
				return false
			}
		}
	}
	return true
}

// outline says what to write in a text body that the document describes as a structure.
func outline(body *openapi.Body) string {
	text := "The body as " + openapi.EssenceOf(body.MediaType) + " text"
	var names []string
	for _, p := range body.Schema.Shape().Properties {
		names = append(names, p.Name)
	}
	if names != nil {
		text += ", with " + strings.Join(names, ", ")
	}
	return text + ". " + body.Description.Text()
}

func (b *binder) rename() {
	for _, old := range slices.Sorted(maps.Keys(b.Entry.Rename)) {
		name := b.Entry.Rename[old]
		a := b.Argument(old)
		if i := slices.IndexFunc(b.Arguments, func(a Argument) bool { return a.Key == old }); a == nil && i >= 0 {
			a = &b.Arguments[i]
		}
		switch {
		case a == nil && b.Entry.Match != nil:
		case a == nil:
			b.withhold("rename: it has no argument %q%s", old, words.Suggest(old, b.ArgumentNames()))
		default:
			b.claim(name, a)
			a.Name = name
		}
	}
}

// claim checks a name that the profile gives to an argument.
func (b *binder) claim(name string, a *Argument) {
	if other := b.Argument(name); !isArgumentName(name) || other != nil && other != a {
		b.withhold("%q is taken or is no argument name; choose another in letters, digits, _ . and -", name)
	}
}
