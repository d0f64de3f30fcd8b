package gateway

import (
	"context"

	"github.com/toolgate-mcp/toolgate/internal/audit"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/result"
)

const (
	readResultDescription = "Reads more of a cut result without calling the API again: on from a cursor, " +
		"or only some fields of each item (id, user.name), what holds a search text, " +
		"or a JSONPath ($.items[?@.state=='open'])."

	readResultSchema = `{"type":"object","properties":{"handle":{"type":"string"},"cursor":{"type":"string"},` +
		viewProperties + `,"path":{"type":"string"}},"required":["handle"]}`
)

func (x *exchange) readResult(ctx context.Context, given *jsontree.Node) Result {
	reading := result.Reading{
		Handle: given.Get("handle").Text(),
		Cursor: given.Get("cursor").Text(),
		Path:   given.Get("path").Text(),
		Fields: given.Get("fields").Texts(),
		Lease:  x.lease,
		Search: given.Get("search").Text(),
	}
	page, err := x.services.kept.Read(ctx, x.call.Caller.ID, reading, x.gateway.resultChars())
	if err != nil {
		return x.fail(err)
	}
	return Result{Result: page, Outcome: audit.OK}
}

// resultChars bounds a result that belongs to no one API: the smallest of their limits.
func (g *Gateway) resultChars() int {
	least := g.APIs[0].Profile.Limits.ResultChars
	for _, a := range g.APIs {
		least = min(least, a.Profile.Limits.ResultChars)
	}
	return least
}
