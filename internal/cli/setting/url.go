package setting

import (
	"errors"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/origin"
)

// CheckURL says why a remote server's URL cannot be handed to clients. It never quotes the URL.
func CheckURL(text string) error {
	u, ok := origin.Parse(text)
	switch {
	case !ok || strings.ContainsAny(text, " {}"):
		return errors.New("the server's URL is not an http or https URL; write it as https://host/mcp")
	case u.User != nil || NewJudge().Holds(text):
		return errors.New("the server's URL holds a credential; remove it, since clients sign in by themselves")
	case strings.Contains(text, "#"):
		return errors.New("the server's URL has a #fragment; remove it")
	case !origin.IsSecure(u):
		return errors.New("the server's URL is plain http beyond this machine; use https")
	}
	return nil
}
