package files

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
)

// Fingerprint is all that an API learns of a file, with a digest in place of the content.
type Fingerprint struct {
	Name, MediaType string
	Size            int64
	SHA256          [sha256.Size]byte
}

func (f Fingerprint) String() string {
	return fmt.Sprintf("%q, %s, %d bytes, SHA-256 %x", f.Name, f.MediaType, f.Size, f.SHA256)
}

// Fingerprint reads the whole file.
func (f *File) Fingerprint() (Fingerprint, error) {
	hash := sha256.New()
	if _, err := io.Copy(hash, f.Reader()); err != nil {
		return Fingerprint{}, withoutPath(err)
	}
	return Fingerprint{Name: f.Name, MediaType: f.MediaType, Size: f.Size, SHA256: [sha256.Size]byte(hash.Sum(nil))}, nil
}

// ErrChanged means that a file no longer has the fingerprint that it had.
var ErrChanged = errors.New("the file has changed")

// Snapshot returns a private copy of a file, which nobody can change while it is sent.
// It fails with [ErrChanged] unless the copy has the fingerprint.
func (g *Guard) Snapshot(file *File, want Fingerprint) (*File, error) {
	snapshot, err := g.spool(file.Reader())
	if err != nil {
		return nil, err
	}
	snapshot.Name = file.Name
	snapshot.MediaType = file.MediaType
	got, err := snapshot.Fingerprint()
	if err == nil && got != want {
		err = ErrChanged
	}
	if err != nil {
		return nil, errors.Join(err, snapshot.Close())
	}
	return snapshot, nil
}
