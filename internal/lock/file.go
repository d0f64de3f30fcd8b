// Package lock records tools as they were reviewed, and names each way in which they have changed since.
//
// A record comes from the document and from the profile as it is written. It holds no secret,
// and does not depend on credentials, the base URL, the mode or how much a client is shown.
package lock

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strconv"

	"github.com/toolgate-mcp/toolgate/internal/disk"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

const (
	versionKey = "toolgate_lock"
	version    = 1
)

// File is a lock file. It has a section for each profile, by name.
type File struct {
	path     profile.Path
	sections *jsontree.Node
}

// New returns a lock file that records nothing, and is not yet saved.
func New(path profile.Path) *File { return &File{path, jsontree.NewObject()} }

// Read reads a profile's lock file. If there is none, the error is an [fs.ErrNotExist].
func Read(p *profile.Profile) (*File, error) {
	data, err := readAll(p.Lock, p.Limits.DocumentBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the lock file is missing: %w; review the tools, then write it with toolgate check --update", err)
	} else if err != nil {
		return nil, fmt.Errorf("the lock file cannot be read: %w; check %s", err, p.Setting("lock"))
	}
	const deepest, remedy = 10, "restore it, or remove it and write it anew with toolgate check --update"
	root, err := jsontree.ParseFile(data, deepest)
	switch written := root.Get(versionKey); {
	case err != nil:
		return nil, fmt.Errorf("the lock file %s is damaged, perhaps by a merge: %s; %s", p.Lock, plain.Clip(plain.Line(err.Error()), 200), remedy)
	case written == nil:
		return nil, fmt.Errorf("%s is not a toolgate lock file; check %s", p.Lock, p.Setting("lock"))
	case written.Text() != strconv.Itoa(version):
		return nil, fmt.Errorf("the lock file %s has the format %.20s, and this toolgate reads %d; use the toolgate that wrote it, or remove it and write it anew with toolgate check --update", p.Lock, written, version)
	case root.Get("profiles").Kind() != jsontree.Object:
		return nil, fmt.Errorf("the lock file %s has no profiles; %s", p.Lock, remedy)
	}
	return &File{p.Lock, root.Get("profiles")}, nil
}

func readAll(path profile.Path, limit int64) ([]byte, error) {
	file, err := path.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var data bytes.Buffer
	if info, err := file.Stat(); err == nil {
		data.Grow(int(min(info.Size(), limit)) + bytes.MinRead)
	}
	if size, err := data.ReadFrom(io.LimitReader(file, limit+1)); err != nil {
		return nil, err
	} else if size > limit {
		return nil, fmt.Errorf("it is larger than limits.document_bytes, %d", limit)
	}
	return data.Bytes(), nil
}

// Record replaces the section of the snapshot's profile, and leaves the others.
func (f *File) Record(s *Snapshot) {
	section := jsontree.NewObject()
	if never := s.never(); len(never.Items()) > 0 {
		section.Add("never", never)
	}
	for _, subject := range []Subject{Tool, Resource} {
		records := jsontree.NewObject()
		for _, name := range slices.Sorted(maps.Keys(s.items[subject])) {
			t := s.items[subject][name]
			record := s.record(t)
			if fields := s.fields(t); len(fields.Fields()) > 0 {
				record.Add("fields", fields)
			}
			records.Add(name, record)
		}
		if len(records.Fields()) > 0 {
			section.Add(subject.key(), records)
		}
	}
	f.sections.Set(s.profile.Name, section)
}

func (s *Snapshot) never() *jsontree.Node {
	var routes []string
	for _, never := range s.profile.Never {
		routes = append(routes, oneLine(never.Text))
	}
	slices.Sort(routes)
	return jsontree.NewTexts(slices.Compact(routes))
}

// Save writes the file whole or not at all, with a line for each fact.
func (f *File) Save() error {
	if f.path.IsBuiltIn() || f.path.IsURL() {
		return fmt.Errorf("the lock file %s cannot be written; give a file with --lock", f.path)
	}
	root := jsontree.NewObject(jsontree.Member{Key: versionKey, Value: jsontree.NewInt(version)},
		jsontree.Member{Key: "profiles", Value: jsontree.NewObject(sorted(f.sections.Fields())...)})
	var text bytes.Buffer
	err := json.Indent(&text, append(root.Append(nil), '\n'), "", " ")
	if err == nil {
		err = disk.Replace(string(f.path), text.Bytes(), 0o644, nil)
	}
	if err != nil {
		return fmt.Errorf("the lock file cannot be written: %w; give one in a folder that you can write to", err)
	}
	return nil
}
