package request

import (
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// ValueHolding returns the value that a place lies in: its parameter's, or the body. It is nil if the request has none.
func (r *Request) ValueHolding(place tool.Place) *jsontree.Node {
	if place.Parameter == nil {
		return r.Body
	}
	for _, f := range r.Fields {
		if f.In == place.In && f.Name == place.Parameter.Name {
			return f.Value
		}
	}
	return nil
}
