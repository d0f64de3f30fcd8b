package check

import (
	"strings"
	"unicode/utf8"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
)

// clients finds what some clients refuse or cut. What all of them refuse, toolgate never lists.
func (c checker) clients(g *gateway.Gateway) {
	const cursorTools, cursorName, modelName, longestInstructions = 40, 60, 64, 2048
	listed := g.List(access.Local())
	switch count := len(listed); {
	case len(g.Tools) == 0:
		c.add(Error, "profile", "", "there are no tools; list some under tools, or with --spec add --all for those that write")
	case count > gateway.MostListed:
		c.add(Advice, "client", "", "the list has %d tools, and OpenAI's API and VS Code refuse more than %d; list fewer, or use mode auto or search", count, gateway.MostListed)
	case count > cursorTools:
		c.add(Advice, "client", "", "the list has %d tools, and some versions of Cursor send only the first %d; list fewer, or use mode search", count, cursorTools)
	}
	server := c.api.Profile.Name
	for _, l := range listed {
		if l.Tool == nil {
			continue
		}
		c := checker{c.Outcome, l.Tool.API}
		if room := min(cursorName, modelName-len("mcp____")) - len(server); len(l.Name) > room {
			c.add(Advice, "client", l.Name, "the name %s is too long for clients that put the server's name %s before it; give it one of at most %d characters", l.Name, server, max(room, 1))
		} else if l.Name != strings.ToLower(l.Name) {
			c.add(Advice, "client", l.Name, "the name %s has capitals, which VS Code warns of; write it in lower case", l.Name)
		}
	}
	length := 0
	for _, a := range g.APIs {
		length += utf8.RuneCountInString(a.Profile.Instructions)
	}
	if length > longestInstructions {
		c.add(Advice, "client", "", "the instructions have %d characters, and Claude Code cuts them at %d; shorten them", length, longestInstructions)
	}
}
