package gateway

import (
	"runtime"
	"slices"
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// Listing is a tool as a client is shown it.
type Listing struct {
	Name, Title, Description  string
	InputSchema, OutputSchema []byte
	Hints                     tool.Hints
	// Tool is nil for one of toolgate's own.
	Tool *Tool
}

// Size returns about how many bytes the listing takes in a model's context.
func (l *Listing) Size() int {
	return len(l.Name) + len(l.Title) + len(l.Description) + len(l.InputSchema) + len(l.OutputSchema)
}

// Listing returns the tool as it is shown in a list of ordinary length.
func (t *Tool) Listing() Listing { return t.listing(full) }

func (t *Tool) listing(d detail) Listing {
	return Listing{Name: t.Name, Title: t.Entry.Title, Description: t.Description(d.description), Hints: t.Hints, Tool: t,
		InputSchema: t.InputSchema(t.API.style(d)), OutputSchema: t.OutputSchema(t.API.style(full))}
}

func (g *Gateway) isListed(t *Tool) bool {
	return !g.Searching || t.Entry.Pinned || g.mode(t.API) == "list"
}

func mayUse(c *access.Caller, t *tool.Tool) bool { return c.May(t.Group, t.Hints.ReadOnly) }

// Mode returns how the tools are offered: list or search.
func (g *Gateway) Mode() string {
	if g.Searching {
		return "search"
	}
	return "list"
}

// Listings returns each of the APIs' tools as a list of them all would show it.
func (g *Gateway) Listings() []Listing {
	if !g.Searching {
		return g.listings()[:len(g.Tools):len(g.Tools)]
	}
	return listingsOf(g.Tools)
}

func (g *Gateway) list() []Listing {
	return append(listingsOf(slices.DeleteFunc(slices.Clone(g.Tools), func(t *Tool) bool { return !g.isListed(t) })), g.ownTools()...)
}

func listingsOf(listed []*Tool) []Listing {
	d := full
	if len(listed) > MostListed {
		d = brief
	}
	listings := make([]Listing, len(listed))
	var group sync.WaitGroup
	workers := runtime.GOMAXPROCS(0)
	for w := range workers {
		group.Go(func() {
			for i := w; i < len(listed); i += workers {
				listings[i] = listed[i].listing(d)
			}
		})
	}
	group.Wait()
	return listings
}

// List returns the tools that a caller is shown.
func (g *Gateway) List(c *access.Caller) []Listing {
	writes := g.Searching && slices.ContainsFunc(g.Tools, func(t *Tool) bool { return !t.Hints.ReadOnly && mayUse(c, t.Tool) })
	return slices.DeleteFunc(slices.Clone(g.listings()), func(l Listing) bool {
		return l.Tool != nil && !mayUse(c, l.Tool.Tool) || l.Name == tool.CallWriteTool && !writes
	})
}

// Find returns the tool of this name, whoever may use it, or nil.
func (g *Gateway) Find(name string) *Tool { return g.byName[name] }

// Lists reports whether a caller's list has a tool of this name.
func (g *Gateway) Lists(c *access.Caller, name string) bool {
	t := g.byName[name]
	return g.offers(c, name) && (t == nil || g.isListed(t))
}

func (g *Gateway) offers(c *access.Caller, name string) bool {
	if t := g.byName[name]; t != nil {
		return mayUse(c, t.Tool)
	}
	return name == tool.ReadResult || g.Searching && tool.IsOwn(name)
}
