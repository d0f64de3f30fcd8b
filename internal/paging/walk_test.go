package paging_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/paging"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// toolWith returns a tool with query parameters such as "page:integer cursor:string",
// or with a JSON body if the text is a schema.
func toolWith(t *testing.T, inputs string) *tool.Tool {
	t.Helper()
	operation := "post: {operationId: it, requestBody: {content: {application/json: {schema: " + inputs + "}}}}"
	if !strings.HasPrefix(inputs, "{") {
		var parameters []string
		for input := range strings.FieldsSeq(inputs) {
			name, kind, _ := strings.Cut(input, ":")
			parameters = append(parameters, fmt.Sprintf("{name: %q, in: query, schema: {type: %s}}", name, kind))
		}
		operation = "get: {operationId: it, parameters: [" + strings.Join(parameters, ",") + "]}"
	}
	return rig.New(t, "  /a: {"+operation+"}", "tools: [{operation: it}]").Open().Gateway.APIs[0].Set.Tools[0]
}

// A list is an API's items, numbered from 0, which it gives in pages of a size of its own choosing.
type list struct {
	total, size int
	arguments   *jsontree.Node
}

// at returns the number in an argument, after any letters, or the fallback.
func (l list) at(fallback int, keys ...string) int {
	number, err := strconv.Atoi(strings.TrimLeft(l.arguments.Get(keys...).Text(), "c"))
	if err != nil {
		return fallback
	}
	return number
}

func (l list) items(from int) string {
	var items []string
	for i := from; i < min(from+l.size, l.total); i++ {
		items = append(items, fmt.Sprintf(`{"id":%d,"tags":["a"]}`, i))
	}
	return "[" + strings.Join(items, ",") + "]"
}

// ifMore returns a format with the next item's number if there is one, and otherwise the other text.
func (l list) ifMore(from int, format, otherwise string) string {
	if from+l.size >= l.total {
		return otherwise
	}
	return strings.ReplaceAll(format, "#", strconv.Itoa(from+l.size))
}

func body(format string, values ...any) paging.Page {
	return paging.Page{Body: jsontree.MustParse(fmt.Sprintf(format, values...))}
}

func withHeaders(page paging.Page, format string, values ...any) paging.Page {
	page.Headers = jsontree.MustParse(fmt.Sprintf(format, values...))
	return page
}

// walk returns the ids that a walk gives.
func walk(t *testing.T, it *tool.Tool, arguments string, api func(*jsontree.Node) paging.Page) ([]string, error) {
	t.Helper()
	var ids []string
	w := paging.NewWalk(it, jsontree.MustParse(arguments))
	for calls := 0; !w.Done(); calls++ {
		if calls > 200 {
			t.Fatalf("the walk does not end; it is at %s", w.Arguments())
		}
		page := api(w.Arguments())
		query := url.Values{}
		for _, m := range w.Arguments().Fields() {
			query.Set(it.Argument(m.Key).Key, m.Value.Text())
		}
		page.Query = query.Encode()
		items, err := w.Take(page)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			ids = append(ids, item.Get("id").Text())
		}
	}
	return ids, nil
}

