// Package detect decides whether a setting is a credential.
//
// Loading a profile, calling the API, drafting, installing and packing all ask here, so a value that
// one of them protects is protected by all. It judges names and what values look like, so it misses a
// short password under an innocent name. A profile says so itself with env.NAME.secret.
package detect

import (
	"regexp"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// The vocabulary. Each list holds lower-case words between spaces.
const (
	// secretWords name a credential whatever its value is.
	secretWords = "password passwd passphrase pass pwd secret token apikey jwt pat " +
		"credential credentials authorization cookie"
	// ambiguousWords name a credential or something harmless, as in WEATHER_KEY and PROJECT_KEY.
	ambiguousWords = "key auth authentication session signature"
	// keyKinds make a credential of the "key" that follows them.
	keyKinds = "api app access secret private license subscription auth"
	// describingWords end the name of a fact about a credential, as in TOKEN_URL.
	describingWords = "id name url uri file path dir type mode header prefix"
	// formatWords end the name of a header or query key that picks a format or a version.
	formatWords = "accept language agent version format group ref"
	// accountWords end the name of a login's field that says who signs in, or how.
	accountWords = "user username login email mail name account role tenant domain realm org organization " +
		"type scope provider method"
)

const (
	// shortestGenerated is the least length of a generated value under a name that hints at a credential.
	shortestGenerated = 8
	// shortestRandom is the least length of a run of letters and digits that is taken for a key by its look alone.
	shortestRandom = 20
)

func isIn(list, word string) bool {
	for listed := range strings.FieldsSeq(list) {
		if listed == word {
			return true
		}
	}
	return false
}

func endsIn(list string, parts []string) bool {
	return len(parts) > 0 && isIn(list, parts[len(parts)-1])
}

// Name reports whether a name ends in a word for a credential, such as X-Auth or WEATHER_KEY.
func Name(name string) bool {
	parts := words.Split(name)
	return endsIn(secretWords, parts) || endsIn(ambiguousWords, parts)
}

// Variable reports whether an environment variable holds a credential, wherever the profile uses it.
// The value may be empty. The name alone then decides.
func Variable(name, value string) bool {
	parts := words.Split(name)
	if endsIn(secretWords, parts) {
		return true
	}
	if endsIn("key", parts) && endsIn(keyKinds, parts[:len(parts)-1]) {
		return true
	}
	return hintsAtCredential(parts) && looksGenerated(value)
}

// Field reports whether a value that the profile gives to a parameter or a body's field is a credential.
func Field(name, value string) bool {
	parts := words.Split(name)
	if endsIn("token", parts) && len(parts) == 1 {
		// Many APIs call a currency or a record's id just "token".
		return looksGenerated(value)
	}
	return Variable(name, value)
}

// LoginField reports whether a variable in a field of a login request is a credential. Each is, but
// for those that name the account: removing "admin" from every reply would damage them.
func LoginField(name string) bool {
	return !endsIn(accountWords, words.Split(name))
}

// WrittenLoginField is [LoginField] for a value that is written out, which may be as harmless as "yes".
func WrittenLoginField(name, value string) bool {
	return Field(name, value) || (LoginField(name) && looksGenerated(value))
}

// Header reports whether a header that is written out, with no variable, is a credential.
func Header(name, value string) bool {
	if Name(name) || holdsRandomRun(value) {
		return true
	}
	if hintsAtCredential(words.Split(name)) && looksGenerated(value) {
		return true
	}
	return redact.New(redact.Rules{}).Field(name, value) != value
}

// OnlyChoosesFormat reports whether a header or query key picks a format or a version, and so holds no credential.
func OnlyChoosesFormat(name string) bool {
	return endsIn(formatWords, words.Split(name))
}

// WithoutPathKeys returns a URL with … for what could be a key in its path, as a webhook has.
func WithoutPathKeys(address string) string {
	hostStart := 0
	if scheme, _, found := strings.Cut(address, "://"); found {
		hostStart = len(scheme) + len("://")
	}
	host, path, hasPath := strings.Cut(address[hostStart:], "/")
	if !hasPath {
		return address
	}
	path = regexp.MustCompile(`[A-Za-z0-9]+`).ReplaceAllStringFunc(path, func(run string) string {
		if isRandomRun(run) {
			return "…"
		}
		return run
	})
	return address[:hostStart] + host + "/" + path
}

// hintsAtCredential reports whether a name has a word for a credential, and is not just about one.
func hintsAtCredential(parts []string) bool {
	if endsIn(describingWords, parts) {
		return false
	}
	return slices.ContainsFunc(parts, func(word string) bool {
		return isIn(secretWords, word) || isIn(ambiguousWords, word)
	})
}

// looksGenerated tells a key such as k3y-5f1c9a7e from a word, a number, a sentence or an address.
func looksGenerated(value string) bool {
	if len(value) < shortestGenerated || strings.Contains(value, " ") || strings.Contains(value, "://") {
		return false
	}
	if len(value) >= shortestRandom {
		return true
	}
	return strings.ContainsFunc(value, isDigit) && strings.ContainsFunc(value, isLetter)
}

func holdsRandomRun(value string) bool {
	endsRun := func(r rune) bool { return !isLetter(r) && !isDigit(r) && !strings.ContainsRune("+_=", r) }
	return slices.ContainsFunc(strings.FieldsFunc(value, endsRun), isRandomRun)
}

func isRandomRun(run string) bool {
	return len(run) >= shortestRandom && strings.ContainsFunc(run, isDigit)
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
