package restore_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/restore"
)

func clean(body []byte) []byte {
	return redact.New(redact.Rules{}).Verbatim(body, "application/json", nil)
}

// apply takes JSON in which § is the marker.
func apply(stored, edited string) (*restore.Restored, error) {
	edit := restore.Edit{Body: jsontree.MustParse(strings.ReplaceAll(edited, "§", redact.Marker)), Address: []string{"DB_TOKEN"}}
	return restore.Apply(edit, restore.Resource{Body: []byte(stored), Clean: clean})
}

func file(text string) string {
	text = strings.ReplaceAll(text, "§", redact.Marker)
	return `{"content":"` + base64.StdEncoding.EncodeToString([]byte(text)) + `"}`
}

func TestValuesGoBack(t *testing.T) {
	for _, tt := range []struct{ name, stored, edited, want string }{
		{"a field", `{"a":1,"password":"s1","otp":1234}`, `{"a":2,"password":"§","otp":"§"}`, `{"a":2,"password":"s1","otp":1234}`},
		{"a line", `{"c":"a=1\npassword=s1\n"}`, `{"c":"b=2\na=3\npassword=§\n"}`, `{"c":"b=2\na=3\npassword=s1\n"}`},
		{"the line of the secret", `{"u":"pg://a:s1@db/x"}`, `{"u":"pg://a:§@db/y"}`, `{"u":"pg://a:s1@db/y"}`},
		{"JSON in a string", `{"c":"{\"a\":1,\"token\":\"s1\"}"}`, `{"c":"{\"a\":2,\"token\":\"§\"}"}`, `{"c":"{\"a\":2,\"token\":\"s1\"}"}`},
		{"base64", file("DEBUG=0\r\nDB_PASSWORD=s1\r\n"), file("DEBUG=1\r\nDB_PASSWORD=§\r\n"), file("DEBUG=1\r\nDB_PASSWORD=s1\r\n")},
		{"a text", "a: 1\npassword: s1\n", `"a: 2\npassword: §\n"`, `"a: 2\npassword: s1\n"`},
		{"a section is deleted", `{"c":"[a]\npassword=s1\n[b]\npassword=s2\n"}`, `{"c":"[b]\npassword=§\n"}`, `{"c":"[b]\npassword=s2\n"}`},
		{"items are reordered",
			`{"e":[{"name":"A_TOKEN","value":"s1"},{"name":"B_TOKEN","value":"s2"}]}`,
			`{"e":[{"name":"B_TOKEN","value":"§","x":1},{"name":"A_TOKEN","value":"§"}]}`,
			`{"e":[{"name":"B_TOKEN","value":"s2","x":1},{"name":"A_TOKEN","value":"s1"}]}`},
		{"a list grows", `{"backupCodes":["s1","s2"]}`, `{"backupCodes":["§","§","s3"]}`, `{"backupCodes":["s1","s2","s3"]}`},
		{"the read has an envelope", `{"user":{"a":1,"password":"s1"}}`, `{"a":2,"password":"§"}`, `{"a":2,"password":"s1"}`},
		{"the name is in the path", `{"key":"DB_TOKEN","value":"s1"}`, `{"value":"§"}`, `{"value":"s1"}`},
	} {
		restored, err := apply(tt.stored, tt.edited)
		if err != nil {
			t.Errorf("%s: %v", tt.name, err)
		} else if restored.Body.String() != tt.want || strings.Contains(restored.Hide(restored.Body).String(), "s1") {
			t.Errorf("%s: got %s, shown as %s", tt.name, restored.Body, restored.Hide(restored.Body))
		}
	}
}

func TestRefusalsNameThePlace(t *testing.T) {
	for _, tt := range []struct{ name, stored, edited, place string }{
		{"another field", `{"a":"x","password":"s1"}`, `{"password":"§","a":"§"}`, "a holds"},
		{"another name in a line", `{"c":"a=1\npassword=s1"}`, `{"c":"a=1\nnote=§"}`, "line 2 of c holds"},
		{"a copy of a line", `{"c":"password=s1\n"}`, `{"c":"password=§\npassword=§\n"}`, "line 1 of c holds"},
		{"a renamed variable", `{"name":"A_TOKEN","value":"s1"}`, `{"name":"A","value":"§"}`, "value holds"},
		{"a field that the API may ignore", `{"name":"A_TOKEN","value":"s1"}`, `{"name":"A","value":"§","masked":true}`, "value holds"},
		{"a flag that is left out", `{"masked":true,"value":"s1"}`, `{"value":"§"}`, "value holds"},
		{"a renamed line above", `{"c":"- name: A_TOKEN\n  value: s1"}`, `{"c":"- name: A\n  value: §"}`, "c holds"},
		{"which of two lines", `{"c":"- password: s1\n- password: s2"}`, `{"c":"- password: §"}`, "c holds"},
		{"which of two items", `{"backupCodes":["s1","s2"]}`, `{"backupCodes":["§"]}`, "backupCodes[0] holds"},
		{"another version", `{"sha":"1","password":"s1"}`, `{"sha":"2","password":"§"}`, "another sha"},
		{"another mark", `{"a":"x"}`, `{"a":"[toolgate:elided]"}`, "a holds"},
		{"a key", `{"a":"x"}`, `{"§":"x"}`, "a key in the body"},
	} {
		if restored, err := apply(tt.stored, tt.edited); err == nil {
			t.Errorf("%s: got %s", tt.name, restored.Body)
		} else if !strings.Contains(err.Error(), tt.place) || strings.Contains(err.Error(), "s1") {
			t.Errorf("%s: %v", tt.name, err)
		}
	}
}

