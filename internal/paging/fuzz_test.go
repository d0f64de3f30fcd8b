package paging_test

import (
	"errors"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/paging"
	"github.com/toolgate-mcp/toolgate/internal/tool/tooltest"
)

// FuzzPage gives a walk the same reply again and again. It must end, and ask only with the tool's own arguments.
func FuzzPage(f *testing.F) {
	f.Add(`<https://api.example.com/a?page=2&state=open>; rel="next", </a?page=9>; rel=last`, `[{"id":1}]`)
	f.Add(`</a?cursor=0:1>; rel="next"; results="false"`, `{"items":[1,2],"total":3}`)
	f.Add("", `{"data":[{"id":"a"}],"has_more":true,"links":{"next":"/a?filter[size]=2&offset=1"}}`)
	f.Add("", `{"items":[[]],"meta":{"next_cursor":"c2","total_pages":1e400}}`)
	list := tooltest.New(f, `
  /a:
    get:
      operationId: it
      parameters:
        - {name: page, in: query, schema: {type: integer}}
        - {name: offset, in: query, schema: {type: integer}}
        - {name: cursor, in: query, schema: {type: string}}
        - {name: after, in: query, schema: {type: string}}
        - {name: state, in: query, explode: false, schema: {type: array}}
        - {name: filter, in: query, style: deepObject, schema: {type: object}}
        - {name: sudo, in: query, schema: {type: string}}
`, "tools: [{operation: it, omit: [sudo]}]").Tool(f, "it")

	f.Fuzz(func(t *testing.T, link, text string) {
		reply, err := jsontree.Parse([]byte(text), 100)
		if err != nil {
			return
		}
		page := paging.Page{Body: reply, Links: []string{link}}
		for _, change := range paging.Next(list, jsontree.NewObject(), page).Fields() {
			if list.Argument(change.Key) == nil {
				t.Errorf("the next page needs %q, which is no argument", change.Key)
			}
		}
		walk := paging.NewWalk(list, jsontree.NewObject())
		for pages := 0; !walk.Done(); pages++ {
			if pages == 10 {
				t.Fatalf("the walk goes on, with %s", walk.Arguments())
			}
			if _, err := walk.Take(page); err != nil && !errors.Is(err, paging.ErrUnsure) {
				t.Fatal(err)
			}
		}
	})
}
