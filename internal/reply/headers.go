package reply

import (
	"net/http"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/paging"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// readHeaders puts the headers that a model needs in the reply, cleaned and in order.
func (rd *reading) readHeaders(hasNoData bool) {
	var names []string
	for name := range rd.response.Header {
		if rd.isUseful(name) || hasNoData && rd.isAnswer(name) {
			names = append(names, name)
		}
	}
	if names == nil {
		return
	}
	slices.Sort(names)
	rd.reply.Headers = jsontree.NewObject()
	for _, name := range names {
		value := rd.call.Redactor.Field(name, strings.Join(rd.response.Header[name], ", "))
		if rd.call.Shaper.screensOut(value) {
			value = Elided
		}
		rd.reply.Headers.Add(name, jsontree.NewString(value))
	}
}

// isUseful reports whether a model needs a header, whose name is in canonical form.
func (rd *reading) isUseful(name string) bool {
	method := rd.call.Tool.Operation.Method
	switch name {
	case "Link", "Location", "Retry-After", "Operation-Location", "Deprecation", "Sunset":
		return true
	case "Etag":
		return method == http.MethodHead || rd.settings.ShowETags
	case "Content-Type", "Content-Length", "Last-Modified":
		return method == http.MethodHead
	case "Www-Authenticate", "Allow":
		return rd.reply.Failed || method == http.MethodOptions
	}
	if paging.IsHeader(name) {
		return true
	}
	status := rd.response.Status
	if containsAny(name, "Ratelimit", "Rate-Limit") {
		return status == http.StatusTooManyRequests || status == http.StatusForbidden
	}
	return rd.reply.Failed && containsAny(name, "Request-Id", "Requestid", "Correlation-Id", "Trace-Id")
}

// isAnswer reports whether the document declares a header for this status. Without a body, it is all the API says.
func (rd *reading) isAnswer(name string) bool {
	if name == "Set-Cookie" {
		return false
	}
	declared := rd.call.Tool.Replies().Headers(rd.response.Status)
	return slices.ContainsFunc(declared, func(other string) bool { return strings.EqualFold(name, other) })
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// TakeETags reports whether any of the tools can send an entity tag back.
func TakeETags(tools []*tool.Tool) bool {
	return slices.ContainsFunc(tools, func(t *tool.Tool) bool { return slices.ContainsFunc(t.Arguments, takesETag) })
}

func takesETag(a tool.Argument) bool {
	if a.In != openapi.InHeader {
		return false
	}
	return strings.EqualFold(a.Key, "If-Match") || strings.EqualFold(a.Key, "If-None-Match")
}
