package gateway

import (
	"runtime"
	"slices"
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// Listing is a tool as a client is shown it.
type Listing struct {
	Name, Title, Description  string
	InputSchema, OutputSchema []byte
	Hints                     tool.Hints
	// Tool is nil for one of toolgate's own.
	Tool *Tool

	// isCollapsed says that the input schema leaves out parts that describe_tool has.
	isCollapsed bool
}

// Size returns about how many bytes the listing takes in a model's context.
func (l *Listing) Size() int {
	return len(l.Name) + len(l.Title) + len(l.Description) + len(l.InputSchema) + len(l.OutputSchema)
}

// detail is how much of the document's words a tool is shown with.
type detail struct {
	descriptionChars int
	argumentChars    int // for each argument's description
}

var (
	// briefDetail is for lists longer than clients are built for.
	briefDetail = detail{descriptionChars: 260, argumentChars: 130}
	fullDetail  = detail{descriptionChars: tool.LongestDescription, argumentChars: 400}
)

func (a *API) style(d detail) schema.Style {
	return schema.Style{
		Budget:      a.Profile.Limits.SchemaBytes,
		Description: d.argumentChars,
		Gemini:      a.speaksGemini(),
	}
}

func (a *API) speaksGemini() bool { return a.Profile.Dialect == "gemini" }

// Listing returns the tool as it is shown in a list of ordinary length.
func (t *Tool) Listing() Listing { return t.listing(fullDetail) }

func (t *Tool) listing(d detail) Listing {
	input := t.ListedSchema(t.API.style(d))
	return Listing{
		Name:         t.Name,
		Title:        t.Entry.Title,
		Description:  t.Description(d.descriptionChars),
		InputSchema:  input.JSON,
		isCollapsed:  input.Collapsed,
		OutputSchema: t.OutputSchema(t.API.style(fullDetail)),
		Hints:        t.Hints,
		Tool:         t,
	}
}

// mayUse reports whether a caller's rights cover a tool.
func mayUse(c *access.Caller, t *tool.Tool) bool { return c.May(t.Group, t.Hints.ReadOnly) }

// isListed reports whether a tool stands in the list itself, and not only in search's answers.
func (g *Gateway) isListed(t *Tool) bool {
	return !g.Searching || t.Entry.Pinned || g.modeOf(t.API) == "list"
}

// List returns the tools that a caller is shown: the APIs', then toolgate's own.
func (g *Gateway) List(c *access.Caller) []Listing {
	own := g.ownTools()
	list := make([]Listing, 0, len(g.listings())+len(own))
	for _, listing := range g.listings() {
		if mayUse(c, listing.Tool.Tool) {
			list = append(list, listing)
		}
	}
	for _, t := range own {
		if t.isOffered && t.isUsefulTo(g, c) {
			list = append(list, t.listing)
		}
	}
	return list
}

// Listings returns each of the APIs' tools as a list of them all would show it.
func (g *Gateway) Listings() []Listing {
	if g.Searching {
		return listingsOf(g.Tools)
	}
	return slices.Clip(g.listings())
}

func (g *Gateway) buildListings() []Listing {
	var listed []*Tool
	for _, t := range g.Tools {
		if g.isListed(t) {
			listed = append(listed, t)
		}
	}
	return listingsOf(listed)
}

// listingsOf writes the schemas on every core, since a large list is most of a start.
func listingsOf(tools []*Tool) []Listing {
	d := fullDetail
	if len(tools) > MostListed {
		d = briefDetail
	}
	listings := make([]Listing, len(tools))
	workers := runtime.GOMAXPROCS(0)
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for i := worker; i < len(tools); i += workers {
				listings[i] = tools[i].listing(d)
			}
		})
	}
	group.Wait()
	return listings
}
