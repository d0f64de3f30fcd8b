package request

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// What allowReserved spares. The rest of RFC 3986's reserved set would end the value or start another.
const (
	reservedInPath  = ":/@!$&'()*+,="
	reservedInQuery = ":/?@!$'()*,="
)

func (b *builder) writeParameters() {
	inputs, strict := &b.Tool.Inputs, keeping("")
	var query, cookies []pair
	var whole string
	inPath := map[string]string{}
	for i := range inputs.Parameters {
		p := &inputs.Parameters[i]
		value := b.parameters[p]
		if value == nil {
			continue
		}
		b.addField(p.In, p.Name, value, p.Encoding)
		escape := strict
		switch p.In {
		case openapi.InPath:
			if p.AllowReserved {
				escape = keeping(reservedInPath)
			}
			inPath[p.Name] = inline(p.Name, value, p.Encoding, escape)
		case openapi.InQuery:
			if p.AllowReserved {
				escape = keeping(reservedInQuery)
			}
			query = append(query, pairs(p.Name, value, p.Encoding, strict, escape)...)
		case openapi.InQueryString:
			whole = strict(asMediaType(value, p.MediaType))
		case openapi.InHeader:
			b.Header.Set(p.Name, b.headerText(p, inline(p.Name, value, p.Encoding, verbatim), ""))
		case openapi.InCookie:
			if p.Style == "cookie" { // OpenAPI 3.2: sent as it is
				escape = func(text string) string { return b.headerText(p, text, ";") }
			}
			cookies = append(cookies, pairs(p.Name, value, p.Encoding, keeping("!#$&'*+^`|"), escape)...)
		}
	}
	var path strings.Builder
	for _, part := range inputs.Path {
		if part.Placeholder {
			path.WriteString(inPath[part.Text])
		} else {
			path.WriteString(literal(part.Text, reservedInPath+";"))
		}
	}
	b.Path = path.String()
	b.Query = strings.Join(slices.DeleteFunc([]string{literal(inputs.Query, reservedInQuery+"&+;"), whole, joinPairs(query, "&")}, func(s string) bool { return s == "" }), "&")
	if cookies != nil {
		b.Header.Set("Cookie", joinPairs(cookies, "; "))
	}
}

// literal escapes a document's own text, whose escapes stand if they are valid.
func literal(text, spared string) string {
	if _, err := url.PathUnescape(text); err == nil {
		spared += "%"
	}
	return keeping(spared)(text)
}

func (b *builder) headerText(p *openapi.Parameter, text, refused string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\t' || strings.ContainsRune(refused, r) }) {
		name := p.Name
		if i := slices.IndexFunc(b.Tool.Arguments, func(a tool.Argument) bool { return a.Parameter == p }); i >= 0 {
			name = b.Tool.Arguments[i].Name
		}
		b.fail(name, "goes in a header, so it cannot hold a line break or %s", cmp.Or(refused, "another control character"))
	}
	return text
}
