package openapi

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/route"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// bindTemplate makes the parameters agree with the path's template, which is what gets sent.
func (in *Inputs) bindTemplate(template string, isOverload bool) {
	path, query := route.Split(template)
	in.Path = route.Parts(in.withBraces(path))
	used := map[string]bool{}
	for i, part := range in.Path {
		if part.Placeholder {
			name := in.bindPlaceholder(part.Text)
			in.Path[i].Text = name
			used[name] = true
		}
	}
	if query != "" {
		in.bindQuery(query, isOverload)
	}
	in.Parameters = slices.DeleteFunc(in.Parameters, func(p Parameter) bool { return p.In == InPath && !used[p.Name] })
}

// withBraces rewrites the placeholders that Express writes as /:name.
func (in *Inputs) withBraces(path string) string {
	if !strings.Contains(path, "/:") {
		return path
	}
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		name, hasColon := strings.CutPrefix(segment, ":")
		if hasColon && in.index(InPath, name) >= 0 {
			segments[i] = "{" + name + "}"
		}
	}
	return strings.Join(segments, "/")
}

// index returns the position of a parameter, or -1.
func (in *Inputs) index(location Location, name string) int {
	return slices.IndexFunc(in.Parameters, func(p Parameter) bool { return p.In == location && p.Name == name })
}

// bindPlaceholder returns the name of the parameter that fills a placeholder. It declares one if the document has not.
func (in *Inputs) bindPlaceholder(text string) string {
	name, takesSlashes := readPlaceholder(text)
	at := slices.IndexFunc(in.Parameters, func(p Parameter) bool {
		return p.In == InPath && (p.Name == name || p.Name == text)
	})
	if at < 0 {
		at = len(in.Parameters)
		in.Parameters = append(in.Parameters, Parameter{
			Name:     name,
			In:       InPath,
			Required: true,
			Schema:   schema.Of(schema.Shape{Types: schema.String}),
			Encoding: DefaultEncoding(InPath),
		})
	}
	if takesSlashes {
		in.Parameters[at].AllowReserved = true
	}
	return in.Parameters[at].Name
}

// readPlaceholder reads what stands between braces. {+path}, {path+} and {name=shelves/*}
// take slashes, and {id:[0-9]+} only carries a router's pattern.
func readPlaceholder(text string) (name string, takesSlashes bool) {
	marked, pattern := text, ""
	if end := strings.IndexAny(text, "=:"); end >= 0 {
		marked, pattern = text[:end], text[end:]
	}
	name = strings.Trim(marked, "+*")
	hasSegments := strings.HasPrefix(pattern, "=") && pattern != "=*"
	return name, name != marked || hasSegments
}

// bindQuery keeps the fixed pairs of a query written into a path, and turns key={name} into a parameter.
func (in *Inputs) bindQuery(query string, isOverload bool) {
	var fixed []string
	for pair := range strings.SplitSeq(query, "&") {
		key, value, hasValue := strings.Cut(pair, "=")
		at := in.index(InQuery, key)
		isDeclared := at >= 0
		// In x-ms-paths such a pair only makes the entry's key differ from another's. The API does not know it.
		isLabel := isOverload && !isDeclared && (!hasValue || key == "_overload")
		switch {
		case pair == "" || isLabel:
			continue
		case !strings.HasPrefix(value, "{"):
			fixed = append(fixed, pair)
			if isDeclared {
				in.Parameters = slices.Delete(in.Parameters, at, at+1)
			}
		case !isDeclared:
			in.Parameters = append(in.Parameters, in.queryPlaceholder(key, value))
		}
	}
	in.Query = strings.Join(fixed, "&")
}

// queryPlaceholder returns the parameter for key={name}, which documents often declare as a part of the path.
func (in *Inputs) queryPlaceholder(key, placeholder string) Parameter {
	parameter := Parameter{Name: key, In: InQuery, Required: true, Encoding: DefaultEncoding(InQuery)}
	for _, p := range in.Parameters {
		if "{"+p.Name+"}" == placeholder {
			parameter.Schema = p.Schema
			parameter.Description = p.Description
			break
		}
	}
	return parameter
}

// SlashSegments returns the positions, among the segments of the operation's Route, of the placeholders
// whose values keep their slashes. Each of these may stand for several segments of a request's path.
// It reads the operation's parameters, so a caller that asks often should keep the answer.
func (o *Operation) SlashSegments() []int {
	inputs, _, err := o.parameters()
	if err != nil {
		// The template alone still tells of placeholders such as {+path}.
		inputs.bindTemplate(o.Path, o.item.isOverload)
	}
	var positions []int
	var before strings.Builder
	for _, part := range inputs.Path {
		if !part.Placeholder {
			before.WriteString(part.Text)
			continue
		}
		before.WriteString("x")
		if inputs.Parameters[inputs.index(InPath, part.Text)].KeepsSlashes() {
			positions = append(positions, len(route.AsSent(before.String()))-1)
		}
	}
	return slices.Compact(positions)
}
