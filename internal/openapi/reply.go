package openapi

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// Replies is what a document says of an operation's replies.
type Replies struct {
	// Accept is the request's Accept header: JSON if the operation offers it.
	Accept  string
	schemas map[string][]*schema.Schema // by status, range or "default"
}

// Replies reads the operation's responses. A defect among them costs only that response's schema.
func (o *Operation) Replies() Replies {
	d := o.file.document
	r := Replies{schemas: map[string][]*schema.Schema{}}
	offered := cmp.Or(o.node.Get("produces"), d.root.root.Get("produces")).Texts()
	for _, m := range o.node.Get("responses").Fields() {
		response, file, _ := o.file.follow(m.Value)
		status := strings.ToUpper(m.Key)
		r.schemas[status] = nil
		for _, content := range append([]jsontree.Member{{Value: response}}, response.Get("content").Fields()...) {
			media, mediaFile, _ := file.follow(content.Value)
			if node := cmp.Or(media.Get("schema"), media.Get("itemSchema")); node != nil {
				r.schemas[status] = append(r.schemas[status], d.schemas.Schema(node, mediaFile))
			}
			if content.Key != "" && strings.HasPrefix(status, "2") && len(offered) < mostKeys && !slices.Contains(offered, content.Key) {
				offered = append(offered, content.Key)
			}
		}
	}
	offered = slices.DeleteFunc(offered, func(t string) bool { return !httpguts.ValidHeaderFieldValue(t) || !strings.Contains(t, "/") })
	if slices.Contains(offered, JSONType) {
		r.Accept = JSONType
	} else if i := slices.IndexFunc(offered, IsJSON); i >= 0 {
		r.Accept = offered[i]
	} else {
		r.Accept = cmp.Or(strings.Join(offered, ", "), "application/json, */*;q=0.8")
	}
	return r
}

// Schemas returns the schemas that a reply with this status may follow. One that the
// document does not list may hold what its successes do.
func (r Replies) Schemas(status int) []*schema.Schema {
	code := strconv.Itoa(status)
	for _, key := range []string{code, code[:1] + "XX"} {
		if schemas := r.schemas[key]; schemas != nil {
			return schemas
		}
	}
	if failure := r.schemas["DEFAULT"]; code[0] != '2' && failure != nil {
		return failure
	}
	return slices.Concat(r.schemas["200"], r.schemas["201"], r.schemas["202"], r.schemas["DEFAULT"])
}
