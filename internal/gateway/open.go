package gateway

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/gate"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// Open reads the documents and builds the tools. An error that may pass is an [upstream.Unavailable].
func Open(ctx context.Context, config Config, services *Services) (*Gateway, error) {
	g := &Gateway{config: config, server: config.Server(), services: services, byName: map[string]*Tool{}}
	g.listings = sync.OnceValue(g.buildListings)
	g.ownTools = sync.OnceValue(g.buildOwnTools)
	g.index = sync.OnceValue(g.buildIndex)
	if err := g.open(ctx); err != nil {
		g.Close()
		return nil, cleanedError{cause: err, text: services.Clean(err.Error())}
	}
	return g, nil
}

// cleanedError is an error whose text holds no secret.
type cleanedError struct {
	cause error
	text  string
}

func (c cleanedError) Error() string { return c.text }
func (c cleanedError) Unwrap() error { return c.cause }

func (g *Gateway) open(ctx context.Context) error {
	// Every profile's credentials are learnt before any document is read, since each API's
	// replies are cleaned of them all.
	for _, p := range g.config.Profiles {
		a, err := newAPI(p, g.config.Handler, g.services.tokens)
		if err != nil {
			return err
		}
		g.APIs = append(g.APIs, a)
		g.services.learn(a.client.Secrets())
	}
	if err := g.loadDocuments(ctx); err != nil {
		return err
	}
	for _, a := range g.APIs {
		if err := g.applyLock(a); err != nil {
			return err
		}
		if err := g.addTools(a); err != nil {
			return err
		}
		if err := g.addResources(a); err != nil {
			return err
		}
	}
	g.Searching = g.needsSearch()
	return g.checkGroups()
}

func (g *Gateway) loadDocuments(ctx context.Context) error {
	faults := make([]error, len(g.APIs))
	var group sync.WaitGroup
	for i, a := range g.APIs {
		group.Go(func() { faults[i] = a.load(ctx, g.services) })
	}
	group.Wait()
	return errors.Join(faults...)
}

// isSelected reports whether --groups and --read-only leave a tool in.
func (g *Gateway) isSelected(t *tool.Tool) bool {
	selection := profile.Rights{Groups: g.config.Groups, ReadOnly: g.config.ReadOnly}
	return access.Allows(selection, t.Group, t.Hints.ReadOnly)
}

func (g *Gateway) addTools(a *API) error {
	var selected []*tool.Tool
	for _, t := range a.Set.Tools {
		if g.isSelected(t) {
			selected = append(selected, t)
		}
	}
	a.gate = gate.New(a.Set.Never, a.Document.Operations, selected)
	for _, t := range selected {
		if earlier := g.byName[t.Name]; earlier != nil {
			return fmt.Errorf("the profiles %s and %s both have a tool %s; give one of them a prefix",
				earlier.API.Profile.Name, a.Profile.Name, t.Name)
		}
		served, err := a.newTool(t)
		if err != nil {
			return err
		}
		g.Tools = append(g.Tools, served)
		g.byName[t.Name] = served
	}
	return nil
}
