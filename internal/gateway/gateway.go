// Package gateway joins the stages. [Open] goes from profiles to tools, and [Gateway.Call]
// from arguments to a result: request, gates, person, API, cleaning, and then what the model reads.
//
// The server, the command line, the library and scripts all call through it, so no guard
// depends on one of them. It holds no rule of its own: each stage's package has those.
package gateway

import (
	"cmp"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/search"
)

// MostListed is the number of tools past which clients refuse a list.
const MostListed = 128

// Gateway is one version of the profiles and documents. It is immutable, and safe for concurrent use.
type Gateway struct {
	APIs []*API
	// Tools are all that can be called, listed or not.
	Tools     []*Tool
	Resources []*Resource
	// Searching says that the tools are offered through search_tools.
	Searching bool

	config   Config
	server   *profile.Server
	services *Services
	byName   map[string]*Tool

	// These are built at their first use, which many runs never come to.
	listings func() []Listing
	ownTools func() []*ownTool
	index    func() *search.Index
}

// OffersNothing reports whether a client would find no tool, resource or prompt.
func (g *Gateway) OffersNothing() bool {
	hasPrompts := slices.ContainsFunc(g.APIs, func(a *API) bool { return len(a.Profile.Prompts) > 0 })
	return len(g.Tools) == 0 && len(g.Resources) == 0 && !hasPrompts
}

// Mode returns how the tools are offered: list or search.
func (g *Gateway) Mode() string {
	if g.Searching {
		return "search"
	}
	return "list"
}

// modeOf returns the mode that is set for one API: auto, list or search.
func (g *Gateway) modeOf(a *API) string { return cmp.Or(g.config.Mode, a.Profile.Mode) }

// needsSearch reports whether some API's tools are to be searched, not listed.
func (g *Gateway) needsSearch() bool {
	isTooLong := g.listLength() > MostListed
	return slices.ContainsFunc(g.APIs, func(a *API) bool {
		mode := g.modeOf(a)
		return mode == "search" || (mode == "auto" && isTooLong)
	})
}

// Find returns the tool of this name, whoever may use it, or nil.
func (g *Gateway) Find(name string) *Tool { return g.byName[name] }

// Close drops idle connections. Calls in flight go on.
func (g *Gateway) Close() {
	for _, a := range g.APIs {
		a.client.Close()
	}
}
