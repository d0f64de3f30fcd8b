// Package origin answers the questions about a URL on which trust depends: is it a web address,
// is it the same origin as another, and does it name this machine.
//
// Every package asks here, so that all give one answer. It judges only the text and resolves no
// name. The address that a connection really goes to is judged in package files.
package origin

import (
	"net"
	"net/netip"
	"net/url"
	"strings"
)

// Origin is a URL's scheme, host and port (RFC 6454). Two spellings of one origin compare equal.
type Origin struct {
	scheme, host, port string
}

// Of returns a URL's origin.
func Of(u *url.URL) Origin {
	o := Origin{
		scheme: strings.ToLower(u.Scheme),
		host:   strings.ToLower(u.Hostname()),
		port:   u.Port(),
	}
	if o.port == defaultPort(o.scheme) {
		o.port = ""
	}
	return o
}

func defaultPort(scheme string) string {
	switch scheme {
	case "http":
		return "80"
	case "https":
		return "443"
	}
	return ""
}

// String returns the origin as a browser writes it in the Origin header, such as https://example.com.
func (o Origin) String() string {
	host := o.host
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	if o.port != "" {
		host += ":" + o.port
	}
	return o.scheme + "://" + host
}

// Same reports whether two URLs have one origin.
func Same(a, b *url.URL) bool {
	return Of(a) == Of(b)
}

// IsURL reports whether text starts with http:// or https://, in any letter case.
// It tells a URL from a file's name, and does not say that the URL is well formed.
func IsURL(text string) bool {
	scheme, _, found := strings.Cut(text, "://")
	return found && isWebScheme(scheme)
}

// IsWeb reports whether u is an http or https URL with a host.
func IsWeb(u *url.URL) bool {
	return isWebScheme(u.Scheme) && u.Hostname() != ""
}

func isWebScheme(scheme string) bool {
	return strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https")
}

// Parse reads an http or https URL with a host. It gives no error, because
// an error would quote the URL, which may hold a credential.
func Parse(text string) (u *url.URL, ok bool) {
	u, err := url.Parse(text)
	if err != nil || !IsWeb(u) {
		return nil, false
	}
	return u, true
}

// Hostname returns an address without its port and without the brackets of IPv6.
// The address may be a Host header, a listener's address or a peer's.
func Hostname(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		return host
	}
	return strings.Trim(address, "[]")
}

// IsLoopback reports whether an address, with or without a port, names this machine.
func IsLoopback(address string) bool {
	host := Hostname(address)
	if strings.EqualFold(host, "localhost") {
		return true
	}
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.Unmap().IsLoopback()
}

// IsSecure reports whether a secret can be sent to u unseen: over https, or over http to this machine.
func IsSecure(u *url.URL) bool {
	if !IsWeb(u) {
		return false
	}
	return strings.EqualFold(u.Scheme, "https") || IsLoopback(u.Host)
}