func TestEveryStyleGivesEachItemOnce(t *testing.T) {
	for _, style := range []struct {
		name, inputs string
		answer       func(l list) paging.Page
	}{
		{"pages from 1", "page:integer limit:integer", func(l list) paging.Page {
			return body("%s", l.items((max(l.at(1, "page"), 1)-1)*l.size))
		}},
		{"pages from 0", "page:integer size:integer", func(l list) paging.Page {
			from := l.at(0, "page") * l.size
			return body(`{"content":%s,"last":%s}`, l.items(from), l.ifMore(from, "false", "true"))
		}},
		{"pages, and everything without one", "page:integer", func(l list) paging.Page {
			if l.at(0, "page") == 0 {
				l.size = l.total
			}
			return body("%s", l.items(max(l.at(0, "page")-1, 0)*l.size))
		}},
		{"a total that counts only the page", "page:integer", func(l list) paging.Page {
			page := body("%s", l.items((l.at(1, "page")-1)*l.size))
			return withHeaders(page, `{"X-Total-Count":"%d"}`, len(page.Body.Items()))
		}},
		{"an ignored page, with a total", "page:integer", func(l list) paging.Page {
			l.size = l.total
			return withHeaders(body("%s", l.items(0)), `{"X-Total-Count":"%d"}`, l.total)
		}},
		{"a Link header", "skip_to:integer", func(l list) paging.Page {
			from := l.at(0, "skip_to")
			page := body("%s", l.items(from))
			page.Links = []string{l.ifMore(from, `</a?skip_to=#>; rel="next"`, `</a>; rel=first`)}
			return page
		}},
		{"a next link past the end", "page:integer", func(l list) paging.Page {
			number := l.at(1, "page")
			return body(`{"data":%s,"links":{"next":{"href":"/a?page=%d"}}}`, l.items((number-1)*l.size), number+1)
		}},
		{"a next page in a header", "page:integer", func(l list) paging.Page {
			number := l.at(1, "page")
			from := (number - 1) * l.size
			return withHeaders(body("%s", l.items(from)), `{"X-Next-Page":%q}`, l.ifMore(from, strconv.Itoa(number+1), ""))
		}},
		{"a next URL", "offset:integer", func(l list) paging.Page {
			from := l.at(0, "offset")
			return body(`{"count":%d,"next":%s,"results":%s}`, l.total, l.ifMore(from, `"https://x/a?offset=#"`, "null"), l.items(from))
		}},
		{"OData", "$skiptoken:string $top:integer", func(l list) paging.Page {
			from := l.at(0, "skiptoken")
			return body(`{"value":%s%s}`, l.items(from), l.ifMore(from, `,"@odata.nextLink":"https://x/a?$skiptoken=c#"`, ""))
		}},
		{"a list of links", "cursor:string", func(l list) paging.Page {
			from := l.at(0, "cursor")
			return body(`{"link":[%s],"entry":%s}`, l.ifMore(from, `{"relation":"next","url":"/a?cursor=c#"}`, ""), l.items(from))
		}},
		{"a token, and no empty list", "pageToken:string", func(l list) paging.Page {
			from := l.at(0, "pageToken")
			if l.total == 0 {
				return body(`{"kind":"list"}`)
			}
			return body(`{"files":%s%s}`, l.items(from), l.ifMore(from, `,"nextPageToken":"c#"`, ""))
		}},
		{"a nested cursor", "continue:string limit:integer", func(l list) paging.Page {
			from := l.at(0, "continue")
			return body(`{"metadata":{"resourceVersion":"7"%s},"items":%s}`, l.ifMore(from, `,"continue":"c#"`, ""), l.items(from))
		}},
		{"page info", "after:string", func(l list) paging.Page {
			from := l.at(0, "after")
			return body(`{"data":{"beds":{"nodes":%s,"pageInfo":{"endCursor":"c%d","hasNextPage":%s}}}}`,
				l.items(from), from+l.size, l.ifMore(from, "true", "false"))
		}},
		{"a cursor called offset", "offset:string", func(l list) paging.Page {
			from := l.at(0, "offset")
			return body(`{"records":%s%s}`, l.items(from), l.ifMore(from, `,"offset":"c#"`, ""))
		}},
		{"a cursor repeated at the end", "next_token:string", func(l list) paging.Page {
			from := l.at(0, "next_token")
			return body(`{"events":%s,"next_token":"c%d"}`, l.items(from), min(from+l.size, l.total))
		}},
		{"has_more with the last id", "starting_after:string ending_before:string", func(l list) paging.Page {
			from := l.at(-1, "starting_after") + 1
			return body(`{"object":"list","data":%s,"has_more":%s}`, l.items(from), l.ifMore(from, "true", "false"))
		}},
		{"the last id alone", "after:string limit:integer", func(l list) paging.Page {
			return body("%s", l.items(l.at(-1, "after")+1))
		}},
		{"an offset with a total", "startAt:integer", func(l list) paging.Page {
			from := l.at(0, "startAt")
			return body(`{"startAt":%d,"total":%d,"issues":%s,"warnings":["w"]}`, from, l.total, l.items(from))
		}},
		{"an offset in the body", "{properties: {limit: {type: integer}, offset: {type: integer}}}", func(l list) paging.Page {
			return body("%s", l.items(l.at(0, "offset")))
		}},
		{"a number nested in the body", "{properties: {page: {type: object, properties: {number: {type: integer, default: 1}}}}}",
			func(l list) paging.Page { return body("%s", l.items((l.at(1, "page", "number")-1)*l.size)) }},
		{"no paging", "q:string", func(l list) paging.Page {
			l.size = l.total
			return body(`{"beds":%s}`, l.items(0))
		}},
	} {
		t.Run(style.name, func(t *testing.T) {
			it := toolWith(t, style.inputs)
			random := rand.New(rand.NewPCG(1, 2))
			for range 150 {
				l := list{total: random.IntN(25), size: 1 + random.IntN(8)}
				got, err := walk(t, it, "{}", func(arguments *jsontree.Node) paging.Page {
					l.arguments = arguments
					return style.answer(l)
				})
				var want []string
				for i := range l.total {
					want = append(want, strconv.Itoa(i))
				}
				if err != nil || !slices.Equal(got, want) {
					t.Fatalf("%d items in pages of %d gave %v, %v", l.total, l.size, got, err)
				}
			}
		})
	}
}

