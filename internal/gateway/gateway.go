// Package gateway joins the stages. [Open] goes from profiles to tools, and [Gateway.Call]
// from arguments to a result: request, gates, confirmation, audit, API, redaction, fence.
//
// The server, the command line and the library all call through it, so no guard depends on one of them.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/gate"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/search"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/words"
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

	config     Config
	server     *profile.Server
	services   *Services
	byName     map[string]*Tool
	listings   func() []Listing
	index      func() *search.Index
	ownSchemas func() map[string]*schema.Schema
}

// Open reads the documents and builds the tools. An error that may pass is an [upstream.Unavailable].
func Open(ctx context.Context, config Config, services *Services) (*Gateway, error) {
	g := &Gateway{config: config, server: config.Server(), services: services, byName: map[string]*Tool{}}
	g.listings, g.index, g.ownSchemas = sync.OnceValue(g.list), sync.OnceValue(g.buildIndex), sync.OnceValue(ownSchemas)
	if err := g.open(ctx); err != nil {
		g.Close()
		return nil, cleaned{err, services.Clean(err.Error())}
	}
	return g, nil
}

// cleaned is an error whose text holds no secret.
type cleaned struct {
	cause error
	text  string
}

func (c cleaned) Error() string { return c.text }
func (c cleaned) Unwrap() error { return c.cause }

func (g *Gateway) open(ctx context.Context) error {
	var secrets []string
	for _, p := range g.config.Profiles {
		a, err := newAPI(p, g.config.Handler)
		if err != nil {
			return err
		}
		g.APIs, secrets = append(g.APIs, a), g.services.learn(a.client.Secrets())
	}
	faults := make([]error, len(g.APIs))
	var group sync.WaitGroup
	for i, a := range g.APIs {
		group.Go(func() { faults[i] = a.load(ctx, g.services.kept, secrets) })
	}
	group.Wait()
	if err := errors.Join(faults...); err != nil {
		return err
	}
	for _, a := range g.APIs {
		if err := g.add(a); err != nil {
			return err
		}
	}
	g.Searching = g.isSearching()
	return g.checkGroups()
}

func (g *Gateway) admits(t *tool.Tool) bool {
	return t != nil && access.Allows(profile.Rights{Groups: g.config.Groups, ReadOnly: g.config.ReadOnly}, t.Group, t.Hints.ReadOnly)
}

func (g *Gateway) add(a *API) error {
	if err := g.applyLock(a); err != nil {
		return err
	}
	tools := slices.DeleteFunc(slices.Clone(a.Set.Tools), func(t *tool.Tool) bool { return !g.admits(t) })
	a.gate = gate.New(a.Profile.Never, a.Document.Operations, tools)
	for _, t := range tools {
		if earlier := g.byName[t.Name]; earlier != nil {
			return fmt.Errorf("the profiles %s and %s both have a tool %s; give one of them a prefix", earlier.API.Profile.Name, a.Profile.Name, t.Name)
		}
		served, err := a.serve(t)
		if err != nil {
			return err
		}
		g.Tools, g.byName[t.Name] = append(g.Tools, served), served
	}
	for i, t := range a.Set.Resources {
		if g.admits(t) && !t.Confirm {
			if err := g.addResource(a, &a.Profile.Resources[i], t); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *Gateway) mode(a *API) string { return cmp.Or(g.config.Mode, a.Profile.Mode) }

func (g *Gateway) isSearching() bool {
	isOver := len(g.Tools)+1 > MostListed // with read_result
	return slices.ContainsFunc(g.APIs, func(a *API) bool { return g.mode(a) == "search" || g.mode(a) == "auto" && isOver })
}

// checkGroups refuses a selection that names no group, and warns of rights that do.
func (g *Gateway) checkGroups() error {
	named := slices.Clone(g.config.Groups)
	for _, key := range g.server.Keys {
		named = append(named, key.Groups...)
	}
	for _, rights := range g.server.OAuth.Scopes {
		named = append(named, rights.Groups...)
	}
	if named == nil {
		return nil
	}
	var known []string
	for _, a := range g.APIs {
		for _, t := range a.Set.Tools {
			if t.Group != "" && !slices.Contains(known, t.Group) {
				known = append(known, t.Group)
			}
		}
	}
	for i, name := range named {
		if slices.ContainsFunc(known, func(group string) bool { return access.SameGroup(group, name) }) {
			continue
		}
		err := fmt.Errorf("no tool is in the group %q%s", name, cmp.Or(words.Suggest(name, known), "; the groups are: "+strings.Join(known, ", ")))
		if i < len(g.config.Groups) {
			return err
		}
		g.APIs[0].Warnings = append(g.APIs[0].Warnings, "server: "+err.Error())
	}
	return nil
}

// Report logs what was left out, and why.
func (g *Gateway) Report() {
	log := g.services.Log
	for _, a := range g.APIs {
		const mostLines = 50
		lines := slices.Concat(a.Set.Faults, a.Warnings, a.Document.Unmatched, a.Set.Defects, a.Document.Defects())
		for _, line := range lines[:min(len(lines), max(mostLines, len(a.Set.Faults)))] {
			log.Warn(line)
		}
		if len(lines) > mostLines {
			log.Warn("toolgate check lists all the findings", "count", len(lines))
		}
		if p := a.Profile; len(p.Sources) == 0 && p.Tools[0].Match.Methods != nil {
			if writes := len(a.Document.Operations) - len(a.Set.Tools) - len(a.Set.Defects); writes > 0 {
				log.Info(fmt.Sprintf("%d operations that write were left out; --all or a profile adds them", writes))
			}
		}
	}
	if len(g.Tools) == 0 {
		log.Warn("there are no tools; check the document's paths and the profile's tools")
	}
}

// Close drops idle connections. Calls in flight go on.
func (g *Gateway) Close() {
	for _, a := range g.APIs {
		a.client.Close()
	}
}
