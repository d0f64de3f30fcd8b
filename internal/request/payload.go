package request

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"

	"github.com/toolgate-mcp/toolgate/internal/files"
	"github.com/toolgate-mcp/toolgate/internal/media"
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
		return media.Binary
	}
	return s.file.MediaType
}

func (s segment) length() int64 {
	switch {
	case s.file == nil:
		return int64(len(s.text))
	case s.base64:
		groups := (s.file.Size + base64In - 1) / base64In
		return groups * base64Out
	}
	return s.file.Size
}

func (s segment) reader() io.Reader {
	switch {
	case s.file == nil:
		return bytes.NewReader(s.text)
	case s.base64:
		return &base64Reader{source: s.file.Reader()}
	}
	return s.file.Reader()
}

func (p *Payload) write(text string) { p.add(segment{text: []byte(text)}) }

// add appends a segment. Text joins the text before it, so that a body without files is one segment.
func (p *Payload) add(s segment) {
	p.Length += s.length()
	last := len(p.segments) - 1
	followsText := last >= 0 && p.segments[last].file == nil
	if s.file == nil && followsText {
		p.segments[last].text = append(p.segments[last].text, s.text...)
		return
	}
	p.segments = append(p.segments, s)
}

// Reader returns a new reader of the body.
func (p *Payload) Reader() io.Reader {
	if len(p.segments) == 1 {
		// net/http sends a bytes.Reader in one packet with the header, and any other reader after it.
		return p.segments[0].reader()
	}
	readers := make([]io.Reader, len(p.segments))
	for i, s := range p.segments {
		readers[i] = s.reader()
	}
	return io.MultiReader(readers...)
}

// Close releases the files. A nil Payload has none.
func (p *Payload) Close() {
	if p == nil {
		return
	}
	for _, f := range p.Files {
		_ = f.Close() // only read from
	}
}

// Base64 writes each group of three bytes as four.
const (
	base64In  = 3
	base64Out = 4
)

// base64Reader encodes as it is read; the standard library only has the writer.
type base64Reader struct {
	source io.Reader
	// block holds whole groups, so that only the last one is padded.
	block   [base64In * 8192]byte
	encoded bytes.Buffer
	err     error
}

func (r *base64Reader) Read(p []byte) (int, error) {
	if r.encoded.Len() == 0 && r.err == nil {
		r.encodeBlock()
	}
	if r.encoded.Len() == 0 {
		return 0, r.err
	}
	return r.encoded.Read(p)
}

func (r *base64Reader) encodeBlock() {
	n, err := io.ReadFull(r.source, r.block[:])
	r.err = err
	if errors.Is(err, io.ErrUnexpectedEOF) {
		r.err = io.EOF // the last block is short
	}
	r.encoded.Write(base64.StdEncoding.AppendEncode(r.encoded.AvailableBuffer(), r.block[:n]))
}
