// Package secrecy works out what an API's document and profile say about secrets,
// and hands that to package redact, which knows neither.
//
// It is the only place that reads a schema, a route or a tool's settings for this,
// so replies, links, dry runs and the audit log agree on what a secret is.
// A secret that nothing declares is left to the built-in rules of package redact.
package secrecy

import (
	"net/http"
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// A Policy holds what is declared about one API's secrets. It is safe for concurrent use.
type Policy struct {
	settings profile.Redact
	ids      func() tokenIDs

	hints      hints
	toolRules  sync.Map // *tool.Tool to *redact.RuleSet
	ruleSets   sync.Map // the text of redact.Rules to *redact.RuleSet, so that tools with equal rules share one
	replyHints sync.Map // replyKey to redact.Hint
}

// New returns the policy of an API. It does its work when a tool is first called.
func New(p *profile.Profile, document *openapi.Document) *Policy {
	return &Policy{
		settings: p.Redact,
		ids:      sync.OnceValue(func() tokenIDs { return findTokenIDs(document.Operations) }),
	}
}

// Redactor returns the redactor for a tool's arguments and headers. It removes the credentials that base removes.
func (p *Policy) Redactor(base *redact.Redactor, t *tool.Tool) *redact.Redactor {
	return base.Under(p.rulesOf(t))
}

// Reply returns what a tool's reply is cleaned with. The tools in reached are
// the other ones whose routes the request or its redirects matched.
func (p *Policy) Reply(
	base *redact.Redactor, t *tool.Tool, reached []*tool.Tool, status int,
) (*redact.Redactor, redact.Hint) {
	redactor := base.Under(p.rulesOf(t))
	if len(reached) > 0 {
		redactor = base.Under(p.compile(p.rulesFor(t, reached)))
	}
	if status == http.StatusBadRequest || status == http.StatusUnprocessableEntity {
		redactor = redactor.KeepingComplaints()
	}
	if len(reached) > 0 {
		return redactor, p.replyHint(t, reached, status)
	}
	key := replyKey{t, status}
	known, ok := p.replyHints.Load(key)
	if !ok {
		known = p.replyHint(t, nil, status)
		p.replyHints.Store(key, known)
	}
	hint, _ := known.(redact.Hint) // A reply that nothing describes has none.
	return redactor, hint
}

// Hint returns what a schema, which may be nil, says about secrets.
func (p *Policy) Hint(s *schema.Schema) redact.Hint {
	if s == nil {
		return nil
	}
	return p.hints.of(s)
}

// IsSecretParameter reports whether a value of a query argument, as found in a link, must not be shown.
// The redactor is the tool's.
func IsSecretParameter(redactor *redact.Redactor, a *tool.Argument, value string) bool {
	return IsMarked(a.Schema) || redactor.SecretParameter(a.Key, value)
}

type replyKey struct {
	tool   *tool.Tool
	status int
}

func (p *Policy) replyHint(t *tool.Tool, reached []*tool.Tool, status int) redact.Hint {
	var schemas []*schema.Schema
	readsSecret := false
	for _, each := range append([]*tool.Tool{t}, reached...) {
		schemas = append(schemas, each.Replies().Schemas(status)...)
		readsSecret = readsSecret || routeNamesSecret(each.Operation.Path)
	}
	if body := t.Inputs.Body; schemas == nil && body != nil && body.Schema != nil {
		schemas = append(schemas, body.Schema) // A reply that is not described often echoes the request.
	}
	hint := p.hints.of(schemas...)
	if readsSecret && status < http.StatusMultipleChoices {
		return redact.FromSecretStore(hint)
	}
	return hint
}
