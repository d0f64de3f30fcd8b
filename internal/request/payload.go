package request

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"

	"github.com/toolgate-mcp/toolgate/internal/files"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
)

// Payload is an encoded body of known length. Its files are streamed, never held.
type Payload struct {
	ContentType string
	Length      int64
	Files       []*files.File

	segments []segment
}

// segment is text or a file.
type segment struct {
	text   []byte
	file   *files.File
	base64 bool
}

func (s segment) name() string {
	if s.file == nil {
		return "file"
	}
	return s.file.Name
}

func (s segment) mediaType() string {
	if s.file == nil {
		return openapi.BinaryType
	}
	return s.file.MediaType
}

func (p *Payload) write(text string) { p.add(segment{text: []byte(text)}) }

func (p *Payload) add(s segment) {
	last := len(p.segments) - 1
	if s.file == nil && last >= 0 && p.segments[last].file == nil {
		p.segments[last].text = append(p.segments[last].text, s.text...)
	} else {
		p.segments = append(p.segments, s)
	}
	switch {
	case s.file == nil:
		p.Length += int64(len(s.text))
	case s.base64:
		p.Length += (s.file.Size + 2) / 3 * 4
	default:
		p.Length += s.file.Size
	}
}

// Reader returns a new reader of the body.
func (p *Payload) Reader() io.Reader {
	readers := make([]io.Reader, len(p.segments))
	for i, s := range p.segments {
		switch {
		case s.file == nil:
			readers[i] = bytes.NewReader(s.text)
		case s.base64:
			readers[i] = &base64Reader{source: s.file.Reader()}
		default:
			readers[i] = s.file.Reader()
		}
	}
	if len(readers) == 1 { // net/http sends a bytes.Reader in one packet with the header
		return readers[0]
	}
	return io.MultiReader(readers...)
}

// Close releases the files.
func (p *Payload) Close() {
	if p != nil {
		for _, f := range p.Files {
			_ = f.Close() // only read from
		}
	}
}

// base64Reader encodes as it is read; the standard library only has the writer.
type base64Reader struct {
	source  io.Reader
	block   [3 * 8192]byte
	encoded bytes.Buffer
	err     error
}

func (r *base64Reader) Read(p []byte) (int, error) {
	if r.encoded.Len() == 0 && r.err == nil {
		var n int
		if n, r.err = io.ReadFull(r.source, r.block[:]); errors.Is(r.err, io.ErrUnexpectedEOF) {
			r.err = io.EOF
		}
		r.encoded.Write(base64.StdEncoding.AppendEncode(r.encoded.AvailableBuffer(), r.block[:n]))
	}
	if r.encoded.Len() == 0 {
		return 0, r.err
	}
	return r.encoded.Read(p)
}
