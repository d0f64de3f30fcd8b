package authserver

import (
	"net/url"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/origin"
)

const longestURI = 512

// parseURI reads an absolute URI that a person can be shown and a browser reads as we do. So it is printable
// ASCII, with no user name, fragment or backslash.
func parseURI(text string) (u *url.URL, ok bool) {
	isUnsafe := func(r rune) bool { return r <= ' ' || r > '~' || r == '\\' || r == '#' }
	if len(text) > longestURI || strings.ContainsFunc(text, isUnsafe) {
		return nil, false
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme == "" || u.User != nil {
		return nil, false
	}
	// An escape in the host would bring in the letters that were just refused.
	return u, !strings.ContainsFunc(u.Host, isUnsafe)
}

// mayRedirectTo reports whether a code may be sent to a URI: over https, to loopback, or to a listed app.
func mayRedirectTo(text string, appSchemes []string) bool {
	u, ok := parseURI(text)
	if !ok {
		return false
	}
	if origin.IsWeb(u) {
		return origin.IsSecure(u)
	}
	return slices.Contains(appSchemes, u.Scheme)
}

// matchesRedirect compares two redirect URIs letter for letter. Only the port on loopback may differ,
// since a native app takes whichever is free (RFC 8252, section 7.3).
func matchesRedirect(registered, given string) bool {
	return withoutLoopbackPort(registered) == withoutLoopbackPort(given)
}

func withoutLoopbackPort(text string) string {
	u, ok := parseURI(text)
	if !ok || u.Scheme != "http" || !origin.IsLoopback(u.Host) || u.Port() == "" {
		return text
	}
	rest, found := strings.CutPrefix(text, "http://"+u.Host)
	if !found {
		return text
	}
	return "http://" + strings.TrimSuffix(u.Host, ":"+u.Port()) + rest
}

// isOnThisComputer reports whether a redirect URI leads to a program on the person's own computer.
func isOnThisComputer(redirectURI string) bool {
	u, ok := parseURI(redirectURI)
	return ok && (!origin.IsWeb(u) || origin.IsLoopback(u.Host))
}

// destinationOf returns the part of a redirect URI by which a person can judge it.
func destinationOf(redirectURI string) string {
	u, ok := parseURI(redirectURI)
	if ok && origin.IsWeb(u) {
		return u.Host
	}
	return redirectURI
}

// withQuery adds parameters to a URI, and leaves those that it has as they are written.
func withQuery(uri string, parameters url.Values) string {
	if strings.Contains(uri, "?") {
		return uri + "&" + parameters.Encode()
	}
	return uri + "?" + parameters.Encode()
}
