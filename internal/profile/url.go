package profile

import (
	"net/url"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/credential/detect"
)

// A urlPart is the place in a URL at which a variable stands.
type urlPart int

const (
	elsewhere    urlPart = iota
	inPassword           // between the user's name and the @
	inCredential         // another place that looks made for a credential
)

// holdsURL reports whether a setting is a URL, or a part of one.
func holdsURL(setting string) bool {
	switch setting {
	case "api.url", "api.spec", "api.spec_path", "api.oauth.token_url", "api.session.path",
		"server.store", "server.traces":
		return true
	}
	return false
}

// partOf finds a variable's place in a URL from its name, and from the text before and after it.
func partOf(before, name, after string) urlPart {
	if endsBeforePassword(before) && strings.HasPrefix(after, "@") {
		return inPassword
	}
	key, isQueryValue := lastQueryKey(before)
	if isQueryValue && !detect.OnlyChoosesFormat(key) {
		return inCredential
	}
	if detect.Name(name) {
		return inCredential
	}
	return elsewhere
}

// endsBeforePassword reports whether the start of a URL ends like https://user:.
func endsBeforePassword(start string) bool {
	_, authority, hasScheme := strings.Cut(start, "://")
	return hasScheme && strings.HasSuffix(authority, ":") && !strings.Contains(authority, "/")
}

// lastQueryKey returns the key if the start of a URL ends like ?key= or &key=.
func lastQueryKey(start string) (key string, ok bool) {
	_, query, hasQuery := strings.Cut(start, "?")
	if !hasQuery {
		return "", false
	}
	pairs := strings.Split(query, "&")
	return strings.CutSuffix(pairs[len(pairs)-1], "=")
}

// escapePassword percent-encodes a password. It leaves alone one that is encoded already.
func escapePassword(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		text = decoded
	}
	return url.User(text).String()
}
