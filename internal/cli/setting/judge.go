package setting

import (
	"regexp"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/credential/detect"
	"github.com/toolgate-mcp/toolgate/internal/redact"
)

// shortestKnown is the least length of a known value that is looked for. A shorter one is in many an innocent text.
const shortestKnown = 8

// supplied stands in a text for what a variable or a file will supply.
const supplied = "\x00"

// Judge finds credentials that are written out where a variable belongs.
type Judge struct {
	redactor *redact.Redactor
	// innermost matches a reference that holds no other. Its groups are a variable's name and its default.
	innermost *regexp.Regexp
}

// NewJudge returns a Judge that also knows these values to be credentials.
func NewJudge(secrets ...string) *Judge {
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(secret string) bool { return len(secret) < shortestKnown })
	return &Judge{
		redactor:  redact.New(redact.Rules{Values: secrets}),
		innermost: regexp.MustCompile(`\$\{(?:file:[^{}]*|(\w+)(?::-([^{}]*))?)\}`),
	}
}

// IsCredential reports whether the text written for a key holds a credential itself.
func (j *Judge) IsCredential(key, text string) bool {
	text, hasSecretDefault := j.withDefaults(text)
	if hasSecretDefault || j.HoldsKnown([]byte(text)) {
		return true
	}
	if name, isHeader := strings.CutPrefix(key, "api.headers."); isHeader {
		return j.isCredentialHeader(name, text)
	}
	field := key[strings.LastIndex(key, ".")+1:]
	switch {
	case key == "api.url" && detect.WithoutPathKeys(text) != text:
		return true
	case strings.Contains(key, ".fixed."):
		return (isWrittenOut(text) && detect.Field(field, text)) || j.holdsShape(text)
	case isLoginField(key):
		return (isWrittenOut(text) && detect.WrittenLoginField(field, text)) || j.holdsShape(text)
	case key == CommandKey && j.holdsCredentialOption(text):
		return true
	case KindOf(key) == Secret && key != "server.store":
		// What stands before a colon is a user's name.
		return isWrittenOut(text[strings.Index(text, ":")+1:])
	case strings.ContainsAny(text, " \n"):
		return j.proseHolds(text)
	}
	return j.holdsShape(text)
}

// IsCredentialOption reports whether a word of a command is a credential, going by the word before it,
// as hunter2 is after --password.
func (j *Judge) IsCredentialOption(option, text string) bool {
	name, isOption := strings.CutPrefix(option, "-")
	if !isOption || strings.Contains(name, "=") || strings.HasPrefix(text, "-") {
		return false
	}
	text, _ = j.withDefaults(text)
	return isWrittenOut(text) && detect.Field(strings.TrimPrefix(name, "-"), text)
}

// holdsCredentialOption judges a word of a command such as --password=hunter2 or PASSWORD=hunter2.
func (j *Judge) holdsCredentialOption(word string) bool {
	name, value, _ := strings.Cut(word, "=")
	return isWrittenOut(value) && detect.Field(strings.TrimLeft(name, "-"), value)
}

// TakesCredential reports whether what a file supplies to a key must be taken for a credential.
func TakesCredential(key string) bool {
	field := key[strings.LastIndex(key, ".")+1:]
	if isLoginField(key) {
		return detect.LoginField(field)
	}
	return key == CommandKey || KindOf(key) == Secret || detect.Variable(field, "")
}

func isLoginField(key string) bool {
	return strings.HasPrefix(key, "api.session.json.") || strings.HasPrefix(key, "api.session.form.")
}

// withDefaults returns a text as it reads with no variable set, and whether a secret variable has a default in it.
func (j *Judge) withDefaults(text string) (filled string, hasSecretDefault bool) {
	for {
		reference := j.innermost.FindStringSubmatch(text)
		if reference == nil {
			return text, false
		}
		name := reference[1]
		fallback := reference[2]
		if isWrittenOut(fallback) && detect.Variable(name, fallback) {
			return "", true
		}
		if fallback == "" {
			fallback = supplied
		}
		text = strings.Replace(text, reference[0], fallback, 1)
	}
}

func (j *Judge) isCredentialHeader(name, text string) bool {
	if strings.EqualFold(name, "Cookie") {
		return slices.ContainsFunc(strings.Split(text, ";"), isWrittenOut)
	}
	if isWrittenOut(text) {
		return detect.Header(name, text)
	}
	// The name is accounted for by the variable, so only the look of the rest can tell.
	return detect.Header("", withReferences(text))
}

// proseHolds allows a sentence to speak of a credential, as in "Bearer <key>". A real one has digits.
func (j *Judge) proseHolds(text string) bool {
	text = withReferences(text)
	return countDigits(j.redactor.Text(text)) < countDigits(text)
}

func (j *Judge) holdsShape(text string) bool { return j.Holds(withReferences(text)) }

// withReferences writes what is supplied as a reference again, which package redact knows to be no secret.
func withReferences(text string) string { return strings.ReplaceAll(text, supplied, "${NAME}") }

func isWrittenOut(text string) bool {
	return strings.TrimSpace(text) != "" && !strings.Contains(text, supplied)
}

func countDigits(text string) (count int) {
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
