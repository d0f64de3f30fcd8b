package jsontree

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// ReadFile reads a file for [ParseFile], and returns how many bytes it had. The size is a guess,
// or negative if there is none. JSON loses its indentation on the way, which is half of a large
// document; its lines keep their numbers.
func ReadFile(r io.Reader, size int64) (data []byte, read int64, err error) {
	const chunkSize = 64 << 10
	// One byte more than the file lets the last read find its end without growing the buffer.
	data = make([]byte, 0, max(size, 0)+1)
	var isJSON bool
	var lines unindenter
	for {
		if len(data) == cap(data) || size < 0 {
			data = slices.Grow(data, chunkSize)
		}
		free := data[len(data):min(cap(data), len(data)+chunkSize)]
		n, err := r.Read(free)
		chunk := free[:n]
		if read == 0 {
			isJSON = bytes.HasPrefix(chunk, []byte("{\n")) || bytes.HasPrefix(chunk, []byte("{\r\n"))
		}
		read += int64(n)
		if isJSON {
			data = lines.append(data, chunk)
		} else {
			data = data[:len(data)+n]
		}
		if errors.Is(err, io.EOF) {
			return data, read, nil
		}
		if err != nil {
			return nil, read, err
		}
	}
}

// unindenter drops the spaces at the start of each line of a text that comes in chunks.
type unindenter struct{ isAtLineStart bool }

// append adds a chunk to data. The chunk may lie in data's spare capacity.
func (u *unindenter) append(data, chunk []byte) []byte {
	for {
		if u.isAtLineStart {
			chunk = withoutIndentation(chunk)
		}
		if len(chunk) == 0 {
			return data
		}
		lineBreak := bytes.IndexByte(chunk, '\n')
		u.isAtLineStart = lineBreak >= 0
		if lineBreak < 0 {
			return append(data, chunk...)
		}
		data = append(data, chunk[:lineBreak+1]...)
		chunk = chunk[lineBreak+1:]
	}
}

func withoutIndentation(line []byte) []byte {
	for len(line) >= len(eightSpaces) && string(line[:len(eightSpaces)]) == eightSpaces {
		line = line[len(eightSpaces):]
	}
	return bytes.TrimLeft(line, " ")
}
