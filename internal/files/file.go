package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// File is an open file of known length. The caller closes it.
type File struct {
	// Name holds no separator, quote or control character.
	Name string
	// MediaType has no parameters, and is application/octet-stream when unknown.
	MediaType string
	Size      int64

	content       *os.File
	removeOnClose bool
}

// Reader returns a new reader of exactly Size bytes, which fails if the file has shrunk.
func (f *File) Reader() io.Reader {
	section := io.NewSectionReader(f.content, 0, f.Size)
	return &exactReader{file: f, rest: io.LimitedReader{R: section, N: f.Size}}
}

// Close releases the file, and deletes it if it was fetched.
func (f *File) Close() error {
	err := f.content.Close()
	if f.removeOnClose {
		return errors.Join(err, os.Remove(f.content.Name()))
	}
	return err
}

type exactReader struct {
	file *File
	rest io.LimitedReader
}

func (r *exactReader) Read(p []byte) (int, error) {
	n, err := r.rest.Read(p)
	if errors.Is(err, io.EOF) && r.rest.N > 0 {
		err = fmt.Errorf("%q shrank while it was being read; try again once it is written", r.file.Name)
	}
	return n, err
}

// withoutPath returns the cause of a file system error, for a message that names the file itself.
func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}
