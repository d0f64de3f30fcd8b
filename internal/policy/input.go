package policy

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jq"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// The keys of a program's input.
const (
	inPath    = "path"
	inQuery   = "query"
	inHeaders = "headers"
	inBody    = "body"
	inCaller  = "caller"
)

// inputOf returns what programs see of a request. A header is there in lower case too, and
// an object whose keys are sent as parameters is there both by its own name and by its keys.
func inputOf(r *request.Request, caller Caller) *jsontree.Node {
	path := jsontree.NewObject()
	query := jsontree.NewObject()
	headers := jsontree.NewObject()
	for _, f := range r.Fields {
		switch f.In {
		case openapi.InPath:
			path.Add(f.Name, f.Value)
		case openapi.InQuery, openapi.InQueryString:
			query.Add(f.Name, f.Value)
			for _, m := range spreadKeys(f) {
				query.Add(m.Key, m.Value)
			}
		case openapi.InHeader:
			headers.Set(f.Name, f.Value)
			headers.Set(strings.ToLower(f.Name), f.Value)
		}
	}
	input := jsontree.NewObject(
		jsontree.Member{Key: inPath, Value: path},
		jsontree.Member{Key: inQuery, Value: query},
		jsontree.Member{Key: inHeaders, Value: headers},
		jsontree.Member{Key: inCaller, Value: jsontree.NewObject(
			jsontree.Member{Key: "id", Value: jsontree.NewString(caller.ID)},
			jsontree.Member{Key: "name", Value: jsontree.NewString(caller.Name)},
		)},
	)
	if r.Body != nil {
		input.Add(inBody, r.Body)
	}
	return input
}

func spreadKeys(f request.Field) []jsontree.Member {
	if !f.Spread {
		return nil
	}
	return f.Value.Fields()
}

// Lookup is a read whose reply the programs see as the variable $Name.
type Lookup struct {
	Name string
	// Tool has no guards, and is in no list of tools.
	Tool *tool.Tool

	sources  map[string]tool.Place
	programs map[string]*jq.Program
}

// Arguments returns the arguments for the lookup's tool, from the request that is to be judged.
func (l Lookup) Arguments(r *request.Request, caller Caller) (*jsontree.Node, error) {
	arguments := jsontree.NewObject()
	for _, name := range slices.Sorted(maps.Keys(l.sources)) {
		source := l.sources[name]
		if value := valueAt(r, source); value.Kind() > jsontree.Null {
			arguments.Add(name, value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.programs)) {
		// The program's own time limit bounds it, and it reads nothing but the request.
		value, err := l.programs[name].Run(context.Background(), inputOf(r, caller), nil)
		if err != nil {
			return nil, fmt.Errorf("the lookup %s cannot get its argument %s from this call", l.Name, name)
		}
		if value.Kind() != jsontree.Null {
			arguments.Add(name, value)
		}
	}
	return arguments, nil
}

// valueAt returns a request's value of a parameter or of a body field, or nil.
func valueAt(r *request.Request, place tool.Place) *jsontree.Node {
	if place.Parameter == nil {
		return r.Body.Get(place.Keys...)
	}
	return r.ValueHolding(place)
}
