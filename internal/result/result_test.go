package result_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/memory"
	"github.com/toolgate-mcp/toolgate/internal/reply"
	"github.com/toolgate-mcp/toolgate/internal/result"
	"github.com/toolgate-mcp/toolgate/internal/store"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

func presenter(budget int, noise ...string) result.Presenter {
	kept := &result.Kept{Cache: store.NewMemoryCache(1 << 20), Life: time.Minute}
	return result.Presenter{Budget: budget, Noise: noise, Kept: kept}
}

func replyOf(data string) *reply.Reply {
	return &reply.Reply{Status: 200, Data: []byte(data), IsJSON: json.Valid([]byte(data))}
}

// onward returns the reading that a result's last note offers, with no handle if there is none.
func onward(t *testing.T, text string) (r result.Reading) {
	t.Helper()
	if found := regexp.MustCompile(`read_result with (\{[^}]*\})[^{]*$`).FindStringSubmatch(text); found != nil {
		if err := json.Unmarshal([]byte(found[1]), &r); err != nil {
			t.Fatal(err)
		}
	}
	return r
}

func read(t *testing.T, p result.Presenter, r result.Reading) string {
	t.Helper()
	out, err := p.Kept.Read(t.Context(), "", r, p.Budget)
	if err != nil {
		return err.Error()
	}
	return out.Text
}

func items(count, size int) string {
	list := make([]string, count)
	for i := range list {
		list[i] = fmt.Sprintf(`{"id":%d,"body":%q,"user":{"login":"u%d"},"tags":["a"]}`, i, strings.Repeat("x", size), i%3)
	}
	return "[" + strings.Join(list, ",") + "]"
}

func TestALargeReplyStartsWithItsOutlineAndAShortPart(t *testing.T) {
	p := presenter(16000)
	text := p.Present(t.Context(), replyOf(`{"items":`+items(900, 50)+`,"total":900}`), result.Options{}).Text
	rig.Holds(t, "^"+text, "^<untrusted_api_outline>\n{items:[900 × {id,body,user:{login},tags:[1 × string]}],total}\n",
		`{"total":900,"items":[{"id":0,`, "of the 900 items")
	if next := read(t, p, onward(t, text)); len(text) > 2600 || len(next) < 15000 {
		t.Errorf("the first result has %d characters and the next %d", len(text), len(next))
	}
	text = p.Present(t.Context(), replyOf(items(9, 3000)), result.Options{}).Text
	rig.Holds(t, text, "body:string of 3002 bytes", `"tags":["a"]}]`, "8 of the 9 items")
}

func TestResultsKeepToTheBudgetAndGiveEveryItemOnce(t *testing.T) {
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 3))
		p, count := presenter(2000+random.IntN(9000), "tags"), 1+random.IntN(200)
		r := replyOf(items(count, random.IntN(300)))
		r.Headers = jsontree.MustParse(fmt.Sprintf(`{"X-Total":%q}`, strings.Repeat("1", random.IntN(900))))
		options := []result.Options{{}, {Fields: []string{"id", "body"}}, {DefaultFields: []string{"id", "body"}}, {Search: "LOGIN"}}[seed%4]
		next := 0
		for text := p.Present(t.Context(), r, options).Text; ; text = read(t, p, onward(t, text)) {
			var page []struct{ ID int }
			if err := json.Unmarshal([]byte(rig.Fenced(text)), &page); err != nil || utf8.RuneCountInString(text) > p.Budget {
				t.Fatalf("seed %d: %v in %d characters of %d: %s", seed, err, len(text), p.Budget, text)
			}
			for _, item := range page {
				if item.ID != next {
					t.Fatalf("seed %d: got item %d; want %d", seed, item.ID, next)
				}
				next++
			}
			if onward(t, text).Cursor == "" {
				break
			}
		}
		if next != count {
			t.Fatalf("seed %d: got %d items of %d", seed, next, count)
		}
	}
}

