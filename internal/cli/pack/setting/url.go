package setting

import (
	"errors"
	"net/netip"
	"net/url"
	"strings"
)

// CheckURL says why a remote server's URL cannot be handed to clients. It never quotes the URL.
func CheckURL(text string) error {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" || strings.ContainsAny(text, " {}"):
		return errors.New("the server's URL is not an http or https URL; write it as https://host/mcp")
	case u.User != nil || NewJudge().Holds(text):
		return errors.New("the server's URL holds a credential; remove it, since clients sign in by themselves")
	case strings.Contains(text, "#"):
		return errors.New("the server's URL has a #fragment; remove it")
	case u.Scheme == "http" && !IsLoopback(u):
		return errors.New("the server's URL is plain http beyond this machine; use https")
	}
	return nil
}

// IsLoopback reports whether a URL names the machine that reads it.
func IsLoopback(u *url.URL) bool {
	address, _ := netip.ParseAddr(u.Hostname())
	return u.Hostname() == "localhost" || address.IsLoopback()
}
