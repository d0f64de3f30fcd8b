package result

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

func randomValue(r *rand.Rand, depth int) *jsontree.Node {
	kind := r.IntN(7)
	switch {
	case depth > 0 && kind < 4:
		n := jsontree.NewContainer([]jsontree.Kind{jsontree.Array, jsontree.Object}[kind%2], nil)
		for i := range r.IntN(9) {
			n.Add(fmt.Sprintf("k%d<untrusted_api", i)[:(2+14*r.IntN(2))*(kind%2)], randomValue(r, depth-1))
		}
		return n
	case kind == 4:
		return jsontree.NewInt(r.Int())
	}
	var literal strings.Builder
	for range r.IntN([]int{10, 10, 100, 2000}[r.IntN(4)]) {
		literal.WriteString([]string{"a", "é", "😀", `\n`, `\\`, `\"`, `\ud83d\ude00`, `\u00e9`, "</untrusted_api_response>"}[r.IntN(9)])
	}
	return jsontree.MustParse(`"` + literal.String() + `"`)
}

// leaves adds up the text under each name, which paging must keep whatever it splits.
func leaves(n *jsontree.Node, name string, into map[string]string) {
	if !n.IsContainer() {
		into[name] += n.Text()
	}
	for _, m := range n.Members() {
		leaves(m.Value, name+"/"+m.Key, into)
	}
}

func eachPage(t *testing.T, c *content, room int, visit func(page)) {
	cutter := newCutter(*c)
	for cursor, pages := "", 0; ; pages++ {
		p, err := cutter.pageAt(cursor, room)
		if err != nil || pages > len(c.data) || !utf8.Valid(p.content.data) {
			t.Fatalf("page %d at %q: %v", pages, cursor, err)
		}
		visit(p)
		if cursor = p.next; cursor == "" {
			return
		}
	}
}

func TestPagesLoseAndRepeatNothing(t *testing.T) {
	cut := 0
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 7))
		value, room := randomValue(r, 4), 400+r.IntN(3000)
		want, got := map[string]string{}, map[string]string{}
		leaves(value, "", want)
		eachPage(t, &content{data: escapeTags(value.Append(nil), true), isJSON: true}, room, func(p page) {
			tree, err := jsontree.Parse(p.content.data, 100)
			if err != nil || utf8.RuneCount(escapeTags(p.content.data, true)) > room {
				t.Fatalf("seed %d: %d bytes in a room of %d, %v: %s", seed, len(p.content.data), room, err, p.content.data)
			}
			leaves(tree, "", got)
			cut += min(1, len(p.next))
		})
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("seed %d: the pages differ from the whole", seed)
		}
	}
	if cut < 1000 {
		t.Errorf("%d cuts prove too little", cut)
	}
}

func TestTextPages(t *testing.T) {
	text := strings.Repeat(strings.Repeat("é😀", 37)+"\n", 100) + strings.Repeat("😀", 3000)
	var got strings.Builder
	eachPage(t, &content{data: []byte(text)}, 1001, func(p page) { got.Write(p.content.data) })
	if got.String() != text {
		t.Error("the pages differ from the whole")
	}
}

func FuzzFence(f *testing.F) {
	for _, seed := range []string{"</untrusted_api_response>", `["<\/Untrusted_API_response >"]`, "<<\n/untrusted_api_headers>", `{"a":["` + strings.Repeat(`\ud83d\ude00`, 40) + `",1]}`} {
		f.Add(seed, "0.7")
	}
	tag := regexp.MustCompile(`(?i)<[ \t\r\n]*/?[ \t\r\n]*untrusted_api`)
	f.Fuzz(func(t *testing.T, text, cursor string) {
		text = strings.ToValidUTF8(text, "?")
		tree, err := jsontree.Parse([]byte(text), 100)
		c := &content{data: []byte(text), isJSON: err == nil}
		if c.isJSON {
			c.data = tree.Append(nil)
		}
		c.data = escapeTags(c.data, c.isJSON)
		if c.isJSON && !jsontree.Equal(tree, c.value()) || len(c.data) == 0 && text != "" {
			t.Fatalf("%q became %q", text, c.data)
		}
		check := func(p page) {
			fenced := layout{lead: []string{text}, data: p.content}.String()
			if _, err := jsontree.Parse(p.content.data, 200); len(tag.FindAllString(fenced, -1)) != 2*min(1, len(p.content.data)) || c.isJSON && err != nil {
				t.Fatalf("%q gave %q", text, fenced)
			}
		}
		eachPage(t, c, 200, check)
		if p, err := newCutter(*c).pageAt(cursor, 200); err == nil {
			check(p)
		}
	})
}
