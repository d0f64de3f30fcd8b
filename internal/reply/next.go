package reply

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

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
	if len(changes.Fields()) > 0 && len(text) < 4000 && strings.Trim(text, tokenCharacters) == "" && !w.Redactor.Leaks([]byte(text)) && !strings.Contains(text, "[toolgate:") {
		w.result.NextPage = changes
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

// changesFor returns the arguments in which a URL's query differs from the call's, with null for one that it lacks.
func (w *rendering) changesFor(next *url.URL) *jsontree.Node {
	changes, lacking := jsontree.NewObject(), []string{}
	sent, _ := url.ParseQuery(w.Query)
	query := next.Query()
	for i := range w.Tool.Arguments {
		a := &w.Tool.Arguments[i]
		switch value, before := valueIn(query, a), valueIn(sent, a); {
		case jsontree.Equal(value, before):
		case value == nil && !a.Required:
			lacking = append(lacking, a.Name)
		case value == nil:
		case !w.isSecret(a, value):
			value, _ = a.Schema.Fit(a.Name, value, schema.AsParameter)
			changes.Add(a.Name, value)
		case words.Fold(a.Key) == "token": // it may be the page's, without which the rest gets the same page again
			return jsontree.NewObject()
		}
	}
	// Links often leave a filter out, so only a cursor that the new one replaces is taken back.
	for _, name := range lacking {
		if len(changes.Fields()) > 0 && isPosition(name) {
			changes.Add(name, jsontree.NewNull())
		}
	}
	return changes
}

func isPosition(name string) bool {
	return slices.ContainsFunc(words.Split(name), func(word string) bool {
		return slices.Contains([]string{"before", "after", "cursor", "offset", "marker"}, word)
	}) && !slices.ContainsFunc(words.Split(name), func(word string) bool { return strings.HasSuffix(word, "ed") }) // created_after
}

// valueIn reads an argument back from a query, as text.
func valueIn(query url.Values, a *tool.Argument) *jsontree.Node {
	if a.In != openapi.InQuery {
		return nil
	}
	values := slices.DeleteFunc(slices.Clone(query[a.Key]), func(value string) bool { return value == "" })
	if len(values) == 1 && (a.Parameter.Explode || !a.Schema.Simplified().Is(schema.Array)) {
		return jsontree.NewString(values[0])
	} else if len(values) == 1 {
		values = strings.Split(values[0], ",")
	}
	value := jsontree.NewTexts(values)
	if a.Parameter.Style == "deepObject" {
		value = jsontree.NewObject()
		for _, key := range slices.Sorted(maps.Keys(query)) {
			if inner, ok := strings.CutPrefix(key, a.Key+"["); ok && strings.Index(inner, "]") == len(inner)-1 {
				value.Add(strings.TrimSuffix(inner, "]"), jsontree.NewString(query.Get(key)))
			}
		}
	}
	if len(value.Members()) == 0 {
		return nil
	}
	return value
}

// isSecret judges a value of a link as it would be judged in a reply, and in a URL.
func (w *rendering) isSecret(a *tool.Argument, value *jsontree.Node) bool {
	name := a.Key
	if a.Name == w.Tool.Entry.Paging.Argument {
		name = "page_token"
	}
	field := jsontree.NewObject(jsontree.Member{Key: name, Value: value}).Append(nil)
	cleaned, _ := w.Redactor.Body(field, openapi.JSONType, nil)
	pair := "?" + name + "=" + value.Text()
	isSignedCursor := strings.HasPrefix(value.Text(), "eyJ") // only a reply's rules let a JWT pass, under a paging key
	return a.Schema.Shape().Format == "password" || string(cleaned) != string(field) || !isSignedCursor && w.Redactor.Text(pair) != pair
}
