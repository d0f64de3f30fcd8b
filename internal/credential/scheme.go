package credential

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// checkScheme returns why the value that api.credentials gives under an id cannot be used, or nil.
func checkScheme(id, value string, schemes map[string]openapi.Scheme) error {
	scheme, isKnown := schemes[id]
	if !isKnown {
		return fmt.Errorf("api.credentials: the document has no security scheme %q%s", id, schemeAdvice(id, schemes))
	}
	if isDigest(scheme) && value != "" && !strings.Contains(value, ":") {
		return fmt.Errorf("api.credentials.%s is for a digest scheme; write it as user:password", id)
	}
	return nil
}

func schemeAdvice(id string, schemes map[string]openapi.Scheme) string {
	known := slices.Sorted(maps.Keys(schemes))
	if len(known) == 0 {
		return "; it has none, so use api.headers"
	}
	if suggestion := words.Suggest(id, known); suggestion != "" {
		return suggestion
	}
	return "; it has " + strings.Join(known, ", ")
}

// chooseSchemes returns the first of an operation's alternatives that the profile can meet.
// If it can meet none, it returns what the profile has of any, since documents often ask for too much.
func chooseSchemes(op *openapi.Operation, have map[string]string) []string {
	if len(have) == 0 || op == nil {
		return nil
	}
	lacks := func(id string) bool { return have[id] == "" }
	alternatives, isStated := op.Security()
	if !isStated {
		alternatives = [][]string{slices.Sorted(maps.Keys(have))}
	}
	for _, ids := range alternatives {
		if len(ids) > 0 && !slices.ContainsFunc(ids, lacks) {
			return ids
		}
	}
	return slices.DeleteFunc(slices.Concat(alternatives...), lacks)
}

// addScheme puts a value where its security scheme says.
func (p *Provider) addScheme(c *Credentials, scheme openapi.Scheme, value string) {
	switch {
	case scheme.Kind == "basic":
		c.header.Set(scheme.Name, basic(value))
		c.Secrets = append(c.Secrets, lastWord(basic(value)))
		c.addPasswordOf(value)
	case isDigest(scheme):
		c.digest = &digestLogin{pair: value, challenge: &p.challenge}
		c.addPasswordOf(value)
	case scheme.Kind == "bearer":
		c.header.Set(scheme.Name, withPrefix(scheme.AuthScheme, value))
	case scheme.In == openapi.InQuery:
		if c.query == nil {
			c.query = url.Values{}
		}
		c.query.Set(scheme.Name, value)
	case scheme.In == openapi.InCookie:
		c.cookies = append(c.cookies, &http.Cookie{Name: scheme.Name, Value: value})
	default:
		c.header.Set(scheme.Name, value)
	}
}

// addPasswordOf lists the password of user:password as a secret by itself.
func (c *Credentials) addPasswordOf(pair string) {
	if _, password, _ := strings.Cut(pair, ":"); password != "" {
		c.Secrets = append(c.Secrets, password)
	}
}
