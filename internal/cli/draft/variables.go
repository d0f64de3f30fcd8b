package draft

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/credential/detect"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// Variable is one that a draft reads.
type Variable struct {
	Name        string
	Description string
	// Optional says that calls are made without it while it is unset.
	Optional bool

	isSecret bool
}

// variables declares a draft's variables, and puts them in the place of credentials.
type variables struct {
	// prefix is the words of the profile's name, with which each variable's name starts.
	prefix   []string
	declared []Variable
}

// nameFor returns a name that no variable of the draft has yet. It says no word twice.
func (vs *variables) nameFor(purpose string) string {
	parts := slices.Clone(vs.prefix)
	for _, word := range asciiWords(strings.Join(words.Split(purpose), " ")) {
		if !slices.Contains(parts, word) {
			parts = append(parts, word)
		}
	}
	stem := strings.ToUpper(strings.Join(parts, "_"))
	name := stem
	for n := 2; vs.has(name); n++ {
		name = stem + "_" + strconv.Itoa(n)
	}
	return name
}

func (vs *variables) has(name string) bool {
	return slices.ContainsFunc(vs.declared, func(v Variable) bool { return v.Name == name })
}

// declare adds a variable, and returns a reference to it.
func (vs *variables) declare(purpose string, v Variable) string {
	v.Name = vs.nameFor(purpose)
	vs.declared = append(vs.declared, v)
	return "${" + v.Name + "}"
}

func (vs *variables) declareSecret(purpose, description string) string {
	return vs.declare(purpose, Variable{Description: description, isSecret: true})
}

// references matches a text of variables and files alone, such as ${USER}:${PASSWORD}.
var references = regexp.MustCompile(`^(\$\{(\w+|file:[^{}]+)\}:?)+$`)

// isReference reports whether a text holds no value itself.
func isReference(text string) bool {
	return references.MatchString(text)
}

// hasFallback reports whether a text has a ${NAME:-fallback}. The fallback could be a credential.
func hasFallback(text string) bool {
	return strings.Contains(text, ":-")
}

// secret returns the value of a key that takes a credential, as the file is to have it.
func (vs *variables) secret(key, given string) string {
	if isReference(given) {
		return given
	}
	return vs.declareSecret(key[strings.LastIndexByte(key, '.')+1:], "The value of "+key)
}

// header returns a header's value as the file is to have it. One that may be a credential becomes a variable.
func (vs *variables) header(name, given string) string {
	const schemes vocabulary = "bearer basic token"
	if detect.OnlyChoosesFormat(name) && !hasFallback(given) {
		return given
	}
	purpose := strings.TrimPrefix(strings.ToLower(name), "x-")
	scheme, credential, hasScheme := strings.Cut(given, " ")
	if hasScheme && schemes.has(strings.ToLower(scheme)) {
		if isReference(strings.TrimSpace(credential)) {
			return given
		}
		return scheme + " " + vs.declareSecret(purpose, "What follows "+scheme+" in the "+name+" header")
	}
	if isReference(given) {
		return given
	}
	return vs.declareSecret(purpose, "The value of the "+name+" header")
}

// url returns a URL as the file is to have it, with a variable for each part that may be a credential.
// It is split by hand, since net/url refuses a variable in a host and re-encodes one elsewhere.
func (vs *variables) url(purpose, given string) string {
	if isReference(given) {
		return given
	}
	scheme, rest, _ := strings.Cut(given, "://")
	rest, _, _ = strings.Cut(rest, "#")
	rest, query, _ := strings.Cut(rest, "?")
	login, hostAndPath := cutLogin(rest)
	if hasFallback(given) || hostAndPath == "" || mayHoldKey(hostAndPath) {
		return vs.declareSecret(purpose, "The whole "+purpose+", which may hold a credential")
	}

	written := scheme + "://"
	if login != "" && !isReference(login) {
		login = vs.declareSecret(purpose+" login", "The user:password in the "+purpose)
	}
	if login != "" {
		written += login + "@"
	}
	written += hostAndPath
	if query != "" {
		written += "?" + vs.query(purpose, query)
	}
	return written
}

// cutLogin splits user:password@host/path at the @ before the host.
func cutLogin(address string) (login, hostAndPath string) {
	authority, _, _ := strings.Cut(address, "/")
	at := strings.LastIndexByte(authority, '@')
	if at < 0 {
		return "", address
	}
	return address[:at], address[at+1:]
}

// mayHoldKey reports whether a host and path have something in them of a key's shape, as a webhook's have.
func mayHoldKey(hostAndPath string) bool {
	if detect.WithoutPathKeys(hostAndPath) != hostAndPath {
		return true
	}
	return redact.New(redact.Rules{}).Text(hostAndPath) != hostAndPath
}

func (vs *variables) query(purpose, given string) string {
	pairs := strings.FieldsFunc(given, func(r rune) bool { return r == '&' })
	for i, pair := range pairs {
		key, value, hasValue := strings.Cut(pair, "=")
		if !hasValue && !isReference(pair) {
			pairs[i] = vs.declareSecret(purpose+" query", "A part of the query in the "+purpose)
		}
		if hasValue && !isReference(value) && !detect.OnlyChoosesFormat(key) {
			pairs[i] = key + "=" + vs.declareSecret(purpose+" "+key, "The value of "+key+" in the "+purpose)
		}
	}
	return strings.Join(pairs, "&")
}

func writeVariables(out *bytes.Buffer, declared []Variable) {
	if len(declared) > 0 {
		out.WriteString("\nenv:\n")
	}
	for _, v := range declared {
		fmt.Fprintf(out, "  %s:\n    description: %s\n", v.Name, literal(v.Description))
		if v.isSecret {
			out.WriteString("    secret: true\n")
		}
		if v.Optional {
			out.WriteString("    default: \"\"  # calls go without it while it is unset; remove this line to require it\n")
		}
	}
}
