package serve

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"sync"
)

var errLineTooLong = errors.New("the line is too long")

// endLength is how much of each end of a line is searched for its id.
const endLength = 512

// pipeSize is how much a pipe usually holds.
const pipeSize = 64 << 10

// lineReader reads the lines of stdio, without holding more of one than its limit.
type lineReader struct {
	in    *bufio.Reader
	limit int64
	err   error // the input's, once it has ended
}

func newLineReader(in io.Reader, limit int64) *lineReader {
	return &lineReader{in: bufio.NewReaderSize(in, pipeSize), limit: limit}
}

// next returns the next line that is not blank, trimmed. With errLineTooLong, it returns the line's two ends.
func (r *lineReader) next() ([]byte, error) {
	for r.err == nil {
		line, isTooLong := r.read()
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
		if isTooLong {
			return line, errLineTooLong
		}
		if len(line) > 0 {
			return line, nil
		}
	}
	return nil, r.err
}

func (r *lineReader) read() (line []byte, isTooLong bool) {
	// The parts are joined once, since a growing line would be copied again and again.
	var parts [][]byte
	var length int64
	for {
		part, err := r.in.ReadSlice('\n')
		length += int64(len(part))
		isTooLong = length-int64(len("\r\n")) > r.limit
		if !errors.Is(err, bufio.ErrBufferFull) {
			r.err = err
			line = bytes.Join(append(parts, part), nil)
			break
		}
		parts = append(parts, bytes.Clone(part))
		if isTooLong {
			parts = [][]byte{parts[0], parts[len(parts)-1]}
		}
	}
	if isTooLong {
		return endsOf(line), true
	}
	return line, false
}

func endsOf(line []byte) []byte {
	if len(line) <= 2*endLength {
		return line
	}
	return slices.Concat(line[:endLength], line[len(line)-endLength:])
}

// guessID returns the id of a message that cannot be parsed, as JSON, or null. It looks before and after the
// params, where only members with plain texts, such as the method, may stand between the id and the line's end.
func guessID(line []byte) []byte {
	const (
		id         = `"id"\s*:\s*(-?\d+|"[^"\\]*")\s*`
		textMember = `"\w+"\s*:\s*"[^"\\]*"\s*`
		atStart    = `^\{\s*(?:` + textMember + `,\s*)*` + id + `[,}]`
		atEnd      = `,\s*` + id + `(?:,\s*` + textMember + `)*\}$`
	)
	for _, pattern := range []string{atStart, atEnd} {
		if found := regexp.MustCompile(pattern).FindSubmatch(endsOf(line)); found != nil {
			return found[1]
		}
	}
	return []byte("null")
}

// lineWriter writes whole lines. It is safe for concurrent use.
type lineWriter struct {
	mu  sync.Mutex
	out io.Writer
}

// write may use the room after the text for the line's end.
func (w *lineWriter) write(text []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, err := w.out.Write(append(text, '\n'))
	return err
}

// writeInParts writes one line of all that writeParts writes.
func (w *lineWriter) writeInParts(writeParts func(io.Writer) error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	buffered := bufio.NewWriterSize(w.out, pipeSize)
	if err := writeParts(buffered); err != nil {
		return err
	}
	if err := buffered.WriteByte('\n'); err != nil {
		return err
	}
	return buffered.Flush()
}