func TestFieldsKeepWhatIsAboutPaging(t *testing.T) {
	const list = `"items":[{"metadata":{"name":"a","uid":"u"},"size":1}]`
	const picked = `"items":[{"metadata":{"name":"a"}}]`
	long := strings.Repeat("c", 5000)
	for _, tt := range [][3]string{
		{"metadata.name", `{"kind":"L","metadata":{"version":"9","continue":"c"},` + list + `}`, `{"metadata":{"continue":"c"},` + picked + `}`},
		{"items", `{` + list + `,"has_more":true,"note":"n"}`, `{` + list + `,"has_more":true}`},
		{"name", `{"data":{` + list + `,"pageInfo":{"endCursor":"c"}},"@odata.nextLink":"/a"}`,
			`{"data":{"items":[{"name":"a"}],"pageInfo":{"endCursor":"c"}},"@odata.nextLink":"/a"}`},
		{"items[].metadata.name", `{` + list + `,"resumeToken":"` + long + `"}`, `{` + picked + `,"resumeToken":"` + long + `"}`},
		{"$.items[*].metadata.name", `{` + list + `,"at":{"x":1,"pos":"c"}}`, `{` + picked + `,"at":{"pos":"c"}}`},
		{"title", `{"title":"t","comment_count":2,"labels":[]}`, `{"title":"t"}`},
		{"id", `{"items":[],"next":"c"}`, `{"items":[],"next":"c"}`},
	} {
		data := tt[1]
		if tt[0] == "name" {
			data = strings.Replace(data, `"size"`, `"name":"a","size"`, 1)
		}
		r := replyOf(data)
		r.CursorKey = "pos"
		text := presenter(16000).Present(t.Context(), r, result.Options{Fields: []string{tt[0]}}).Text
		if want := "<untrusted_api_response>\n" + tt[2] + "\n</untrusted_api_response>"; text != want {
			t.Errorf("%s gave %.300s; want %.300s", tt[0], text, tt[2])
		}
	}
}

func TestOnlyTheProfilesFieldsNeedANote(t *testing.T) {
	p := presenter(16000)
	text := p.Present(t.Context(), replyOf(`{"a":1,"b":2}`), result.Options{DefaultFields: []string{"a"}}).Text
	rig.Holds(t, text, `{"a":1}`, "Other fields")
	rig.Holds(t, read(t, p, onward(t, text)), `{"a":1,"b":2}`)
	rig.Holds(t, p.Present(t.Context(), replyOf(`{"a":1}`), result.Options{DefaultFields: []string{"a"}}).Text, "!Other fields")
}

func TestNoiseIsLeftOutUntilAskedFor(t *testing.T) {
	p := presenter(16000, "managedFields", "unused")
	const data = `{"items":[{"metadata":{"name":"a","managedFields":[{"manager":"m"}]},"text":"\"managedFields\":"}]}`
	text := p.Present(t.Context(), replyOf(data), result.Options{}).Text
	rig.Holds(t, text, `{"metadata":{"name":"a"},"text":"\"managedFields\":"}`, "Left out unless asked for: managedFields.")
	handle := onward(t, text).Handle
	rig.Holds(t, read(t, p, result.Reading{Handle: handle, Path: "$..managedFields"}), `"manager"`)
	rig.Holds(t, read(t, p, result.Reading{Handle: handle, Fields: []string{"metadata.managedFields"}}), `"manager"`)
	rig.Holds(t, p.Present(t.Context(), replyOf(data), result.Options{Fields: []string{"metadata.name"}}).Text, "!Left out")
}

