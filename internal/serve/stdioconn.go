package serve

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/semaphore"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/memory"
)

// mostUnanswered bounds the calls that the SDK has been given. Past it, a client that floods waits for its pipe.
const mostUnanswered = 2048

// stdioConn is the stdio transport. Unlike the SDK's, it answers a bad line and goes on, and it hides the end
// of the input from the SDK, which would drop the calls in flight.
type stdioConn struct {
	in     *lineReader
	out    *lineWriter
	budget *memory.Budget
	// queued is what has been decoded but not yet given to the SDK. Only Read uses it.
	queued []jsonrpc.Message

	// client ends when the input does, or the client stops reading. Its cause is the input's error.
	client    context.Context
	endClient context.CancelCauseFunc
	// open ends with Close.
	open    context.Context
	endOpen context.CancelFunc

	// unanswered is held by each call from when the SDK gets it until its answer is out.
	unanswered *semaphore.Weighted

	mu      sync.Mutex
	pending map[jsonrpc.ID]*pendingCall
}

// pendingCall is a call that has not been answered.
type pendingCall struct {
	line *inputLine
	// isDropped says that the client cancelled the call, and expects no answer.
	isDropped bool
	// arguments and tools are the long values that the SDK is spared, or nil.
	arguments *jsontree.Node
	tools     []gateway.Listing
}

// inputLine is what the calls of one line share. It has several if it is a batch, which protocol 2025-03-26 allows.
type inputLine struct {
	lease   *memory.Lease
	isBatch bool
	waiting int      // its calls without an answer
	answers [][]byte // those of a batch so far
}

func newStdioConn(in io.Reader, out io.Writer, limit int64, budget *memory.Budget) *stdioConn {
	c := &stdioConn{
		in:         newLineReader(in, limit),
		out:        &lineWriter{out: out},
		budget:     budget,
		unanswered: semaphore.NewWeighted(mostUnanswered),
		pending:    map[jsonrpc.ID]*pendingCall{},
	}
	c.client, c.endClient = context.WithCancelCause(context.Background())
	c.open, c.endOpen = context.WithCancel(context.Background())
	return c
}

// Connect implements [mcp.Transport].
func (c *stdioConn) Connect(context.Context) (mcp.Connection, error) { return c, nil }

// SessionID implements [mcp.Connection].
func (c *stdioConn) SessionID() string { return "" }

// Close implements [mcp.Connection].
func (c *stdioConn) Close() error {
	c.endClient(io.EOF)
	c.endOpen()
	return nil
}

// awaitAnswers reports whether every call was answered before the context ended. If so, no further call begins.
func (c *stdioConn) awaitAnswers(ctx context.Context) bool {
	return c.unanswered.Acquire(ctx, mostUnanswered) == nil
}

// Read implements [mcp.Connection].
func (c *stdioConn) Read(context.Context) (jsonrpc.Message, error) {
	for len(c.queued) == 0 && c.client.Err() == nil {
		c.readLine()
	}
	if len(c.queued) == 0 {
		<-c.open.Done()
		return nil, io.EOF
	}
	message := c.queued[0]
	c.queued[0] = nil
	c.queued = c.queued[1:]
	if isAwaited(message) {
		if err := c.unanswered.Acquire(c.open, 1); err != nil {
			return nil, io.EOF
		}
	}
	return message, nil
}

// isAwaited reports whether a message is a call whose answer is due soon. A subscription's never is.
func isAwaited(message jsonrpc.Message) bool {
	request, ok := message.(*jsonrpc.Request)
	return ok && request.IsCall() && request.Method != "subscriptions/listen"
}

// readLine queues the messages of the next line, or answers that line itself.
func (c *stdioConn) readLine() {
	text, err := c.in.next()
	switch {
	case c.client.Err() != nil:
		// Nobody would read the answer.
	case errors.Is(err, errLineTooLong):
		c.reject(text, jsonrpc.CodeInvalidRequest, fmt.Sprintf("the message is larger than the limit of %d bytes "+
			"(limits.call_bytes); send less, or give a file by path or URL", c.in.limit))
	case err != nil:
		c.endClient(err)
	default:
		c.decodeLine(text)
	}
}

func (c *stdioConn) decodeLine(text []byte) {
	line := &inputLine{lease: c.budget.Lease(access.LocalID)}
	rest, arguments := splitArguments(text)
	argumentBytes := int64(len(arguments.Source())) + arguments.IndexBytes()
	if err := line.lease.Charge(memory.MessageCost(rest) + argumentBytes); err != nil {
		c.reject(text, jsonrpc.CodeInternalError, "the message was not read: "+err.Error())
		return
	}
	parts := splitBatch(text)
	line.isBatch = parts != nil
	if !line.isBatch {
		parts = [][]byte{rest}
	}
	for _, part := range parts {
		message, err := jsonrpc.DecodeMessage(part)
		if err != nil {
			c.rejectMalformed(part)
			continue
		}
		call := &pendingCall{line: line, arguments: arguments}
		if isAwaited(message) && !c.addPending(message.(*jsonrpc.Request).ID, call) {
			c.reject(nil, jsonrpc.CodeInvalidRequest, "a request with this id is still in flight; give each its own")
			continue
		}
		c.queued = append(c.queued, message)
	}
	if line.waiting == 0 {
		line.lease.Release()
	}
}

