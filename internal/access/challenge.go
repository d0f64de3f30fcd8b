package access

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// MetadataPath is where RFC 9728 puts a resource's metadata.
const MetadataPath = "/.well-known/oauth-protected-resource"

// Metadata returns the protected resource's metadata, or nil without OAuth.
func (a *Authenticator) Metadata() map[string]any {
	if a.oauth == nil {
		return nil
	}
	settings := a.oauth.settings
	metadata := map[string]any{
		"resource":                 settings.Resource,
		"authorization_servers":    []string{settings.Issuer},
		"bearer_methods_supported": []string{"header"},
	}
	if len(settings.Scopes) > 0 {
		metadata["scopes_supported"] = a.oauth.scopeNames()
	}
	return metadata
}

func insufficientScope(reason string, wanted []string) *Denial {
	return &Denial{Status: http.StatusForbidden, Code: "insufficient_scope", Reason: reason, Scopes: wanted}
}

// DenyTool returns the denial for an OAuth caller whose scopes do not allow a tool of this group. It asks for
// the least scope that would, and for those that the caller has, so that the new token loses nothing.
// It returns nil if the scopes are not what stands in the way, since signing in again would then mend nothing.
func (a *Authenticator) DenyTool(caller *Caller, group string, readOnly bool) *Denial {
	helpful := slices.DeleteFunc(a.oauth.scopeNames(), func(name string) bool {
		return !Allows(a.oauth.settings.Scopes[name], group, readOnly)
	})
	hasHelpful := slices.ContainsFunc(caller.Scopes, func(name string) bool { return slices.Contains(helpful, name) })
	if hasHelpful || len(a.oauth.settings.Scopes) == 0 {
		return nil
	}
	wanted := slices.Clone(caller.Scopes)
	if least := a.oauth.leastScopes(helpful); len(least) > 0 {
		wanted = append(wanted, least[0])
	}
	return insufficientScope("the token's scopes do not allow this tool", wanted)
}

// Challenge returns the WWW-Authenticate header for a denial.
func (a *Authenticator) Challenge(denial *Denial) string {
	parameters := []string{`realm="toolgate"`}
	add := func(name, value string) { parameters = append(parameters, fmt.Sprintf("%s=%q", name, value)) }
	if denial.Code != "" {
		add("error", denial.Code)
		add("error_description", denial.Reason)
	}
	if a.oauth != nil {
		add("resource_metadata", a.oauth.metadataURL())
		if scopes := a.oauth.scopesToAskFor(denial); len(scopes) > 0 {
			add("scope", strings.Join(scopes, " "))
		}
	}
	return "Bearer " + strings.Join(parameters, ", ")
}

func (s *resourceServer) scopesToAskFor(denial *Denial) []string {
	if denial.Scopes != nil {
		return denial.Scopes
	}
	return s.leastScopes(s.scopeNames())
}

func (s *resourceServer) metadataURL() string {
	resource, _ := url.Parse(s.settings.Resource) // the profile has checked it
	return resource.Scheme + "://" + resource.Host + MetadataPath + strings.TrimSuffix(resource.EscapedPath(), "/")
}
