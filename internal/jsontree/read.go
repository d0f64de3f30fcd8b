package jsontree

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// ReadFile reads a file of about this size for [ParseFile], and returns how many bytes it had.
// JSON loses its indentation on the way, which is half of a large document; its lines keep their numbers.
func ReadFile(r io.Reader, size int64) (data []byte, read int64, err error) {
	const chunk = 64 << 10
	data = make([]byte, 0, max(size, 0)+1)
	for isJSON, atLineStart := false, false; ; {
		if len(data) == cap(data) || size < 0 {
			data = slices.Grow(data, chunk)
		}
		n, err := r.Read(data[len(data):min(cap(data), len(data)+chunk)])
		fresh := data[len(data) : len(data)+n]
		if read == 0 {
			isJSON = bytes.HasPrefix(fresh, []byte("{\n")) || bytes.HasPrefix(fresh, []byte("{\r\n"))
		}
		if read += int64(n); !isJSON {
			data = data[:len(data)+n]
		}
		for isJSON && len(fresh) > 0 {
			start := 0
			for atLineStart && start+8 <= len(fresh) && string(fresh[start:start+8]) == "        " {
				start += 8
			}
			for atLineStart && start < len(fresh) && fresh[start] == ' ' {
				start++
			}
			end := len(fresh)
			if next := bytes.IndexByte(fresh[start:], '\n'); next >= 0 {
				end = start + next + 1
			}
			data, atLineStart, fresh = append(data, fresh[start:end]...), fresh[end-1] == '\n' || start == end, fresh[end:]
		}
		if errors.Is(err, io.EOF) {
			return data, read, nil
		} else if err != nil {
			return nil, read, err
		}
	}
}
