package openapi

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/media"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// defaultStatus is the key of the response that stands for all the unlisted ones, in upper case.
const defaultStatus = "DEFAULT"

// Replies is what a document says of an operation's replies.
type Replies struct {
	// Accept is the request's Accept header: JSON if the operation offers it.
	Accept string
	// DeclaresJSON says that a success may be JSON.
	DeclaresJSON bool
	// Both maps are keyed by a status, a range such as 2XX, or defaultStatus.
	schemas map[string][]*schema.Schema
	headers map[string][]string
}

// Replies reads the operation's responses. A defect among them costs only that response's schema.
func (o *Operation) Replies() Replies {
	r := Replies{schemas: map[string][]*schema.Schema{}, headers: map[string][]string{}}
	offered := cmp.Or(o.node.Get("produces"), o.file.document.root.root.Get("produces")).Texts()
	for _, m := range o.node.Get("responses").Fields() {
		response, file, _ := o.file.follow(m.Value)
		status := strings.ToUpper(m.Key)
		// Swagger 2.0 has the schema in the response itself.
		r.schemas[status] = appendSchema(nil, response, file)
		for _, content := range response.Get("content").Fields() {
			r.schemas[status] = appendSchema(r.schemas[status], content.Value, file)
			isSuccess := strings.HasPrefix(status, "2")
			if isSuccess && len(offered) < mostKeys && !slices.Contains(offered, content.Key) {
				offered = append(offered, content.Key)
			}
		}
		r.headers[status] = nil
		for _, header := range response.Get("headers").Fields() {
			r.headers[status] = append(r.headers[status], header.Key)
		}
	}
	r.DeclaresJSON = slices.ContainsFunc(offered, media.IsJSON)
	r.Accept = acceptHeader(offered)
	return r
}

func appendSchema(schemas []*schema.Schema, content *jsontree.Node, from *file) []*schema.Schema {
	content, file, _ := from.follow(content)
	node := cmp.Or(content.Get("schema"), content.Get("itemSchema"))
	if node == nil {
		return schemas
	}
	return append(schemas, file.document.schemas.Schema(node, file))
}

func acceptHeader(offered []string) string {
	offered = slices.DeleteFunc(offered, func(mediaType string) bool {
		return !httpguts.ValidHeaderFieldValue(mediaType) || !strings.Contains(mediaType, "/")
	})
	if len(offered) == 0 {
		return "application/json, */*;q=0.8"
	}
	if slices.Contains(offered, media.JSON) {
		return media.JSON
	}
	if i := slices.IndexFunc(offered, media.IsJSON); i >= 0 {
		return offered[i]
	}
	return strings.Join(offered, ", ")
}

// Schemas returns the schemas that a reply with this status may follow. One that the
// document does not list may hold what its successes do.
func (r Replies) Schemas(status int) []*schema.Schema {
	code, class := keysOf(status)
	switch {
	case r.schemas[code] != nil:
		return r.schemas[code]
	case r.schemas[class] != nil:
		return r.schemas[class]
	case class != "2XX" && r.schemas[defaultStatus] != nil:
		return r.schemas[defaultStatus]
	}
	return slices.Concat(r.schemas["200"], r.schemas["201"], r.schemas["202"], r.schemas[defaultStatus])
}

// Headers returns the names of the headers that the document declares for a reply with this status.
func (r Replies) Headers(status int) []string {
	code, class := keysOf(status)
	for _, key := range []string{code, class, defaultStatus} {
		if names, isListed := r.headers[key]; isListed {
			return names
		}
	}
	return nil
}

// keysOf returns the keys under which a document may list a status, such as 404 and 4XX.
func keysOf(status int) (code, class string) {
	code = strconv.Itoa(status)
	return code, code[:1] + "XX"
}
