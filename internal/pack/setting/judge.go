package setting

import (
	"regexp"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// Judge finds credentials that are written out where a variable belongs.
type Judge struct {
	redactor                    *redact.Redactor
	opening, fallback, longWord *regexp.Regexp
}

// NewJudge returns a Judge that also knows these values to be credentials.
func NewJudge(secrets ...string) *Judge {
	const shortest = 8 // a shorter value is in many an innocent text
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(s string) bool { return len(s) < shortest })
	return &Judge{
		redactor: redact.New(redact.Rules{Values: secrets}),
		opening:  regexp.MustCompile(`\$\{file:[^}]*|\$\{\w+(:-)?`),
		fallback: regexp.MustCompile(`\$\{(\w+):-[^$}]`),
		longWord: regexp.MustCompile(`[A-Za-z0-9+_=]{20,}`),
	}
}

// IsCredential reports whether the text written for a key holds a credential itself.
func (j *Judge) IsCredential(key, text string) bool {
	literal := strings.ReplaceAll(j.opening.ReplaceAllString(text, ""), "}", "")
	isWrittenOut := strings.TrimSpace(literal) != "" && (!j.opening.MatchString(text) || j.fallback.MatchString(text))
	header, isHeader := strings.CutPrefix(key, "api.headers.")
	fallbacks := j.fallback.FindAllStringSubmatch(text, -1)
	switch {
	case slices.ContainsFunc(fallbacks, func(match []string) bool { return j.NamesSecret(match[1]) }), fallbacks != nil && j.Holds(literal):
		return true
	case strings.Contains(key, ".fixed.") && isWrittenOut:
		return j.redactor.Field(key[strings.LastIndex(key, ".")+1:], literal) != literal
	case KindOf(key) != Secret || key == "server.store":
		return j.Holds(text)
	case isWrittenOut && (!isHeader || j.isCredentialHeader(header)):
		return true
	}
	return j.Holds(text) || slices.ContainsFunc(j.longWord.FindAllString(literal, -1), func(word string) bool { return strings.ContainsAny(word, "0123456789") })
}

// Holds reports whether free text holds something of a credential's shape, or a known value.
func (j *Judge) Holds(text string) bool { return j.redactor.Text(text) != text }

// HoldsKnown reports whether data holds one of the known values.
func (j *Judge) HoldsKnown(data []byte) bool { return j.redactor.Leaks(data) }

// NamesSecret reports whether a field of this name holds a secret.
func (j *Judge) NamesSecret(name string) bool { return j.redactor.SecretKey(name) }

func (j *Judge) isCredentialHeader(name string) bool {
	return j.NamesSecret(name) || slices.ContainsFunc(words.Split(name), func(word string) bool {
		return slices.Contains(strings.Fields("auth authorization authentication cookie jwt key apikey pass pat session signature token"), word)
	})
}
