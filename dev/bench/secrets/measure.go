package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/toolgate-mcp/toolgate/internal/redact"
)

type measurer struct {
	redactor *redact.Redactor
	random   *rand.Rand
	show     bool
}

type totals struct {
	files, changed, lostLines int
	planted, removed          int
	bytes                     int
	time                      time.Duration
}

func (m *measurer) measure(paths []string) (totals, error) {
	var t totals
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return t, err
		}
		if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
			continue
		}
		text := strings.TrimPrefix(string(data), "\uFEFF")
		m.measureHarm(&t, path, text)
		if filepath.Ext(path) != ".json" {
			m.measureMisses(&t, path, text)
		}
	}
	return t, nil
}

func (m *measurer) clean(text string) string {
	return string(m.redactor.Verbatim([]byte(text), "text/plain", nil))
}

func (m *measurer) measureHarm(t *totals, path, text string) {
	start := time.Now()
	cleaned := m.clean(text)
	t.time += time.Since(start)
	t.bytes += len(text)
	t.files++
	if cleaned == text {
		return
	}
	t.changed++
	before, after := strings.Split(text, "\n"), strings.Split(cleaned, "\n")
	if len(before) != len(after) {
		t.lostLines++
		m.report("LOST", path, "")
		return
	}
	for i := range before {
		if before[i] != after[i] {
			from := max(0, strings.Index(after[i], redact.Marker)-60)
			m.report("CHANGED", path, strings.TrimSpace(before[i][min(from, len(before[i])):]))
		}
	}
}

// measureMisses plants one secret between two lines of a file.
func (m *measurer) measureMisses(t *totals, path, text string) {
	secret, line := plant(m.random)
	at := m.random.IntN(len(text) + 1)
	at = strings.LastIndexByte(text[:at], '\n') + 1
	if filepath.Ext(path) == ".diff" {
		line = "+" + strings.ReplaceAll(line, "\n", "\n+")
	}
	t.planted++
	if showsPartOf(m.clean(text[:at]+line+"\n"+text[at:]), text, secret) {
		m.report("MISSED", path, line)
		return
	}
	t.removed++
}

// showsPartOf reports whether cleaned has a piece of the secret that the original text lacks.
func showsPartOf(cleaned, original, secret string) bool {
	const piece = 6
	for at := 0; at+piece <= len(secret); at++ {
		part := secret[at : at+piece]
		if strings.Contains(cleaned, part) && !strings.Contains(original, part) {
			return true
		}
	}
	return false
}

func (m *measurer) report(what, path, line string) {
	if m.show {
		fmt.Printf("%s %s: %.130q\n", what, filepath.Base(path), line)
	}
}
