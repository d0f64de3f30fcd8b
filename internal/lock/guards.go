package lock

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// Guard is one setting that decides what a tool may send or show.
type Guard struct {
	Kind  string // the profile's key
	Name  string // the field that it is about, if any
	Value string
}

// line returns the guard as a lock file records it.
func (g Guard) line() string {
	text := strings.TrimSpace(g.Kind + " " + g.Name)
	if g.Value != "" {
		text += ": " + g.Value
	}
	return plain.Visible(text)
}

// Guards returns all that restricts a tool or its results, and the settings that loosen its checks.
// Variables stay references, and a secret that is written out in the profile is removed.
func Guards(p *profile.Profile, t *tool.Tool, secrets *redact.Redactor) []Guard {
	var guards []Guard
	seen := map[Guard]bool{}
	add := func(kind, name, value string) {
		g := Guard{Kind: kind, Name: name, Value: value}
		if !seen[g] {
			seen[g] = true
			guards = append(guards, g)
		}
	}
	if t.Confirm {
		add("confirm", "", "")
	}
	if t.Approve {
		add("approve", "", "")
	}
	for _, g := range t.Guards {
		for _, rule := range g.Rules {
			add("rules", "", program(p, rule.Require)+otherwise(rule.Else))
		}
		if g.Ask != "" {
			add("ask", "", program(p, g.Ask))
		}
		for _, name := range g.Omit {
			add("omit", name, "")
		}
		if g.Only != nil {
			names := slices.Sorted(slices.Values(g.Only))
			add("only", "", "["+strings.Join(names, ", ")+"]")
		}
		for _, m := range g.Fixed.Fields() {
			add("fixed", m.Key, fixedValue(p, m, secrets))
		}
		for _, m := range g.Arguments.Fields() {
			add("arguments", m.Key, withoutSecretDefaults(p, p.AsWritten(m.Value).String()))
		}
	}
	for _, lookup := range t.Lookups {
		add("lookup", lookup.Name, describeLookup(p, lookup))
	}
	for _, budget := range t.Budgets {
		add("budgets", "", describeBudget(p, budget))
	}
	for _, name := range t.Entry.Requires {
		add("requires", name, "")
	}
	if t.Entry.Result.JQ != "" {
		add("result.jq", "", program(p, t.Entry.Result.JQ))
	}
	if t.Entry.Result.Screen {
		add("result.screen", "", "")
	}
	if t.Entry.Lenient {
		add("lenient", "", "")
	}
	if t.Entry.EmptyLastSegment {
		add("empty_last_segment", "", "")
	}
	return guards
}

// program returns a jq program as one line.
func program(p *profile.Profile, source string) string { return oneLine(withoutSecrets(p, source)) }

func otherwise(action string) string {
	if action == "" {
		action = profile.ElseRefuse
	}
	return ", else " + action
}

func describeLookup(p *profile.Profile, lookup tool.Lookup) string {
	text := lookup.Tool.Operation.String()
	for _, name := range slices.Sorted(maps.Keys(lookup.Written.Arguments)) {
		text += ", " + name + " from " + program(p, lookup.Written.Arguments[name])
	}
	return text
}

func describeBudget(p *profile.Profile, b *profile.Budget) string {
	unit := "calls"
	if b.Sum != "" {
		unit = "of " + program(p, b.Sum)
	}
	tools := strings.Join(slices.Sorted(slices.Values(b.Tools)), ", ")
	return fmt.Sprintf("at most %s %s in %s for [%s]%s",
		b.Max.Decimal().Plain(), unit, plain.Duration(b.Per), tools, otherwise(b.Else))
}

// fixedValue returns a fixed value as JSON. It is cleaned under its name, since the name may say that it is a secret.
func fixedValue(p *profile.Profile, fixed jsontree.Member, secrets *redact.Redactor) string {
	fixed.Value = p.AsWritten(fixed.Value)
	cleaned, _ := secrets.Body(jsontree.NewObject(fixed).Append(nil), "application/json", nil)
	parsed, err := jsontree.Parse(cleaned, jsontree.MaxDepth)
	if err != nil || len(parsed.Fields()) != 1 {
		return redact.Marker
	}
	return withoutSecretDefaults(p, parsed.Fields()[0].Value.String())
}

// withoutSecretDefaults shortens ${NAME:-default} to ${NAME} where the variable is a secret.
func withoutSecretDefaults(p *profile.Profile, text string) string {
	if !strings.Contains(text, ":-") {
		return text
	}
	for _, v := range p.Variables() {
		if v.Secret {
			withDefault := regexp.MustCompile(`\$\{` + regexp.QuoteMeta(v.Name) + `:-(?:[^{}]|\{[^}]*\})*\}`)
			text = withDefault.ReplaceAllLiteralString(text, "${"+v.Name+"}")
		}
	}
	return text
}

// withoutSecrets returns a text of the profile without a secret that a variable may have put in it.
func withoutSecrets(p *profile.Profile, text string) string {
	const shortest = 8 // A shorter one may be a word that the text has anyway.
	for _, secret := range p.Secrets {
		if len(secret) >= shortest {
			text = strings.ReplaceAll(text, secret, redact.Marker)
		}
	}
	return text
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
