package check

import (
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// checkApprovers finds the tools that may need an approval which no caller could give.
func checkApprovers(o *Outcome, g *gateway.Gateway) {
	if !slices.ContainsFunc(g.APIs, lacksApprover) {
		return
	}
	for _, t := range g.Tools {
		if mayNeedApproval(t.Tool) {
			c := checker{outcome: o, api: t.API}
			c.add(Advice, "approver", t.Name, "the tool %s may need approval, which over HTTP nobody could give; "+
				"add a key with approves: true to server.keys, or list server.oauth.login.approvers", t.Name)
		}
	}
}

// lacksApprover reports whether a profile names its callers, and nobody who approves.
// Where it names none, the person at the machine approves.
func lacksApprover(api *gateway.API) bool {
	server := &api.Profile.Server
	namesCallers := len(server.Keys) > 0 || server.OAuth.Resource != ""
	if !namesCallers || len(server.OAuth.Login.Approvers) > 0 {
		return false
	}
	return !slices.ContainsFunc(server.Keys, func(key profile.Key) bool { return key.Approves })
}

func mayNeedApproval(t *tool.Tool) bool {
	if t.Approve {
		return true
	}
	for _, guards := range t.Guards {
		for _, rule := range guards.Rules {
			if rule.Else == profile.ElseApprove {
				return true
			}
		}
	}
	return slices.ContainsFunc(t.Budgets, func(b *profile.Budget) bool { return b.Else == profile.ElseApprove })
}
