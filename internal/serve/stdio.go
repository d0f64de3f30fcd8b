package serve

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// Stdio serves one client until its input or the context ends. Calls in flight get a short while to finish.
func (s *Server) Stdio(ctx context.Context, in io.Reader, out io.Writer) error {
	c := &lines{in: bufio.NewReaderSize(in, 64<<10), out: out, limit: s.config.Load().CallBytes(), pending: map[jsonrpc.ID]*batch{}}
	c.changed = sync.NewCond(&c.mu)
	session, err := s.sdk.Connect(context.WithoutCancel(ctx), c, nil)
	if err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- session.Wait() }()
	select {
	case err = <-ended:
	case <-ctx.Done():
		c.drain()
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// lines is the stdio transport. Unlike the SDK's, it answers a bad line and goes on, and answers what it has read before it ends.
type lines struct {
	in     *bufio.Reader
	limit  int64
	queued []jsonrpc.Message // the rest of a batch

	writing sync.Mutex
	out     io.Writer
	buffer  []byte
	// broken says that the client has stopped reading. The SDK is not told, since it would cancel the calls in flight.
	broken atomic.Bool

	mu      sync.Mutex
	changed *sync.Cond
	pending map[jsonrpc.ID]*batch // the calls not yet answered, each with its batch if it has one
	dropped map[jsonrpc.ID]bool
	closed  bool
}

// batch gathers the answers to an array of messages, which protocol 2025-03-26 allows.
type batch struct {
	waiting int
	answers [][]byte
}

func (c *lines) Connect(context.Context) (mcp.Connection, error) { return c, nil }
func (c *lines) SessionID() string                               { return "" }

func (c *lines) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	c.changed.Broadcast()
	return nil
}

func (c *lines) waitUntilPending(most int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.pending) > most && !c.closed {
		c.changed.Wait()
	}
}

func (c *lines) drain() {
	defer time.AfterFunc(5*time.Second, func() { _ = c.Close() }).Stop()
	c.waitUntilPending(0)
	c.write() // waits for the last answer to be out
}

func (c *lines) Read(context.Context) (jsonrpc.Message, error) {
	const mostPending = 2048 // past this, a client that floods waits for its pipe
	for len(c.queued) == 0 {
		c.waitUntilPending(mostPending)
		line, tooLong, err := c.readLine()
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
		switch {
		case c.broken.Load():
			c.drain()
			return nil, io.EOF
		case tooLong:
			c.reject(line, jsonrpc.CodeInvalidRequest, fmt.Sprintf("the message is larger than the limit of %d bytes (limits.call_bytes); send less, or give a file by path or URL", c.limit))
		case len(line) > 0:
			c.decode(line)
		case err != nil:
			c.drain()
			return nil, err
		}
	}
	message := c.queued[0]
	c.queued = c.queued[1:]
	return message, nil
}

// readLine keeps only the two ends of a line that is too long, where its id is.
func (c *lines) readLine() (line []byte, tooLong bool, err error) {
	const end = 512
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = c.in.ReadSlice('\n')
		if line = append(line, part...); int64(len(line)) > c.limit+2 || tooLong {
			if tooLong = true; len(line) > 2*end {
				line = slices.Concat(line[:end], line[len(line)-end:])
			}
		}
	}
	return line, tooLong, err
}

func (c *lines) decode(line []byte) {
	var group *batch
	parts := [][]byte{line}
	if line[0] == '[' {
		if array, _ := jsontree.Parse(line, jsontree.MaxDepth); len(array.Items()) > 0 {
			group, parts = &batch{}, nil
			for _, item := range array.Items() {
				parts = append(parts, item.Value.Append(nil))
			}
		}
	}
	for _, part := range parts {
		message, err := jsonrpc.DecodeMessage(part)
		if err != nil {
			c.rejectMalformed(part)
		} else if request, ok := message.(*jsonrpc.Request); ok && !c.expect(request, group) {
			c.reject(nil, jsonrpc.CodeInvalidRequest, "a request with this id is still in flight; give each its own")
		} else {
			c.queued = append(c.queued, message)
		}
	}
}

