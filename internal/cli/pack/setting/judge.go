package setting

import (
	"regexp"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// Judge finds credentials that are written out where a variable belongs.
type Judge struct {
	redactor            *redact.Redactor
	innermost, longWord *regexp.Regexp
}

// NewJudge returns a Judge that also knows these values to be credentials.
func NewJudge(secrets ...string) *Judge {
	const shortest = 8 // a shorter value is in many an innocent text
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(s string) bool { return len(s) < shortest })
	return &Judge{
		redactor:  redact.New(redact.Rules{Values: secrets}),
		innermost: regexp.MustCompile(`\$\{(?:file:[^{}]*|(\w+)(?::-([^{}]*))?)\}`),
		longWord:  regexp.MustCompile(`[A-Za-z0-9+_=]{20,}`),
	}
}

// supplied stands for what a variable or a file supplies.
const supplied = "\x00"

// IsCredential reports whether the text written for a key holds a credential itself.
func (j *Judge) IsCredential(key, text string) bool {
	for j.innermost.MatchString(text) { // until it reads as it does with no variable set
		for _, reference := range j.innermost.FindAllStringSubmatch(text, -1) {
			name, fallback := reference[1], reference[2]
			if isWrittenOut(fallback) && j.NamesSecret(name) {
				return true
			} else if fallback == "" {
				fallback = supplied
			}
			text = strings.Replace(text, reference[0], fallback, 1)
		}
	}
	shown := strings.ReplaceAll(text, supplied, "${NAME}")
	header, isHeader := strings.CutPrefix(key, "api.headers.")
	switch {
	case j.HoldsKnown([]byte(text)), key == "api.url" && profile.WithoutPathKeys(text) != text:
		return true
	case strings.Contains(key, ".fixed."):
		return j.redactor.Field(key[strings.LastIndex(key, ".")+1:], shown) != shown
	case KindOf(key) != Secret && strings.ContainsAny(text, " \n"): // prose may speak of a credential, as in "Bearer <key>"
		return digits(j.redactor.Text(shown)) < digits(shown)
	case KindOf(key) != Secret || key == "server.store":
		return j.Holds(shown)
	case strings.EqualFold(header, "Cookie"):
		return slices.ContainsFunc(strings.Split(text, ";"), isWrittenOut)
	case !isHeader: // what stands before a colon is a user's name
		return isWrittenOut(text[strings.Index(text, ":")+1:])
	case j.isCredentialHeader(header) && isWrittenOut(text):
		return true
	}
	return j.Holds(shown) || slices.ContainsFunc(j.longWord.FindAllString(text, -1), func(word string) bool { return digits(word) > 0 })
}

func isWrittenOut(text string) bool {
	return strings.TrimSpace(text) != "" && !strings.Contains(text, supplied)
}

func digits(text string) (count int) {
	for _, c := range text {
		if '0' <= c && c <= '9' {
			count++
		}
	}
	return count
}

// Holds reports whether text holds something of a credential's shape, or a known value.
func (j *Judge) Holds(text string) bool { return j.redactor.Text(text) != text }

// HoldsKnown reports whether data holds one of the known values.
func (j *Judge) HoldsKnown(data []byte) bool { return j.redactor.Leaks(data) }

// NamesSecret reports whether a field of this name holds a secret.
func (j *Judge) NamesSecret(name string) bool { return j.redactor.SecretKey(name) }

func (j *Judge) isCredentialHeader(name string) bool {
	return j.NamesSecret(name) || slices.ContainsFunc(words.Split(name), func(word string) bool {
		return slices.Contains(strings.Fields("auth authorization authentication jwt key apikey pass pat session signature token"), word)
	})
}
