package lock

import (
	"regexp"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// Guard is one restriction on a tool. Kind is the profile's key, and Name the field that it is about.
type Guard struct{ Kind, Name, Value string }

// Guards returns all that restricts a tool or its results. Variables stay
// references, and a secret that is written out in the profile is removed.
func Guards(p *profile.Profile, t *tool.Tool, secrets *redact.Redactor) []Guard {
	var guards []Guard
	seen := map[Guard]bool{}
	add := func(kind, name, value string) {
		if g := (Guard{kind, name, value}); !seen[g] {
			guards, seen[g] = append(guards, g), true
		}
	}
	if t.Confirm {
		add("confirm", "", "")
	}
	for _, g := range t.Guards {
		for _, name := range g.Omit {
			add("omit", name, "")
		}
		if g.Only != nil {
			add("only", "", "["+strings.Join(slices.Sorted(slices.Values(g.Only)), ", ")+"]")
		}
		for _, m := range g.Fixed.Fields() {
			named := jsontree.NewObject(jsontree.Member{Key: m.Key, Value: p.AsWritten(m.Value)})
			cleaned, _ := secrets.Body(named.Append(nil), "application/json", nil)
			value := redact.Marker
			if parsed, err := jsontree.Parse(cleaned, jsontree.MaxDepth); err == nil && len(parsed.Fields()) == 1 {
				value = parsed.Fields()[0].Value.String()
			}
			add("fixed", m.Key, withoutSecretDefaults(p, value))
		}
		for _, m := range g.Arguments.Fields() {
			add("arguments", m.Key, withoutSecretDefaults(p, p.AsWritten(m.Value).String()))
		}
	}
	for _, name := range t.Entry.Requires {
		add("requires", name, "")
	}
	if program := t.Entry.Result.JQ; program != "" {
		add("result.jq", "", oneLine(withoutSecrets(p, program)))
	}
	if t.Entry.Result.Screen {
		add("result.screen", "", "")
	}
	return guards
}

// withoutSecretDefaults shortens ${NAME:-default} to ${NAME} where the variable is a secret.
func withoutSecretDefaults(p *profile.Profile, text string) string {
	if !strings.Contains(text, ":-") {
		return text
	}
	for _, v := range p.Variables() {
		if v.Secret {
			text = regexp.MustCompile(`\$\{`+regexp.QuoteMeta(v.Name)+`:-(?:[^{}]|\{[^}]*\})*\}`).ReplaceAllLiteralString(text, "${"+v.Name+"}")
		}
	}
	return text
}

// withoutSecrets returns a text of the profile without a secret that a variable may have put in it.
func withoutSecrets(p *profile.Profile, text string) string {
	const shortest = 8 // a shorter one may be a word that the text has anyway
	for _, secret := range p.Secrets {
		if len(secret) >= shortest {
			text = strings.ReplaceAll(text, secret, redact.Marker)
		}
	}
	return text
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
