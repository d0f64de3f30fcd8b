package reply

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// isWanted reports whether a model needs a header, whose name is in canonical form.
func (w *rendering) isWanted(name string) bool {
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
	}
	switch name {
	case "Link", "Location", "Retry-After", "Content-Range", "Operation-Location", "Deprecation", "Sunset":
		return true
	case "Etag":
		return w.Tool.Operation.Method == "HEAD" || w.ShowETags
	case "Content-Type", "Content-Length", "Last-Modified":
		return w.Tool.Operation.Method == "HEAD"
	case "Www-Authenticate", "Allow":
		return w.result.Failed || w.Tool.Operation.Method == "OPTIONS"
	}
	if has("Total", "Next", "Page", "Pagina", "Cursor", "Continuation", "Hasmore", "Has-More") {
		return true
	}
	return w.result.Failed && (has("Request-Id", "Requestid", "Correlation-Id", "Trace-Id") ||
		has("Ratelimit", "Rate-Limit") && (w.reply.Status == 429 || w.reply.Status == 403))
}

func (w *rendering) addHeaders() {
	var names []string
	for name := range w.reply.Header {
		if w.isWanted(name) {
			names = append(names, name)
		}
	}
	if names == nil {
		return
	}
	slices.Sort(names)
	headers, room := jsontree.NewObject(), 3000
	for _, name := range names {
		value := w.Redactor.Field(name, strings.Join(w.reply.Header[name], ", "))
		if size := len(name) + len(value); size < room && !w.Shaper.screens(value) {
			room -= size
			headers.Add(name, jsontree.NewString(value))
		}
	}
	w.result.Headers = headers
}

// TakeETags reports whether any of the tools can send an entity tag back.
func TakeETags(tools []*tool.Tool) bool {
	return slices.ContainsFunc(tools, func(t *tool.Tool) bool {
		return slices.ContainsFunc(t.Arguments, func(a tool.Argument) bool {
			return a.In == openapi.InHeader && (strings.EqualFold(a.Key, "If-Match") || strings.EqualFold(a.Key, "If-None-Match"))
		})
	})
}