func TestAWalkThatCannotBeSureFails(t *testing.T) {
	const two = `[{"id":1},{"id":2}]`
	for _, tt := range []struct{ name, inputs, reply, want string }{
		{"an ignored page", "page:integer", two, "same page twice"},
		{"an ignored offset", "offset:integer", `{"total":9,"items":` + two + `}`, "same page twice"},
		{"an ignored cursor", "cursor:string", `{"next_cursor":"c","items":` + two + `}`, "same page twice"},
		{"more, and no argument", "q:string", `{"has_more":true,"items":` + two + `}`, "cannot ask"},
		{"a link to an unknown parameter", "limit:integer", `{"next":"/a?limit=2&resume=x","items":` + two + `}`, "cannot ask"},
		{"a hidden cursor", "cursor:string", `{"next_cursor":"[toolgate:redacted]","items":` + two + `}`, "cannot ask"},
		{"a cursor with an unknown name", "cursor:string", `{"resume_token":"x","items":` + two + `}`, "may be a cursor"},
		{"a cursor with no place", "cursor:string", two, "no known place"},
		{"a limit alone", "limit:integer", two, "limits its items"},
		{"fewer than the total", "q:string", `{"total_count":3,"items":` + two + `}`, "counts 3 items"},
		{"a search that gave up", "q:string", `{"incomplete_results":true,"items":[]}`, "incomplete"},
		{"a record", "q:string", `{"id":7,"labels":` + two + `}`, "no list"},
		{"a map", "q:string", `{"a":{"id":1},"b":{"id":2}}`, "no list"},
		{"text", "q:string", `"words"`, "no list"},
		{"two lists", "q:string", `{"users":` + two + `,"teams":` + two + `}`, "several lists"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			got, err := walk(t, toolWith(t, tt.inputs), "{}", func(*jsontree.Node) paging.Page { return body("%s", tt.reply) })
			if !errors.Is(err, paging.ErrUnsure) || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("got %v, %v; want an error with %q", got, err, tt.want)
			}
		})
	}
}