// inStrings returns JSON with an escaped mark, written into a string so many times.
func inStrings(times int) string {
	text := `["\u0074oolgate:redacted"]`
	for range times {
		text = jsontree.NewString(text).String()
	}
	return text
}

func TestMarksAreFoundInEveryEncoding(t *testing.T) {
	for _, text := range []string{
		`["[toolgate:redacted]"]`, `{"a":"[toolgate:image]"}`, `"x=%5Btoolgate%3Aredacted%5D"`, `"[\"\\u0074oolgate:redacted\"]"`,
		`{"[toolgate:redacted]":1}`, file("§"), file("a§"), file("ab§"), `"W3Rvb2xnYXRl\nOnJlZGFjdGVkXQ=="`,
		`["\\","\u0074oolgate:redacted"]`, `["\\toolgate:redacted"]`, inStrings(1), inStrings(3), inStrings(6),
	} {
		if _, found := restore.FindMark(jsontree.MustParse(text)); !found {
			t.Errorf("no mark was found in %s", text)
		}
	}
	if place, found := restore.FindMark(jsontree.MustParse(`{"image":"toolgate:image-2"}`)); found {
		t.Errorf("a mark was found in %s", place)
	}
}

func TestPatchCannotCopyASecret(t *testing.T) {
	resource := restore.Resource{Body: []byte(`{"data":{"password":"s1","a":"b"},"env":[{"value":"x"},{"name":"A_TOKEN","value":"s2"}]}`), Clean: clean}
	for from, isRefused := range map[string]bool{"/data/password": true, "/data": true, "/env/0/value": true, "/data/a": false} {
		patch := jsontree.MustParse(`[{"op":"copy","from":"` + from + `","path":"/note"}]`)
		if err := restore.CheckSources(patch, resource); (err != nil) != isRefused {
			t.Errorf("from %s: %v", from, err)
		}
	}
}

// An agent edits a file at random, several times over. Whatever is accepted, a read shows no secret.
func TestNoRestoredValueCanBeReadBack(t *testing.T) {
	const original = "[db]\nhost = a\npassword = s3cone\nurl = pg://a:s3ctwo@db/x\nenv:\n- name: API_TOKEN\n  value: s3cthree\n" +
		"<secret>s3cfour</secret>\n{\"token\": \"s3cfive\"}\nkey: |\n  apiKey: s3csix\n"
	insertions := []string{"\n", " ", "#", "\"", "x", "${", "}", "errors:\n", "def f():\n", "import os\n", " is not set", "(", redact.Marker, "page_", "<!--"}
	accepted := 0
	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 3))
		stored := jsontree.NewObject(jsontree.Member{Key: "c", Value: jsontree.NewString(original)})
		for range 3 {
			text := jsontree.MustParse(string(clean(stored.Append(nil)))).Get("c").Text()
			at := random.IntN(len(text))
			switch lines := strings.Split(text, "\n"); random.IntN(3) {
			case 0:
				text = text[:at] + insertions[random.IntN(len(insertions))] + text[at:]
			case 1:
				text = text[:at] + text[min(len(text), at+1+random.IntN(8)):]
			default:
				i := random.IntN(len(lines))
				line := lines[i]
				lines = slices.Delete(lines, i, i+1)
				text = strings.Join(slices.Insert(lines, random.IntN(len(lines)+1), line), "\n")
			}
			restored, err := apply(stored.String(), fmt.Sprintf(`{"c":%s}`, jsontree.NewString(text)))
			if err != nil {
				continue
			}
			accepted++
			stored = restored.Body
			if shown := string(clean(stored.Append(nil))); strings.Contains(shown, "s3c") {
				t.Fatalf("seed %d: a read shows %s", seed, shown)
			}
		}
	}
	if accepted < 2000 {
		t.Errorf("only %d edits were accepted", accepted)
	}
}
