package redact

import (
	"bytes"
	"encoding/base64"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A look is how much a value resembles a secret, judged by its text alone. Later ones resemble it more.
type look uint8

const (
	looksEmpty     look = iota // a flag, a mask, or a reference to a secret
	looksSentence              // "the reset mail never comes"
	looksPhrase                // "correct horse"
	looksWord                  // "letmein", "next_token"
	looksNumbered              // "hunter2", which could also be a variable
	looksMixed                 // "Summer2031!"
	looksGenerated             // "Hq4tW9bK2mZr"
)

func lookOf(value []byte) look {
	if holdsNothing(value) {
		return looksEmpty
	}
	first, rest := firstWord(value)
	switch {
	case len(rest) == 0:
		return lookOfWord(value)
	case vocabulary().schemes.has(first) && !some(rest, isSpace):
		return lookOfCredential(rest)
	case isSentence(value):
		return looksSentence
	case some(value, isDigit) || contains(first, "="):
		return looksNumbered
	}
	return looksPhrase
}

// lookOfCredential judges what follows the scheme in an Authorization header.
func lookOfCredential(value []byte) look {
	if holdsNothing(value) || vocabulary().schemes.has(value) {
		return looksEmpty
	}
	return lookOfWord(value)
}

func lookOfWord(value []byte) look {
	const shortestMixed = 6
	isShort := len(value) < shortestMixed
	switch {
	case isGenerated(value):
		return looksGenerated
	case isNotation(value):
		return looksPhrase
	case !some(value, isDigit):
		hasSymbolsForDigits := !isShort && some(value, isLetter) && bytes.ContainsAny(value, "!@#$^&") // "p@ssword"
		if hasSymbolsForDigits || isRunOfLetters(value) {
			return looksNumbered
		}
		return looksWord
	case isShort, isIdentifier(value) && !endsInLongNumber(value):
		return looksNumbered
	}
	return looksMixed
}

// isRunOfLetters reports whether a value is too long for a word, and is not words in camel case either.
func isRunOfLetters(value []byte) bool {
	const shortest = 14
	if len(value) < shortest || !all(value, isLetter) {
		return false
	}
	return pieceEnd(value, 0) >= shortest || textureOf(value).percentInWords() < 75
}

// isNotation reports whether a value is mostly punctuation or escapes, as a regular expression is.
func isNotation(value []byte) bool {
	const longestLook = 256
	value = value[:min(len(value), longestLook)]
	marks := 0
	for _, b := range value {
		if isIn(b, `\()[]{}|`) {
			marks++
		}
	}
	if marks == 0 {
		return false
	}
	hasManyMarks := marks >= 3 && 5*marks > len(value)
	isAnchored := value[0] == '^' && lastByte(value) == '$' || startsAt(value, 0, "/^[")
	hasRange := contains(value, "A-Z") || contains(value, "a-z") || contains(value, "0-9")
	hasCharacterClass := hasRange && contains(value, "]") || contains(value, `\w+`)
	return hasManyMarks || isAnchored || hasCharacterClass
}

func firstWord(value []byte) (first, rest []byte) {
	end := skip(value, 0, isNotSpace)
	return value[:end], value[skip(value, end, isSpace):]
}

func isIdentifierByte(b byte) bool { return isAlphanumeric(b) || b == '_' || b == '.' }

// isIdentifier reports whether a value could be a variable, or a field of one.
func isIdentifier(value []byte) bool {
	return len(value) > 0 && !isDigit(value[0]) && all(value, isIdentifierByte)
}

// endsInLongNumber tells "summer31" from "token2" and "sha256".
func endsInLongNumber(value []byte) bool {
	digits := value[skipBack(value, 0, len(value), isDigit):]
	switch string(digits) {
	case "16", "32", "64", "128", "256", "384", "509", "512":
		return false
	}
	return len(digits) >= 2
}

// isSentence reports whether words have the small words of grammar among them.
func isSentence(value []byte) bool {
	const longestLook = 200
	for word := range bytes.FieldsSeq(value[:min(len(value), longestLook)]) {
		if vocabulary().grammar.has(bytes.Trim(word, ".,:;!?()")) {
			return true
		}
	}
	return false
}

// holdsNothing reports whether a value is a setting, or stands in for a secret.
func holdsNothing(value []byte) bool {
	return isAbsent(value) || vocabulary().settings.has(value) || isMask(value) || isPlaceholder(value)
}

// isAbsent reports whether a value is empty, already removed, or only says where a secret is kept.
func isAbsent(value []byte) bool {
	const longestReference = 300
	if startsAt(value, 0, Marker) {
		return len(bytes.TrimSpace(bytes.ReplaceAll(value, []byte(Marker), nil))) == 0
	}
	if len(value) >= longestReference || all(value, isNameByte) {
		return len(value) == 0
	}
	return bytes.ContainsAny(value, "${%<:@") && reference().Match(value)
}

func isMask(value []byte) bool {
	const shortestRun = 3
	if first := byteAt(value, 0); isAlphanumeric(first) && toLower(first) != 'x' {
		return false
	}
	if len(bytes.Trim(value, "*•")) == 0 {
		return true
	}
	return len(value) >= shortestRun && len(bytes.Trim(value, "xX.…-")) == 0
}

// isPlaceholder reports whether a value is one such as YOUR_API_KEY.
func isPlaceholder(value []byte) bool {
	const longest = 40
	if len(value) > longest || some(value, isDigit) || some(value, isSpace) {
		return false
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune("_-[]*", r) }
	for word := range bytes.FieldsFuncSeq(value, isSeparator) {
		if vocabulary().placeholders.has(word) {
			return true
		}
	}
	return false
}

var (
	reference = lazyRegexp(`^(((?i:bearer|basic|token) |\w+=)?(` +
		`\$\{[\w.:/]+\}|\$?\{\{[\w\s.|$"-]+\}\}|\$\([A-Z_][A-Z0-9_]*\)|` + // variables of shells and templates
		`\$?\$([A-Z][A-Z0-9]*(_[A-Z0-9]+)+|TOKEN|PASSWORD|SECRET)|%[A-Z_]{3,}%|@[a-z]+(\.[a-z]+)+@|` +
		`<[A-Za-z _-]+>(:<[A-Za-z _-]+>)?|` + // a gap for the reader to fill
		`arn:aws[\w:/+=.@-]+|op://[\w/ .-]+)\s*)+$`) // addresses in stores of secrets

	// interpolation finds a gap that a program fills: ${a.b}, {name}, #{name}, $name, $(command), %s or %(name)s.
	interpolation = lazyRegexp(`[$#]\{|\{\{|\{\d?\}|<%=|\$\([a-z]+($|[ )])|` +
		`\{[a-zA-Z_][a-zA-Z_.]*(\[.*\]|![rs])?\}|\{[a-zA-Z_][\w.]*\(.*\)\}|` +
		`(^|[ :=])(\$[a-zA-Z_]+|\$\d|%[svqdr]|%\(\w+\)[sr])($|[ :;&@\\])`)

	picture = lazyRegexp(`^https?://[\w./-]+\.(png|svg|gif|jpe?g)(\?v\d+)?$`)
	// objectID matches the ids by which some APIs refer to objects named "authorization".
	objectID     = lazyRegexp(`^([a-z]{2,5}_[A-Za-z0-9]+|[a-z]+)$`)
	versionRange = lazyRegexp(`^((\^|~|[<>]=?|[=~]=|v)? ?` + // an operator
		`\d{1,4}(\.(\d{1,4}|x|\*)){1,2}(-[a-z]+[.\d]*)?` + // a version
		`( |, ?| \|\| | - |$))+$|^[\^~]\d{1,3}$`)
	ticker      = lazyRegexp(`^([a-z]{1,3}|\d)?[A-Z]{2,5}(\.[a-z])?$`) // ETH, stETH, 1INCH, USDC.e
	timestamp   = lazyRegexp(`^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-][\d:]+)?$`)
	uuid        = lazyRegexp(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	secretsName = lazyRegexp(`^([A-Z]+|[A-Z][A-Z0-9]*(_[A-Z0-9]+)+|[a-z]+([_./-][a-z]+)+|[a-z]+([A-Z][a-z]{2,})+)$`)
	publicKey   = lazyRegexp(`^(ssh-(rsa|dss|ed25519)|ecdsa-sha2-\w+) AAAA[\w+/=]+( [\w@.-]+)?$`)
)

func lazyRegexp(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

// isPlainName reports whether a value is a short name without digits, such as that of a column or a file.
func isPlainName(value []byte) bool {
	const longest = 24
	return len(value) > 0 && len(value) <= longest && all(value, isPlainNameByte)
}

func isPlainNameByte(b byte) bool { return isLetter(b) || isIn(b, "_./-") }

func isNumber(value []byte) bool {
	const longestDigits = 40
	value = bytes.TrimPrefix(value, []byte("-"))
	if len(value) == 0 || len(value) >= longestDigits {
		return false
	}
	const longestHex = len("0xffffffffffffffff")
	if startsAt(value, 0, "0x") && len(value) <= longestHex {
		return all(value[len("0x"):], func(b byte) bool { return isHex(b) || b == '_' })
	}
	return numberEnd(value, 0) == len(value) || all(value, isDigit)
}

func isVersionRange(value []byte) bool {
	const longest = 60
	return len(value) <= longest && (isIn(value[0], "^~<>=v") || isDigit(value[0])) && versionRange().Match(value)
}

func isTicker(value []byte) bool {
	return len(value) <= len("wstETH") && ticker().Match(value)
}

func isTimestamp(value []byte) bool {
	return byteAt(value, len("2031")) == '-' && isDigit(value[0]) && timestamp().Match(value)
}

func isPictograph(value []byte) bool {
	r, size := utf8.DecodeRune(value)
	return size == len(value) && r != utf8.RuneError && unicode.Is(unicode.So, r)
}

func isColour(value []byte) bool {
	return len(value) == len("#rrggbb") && value[0] == '#' && all(value[1:], isHex)
}

// isFilePath reports whether a value is a path such as /run/secrets/db.
func isFilePath(value []byte) bool {
	isInFolder := value[0] == '/' && bytes.Count(value, []byte("/")) >= 2
	return isInFolder && all(value, isPlainNameByte) && !isGenerated(value)
}

func isLink(value []byte) bool {
	return (startsAt(value, 0, "https://") || startsAt(value, 0, "http://")) && !some(value, isSpace)
}

// isLogin reports whether a value is "user:password" in base64.
func isLogin(value []byte) bool {
	pair, err := base64.StdEncoding.AppendDecode(nil, value)
	return err == nil && utf8.Valid(pair) && bytes.IndexByte(pair, ':') > 0
}

// isKeyMaterial reports whether a value is long and random enough to be a secret with no name to say so.
func isKeyMaterial(value []byte) bool {
	const shortest, longRun = 16, 32
	if len(value) < shortest || !all(value, func(b byte) bool { return isBase64(b) || b == '.' || b == '~' }) {
		return false
	}
	return isGenerated(value) || len(value) >= longRun && all(value, isAlphanumeric) && !isCamelCase(value)
}

// isCamelCase reports whether a value is several words run together, such as InvalidPasswordError.
func isCamelCase(value []byte) bool {
	if !all(value, isLetter) {
		return false
	}
	t := textureOf(value)
	return t.changes >= 2 && t.percentInWords() >= 80
}

func isMediaType(value []byte) bool {
	return startsAt(value, 0, "application/") && !some(value, isUpper) && !some(value, isDigit)
}

// isGenerated reports whether a value reads like the output of a random generator, not like words and numbers.
func isGenerated(value []byte) bool {
	const shortest, longestLook, longRun = 8, 256, 16
	if len(value) < shortest || some(value, isSpace) || isNotation(value) {
		return false
	}
	value = value[:min(len(value), longestLook)]
	if isTimestamp(value) {
		return false
	}
	t := textureOf(value)
	// The limits were chosen with dev/bench/secrets, on names in real source code.
	isLong := len(value) >= longRun
	isJumbled := t.changes >= 3 && t.percentInWords() < 60           // Hq4tW9bK
	hasTinyPieces := t.changes >= 6 && t.alphanumerics < 3*t.changes // ab1Co2Di3Eu4
	hasManyPieces := t.changes >= 8 && t.alphanumerics < 4*t.changes
	if isJumbled || hasTinyPieces || hasManyPieces {
		return true
	}
	isHexOrBase36 := t.changes >= 2 && all(value, func(b byte) bool { return isLower(b) || isDigit(b) })
	isUnpronounceable := t.percentInWords() < 40 && all(value, isAlphanumeric) && some(value, isLetter)
	return isLong && (isHexOrBase36 || isUnpronounceable)
}

// A texture counts what tells random text from names.
type texture struct {
	alphanumerics int
	inWords       int // the letters that stand in something pronounceable
	changes       int // the places where a word or number follows another with no separator
}

func (t texture) percentInWords() int { return 100 * t.inWords / max(1, t.alphanumerics) }

func textureOf(value []byte) texture {
	var t texture
	for at := 0; at < len(value); {
		end := pieceEnd(value, at)
		if end == at {
			if isIn(value[at], "!#$%&*?@^~") {
				t.changes++
			}
			at++
			continue
		}
		if isAlphanumeric(byteAt(value, at-1)) {
			t.changes++
		}
		t.alphanumerics += end - at
		if isPronounceable(value[at:end]) {
			t.inWords += end - at
		}
		at = end
	}
	return t
}

// pieceEnd returns the end of the number or camel-case word at at.
func pieceEnd(value []byte, at int) int {
	if isDigit(value[at]) {
		return skip(value, at, isDigit)
	}
	capitals := skip(value, at, isUpper)
	if capitals-at <= 1 {
		return skip(value, capitals, isLower)
	}
	if isLower(byteAt(value, capitals)) {
		return capitals - 1 // The last capital begins the next word, as in HTTPServer.
	}
	return capitals
}

func isPronounceable(word []byte) bool {
	const shortest, mostConsonants = 3, 4
	vowels, consonants := 0, 0
	for _, b := range word {
		if isIn(toLower(b), "aeiouy") {
			vowels++
			consonants = 0
			continue
		}
		consonants++
		if consonants > mostConsonants {
			return false
		}
	}
	return len(word) >= shortest && vowels > 0
}