func (c *lines) expect(request *jsonrpc.Request, group *batch) bool {
	if !request.IsCall() || request.Method == "subscriptions/listen" {
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, inFlight := c.pending[request.ID]; inFlight {
		return false
	}
	if c.pending[request.ID] = group; group != nil {
		group.waiting++
	}
	return true
}

func (c *lines) rejectMalformed(line []byte) {
	const deepestMessage = 1000 // the SDK's
	switch _, err := jsontree.Parse(line, deepestMessage); {
	case errors.Is(err, jsontree.ErrTooDeep):
		c.reject(line, jsonrpc.CodeInvalidRequest, "the message is "+err.Error()+"; flatten it")
	case err != nil:
		c.reject(nil, jsonrpc.CodeParseError, "the line is not JSON; send one JSON-RPC message a line")
	default:
		c.reject(line, jsonrpc.CodeInvalidRequest, `the line is not a JSON-RPC message; it needs "jsonrpc":"2.0" and a method`)
	}
}

// reject answers a line that the SDK never sees, under the id that stands before or after its params.
func (c *lines) reject(line []byte, code int, reason string) {
	const value, plain = `\s*:\s*(-?\d+|"[^"\\]*")\s*`, `"\w+"\s*:\s*"[^"\\]*"\s*`
	id := []byte("null")
	if found := regexp.MustCompile(`^\{\s*(?:` + plain + `,\s*)*"id"` + value + `[,}]|,\s*"id"` + value + `(?:,\s*` + plain + `)*\}$`).FindSubmatch(line); found != nil {
		id = slices.Concat(found[1], found[2])
	}
	c.write(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, id, code, jsontree.NewString(reason)))
}

// DropResponse is the SDK's word that a call was cancelled, and so gets no answer.
func (c *lines) DropResponse(id jsonrpc.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if group, inFlight := c.pending[id]; inFlight && group == nil {
		if c.dropped == nil {
			c.dropped = map[jsonrpc.ID]bool{}
		}
		c.dropped[id] = true
	}
}

func (c *lines) Write(_ context.Context, message jsonrpc.Message) error {
	parts, err := encode(message)
	response, isAnswer := message.(*jsonrpc.Response)
	if err != nil {
		return err
	} else if !isAnswer {
		c.write(parts...)
		return nil
	}
	// The id is free again before the client can see the answer.
	c.writing.Lock()
	c.mu.Lock()
	group, isDropped := c.pending[response.ID], c.dropped[response.ID]
	delete(c.pending, response.ID)
	delete(c.dropped, response.ID)
	if group != nil {
		group.answers, group.waiting = append(group.answers, slices.Concat(parts...)), group.waiting-1
		if isDropped = group.waiting > 0; !isDropped {
			parts = [][]byte{[]byte("["), bytes.Join(group.answers, []byte(",")), []byte("]")}
		}
	}
	c.changed.Broadcast()
	c.mu.Unlock()
	defer c.writing.Unlock()
	if !isDropped {
		c.writeLocked(parts)
	}
	return nil
}

// encode spares a result, which is JSON already, the SDK's second pass over it.
func encode(message jsonrpc.Message) ([][]byte, error) {
	response, ok := message.(*jsonrpc.Response)
	if !ok || response.Error != nil || len(response.Result) == 0 {
		data, err := jsonrpc.EncodeMessage(message)
		return [][]byte{data}, err
	}
	start := append(make([]byte, 0, 64), `{"jsonrpc":"2.0","id":`...)
	if text, isText := response.ID.Raw().(string); isText {
		start = jsontree.AppendQuote(start, text)
	} else {
		start = fmt.Append(start, response.ID.Raw())
	}
	return [][]byte{append(start, `,"result":`...), response.Result, []byte("}")}, nil
}

func (c *lines) write(parts ...[]byte) {
	c.writing.Lock()
	defer c.writing.Unlock()
	c.writeLocked(parts)
}

func (c *lines) writeLocked(parts [][]byte) {
	const worthJoining = 64 << 10
	if parts == nil {
		return
	}
	send := func(data []byte) {
		if _, err := c.out.Write(data); err != nil {
			c.broken.Store(true)
		}
	}
	c.buffer = c.buffer[:0]
	for _, part := range parts {
		if len(part) <= worthJoining {
			c.buffer = append(c.buffer, part...)
			continue
		}
		send(c.buffer)
		send(part)
		c.buffer = c.buffer[:0]
	}
	c.buffer = append(c.buffer, '\n')
	send(c.buffer)
}
