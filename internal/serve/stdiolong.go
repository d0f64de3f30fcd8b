package serve

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// Two values can be far longer than the rest of their messages: a call's arguments and the list of tools. The SDK
// has no use for either, yet it would scan the arguments nine times and hold three copies of the list. So on
// stdio it gets the message with an empty value in their place, and the value waits in the [pendingCall].

// deepestMessage is the SDK's limit on nesting.
const deepestMessage = 1000

// splitArguments returns a long tools/call with {} for its arguments, and the arguments.
// It returns any other message as it is, with nil.
func splitArguments(message []byte) (rest, arguments []byte) {
	const worthSplitting = 4 << 10
	if len(message) < worthSplitting {
		return message, nil
	}
	root, _ := jsontree.Parse(message, deepestMessage) // The SDK refuses a malformed one.
	if root.Len() > fewFields || root.Get("params").Len() > fewFields {
		return message, nil
	}
	isCall := root.Get("method").Text() == "tools/call" && root.Get("id").Kind() > jsontree.Null
	object := root.Get("params", "arguments")
	if !isCall || object.Kind() != jsontree.Object {
		return message, nil
	}
	start, end := object.Extent()
	return slices.Concat(message[:start], []byte("{}"), message[end:]), message[start:end]
}

// fewFields is more than any real message or its params have. It bounds what is opened before the memory is charged.
const fewFields = 64

// restoreArguments gives a call the arguments that [splitArguments] took from it, if any.
func (c *stdioConn) restoreArguments(req *mcp.CallToolRequest) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if call := c.pending[req.ID]; call != nil && call.arguments != nil {
		req.Params.Arguments = call.arguments
	}
}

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