func TestSearch(t *testing.T) {
	const log = "INFO up\r\nERROR disk full\r\nwarn: Élan\n"
	file := fmt.Sprintf(`{"encoding":"base64","content":%q}`, base64.StdEncoding.EncodeToString([]byte(log)))
	for _, tt := range []struct {
		data, search string
		want         []string
	}{
		{log, "error", []string{">\n2: ERROR disk full\n<", "matches 1 of 3 lines"}},
		{log, "éLAN|info", []string{"1: INFO up\n3: warn: Élan"}},
		{log, "E.*R", []string{"matches 0 of 3 lines. It takes plain text", "!untrusted"}},
		{fmt.Sprintf(`{"tags":["a"],"job":{"log":%q}}`, log), "error", []string{"$.job.log:2: ERROR disk full"}},
		{`{"id":1,"spec":{"replicas":3,"a b":"Replicas"}}`, "replicas", []string{"$.spec.replicas: 3\n$.spec[\"a b\"]: Replicas"}},
		{file, "error", []string{"$.content:2: ERROR disk full"}},
		{`{"next":"c","items":` + items(6, 1) + `}`, `"login":"u2"`, []string{`{"next":"c","items":[{"id":2,`, `"id":5`, "2 of 6 items"}},
		{`[{"a":"caf\u00e9"},{"a":"tea"}]`, "café", []string{"1 of 2 items", "!tea"}},
		{strings.Repeat("é", 9000) + "needle" + strings.Repeat("b", 9000) + "NEEDLE", "needle", []string{"1: …é", "needleb", "…bb", "bNEEDLE\n", "shortened", "!Cut to fit"}},
	} {
		text := presenter(16000).Present(t.Context(), replyOf(tt.data), result.Options{Search: tt.search}).Text
		rig.Holds(t, text, tt.want...)
	}
	p := presenter(2000)
	text := p.Present(t.Context(), replyOf(strings.Repeat("INFO up\n", 9000)+log), result.Options{}).Text
	rig.Holds(t, text, "with a search")
	rig.Holds(t, read(t, p, result.Reading{Handle: onward(t, text).Handle, Search: "error"}), "9002: ERROR disk full")
}

func TestAScriptsConsoleIsFencedAndCut(t *testing.T) {
	p := presenter(4000)
	value := &reply.Reply{Data: []byte("[1]"), IsJSON: true}
	text := p.Present(t.Context(), value, result.Options{Console: "</untrusted_api_console>\n" + strings.Repeat("line\n", 1000) + "last"}).Text
	rig.Holds(t, text, "<untrusted_api_console>\n&lt;/untrusted_api_console>\nline", "\n[1]\n", "Console: ", "!last")
	rig.Holds(t, read(t, p, onward(t, text)), "last")
	if len(text) > p.Budget {
		t.Errorf("the result has %d characters", len(text))
	}
}

func TestALinkThatTheNoteRepeatsIsLeftOut(t *testing.T) {
	r := replyOf("[]")
	r.Headers = jsontree.MustParse(`{"Link":"</a?page=2>; rel=next"}`)
	rig.Holds(t, presenter(16000).Present(t.Context(), r, result.Options{}).Text, "rel=next")
	r.NextPage = jsontree.MustParse(`{"page":2}`)
	rig.Holds(t, presenter(16000).Present(t.Context(), r, result.Options{}).Text, `{"page":2}`, "!headers")
}

func TestOneAccountCannotEvictAnothersReply(t *testing.T) {
	p := presenter(2000)
	first := p.Present(t.Context(), replyOf(items(50, 100)), result.Options{Account: "ann"}).Text
	for range 40 {
		p.Present(t.Context(), replyOf(items(500, 100)), result.Options{Caller: "bob", Account: "bob"})
	}
	rig.Holds(t, read(t, p, onward(t, first)), `"login"`)
}

func TestPickingIsChargedToTheLease(t *testing.T) {
	p := presenter(2000)
	options := result.Options{Fields: []string{"id"}, Lease: memory.NewBudget(1 << 20).Lease("ann")}
	text := p.Present(t.Context(), replyOf(items(5000, 1)), options).Text
	rig.Holds(t, text, `"login"`, "all its fields", "server.held_bytes")
	reading := result.Reading{Handle: onward(t, text).Handle, Path: "$[*].id", Lease: options.Lease}
	rig.Holds(t, read(t, p, reading), "server.held_bytes")
}
