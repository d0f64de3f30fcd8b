package authserver

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// person is someone whom the provider has signed in.
type person struct {
	// Issuer is the provider, without which a subject means nothing.
	Issuer  string `json:"issuer"`
	Subject string `json:"subject"`
	// Claims has only those that the settings ask about.
	Claims map[string][]string `json:"claims,omitempty"`
}

// usersOf returns who may call after signing in at the provider. With none listed that is nobody,
// unless every API is called as the person, and so gives them only what they have anyway.
func usersOf(login *profile.Login, profiles []*profile.Profile) []profile.User {
	sharesAccess := slices.ContainsFunc(profiles, func(p *profile.Profile) bool { return !callsAsPerson(p) })
	if login.Users != nil || sharesAccess {
		return login.Users
	}
	return []profile.User{{People: profile.People{Anyone: true}}}
}

// claimsAskedAbout returns the names of the claims by which the settings pick people.
func claimsAskedAbout(login *profile.Login) []string {
	var names []string
	for _, user := range login.Users {
		names = append(names, user.Claim)
	}
	for _, approver := range login.Approvers {
		names = append(names, approver.Claim)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// claimValues returns the values of a claim, whose name may lead into an object, as realm_access.roles does.
func claimValues(claims *jsontree.Node, name string) []string {
	// Many providers let a person type in any address.
	isVerified := strings.Trim(claims.Get("email_verified").String(), `"`) == "true"
	if name == "email" && !isVerified {
		return nil
	}
	if claim := claims.Get(name); claim != nil {
		return claim.Texts()
	}
	return claims.Get(strings.Split(name, ".")...).Texts()
}

func (p *person) isAmong(people profile.People) bool {
	switch {
	case people.Anyone:
		return true
	case people.Subject != "":
		return people.Subject == p.Subject
	}
	return slices.ContainsFunc(p.Claims[people.Claim], func(value string) bool {
		return value != "" && slices.Contains(people.Values, value)
	})
}

// rightsOf returns the rights of each entry in users that picks a person. With none they may not call.
func (s *Server) rightsOf(p *person) []profile.Rights {
	if p.Issuer != s.login.Issuer {
		return nil
	}
	var rights []profile.Rights
	for _, user := range s.users {
		if p.isAmong(user.People) {
			rights = append(rights, user.Rights)
		}
	}
	return rights
}

func (s *Server) isApprover(p *person) bool {
	return p.Issuer == s.login.Issuer && slices.ContainsFunc(s.login.Approvers, p.isAmong)
}
