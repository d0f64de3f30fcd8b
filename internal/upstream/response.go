package upstream

import (
	"bufio"
	"cmp"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

// ErrBusy means that too many large replies are being read at once.
var ErrBusy = errors.New("the server holds too many large replies at once (server.held_bytes); retry in 1 second")

// Budget bounds the bytes of all the replies that are held at once. A nil one is unbounded.
type Budget struct{ left atomic.Int64 }

// NewBudget returns a budget of this many bytes.
func NewBudget(bytes int64) *Budget {
	b := new(Budget)
	b.left.Store(bytes)
	return b
}

func (b *Budget) take(n int64) bool { return b == nil || b.left.Add(-n) >= 0 }

// Response is a reply whose body, once decompressed, can be read whole or streamed.
type Response struct {
	Status int
	Header http.Header
	// Length is the body's size, or -1 if it is not known yet.
	Length int64
	// Unfollowed says why a redirect was not followed.
	Unfollowed error
	// FollowsWrite says that a write was done, and that this is the read which its 303 led to.
	FollowsWrite bool
	// Received counts the decompressed bytes read so far.
	Received int64

	ctx     context.Context
	body    io.Reader
	closers []io.Closer
	limit   int64
	budget  *Budget
	held    int64
}

func newResponse(ctx context.Context, reply *http.Response, method string, unfollowed error, limit int64, budget *Budget) *Response {
	r := &Response{Status: reply.StatusCode, Header: reply.Header, Length: reply.ContentLength, Unfollowed: unfollowed,
		ctx: ctx, body: reply.Body, closers: []io.Closer{reply.Body}, limit: limit, budget: budget}
	if method == "HEAD" || r.Status == http.StatusNoContent || r.Status == http.StatusNotModified {
		r.Length, r.body = 0, http.NoBody
	}
	const mostCodings = 2
	codings := strings.FieldsFunc(strings.ToLower(strings.Join(reply.Header["Content-Encoding"], ",")), func(r rune) bool { return r == ',' || r == ' ' })
	for _, coding := range slices.Backward(codings[max(0, len(codings)-mostCodings):]) {
		if r.Length != 0 {
			r.decode(coding)
		}
	}
	return r
}

// decode undoes a content coding. An unknown one, such as the UTF-8 that some servers put there, is taken for none.
func (r *Response) decode(coding string) {
	var err error
	switch coding {
	case "gzip", "x-gzip":
		r.body, err = gzip.NewReader(r.body)
	case "deflate": // meant to be zlib, but often sent bare
		buffered := bufio.NewReader(r.body)
		if start, _ := buffered.Peek(2); len(start) == 2 && (start[0]&15 != 8 || (int(start[0])<<8|int(start[1]))%31 != 0) {
			r.body = flate.NewReader(buffered)
		} else {
			r.body, err = zlib.NewReader(buffered)
		}
	case "br":
		r.body = brotli.NewReader(r.body)
	case "zstd":
		const widestWindow = 8 << 20 // RFC 9659
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(r.body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(widestWindow)); err == nil {
			r.body, r.closers = decoder, append(r.closers, decoder.IOReadCloser())
		}
	default:
		return
	}
	if r.Length = -1; err != nil {
		r.body = failing{err}
	}
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

// Read streams the body, with no bound of its own.
func (r *Response) Read(p []byte) (int, error) {
	n, err := r.body.Read(p)
	if r.Received += int64(n); err != nil && !errors.Is(err, io.EOF) {
		err = cmp.Or(context.Cause(r.ctx), fmt.Errorf("the reply broke off or is damaged: %w", err))
	}
	return n, err
}

// ReadStart returns the first bytes of the body, enough to tell what it is, and whether they are all of it.
func (r *Response) ReadStart() (start []byte, whole bool, err error) {
	size := int64(8 << 10)
	if r.Length >= 0 {
		size = min(size, r.Length+1)
	}
	return r.fill(make([]byte, 0, min(size, r.limit+1)))
}

func (r *Response) fill(buffer []byte) (_ []byte, whole bool, err error) {
	for len(buffer) < cap(buffer) && err == nil {
		var n int
		n, err = r.Read(buffer[len(buffer):cap(buffer)])
		buffer = buffer[:len(buffer)+n]
	}
	if errors.Is(err, io.EOF) {
		return buffer, int64(len(buffer)) <= r.limit, nil
	}
	return buffer, false, err
}

// ReadRest returns the whole body, given its start, within the reply limit and the shared budget.
func (r *Response) ReadRest(body []byte) ([]byte, error) {
	const alwaysAllowed = 64 << 10 // so that small calls go on under overload
	for whole := false; !whole; {
		if max(r.Length, int64(len(body))) > r.limit {
			return nil, fmt.Errorf("the reply is larger than the limit of %d bytes (limits.reply_bytes); ask for less, with a filter or a smaller page", r.limit)
		}
		size := 2 * int64(len(body))
		if r.Length >= int64(len(body)) {
			size = min(r.Length, max(4*size, 16<<20)) // a length is only a claim
		}
		size = min(size, r.limit) + 1
		if more := size - r.held; size > alwaysAllowed {
			if r.held = size; !r.budget.take(more) {
				return nil, ErrBusy
			}
		}
		var err error
		if body, whole, err = r.fill(append(make([]byte, 0, size), body...)); err != nil {
			return nil, err
		}
	}
	return body, nil
}

// Close ends the reply and gives its bytes back to the budget.
func (r *Response) Close() {
	r.budget.take(-r.held)
	r.held = 0
	for _, c := range r.closers {
		_ = c.Close() // only read from
	}
}
