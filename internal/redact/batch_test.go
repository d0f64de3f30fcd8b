package redact_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/redact"
)

func TestLongListsAreJudgedLikeShortOnes(t *testing.T) {
	document := decode[object](t, `{"s":{
		"Door":{"properties":{"code":{"format":"password"},"codes":{"writeOnly":true},"doors":{"items":{"$ref":"#/s/Door"}}}},
		"Doors":{"items":{"$ref":"#/s/Door"}}}}`)
	for _, tt := range []struct{ name, schema, mediaType, before, item, after string }{
		{"records", "", "", `{"items":[`, `{"name":"Ada","token":"«v4lue»"},`, `{}],"password":"«v4lue»"}`},
		{"flags", "", "", `["x",`, `"--password","«v4lue»","a",`, `"b"]`},
		{"a last pair is no header", "", "", `[[`, `"token","a1",`, `"token","a1"]]`},
		{"under a secret key", "", "", `{"backupCodes":[`, `‹123456›,`, `‹123456›]}`},
		{"a kind that follows", "", "", `{"items":[`, `{"data":{"a":"«eA==»"}},`, `{}],"kind":"SecretList"}`},
		{"a name that follows", "", "", `[{"value":[[`, `"«v4lue»",`, `""]],"name":"DB_PASSWORD"}]`},
		{"a schema's fields", "Door", "", `{"doors":[{"doors":[`, `{"code":‹7›,"a":7},`, `{}]}]}`},
		{"a schema's list", "Door", "", `{"codes":[`, `‹7›,`, `‹7›]}`},
		{"a first line", "Doors", "", `{"doors":[`, `{"code":‹7›},`, "{}]}\n{}"},
		{"columns that follow", "", "", `{"rows":[`, `["Ada",null,"«v4lue»"],`, `[]],"columns":["name","age","password"]}`},
		{"a heading", "", "", `[["name","password"],`, `["Ada","«v4lue»"],`, `[]]`},
		{"members", "", "", `{"data":{`, `"a":"«eA==»",`, `"b":""},"kind":"Secret"}`},
		{"YAML", "", "application/yaml", "data:\n", "  a: «eA==»\n", "kind: Secret\n"},
		{"XML", "", "application/xml", "<a><data>", "<b>«eA==»</b>", "</data><kind>Secret</kind></a>"},
		{"rows", "Doors", "text/csv", "name,token,code\n", "Ada,«v4lue»,«7»\n", ""},
	} {
		var hint redact.Hint
		if tt.schema != "" {
			hint = hintFor(document, object{"$ref": "#/s/" + tt.schema})
		}
		for _, count := range []int{1, 1023, 1024, 1025, 5000} {
			sent, want := marked(tt.before + strings.Repeat(tt.item, count) + tt.after)
			spaced := sent
			if tt.mediaType == "" {
				spaced = strings.ReplaceAll(sent, ",", " , ")
			}
			for _, body := range []string{sent, spaced} {
				if got, _ := redact.New(redact.Rules{}).Body([]byte(body), tt.mediaType, hint); string(got) != want {
					t.Errorf("%s, %d times: got %.100q ... %q", tt.name, count, got, got[max(0, len(got)-100):])
				}
			}
		}
	}
}

func TestLongListsTakeLittleMemory(t *testing.T) {
	const count = 500_000
	for mediaType, body := range map[string]string{
		"application/json":     `{"points":[` + strings.Repeat("[1,2],", count) + "1]}",
		"application/x-ndjson": strings.Repeat(`{"a":1}`+"\n", count),
		"application/xml":      "<password-list>" + strings.Repeat("<a>1</a>", count),
		"application/yaml":     "token_url: a\nitems:\n" + strings.Repeat("- a: 1\n", count),
		"text/yaml":            "token_url: a\n" + strings.Repeat("a: 1\n", count),
		"application/hal+json": `{` + strings.Repeat(`"a":1,`, count) + `"kind":"Secret"}`,
		"text/plain":           `a token {"a":[` + strings.Repeat("[1,2],", count),
		"text/csv":             "a,b\n" + strings.Repeat("1,2\n", count),
	} {
		var before, after runtime.MemStats
		data := []byte(body)
		runtime.ReadMemStats(&before)
		redact.New(redact.Rules{}).Body(data, mediaType, nil)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 4*uint64(len(data)) {
			t.Errorf("%s: %d bytes took %d", mediaType, len(data), used)
		}
	}
}
