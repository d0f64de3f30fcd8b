package result

import (
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/upstream"
)

// rendering goes with hint.go.
type rendering struct {
	Tool    *tool.Tool
	Reached []*tool.Tool
	Hints   *Hints
	reply   *upstream.Response
}
