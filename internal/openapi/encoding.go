package openapi

import "github.com/toolgate-mcp/toolgate/internal/jsontree"

// The styles of an [Encoding]. The delimited ones of OpenAPI are StyleForm with another separator.
const (
	StyleSimple     = "simple"
	StyleLabel      = "label"
	StyleMatrix     = "matrix"
	StyleForm       = "form"
	StyleCookie     = "cookie"
	StyleDeepObject = "deepObject"
)

// Encoding says how a parameter or form field is written.
type Encoding struct {
	// Style is "" where MediaType decides.
	Style string
	// Separator joins the items that are not exploded, and Inner the items of an array in them.
	Separator, Inner       string
	MediaType              string
	Explode, AllowReserved bool
}

// SpreadsKeys reports whether an object's keys are written as parameters of their own.
func (e Encoding) SpreadsKeys() bool {
	return e.Explode && (e.Style == StyleForm || e.Style == StyleCookie)
}

// DefaultEncoding returns the encoding of a parameter whose document says nothing of it.
func DefaultEncoding(in Location) Encoding {
	if in == InPath || in == InHeader {
		return Encoding{Style: StyleSimple, Separator: ","}
	}
	return Encoding{Style: StyleForm, Separator: ",", Explode: true}
}

// styled reads OpenAPI 3's style, explode and allowReserved. A style that the location cannot have is ignored.
func styled(node *jsontree.Node, in Location) Encoding {
	e := DefaultEncoding(in)
	e.AllowReserved = node.Get("allowReserved").IsTrue()
	style := node.Get("style").Text()
	switch {
	case style == "spaceDelimited":
		e.Separator = " "
	case style == "pipeDelimited":
		e.Separator = "|"
	case in == InPath && (style == StyleLabel || style == StyleMatrix),
		in == InQuery && style == StyleDeepObject,
		in == InCookie && style == StyleCookie:
		e.Style = style
	}
	e.Explode = (e.Style == StyleForm || e.Style == StyleCookie) && e.Separator == ","
	if explode := node.Get("explode"); explode != nil {
		e.Explode = explode.IsTrue()
	}
	return e
}

// collectionFormat reads Swagger 2.0's way to write an array.
func collectionFormat(node *jsontree.Node, in Location) Encoding {
	format := node.Get("collectionFormat").Text()
	e := DefaultEncoding(in)
	e.Explode = format == "multi" && e.Style == StyleForm
	e.Separator = separatorOf(format)
	if node.Get("items", "type").Text() == "array" {
		e.Inner = separatorOf(node.Get("items", "collectionFormat").Text())
	}
	return e
}

func separatorOf(collectionFormat string) string {
	switch collectionFormat {
	case "ssv":
		return " "
	case "tsv":
		return "\t"
	case "pipes":
		return "|"
	}
	return ","
}

// fieldEncoding reads the Encoding Object of a form's field.
func fieldEncoding(node *jsontree.Node, body *Body) Encoding {
	mediaType := node.Get("contentType").Text()
	hasStyle := node.Get("style") != nil || node.Get("explode") != nil || node.Get("allowReserved") != nil
	// OpenAPI 3.0 ignores a style in multipart, but documents that give no type beside it do mean it.
	isIgnored := body.edition < openAPI31 && body.Kind == MultipartBody && mediaType != ""
	var e Encoding
	if hasStyle && !isIgnored {
		e = styled(node, InQuery)
	}
	e.MediaType = mediaType
	return e
}
