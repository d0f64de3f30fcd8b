package upstream

import (
	"bufio"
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

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

// Response is an API's response, whose body is decompressed as it is read.
type Response struct {
	Status int
	Header http.Header
	// Length is the body's size, or -1 if it is not known yet.
	Length int64
	// Limit is the most bytes of the body that may be held in memory (limits.reply_bytes). Its reader enforces it.
	Limit int64
	// Unfollowed says why a redirect was not followed.
	Unfollowed error
	// FollowsWrite says that a write was done, and that this is the read which its 303 led to.
	FollowsWrite bool
	// Advice is toolgate's own sentence about a refused credential, or "".
	Advice string
	// Received counts the decompressed bytes read so far.
	Received int64

	ctx  context.Context
	raw  io.ReadCloser
	body io.Reader
	// codings are those still to undo. That waits for the first read, since a decoder blocks until its header arrives.
	codings  []string
	decoders []*zstd.Decoder
}

func newResponse(ctx context.Context, reply *http.Response, method string, unfollowed error, limit int64) *Response {
	r := &Response{
		Status:     reply.StatusCode,
		Header:     reply.Header,
		Length:     reply.ContentLength,
		Limit:      limit,
		Unfollowed: unfollowed,
		ctx:        ctx,
		raw:        reply.Body,
		body:       reply.Body,
	}
	if method == http.MethodHead || r.Status == http.StatusNoContent || r.Status == http.StatusNotModified {
		r.Length = 0
		r.body = http.NoBody
	}
	if r.Length != 0 {
		r.codings = codingsOf(reply.Header)
	}
	if len(r.codings) > 0 {
		r.Length = -1
	}
	return r
}

// codingsOf returns a body's content codings, in the order in which to undo them. An unknown
// one, such as the UTF-8 that some servers put there, is taken for none.
func codingsOf(header http.Header) []string {
	const maxCodings = 2 // each takes memory, and no honest server stacks more
	listed := strings.ToLower(strings.Join(header["Content-Encoding"], ","))
	var codings []string
	for coding := range strings.FieldsFuncSeq(listed, func(r rune) bool { return r == ',' || r == ' ' }) {
		if slices.Contains([]string{"gzip", "x-gzip", "deflate", "br", "zstd"}, coding) {
			codings = append(codings, coding)
		}
	}
	slices.Reverse(codings)
	return codings[:min(len(codings), maxCodings)]
}

// Read streams the body, with no bound of its own.
func (r *Response) Read(p []byte) (int, error) {
	for len(r.codings) > 0 {
		decoded, err := r.decoder(r.codings[0])
		if err != nil {
			return 0, r.explain(err)
		}
		r.body = decoded
		r.codings = r.codings[1:]
	}
	n, err := r.body.Read(p)
	r.Received += int64(n)
	return n, r.explain(err)
}

// explain words a read's error, unless it is none or the body's end.
func (r *Response) explain(err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	if cause := context.Cause(r.ctx); cause != nil {
		return cause
	}
	return fmt.Errorf("the reply broke off or is damaged: %w", err)
}

func (r *Response) decoder(coding string) (io.Reader, error) {
	switch coding {
	case "deflate":
		return inflate(r.body)
	case "br":
		return brotli.NewReader(r.body), nil
	case "zstd":
		const maxWindow = 8 << 20 // RFC 9659
		decoder, err := zstd.NewReader(r.body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		if err != nil {
			return nil, err
		}
		r.decoders = append(r.decoders, decoder)
		return decoder, nil
	default:
		return gzip.NewReader(r.body)
	}
}

// inflate undoes "deflate", which is meant to be zlib's format but is often sent without its header.
func inflate(compressed io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(compressed)
	start, err := buffered.Peek(2)
	if err != nil {
		return nil, err
	}
	// By RFC 1950, the header names method 8, and its two bytes make a multiple of 31.
	namesDeflate := start[0]&0x0f == 8
	checksOut := (int(start[0])<<8|int(start[1]))%31 == 0
	if namesDeflate && checksOut {
		return zlib.NewReader(buffered)
	}
	return flate.NewReader(buffered), nil
}

// HangUp ends the connection, which makes a waiting Read fail. Any goroutine may call it.
func (r *Response) HangUp() {
	_ = r.raw.Close() // it was only read from
}

// Close ends the response.
func (r *Response) Close() {
	r.HangUp()
	for _, decoder := range r.decoders {
		decoder.Close()
	}
}