// splitBatch returns the items of an array, or nil for any other line.
func splitBatch(text []byte) [][]byte {
	if text[0] != '[' {
		return nil
	}
	array, _ := jsontree.Parse(text, jsontree.MaxDepth) // a malformed one has no items
	var parts [][]byte
	for _, item := range array.Items() {
		parts = append(parts, item.Value.Append(nil))
	}
	return parts
}

// addPending reports whether the id was free.
func (c *stdioConn) addPending(id jsonrpc.ID, call *pendingCall) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending[id] != nil {
		return false
	}
	c.pending[id] = call
	call.line.waiting++
	return true
}

// argumentsOf returns the arguments that [splitArguments] took from a call, or nil.
func (c *stdioConn) argumentsOf(id jsonrpc.ID) *jsontree.Node {
	c.mu.Lock()
	defer c.mu.Unlock()
	if call := c.pending[id]; call != nil {
		return call.arguments
	}
	return nil
}

func (c *stdioConn) rejectMalformed(text []byte) {
	_, err := jsontree.Parse(text, deepestMessage)
	switch {
	case errors.Is(err, jsontree.ErrTooDeep):
		c.reject(text, jsonrpc.CodeInvalidRequest, "the message is "+err.Error()+"; flatten it")
	case err != nil:
		c.reject(nil, jsonrpc.CodeParseError, "the line is not JSON; send one JSON-RPC message a line")
	default:
		c.reject(text, jsonrpc.CodeInvalidRequest,
			`the line is not a JSON-RPC message; it needs "jsonrpc":"2.0" and a method`)
	}
}

// reject answers a line that the SDK never sees.
func (c *stdioConn) reject(text []byte, code int, reason string) {
	const format = `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`
	c.writeLine(fmt.Appendf(nil, format, guessID(text), code, jsontree.NewString(reason)))
}

// DropResponse is the SDK's word that a call was cancelled. Write still follows for it.
func (c *stdioConn) DropResponse(id jsonrpc.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if call := c.pending[id]; call != nil {
		call.isDropped = true
	}
}

// Write implements [mcp.Connection].
func (c *stdioConn) Write(_ context.Context, message jsonrpc.Message) error {
	encoded, err := encode(message)
	if err != nil {
		return err
	}
	response, isAnswer := message.(*jsonrpc.Response)
	if !isAnswer {
		c.writeLine(encoded)
		return nil
	}
	// The id is free again before the client can see the answer.
	text, call := c.settle(response.ID, encoded)
	if call == nil {
		c.writeLine(encoded)
		return nil
	}
	defer c.unanswered.Release(1)
	switch {
	case text == nil:
		// There is nothing to write yet, or ever.
	case call.tools != nil:
		c.writeLineInParts(func(out io.Writer) error { return writeWithTools(out, text, call.tools) })
	default:
		c.writeLine(text)
	}
	return nil
}

// settle ends a pending call, and returns it with the line to write for it. The line is nil if the call was
// dropped, or if others of its batch are still to be answered. Both are nil if no such call is pending.
func (c *stdioConn) settle(id jsonrpc.ID, answer []byte) ([]byte, *pendingCall) {
	c.mu.Lock()
	defer c.mu.Unlock()
	call := c.pending[id]
	if call == nil {
		return nil, nil
	}
	delete(c.pending, id)
	line := call.line
	line.waiting--
	if line.isBatch {
		line.answers = append(line.answers, answer)
	}
	if line.waiting > 0 {
		return nil, call
	}
	line.lease.Release()
	switch {
	case line.isBatch:
		return slices.Concat([]byte("["), bytes.Join(line.answers, []byte(",")), []byte("]")), call
	case call.isDropped:
		return nil, call
	}
	return answer, call
}

// writeLine does not tell the SDK of a client that has stopped reading, since it would cancel the calls in flight.
func (c *stdioConn) writeLine(text []byte) {
	if c.open.Err() != nil {
		return
	}
	if err := c.out.write(text); err != nil {
		c.endClient(io.EOF)
	}
}

// writeLineInParts is writeLine for a line that is too long to hold whole.
func (c *stdioConn) writeLineInParts(writeParts func(io.Writer) error) {
	if c.open.Err() != nil {
		return
	}
	if err := c.out.writeInParts(writeParts); err != nil {
		c.endClient(io.EOF)
	}
}

// encode spares a result, which is JSON already, the SDK's second pass over it.
func encode(message jsonrpc.Message) ([]byte, error) {
	response, ok := message.(*jsonrpc.Response)
	if !ok || response.Error != nil || len(response.Result) == 0 {
		return jsonrpc.EncodeMessage(message)
	}
	const aroundResult = 64 // bytes, with a short id and the line's end
	text := make([]byte, 0, len(response.Result)+aroundResult)
	text = append(text, `{"jsonrpc":"2.0","id":`...)
	if id, isText := response.ID.Raw().(string); isText {
		text = jsontree.AppendQuote(text, id)
	} else {
		text = fmt.Append(text, response.ID.Raw())
	}
	text = append(text, `,"result":`...)
	text = append(text, response.Result...)
	return append(text, '}'), nil
}
