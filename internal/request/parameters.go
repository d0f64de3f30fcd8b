package request

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
)

// What allowReserved spares. The rest of RFC 3986's reserved set would end the value or start another.
const (
	reservedInPath  = ":/@!$&'()*+,="
	reservedInQuery = ":/?@!$'()*,="
)

// inCookieName are the further characters that RFC 6265 allows in a cookie's name.
const inCookieName = "!#$&'*+^`|"

// writeParameters encodes the parameters into the request's path, query and headers.
func (b *builder) writeParameters() {
	r := b.request
	var query, cookies pairList
	var wholeQuery string
	pathValues := map[string]string{}
	for i := range b.tool.Inputs.Parameters {
		p := &b.tool.Inputs.Parameters[i]
		value := b.parameters[p]
		if value == nil {
			continue
		}
		b.addField(p.In, p.Name, value, p.Encoding)
		if p.Style != "" {
			b.findUnwritten(p.Name, value, p.Encoding)
		}
		switch p.In {
		case openapi.InPath:
			pathValues[p.Name] = pathText(p, value)
		case openapi.InQuery:
			query.add(queryPairs(p.Name, value, p.Encoding), b.tool.SendsFirst(p.In, p.Name))
		case openapi.InQueryString:
			wholeQuery = escapeAll(asMediaType(value, p.MediaType))
		case openapi.InHeader:
			text := inline(p.Name, value, p.Encoding, verbatim)
			b.checkHeaderText(p, text)
			r.Header.Set(p.Name, text)
		case openapi.InCookie:
			cookies.add(b.cookiePairs(p, value), b.tool.SendsFirst(p.In, p.Name))
		}
	}
	r.Path = b.fillPath(pathValues)
	parts := []string{escapeLiteral(b.tool.Inputs.Query, reservedInQuery+"&+;"), wholeQuery, query.join("&")}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	r.Query = strings.Join(parts, "&")
	if text := cookies.join("; "); text != "" {
		r.Header.Set("Cookie", text)
	}
}

func pathText(p *openapi.Parameter, value *jsontree.Node) string {
	if p.KeepsSlashes() {
		return inline(p.Name, value, p.Encoding, escapeAllBut(reservedInPath))
	}
	return inline(p.Name, value, p.Encoding, escapeAll)
}

func (b *builder) fillPath(values map[string]string) string {
	var path strings.Builder
	for _, part := range b.tool.Inputs.Path {
		if !part.Placeholder {
			path.WriteString(escapeLiteral(part.Text, reservedInPath+";"))
			continue
		}
		// With an empty last segment the path ends here, so that /folders/{path}/ does not end in two slashes.
		if values[part.Text] == "" && b.tool.MayBeEmpty(part.Text) {
			break
		}
		path.WriteString(values[part.Text])
	}
	return path.String()
}

// escapeLiteral escapes a document's own text, whose escapes stand if they are valid.
func escapeLiteral(text, spared string) string {
	if !strings.Contains(text, "%") {
		return percentEncode(text, spared)
	}
	if _, err := url.PathUnescape(text); err == nil {
		spared += "%"
	}
	return percentEncode(text, spared)
}

// queryPairs writes a parameter of the query, or a field of a URL-encoded form.
func queryPairs(name string, value *jsontree.Node, e openapi.Encoding) []pair {
	w := pairWriter{encoding: e, escapeName: escapeAll, escapeValue: escapeAll}
	if e.AllowReserved {
		w.escapeValue = escapeAllBut(reservedInQuery)
	}
	return w.append(nil, name, value)
}

func (b *builder) cookiePairs(p *openapi.Parameter, value *jsontree.Node) []pair {
	w := pairWriter{encoding: p.Encoding, escapeName: escapeAllBut(inCookieName), escapeValue: escapeAll}
	if p.Style != openapi.StyleCookie {
		return w.append(nil, p.Name, value)
	}
	// OpenAPI 3.2's cookie style sends a value as it is, so it must not be able to start another.
	w.escapeValue = verbatim
	pairs := w.append(nil, p.Name, value)
	for _, cookie := range pairs {
		if strings.Contains(cookie.value, ";") || hasControl(cookie.value) {
			b.fail(b.nameOf(p), "goes in a header, so it cannot hold a line break or ;")
			break
		}
	}
	return pairs
}

func (b *builder) checkHeaderText(p *openapi.Parameter, text string) {
	if hasControl(text) {
		b.fail(b.nameOf(p), "goes in a header, so it cannot hold a line break or another control character")
	}
}

func hasControl(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\t' })
}

// nameOf returns the name by which the model knows a parameter.
func (b *builder) nameOf(p *openapi.Parameter) string {
	for _, a := range b.tool.Arguments {
		if a.Parameter == p {
			return a.Name
		}
	}
	return p.Name
}
