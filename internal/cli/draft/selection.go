package draft

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/route"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// Selection is the operations that a person wants drafted. The zero value selects all.
type Selection struct {
	// Tags keeps the operations that have any of them.
	Tags []string
	// Phrases keeps, of those, the Limit operations that best fit each.
	Phrases []string
	Limit   int
}

// Narrows reports whether the person chose among the operations.
func (s Selection) Narrows() bool {
	return len(s.Tags) > 0 || len(s.Phrases) > 0
}

// Tools returns the selected tools of a gateway, in their order. A tag or a phrase that selects none is an error.
func (s Selection) Tools(g *gateway.Gateway) ([]*tool.Tool, error) {
	if err := s.checkTags(g); err != nil {
		return nil, err
	}
	match := profile.Match{Tags: s.Tags}
	isTagged := func(t *gateway.Tool) bool {
		return match.Selects("", t.Operation.Tags, t.Operation.Route)
	}
	found := map[*gateway.Tool]bool{}
	for _, phrase := range s.Phrases {
		hits := g.Search(phrase, max(s.Limit, 1), isTagged)
		if len(hits) == 0 {
			return nil, fmt.Errorf("no operation fits %q; try other words, or --tag", phrase)
		}
		for _, t := range hits {
			found[t] = true
		}
	}

	var tools []*tool.Tool
	for _, t := range g.Tools {
		fitsPhrases := len(s.Phrases) == 0 || found[t]
		if fitsPhrases && isTagged(t) {
			tools = append(tools, t.Tool)
		}
	}
	return tools, nil
}

func (s Selection) checkTags(g *gateway.Gateway) error {
	isKnown := map[string]bool{}
	for _, t := range g.Tools {
		for _, tag := range t.Operation.Tags {
			isKnown[tag] = true
		}
	}
	known := slices.Sorted(maps.Keys(isKnown))
	for _, tag := range s.Tags {
		match := profile.Match{Tags: []string{tag}}
		if !match.Selects("", known, route.Route{}) {
			return fmt.Errorf("no operation has the tag %q%s", tag, adviceOnTag(tag, known))
		}
	}
	return nil
}

func adviceOnTag(tag string, known []string) string {
	const longestList = 600
	if len(known) == 0 {
		return "; the document has no tags, so use --search"
	}
	if suggestion := words.Suggest(tag, known); suggestion != "" {
		return suggestion
	}
	return "; the tags are: " + plain.Clip(plain.Line(strings.Join(known, ", ")), longestList)
}
