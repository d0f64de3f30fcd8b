package result

import (
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/upstream"
)

// rendering goes once hint.go has.
type rendering struct {
	Tool    *tool.Tool
	Reached []*tool.Tool
	Hints   *struct {
		replies sync.Map
		Of      func([]*schema.Schema) redact.Hint
	}
	reply *upstream.Response
}