func TestWalksOverOddPages(t *testing.T) {
	for _, tt := range []struct {
		name, inputs, arguments string
		replies                 []string
		want                    string
	}{
		{"empty pages before a cursor's end", "cursor:string", "{}",
			[]string{`{"items":[],"next":"a"}`, `{"items":[],"next":"b"}`, `{"items":[],"next":"c"}`, `{"items":null,"next":"d"}`, `{"items":[{"id":1}]}`}, "1"},
		{"a list that grows at its front", "offset:integer", "{}",
			[]string{`[{"id":1},{"id":2}]`, `[{"id":2},{"id":3}]`, `[]`}, "1 2 3"},
		{"rows that share an id", "offset:integer", "{}",
			[]string{`[{"id":1,"v":1},{"id":2}]`, `[{"id":1,"v":2}]`, `[]`}, "1 2 1"},
		{"a first page that changed when asked for by number", "page:integer", "{}",
			[]string{`[{"id":1,"seen":1}]`, `[{"id":1,"seen":2}]`, `[{"id":2}]`, `[]`}, "1 2"},
		{"a clamped page", "page:integer", `{"page":1}`,
			[]string{`[{"id":1},{"id":2}]`, `[{"id":3}]`, `[{"id":3}]`}, "1 2 3"},
		{"a later start", "offset:integer", `{"offset":8}`,
			[]string{`{"total":9,"items":[{"id":9}]}`, `{"total":9,"items":[]}`}, "9"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			calls := 0
			got, err := walk(t, toolWith(t, tt.inputs), tt.arguments, func(*jsontree.Node) paging.Page {
				calls++
				return body("%s", tt.replies[calls-1])
			})
			if err != nil || strings.Join(got, " ") != tt.want || calls != len(tt.replies) {
				t.Errorf("got %v, %v in %d calls; want %s", got, err, calls, tt.want)
			}
		})
	}
}

func TestAWalkGivesItemsAsTheProfileShapesThem(t *testing.T) {
	w := paging.NewWalk(toolWith(t, "cursor:string"), nil)
	page := body(`{"items":[{"id":1,"salary":5}],"next_cursor":"c"}`)
	page.Reshaped = jsontree.MustParse(`[{"id":1}]`)
	items, err := w.Take(page)
	if got := fmt.Sprint(items, w.Arguments()); err != nil || got != `[{"id":1}] {"cursor":"c"}` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestNextIsRightOrAbsent(t *testing.T) {
	const items = `"items":[{"id":"a"},{"id":"b"}]`
	for _, tt := range []struct{ inputs, arguments, reply, want string }{
		{"cursor:string", "{}", `{"meta":{"next_cursor":"c"},` + items + `}`, `{"cursor":"c"}`},
		{"cursor:string", "{}", `{"next_cursor":"c","has_more":false,` + items + `}`, "null"},
		{"cursor:string", `{"cursor":"c"}`, `{"cursor":"c",` + items + `}`, "null"},
		{"cursor:string", "{}", `{"next_billing_date":"soon",` + items + `}`, "null"},
		{"cursor:string page:integer", "{}", `{"next_page":2,` + items + `}`, `{"page":2}`},
		{"starting_after:string", "{}", `{"has_more":true,` + items + `}`, `{"starting_after":"b"}`},
		{"offset:integer", `{"offset":"4"}`, `{"has_more":true,` + items + `}`, `{"offset":6}`},
		{"page:integer", "{}", `{"has_more":true,` + items + `}`, "null"},
		{"page:integer", "{}", `{` + items + `}`, "null"},
		{"page:integer", "{}", `{"next":"/a?page=2&cursor=x",` + items + `}`, "null"},
		{"limit:integer", "{}", `{"next":"/a/2?limit=2",` + items + `}`, "null"},
	} {
		got := paging.Next(toolWith(t, tt.inputs), jsontree.MustParse(tt.arguments), body("%s", tt.reply))
		if got.String() != tt.want {
			t.Errorf("%s with %s gave %s; want %s", tt.reply, tt.inputs, got, tt.want)
		}
	}
}
