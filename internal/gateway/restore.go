package gateway

import (
	"context"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// restoreSecrets returns the arguments from which the request is built.
func (x *exchange) restoreSecrets(context.Context) (*jsontree.Node, error) {
	return x.arguments, nil
}
