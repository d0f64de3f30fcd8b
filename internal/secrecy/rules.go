package secrecy

import (
	"fmt"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

func (p *Policy) rulesOf(t *tool.Tool) *redact.RuleSet {
	if known, ok := p.toolRules.Load(t); ok {
		return known.(*redact.RuleSet)
	}
	rules := p.compile(p.rulesFor(t, nil))
	p.toolRules.Store(t, rules)
	return rules
}

func (p *Policy) compile(rules redact.Rules) *redact.RuleSet {
	key := fmt.Sprintf("%#v", rules)
	known, ok := p.ruleSets.Load(key)
	if !ok {
		known, _ = p.ruleSets.LoadOrStore(key, redact.Compile(rules))
	}
	return known.(*redact.RuleSet)
}

// rulesFor joins the profile's settings, the tool's, and what the document's routes say.
// A request that reaches another tool's route also loses what that tool would hide.
func (p *Policy) rulesFor(t *tool.Tool, reached []*tool.Tool) redact.Rules {
	rules := redact.Rules{
		Keys: slices.Concat(p.settings.Keys, t.Entry.Redact.Keys),
		Keep: p.settings.Keep,
	}
	for _, other := range reached {
		rules.Keys = append(rules.Keys, other.Entry.Redact.Keys...)
	}
	if len(reached) == 0 {
		rules.Keep = slices.Concat(rules.Keep, t.Entry.Redact.Keep)
	}
	if cursor := t.Entry.Paging.Cursor; cursor != "" {
		rules.Cursors = append(rules.Cursors, cursor)
	}
	if argument := t.Argument(t.Entry.Paging.Argument); argument != nil && argument.Key != "" {
		// Only at the top: a record may have a secret of the same name.
		rules.Cursors = append(rules.Cursors, "$."+argument.Key)
	}
	rules.IDs, rules.UUIDTokensAreIDs = p.ids().of(t.Operation.Path)
	return rules
}
