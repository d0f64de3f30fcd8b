package result_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// FuzzReadResult reads a kept reply with any cursor, path, search and fields. The result keeps to its size.
func FuzzReadResult(f *testing.F) {
	f.Add(true, "3.8", "", "", "")
	f.Add(true, "", "$.items[?@.id > 1].user", "ann|É", "login,id")
	f.Add(false, "2", "", "line", "")
	const limit = 2000
	r := rig.New(f, "  /a: {get: {operationId: it}}", "limits: {result_chars: 2000}\ntools: [{operation: it}]")
	r.Quiet = true
	r.Open()
	item := `{"id":2,"user":{"login":"ann"},"text":"é\nü"}`
	bodies := map[bool]string{
		true:  `{"total":9,"items":[` + strings.Repeat(item+",", 99) + item + `],"long":"` + strings.Repeat("é", 3000) + `"}`,
		false: strings.Repeat("a line, é\n", 500),
	}

	f.Fuzz(func(t *testing.T, isJSON bool, cursor, path, search, fields string) {
		r.API.Answer(rig.JSON(200, bodies[isJSON]))
		reading := onward(t, r.Call("it", "").Text)
		r.API.Take()
		arguments, _ := json.Marshal(map[string]any{
			"handle": reading.Handle,
			"cursor": cursor,
			"path":   path,
			"search": search,
			"fields": strings.FieldsFunc(fields, func(r rune) bool { return r == ',' }),
		})
		out := r.Call("read_result", string(arguments))
		rig.Holds(t, out.Text, "!a fault of its own")
		if !utf8.ValidString(out.Text) || utf8.RuneCountInString(rig.Fenced(out.Text)) > limit {
			t.Errorf("the result is %q", out.Text)
		}
	})
}
