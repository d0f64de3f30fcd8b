package check

import (
	"strings"
	"unicode/utf8"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/cli/draft"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
)

// What some clients refuse or cut. What all of them refuse, toolgate never lists.
const (
	mostToolsInCursor   = 40
	longestInstructions = 2048
)

// checkForClients looks at the server as a whole, which goes by the name of its first profile.
func checkForClients(o *Outcome, g *gateway.Gateway) {
	first := checker{outcome: o, api: g.APIs[0]}
	listed := g.List(access.Local())
	first.checkToolCount(g, len(listed))
	for _, l := range listed {
		if l.Tool != nil {
			owner := checker{outcome: o, api: l.Tool.API}
			owner.checkName(l.Name, first.api.Profile.Name)
		}
	}
	first.checkInstructions(g)
}

func (c checker) checkToolCount(g *gateway.Gateway, listed int) {
	switch {
	case g.OffersNothing():
		c.add(Error, "profile", "",
			"there are no tools; list some under tools, or with --spec add --all for those that write")
	case listed > gateway.MostListed:
		c.add(Advice, "client", "", "the list has %d tools, and OpenAI's API and VS Code refuse more than %d; "+
			"list fewer, or use mode auto or search", listed, gateway.MostListed)
	case listed > mostToolsInCursor:
		c.add(Advice, "client", "", "the list has %d tools, and some versions of Cursor send only the first %d; "+
			"list fewer, or use mode search", listed, mostToolsInCursor)
	}
}

func (c checker) checkName(name, serverName string) {
	room := draft.NameRoom(serverName)
	switch {
	case len(name) > room:
		c.add(Advice, "client", name, "the name %s is too long for clients that put the server's name %s before it; "+
			"give it one of at most %d characters", name, serverName, max(room, 1))
	case name != strings.ToLower(name):
		c.add(Advice, "client", name, "the name %s has capitals, which VS Code warns of; write it in lower case", name)
	}
}

func (c checker) checkInstructions(g *gateway.Gateway) {
	length := 0
	for _, api := range g.APIs {
		length += utf8.RuneCountInString(api.Profile.Instructions)
	}
	if length > longestInstructions {
		c.add(Advice, "client", "", "the instructions have %d characters, and Claude Code cuts them at %d; shorten them",
			length, longestInstructions)
	}
}
