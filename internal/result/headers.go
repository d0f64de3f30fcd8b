package result

import (
	"net/url"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/schema"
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
		return w.Tool.Operation.Method == "HEAD" || w.TakesETags
	case "Content-Type", "Content-Length", "Last-Modified":
		return w.Tool.Operation.Method == "HEAD"
	case "Www-Authenticate", "Allow":
		return w.result.IsError || w.Tool.Operation.Method == "OPTIONS"
	}
	if has("Total", "Next", "Page", "Pagina", "Cursor", "Continuation", "Hasmore", "Has-More") {
		return true
	}
	return w.result.IsError && (has("Request-Id", "Requestid", "Correlation-Id", "Trace-Id") ||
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
	headers, room := jsontree.NewObject(), w.Budget/5
	for _, name := range names {
		value := w.Redactor.Field(name, strings.Join(w.reply.Header[name], ", "))
		if size := len(name) + len(value); size < room && !w.Shaper.screens(value) {
			room -= size
			headers.Add(name, jsontree.NewString(value))
		}
	}
	var note strings.Builder
	writeFenced(&note, headersTag, headers.Append(nil), true)
	w.notes = append(w.notes, note.String())
}

// addNextPage tells the arguments that fetch the next page. They stand outside the fence, so they must look like tokens.
func (w *rendering) addNextPage(c *content) {
	changes := jsontree.NewObject()
	if cursor := w.Shaper.nextCursor(c); cursor.Text() != "" && cursor.Kind() != jsontree.Bool {
		if next, err := url.Parse(cursor.Text()); err == nil && next.RawQuery != "" && strings.Contains(next.Path, "/") {
			changes = w.changesFor(next)
		} else if a := w.Tool.Argument(w.Tool.Entry.Paging.Argument); a != nil {
			changes.Add(a.Name, cursor)
		}
	} else if next := nextLink(w.reply.Header["Link"]); next != nil {
		changes = w.changesFor(next)
	}
	text := changes.String()
	const tokenCharacters = `ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_=.:+/~,%|*$@!"{}[]`
	if len(changes.Fields()) > 0 && len(text) < w.Budget/10 && strings.Trim(text, tokenCharacters) == "" && !w.Redactor.Leaks([]byte(text)) && !strings.Contains(text, "[toolgate:") {
		w.notes = append(w.notes, "For the next page, repeat the call with "+text)
	}
}

// nextLink finds rel=next in Link headers (RFC 8288).
func nextLink(values []string) *url.URL {
	for _, link := range strings.Split(strings.Join(values, ","), "<")[1:] {
		target, parameters, _ := strings.Cut(link, ">")
		for parameter := range strings.SplitSeq(strings.ToLower(parameters), ";") {
			name, value, _ := strings.Cut(parameter, "=")
			if strings.TrimSpace(name) == "rel" && slices.Contains(strings.Fields(strings.Trim(value, `", `)), "next") {
				next, _ := url.Parse(target)
				return next
			}
		}
	}
	return nil
}

// changesFor returns the arguments in which a URL's query differs from the call's.
func (w *rendering) changesFor(next *url.URL) *jsontree.Node {
	changes := jsontree.NewObject()
	sent, _ := url.ParseQuery(w.Query)
	query := next.Query()
	for _, a := range w.Tool.Arguments {
		if values := query[a.Key]; a.In == openapi.InQuery && len(values) == 1 && values[0] != "" && !slices.Equal(values, sent[a.Key]) {
			value, _ := a.Schema.Fit(a.Name, jsontree.NewString(values[0]), schema.AsParameter)
			changes.Add(a.Name, value)
		}
	}
	return changes
}

// TakeETags reports whether any of the tools can send an entity tag back.
func TakeETags(tools []*tool.Tool) bool {
	return slices.ContainsFunc(tools, func(t *tool.Tool) bool {
		return slices.ContainsFunc(t.Arguments, func(a tool.Argument) bool {
			return a.In == openapi.InHeader && (strings.EqualFold(a.Key, "If-Match") || strings.EqualFold(a.Key, "If-None-Match"))
		})
	})
}
