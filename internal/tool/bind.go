package tool

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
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
	return slices.ContainsFunc(t.Reserved, func(s openapi.Scheme) bool {
		return s.In == in && strings.EqualFold(s.Name, name)
	})
}

func (b *binder) addParameters() {
	b.Arguments = slices.Grow(b.Arguments, len(b.Inputs.Parameters))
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
