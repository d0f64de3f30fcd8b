package draft

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/route"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// isDecision reports whether a word names a step that people usually keep for themselves.
func isDecision(word string) bool {
	switch word {
	case "approve", "approval", "approvals", "reject", "merge", "publish", "deploy", "promote", "rollback", "transfer", "refund", "refunds",
		"payout", "payouts", "pay", "capture", "force", "bypass", "override", "impersonate", "impersonation", "sudo", "purge", "wipe":
		return true
	}
	return false
}

// endsInDecision reports whether a write's path ends in a decision, as in /pulls/{id}/merge or /jobs/{id}:approve.
func endsInDecision(op *openapi.Operation) bool {
	path, _ := route.Split(op.Path)
	var last []string
	for _, part := range route.Parts(path[strings.LastIndexByte(strings.TrimRight(path, "/"), '/')+1:]) {
		if !part.Placeholder {
			last = words.Split(strings.TrimSuffix(part.Text, ".json"))
		}
	}
	return !op.IsRead() && len(last) > 0 && len(last) <= 2 && isDecision(last[len(last)-1])
}

// IsLikelyGate reports whether an operation looks like a decision for people, by its path or by the verb of its id.
func IsLikelyGate(op *openapi.Operation) bool {
	verb := words.Split(op.ID[strings.LastIndexAny(op.ID, "/._")+1:])
	return endsInDecision(op) || !op.IsRead() && len(verb) > 0 && isDecision(verb[0])
}

// skipsAGate reports whether a field's name suggests that it gets around a check.
func skipsAGate(name string) bool {
	parts := words.Split(name)
	has := func(wanted ...string) bool {
		return slices.ContainsFunc(parts, func(word string) bool { return slices.Contains(wanted, word) })
	}
	return has("force", "bypass", "sudo", "impersonate", "unsafe", "insecure") ||
		len(parts) == 1 && has("override", "admin", "approve", "approved") ||
		len(parts) == 2 && has("is", "as") && has("admin", "approved", "superuser") ||
		has("auto") && has("approve", "merge", "deploy", "publish") ||
		has("skip", "ignore", "disable", "override") &&
			has("review", "reviews", "approval", "approvals", "check", "checks", "validation", "verification", "verify", "confirmation", "protection", "policy", "ci")
}

// LikelyBypasses returns a tool's optional fields, and theirs, that look like ways around a check.
func LikelyBypasses(t *tool.Tool) []string {
	var names []string
	for i := range t.Arguments {
		a := &t.Arguments[i]
		if a.Key != "" && skipsAGate(a.Key) {
			if !a.Required {
				names = append(names, a.Name)
			}
			continue
		}
		if shape := a.Schema.Simplified(); shape.Is(schema.Object) {
			for _, p := range shape.Properties {
				if skipsAGate(p.Name) && !slices.Contains(shape.Required, p.Name) && !p.Schema.Shape().ReadOnly {
					names = append(names, a.Name+"."+p.Name)
				}
			}
		}
	}
	return names
}
