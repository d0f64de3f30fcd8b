package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// prose returns seeded words, with the quotes and line breaks that real text has.
func prose(seed, size int) string {
	words := strings.Fields(`the build fails when a branch is renamed after review, and "retry" does not help. ` +
		`Steps: open settings then choose another region; expected 200 but saw an empty page in version 4.2 on every second attempt`)
	random := rand.New(rand.NewPCG(uint64(seed), 1))
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(words[random.IntN(len(words))])
		text.WriteByte("           \n"[random.IntN(12)])
	}
	return strings.TrimSpace(text.String())
}

// issue is about 1 KB of JSON, shaped as trackers give it.
func issue(i int) string {
	return fmt.Sprintf(`{"id":%[1]d,"node_id":"I_kwDO%08[1]x","number":%[2]d,"title":%[3]s,"state":"open","locked":false,`+
		`"url":"https://api.example.com/repos/garden/planner/issues/%[2]d","html_url":"https://example.com/garden/planner/issues/%[2]d",`+
		`"user":{"login":"user%[4]d","id":%[4]d,"avatar_url":"https://avatars.example.com/u/%[4]d?v=4","type":"User","site_admin":false},`+
		`"labels":[{"id":208,"name":"bug","color":"d73a4a","default":true},{"id":311,"name":"needs review","color":"0e8a16","default":false}],`+
		`"assignee":null,"milestone":null,"comments":%[5]d,"created_at":"2026-03-14T09:26:53Z","updated_at":"2026-04-01T17:02:11Z","closed_at":null,`+
		`"reactions":{"total_count":3,"heart":2,"eyes":1},"body":%[6]s}`,
		1_000_000+i, i, encode(prose(i, 40)), i%97, i%13, encode(prose(-i, 270)))
}

// repeat joins items, counted from one, until they are about a size.
func repeat(size int, separator string, item func(i int) string) string {
	var out strings.Builder
	out.WriteString(item(1))
	for i := 2; ; i++ {
		next := item(i)
		if out.Len()+len(next)/2 > size {
			return out.String()
		}
		out.WriteString(separator + next)
	}
}

func (a *api) offerIssues(size int) *reply {
	return a.offer("application/json", `{"serial":`, `,"items":[`+repeat(size, ",", issue)+"]}")
}

// records is a body for the tool send_records, whose schema has a rule for each field.
func records(size int) []byte {
	return []byte(`{"records":[` + repeat(size, ",", func(i int) string {
		return fmt.Sprintf(`{"code":"AB-%06d","count":%d,"price":%d.25,"state":"open","tags":["red","tag%d"],"place":{"shelf":%d,"note":%s}}`,
			i, i%1000, i%90, i, i%40, encode(prose(i, 60)))
	}) + "]}")
}

// planted is the made-up secret in each record of the formats below.
const planted = "hunter2-plum"

// format is a kind of reply that is cleaned in a way of its own.
type format struct {
	name, mediaType string
	// head and opening stand around the serial number. record takes a number, a secret and a note.
	head, opening, record, separator, closing string
}

func formats() []format {
	return []format{
		{"JSON", "application/json", `{"serial":`, `,"items":[`, `{"login":"user%d","password":"%s","note":"%s"}`, ",", "]}"},
		{"JSON lines", "application/x-ndjson", `{"serial":`, "}\n", `{"login":"user%d","password":"%s","note":"%s"}`, "\n", "\n"},
		{"XML", "application/xml", "<users><serial>", "</serial>\n", `<user login="user%d"><password>%s</password><note>%s</note></user>`, "\n", "</users>"},
		{"YAML", "application/yaml", "serial: ", "\nitems:\n", "  - login: user%d\n    password: %s\n    note: %s", "\n", "\n"},
		{"Form", "application/x-www-form-urlencoded", "serial=", "&", "login=user%d&password=%s&note=%s", "&", ""},
		{"CSV", "text/csv", "login,password,note\n", ",,\n", "user%d,%s,%s", "\n", "\n"},
		{"Log text", "text/plain", "serial ", "\n", "09:26:53 INFO login=user%d password=%s note: %s", "\n", "\n"},
	}
}

func (a *api) offerSecrets(f format, size int) *reply {
	note := strings.Repeat("moved the beans to the south bed ", 4) + "today"
	if f.name == "Form" {
		note = strings.ReplaceAll(note, " ", "+")
	}
	return a.offer(f.mediaType, f.head, f.opening+repeat(size, f.separator, func(i int) string { return fmt.Sprintf(f.record, i, planted, note) })+f.closing)
}
