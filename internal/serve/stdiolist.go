package serve

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// A list of tools can be megabytes long, and the SDK would hold three copies of it. So on stdio the SDK answers
// with an empty list, and the tools wait in the [pendingCall] until that answer is written.

// holdTools keeps the tools for the answer to a tools/list, whose own list must then be empty.
// It reports false if that answer is part of a batch, which is written whole.
func (c *stdioConn) holdTools(id jsonrpc.ID, tools []gateway.Listing) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	call := c.pending[id]
	if call == nil || call.line.isBatch {
		return false
	}
	call.tools = tools
	return true
}

// writeWithTools writes an answer with these tools in its empty list, one tool at a time.
func writeWithTools(out io.Writer, answer []byte, tools []gateway.Listing) error {
	root, err := jsontree.Parse(answer, jsontree.MaxDepth)
	if err != nil {
		return err
	}
	list := root.Get("result", "tools")
	if list == nil { // The answer is an error.
		_, err := out.Write(answer)
		return err
	}
	_, end := list.Extent()
	closing := end - len("]")
	if _, err := out.Write(answer[:closing]); err != nil {
		return err
	}
	var item bytes.Buffer
	encoder := json.NewEncoder(&item)
	encoder.SetEscapeHTML(false)
	for i := range tools {
		item.Reset()
		if i > 0 {
			item.WriteByte(',')
		}
		if err := encoder.Encode(sdkTool(&tools[i])); err != nil {
			return err
		}
		if _, err := out.Write(bytes.TrimSuffix(item.Bytes(), []byte("\n"))); err != nil {
			return err
		}
	}
	_, err = out.Write(answer[closing:])
	return err
}
