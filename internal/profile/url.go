package profile

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/words"
)

// A urlPart is the place in a URL at which a variable stands.
type urlPart int

const (
	elsewhere urlPart = iota
	password
	credential // another part that looks made for one
)

func holdsURL(setting string) bool {
	return slices.Contains([]string{"api.url", "api.spec", "api.spec_path", "api.oauth.token_url", "server.store", "server.traces"}, setting)
}

// partOf judges a variable by its name, and by the text before and after it.
func partOf(before, name, after string) urlPart {
	_, authority, hasScheme := strings.Cut(before, "://")
	key, isValue := strings.CutSuffix(before[strings.LastIndexAny(before, "?&")+1:], "=")
	switch {
	case hasScheme && strings.HasSuffix(authority, ":") && !strings.Contains(authority, "/") && strings.HasPrefix(after, "@"):
		return password
	case isValue && strings.Contains(before, "?") && !OnlyChoosesFormat(key), endsInWord(name, "key", "token", "secret", "password"):
		return credential
	}
	return elsewhere
}

// escapePassword leaves alone one that is escaped already.
func escapePassword(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		text = plain
	}
	return url.User(text).String()
}

// OnlyChoosesFormat reports whether a header or query key picks a format or a version, and so holds no credential.
func OnlyChoosesFormat(name string) bool {
	return endsInWord(name, "accept", "language", "agent", "version", "format", "group", "ref")
}

func endsInWord(name string, endings ...string) bool {
	parts := words.Split(name)
	return len(parts) > 0 && slices.Contains(endings, parts[len(parts)-1])
}

// WithoutPathKeys returns a URL with … for what could be a key in its path, as a webhook has.
func WithoutPathKeys(address string) string {
	start := strings.Index(address, "://") + 1
	if start > 0 {
		start += len("//")
	}
	host, path, hasPath := strings.Cut(address[start:], "/")
	if !hasPath {
		return address
	}
	return address[:start] + host + "/" + regexp.MustCompile(`[A-Za-z0-9]{20,}`).ReplaceAllStringFunc(path, func(run string) string {
		if strings.ContainsAny(run, "0123456789") {
			return "…"
		}
		return run
	})
}
