package gateway

import (
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// checkGroups refuses a selection of a group that no tool is in. A key or scope that names
// such a group only gets a warning, since it allows less, not more.
func (g *Gateway) checkGroups() error {
	for _, name := range g.config.Groups {
		if err := g.checkGroup(name); err != nil {
			return err
		}
	}
	for _, name := range g.grantedGroups() {
		if err := g.checkGroup(name); err != nil {
			g.APIs[0].Warnings = append(g.APIs[0].Warnings, "server: "+err.Error())
		}
	}
	return nil
}

func (g *Gateway) checkGroup(name string) error {
	known := g.groups()
	if slices.ContainsFunc(known, func(group string) bool { return access.SameGroup(group, name) }) {
		return nil
	}
	nextStep := words.Suggest(name, known)
	if nextStep == "" {
		nextStep = "; the groups are: " + strings.Join(known, ", ")
	}
	return fmt.Errorf("no tool is in the group %q%s", name, nextStep)
}

// groups returns the groups of all the tools, selected or not.
func (g *Gateway) groups() []string {
	var groups []string
	for _, a := range g.APIs {
		for _, t := range a.Set.Tools {
			if t.Group != "" && !slices.Contains(groups, t.Group) {
				groups = append(groups, t.Group)
			}
		}
	}
	return groups
}

// grantedGroups returns the groups that the server's keys and scopes name.
func (g *Gateway) grantedGroups() []string {
	var groups []string
	for _, key := range g.server.Keys {
		groups = append(groups, key.Groups...)
	}
	for _, rights := range g.server.OAuth.Scopes {
		groups = append(groups, rights.Groups...)
	}
	return groups
}
