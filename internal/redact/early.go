package redact

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/words"
)

// A RuleSet is Rules, compiled.
type RuleSet struct{ redactor *Redactor }

// Compile prepares rules for use with [Redactor.Under].
func Compile(rules Rules) *RuleSet {
	rules.Keep = slices.Concat(rules.Keep, rules.Cursors, rules.IDs)
	return &RuleSet{New(rules)}
}

// Under returns a Redactor with the same credentials and other rules.
func (r *Redactor) Under(rules *RuleSet) *Redactor {
	return &Redactor{own: r.own, configured: rules.redactor.configured, idle: rules.redactor.idle}
}

// KeepingComplaints returns a Redactor for a reply that rejects a request's fields.
func (r *Redactor) KeepingComplaints() *Redactor { return r }

// SecretParameter reports whether a value in a query is or holds a secret.
func (r *Redactor) SecretParameter(name, value string) bool {
	if r.role(name)&(paging|kept) != 0 && strings.HasPrefix(value, jwtPrefix) {
		return r.Leaks([]byte(value))
	}
	pair := "?" + name + "=" + value
	return r.Field(name, value) != value || r.Text(pair) != pair
}

// FromSecretStore returns the hint for a reply whose route says that it gives a secret.
func FromSecretStore(hint Hint) Hint { return hint }

// GrantsAccess reports whether a name is about signing in or being let in.
func GrantsAccess(name string) bool {
	return slices.ContainsFunc(words.Split(name), func(word string) bool {
		return isOneOf([]byte(word), "access", "api", "auth", "refresh", "reset", "session", "login", "invite")
	})
}

// NamesContent reports whether a name stands for what a record holds.
func NamesContent(name string) bool { return isOneOf([]byte(name), "data", "value") }

// NamesSecretStore reports whether a path segment names a collection of secrets.
func NamesSecretStore(name string) bool { return isOneOf([]byte(name), "secret", "secrets") }
