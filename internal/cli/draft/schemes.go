package draft

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
)

// writeCredentials writes a login or a variable for each security scheme that the entries need.
// The other schemes become comments.
func (a *apiSection) writeCredentials(entries []*entry) {
	schemes := a.document.Schemes()
	if len(schemes) == 0 {
		a.writeCredentialHint()
		return
	}
	needed := a.neededSchemes(schemes, entries)
	for _, s := range schemes {
		// A profile has at most one login.
		if needed[s.ID] && !a.hasGivenLogin() && a.writeLogin(s, entries) {
			delete(needed, s.ID)
			break
		}
	}

	unmet := slices.DeleteFunc(slices.Clone(schemes), a.isGiven)
	if len(unmet) == 0 && len(a.credentials) == 0 {
		return
	}
	a.printf("  credentials:  # by the document's security schemes\n")
	for _, id := range slices.Sorted(maps.Keys(a.credentials)) {
		value := a.variables.secret("api.credentials."+id, a.credentials[id])
		a.printf("    %s: %s\n", scalar(id), scalar(value))
	}
	for _, s := range unmet {
		if needed[s.ID] {
			purpose, description := describeScheme(s)
			reference := a.variables.declare(purpose, Variable{Description: description, Optional: true, isSecret: true})
			a.printf("    %s: %s\n", scalar(s.ID), reference)
		}
	}
	for _, s := range unmet {
		if !needed[s.ID] {
			purpose, description := describeScheme(s)
			a.printf("    # %s: ${%s}%s\n", scalar(s.ID), a.variables.nameFor(purpose), trailingComment(description))
		}
	}
}

func (a *apiSection) writeCredentialHint() {
	if len(a.headers) > 0 || a.hasGivenLogin() {
		return
	}
	a.printf("  # The document names no security scheme. If the API wants a credential:\n")
	a.printf("  # headers:\n  #   Authorization: Bearer ${%s}\n", a.variables.nameFor("token"))
}

// isGiven reports whether the person gave a scheme's credential, by the scheme's name or as its header.
func (a *apiSection) isGiven(s openapi.Scheme) bool {
	_, byName := a.credentials[s.ID]
	_, asHeader := a.headers[strings.ToLower(s.Name)]
	return byName || asHeader && s.In == openapi.InHeader
}

// neededSchemes returns few schemes with which, beside those given, every entry can be called.
func (a *apiSection) neededSchemes(schemes []openapi.Scheme, entries []*entry) map[string]bool {
	// costs says what it takes to meet each scheme. One that is met already costs nothing.
	costs := map[string]int{}
	var eachAlone [][]string
	for _, s := range schemes {
		eachAlone = append(eachAlone, []string{s.ID})
		costs[s.ID] = costOf(s)
		if a.isGiven(s) {
			costs[s.ID] = 0
		}
	}

	needed := map[string]bool{}
	for _, e := range entries {
		alternatives, isStated := e.tool.Operation.Security()
		if !isStated {
			alternatives = eachAlone
		}
		for _, id := range cheapest(alternatives, costs) {
			if costs[id] > 0 {
				needed[id] = true
				costs[id] = 0
			}
		}
	}
	return needed
}

// cheapest returns the first of the alternatives that cost least. It passes over one that asks for no
// credential, since a caller with one mostly sees more, and one with a scheme that a profile cannot meet.
func cheapest(alternatives [][]string, costs map[string]int) []string {
	var best []string
	least := 0
	for _, ids := range alternatives {
		total, canMeet := totalCost(ids, costs)
		if len(ids) == 0 || !canMeet {
			continue
		}
		if best == nil || total < least {
			best = ids
			least = total
		}
	}
	return best
}

func totalCost(ids []string, costs map[string]int) (total int, canMeet bool) {
	for _, id := range ids {
		cost, isKnown := costs[id]
		if !isKnown {
			return 0, false
		}
		total += cost
	}
	return total, true
}

// costOf ranks a scheme: a token before a login or a password, and a header before the query, which gets logged.
// Any one scheme costs less than any two.
func costOf(s openapi.Scheme) int {
	const (
		bearerToken = iota + 10
		authorizationHeader
		otherHeader
		oauthLogin
		password
		outsideHeaders
	)
	switch {
	case len(s.Flows) > 0 || s.OpenIDConnectURL != "":
		return oauthLogin
	case takesPassword(s):
		return password
	case s.Kind == "bearer":
		return bearerToken
	case s.In != openapi.InHeader:
		return outsideHeaders
	case strings.EqualFold(s.Name, "Authorization"):
		return authorizationHeader
	}
	return otherHeader
}

func takesPassword(s openapi.Scheme) bool {
	return s.Kind == "basic" || strings.EqualFold(s.AuthScheme, "digest")
}

// describeScheme returns a word for a scheme's credential, and what it is.
func describeScheme(s openapi.Scheme) (purpose, description string) {
	switch {
	case takesPassword(s):
		return "login", "A user and password, as user:password"
	case s.Kind == "bearer":
		return "token", "A bearer token"
	case strings.EqualFold(s.Name, "Authorization"):
		return "authorization", "The whole Authorization header, with any word such as Bearer or token"
	}
	name := comment(s.Name)
	purpose = strings.TrimPrefix(strings.ToLower(name), "x-")
	return purpose, fmt.Sprintf("The key that goes in the %s as %s", comment(string(s.In)), name)
}
