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
				"add a key with approves: true to server.keys", t.Name)
		}
	}
}

// lacksApprover reports whether a profile names its callers by key, and none of them approves.
// With no keys the person at the machine approves, and with an issuer the right may come with a token.
func lacksApprover(api *gateway.API) bool {
	server := &api.Profile.Server
	if len(server.Keys) == 0 || server.OAuth.Issuer != "" {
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
