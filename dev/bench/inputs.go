package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// prose returns seeded words, with the quotes and line breaks that real text has.
func prose(seed, size int) string {
	const wordsPerLine = 12
	words := strings.Fields(`the build fails when a branch is renamed after review, and "retry" does not help. ` +
		`Steps: open settings then choose another region; ` +
		`expected 200 but saw an empty page in version 4.2 on every second attempt`)
	random := rand.New(rand.NewPCG(uint64(seed), 1))
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(words[random.IntN(len(words))])
		if random.IntN(wordsPerLine) == wordsPerLine-1 {
			text.WriteByte('\n')
		} else {
			text.WriteByte(' ')
		}
	}
	return strings.TrimSpace(text.String())
}

// issueLayout takes an id, a number, a title, a user's id, a count of comments and a body.
const issueLayout = `{"id":%[1]d,"node_id":"I_kwDO%08[1]x","number":%[2]d,"title":%[3]s,"state":"open","locked":false,` +
	`"url":"https://api.example.com/repos/garden/planner/issues/%[2]d",` +
	`"html_url":"https://example.com/garden/planner/issues/%[2]d",` +
	`"user":{"login":"user%[4]d","id":%[4]d,"avatar_url":"https://avatars.example.com/u/%[4]d?v=4",` +
	`"type":"User","site_admin":false},` +
	`"labels":[{"id":208,"name":"bug","color":"d73a4a","default":true},` +
	`{"id":311,"name":"needs review","color":"0e8a16","default":false}],` +
	`"assignee":null,"milestone":null,"comments":%[5]d,` +
	`"created_at":"2026-03-14T09:26:53Z","updated_at":"2026-04-01T17:02:11Z","closed_at":null,` +
	`"reactions":{"total_count":3,"heart":2,"eyes":1},"body":%[6]s}`

// issue is about 1 KB of JSON, shaped as trackers give it.
func issue(i int) string {
	return fmt.Sprintf(issueLayout, 1_000_000+i, i, encode(prose(i, 40)), i%97, i%13, encode(prose(-i, 270)))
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
	return a.offer(`{"serial":`, `,"items":[`+repeat(size, ",", issue)+"]}")
}

// records is a body for the tool send_records, whose schema has a rule for each field.
func records(size int) []byte {
	const layout = `{"code":"AB-%06d","count":%d,"price":%d.25,"state":"open","tags":["red","tag%d"],` +
		`"place":{"shelf":%d,"note":%s}}`
	record := func(i int) string { return fmt.Sprintf(layout, i, i%1000, i%90, i, i%40, encode(prose(i, 60))) }
	return []byte(`{"records":[` + repeat(size, ",", record) + "]}")
}
