// Package lock records tools as they were reviewed, and names each way in which they have changed since.
//
// A record comes from the document and from the profile as it is written. It holds no secret,
// and does not depend on credentials, the base URL, the mode or how much a client is shown.
// It records what the document says, so it cannot see an API that changes behind its document.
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
func New(path profile.Path) *File { return &File{path: path, sections: jsontree.NewObject()} }

// Read reads a profile's lock file. If there is none, the error is an [fs.ErrNotExist].
func Read(p *profile.Profile) (*File, error) {
	data, err := readAll(p.Lock, p.Limits.DocumentBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the lock file is missing: %w; "+
			"review the tools, then write it with toolgate check --update", err)
	}
	if err != nil {
		return nil, fmt.Errorf("the lock file cannot be read: %w; check %s", err, p.Setting("lock"))
	}
	const (
		deepest       = 10
		longestReason = 200
		writeAnew     = "remove it and write it anew with toolgate check --update"
	)
	root, err := jsontree.ParseFile(data, deepest)
	if err != nil {
		reason := plain.Clip(plain.Line(err.Error()), longestReason)
		return nil, fmt.Errorf("the lock file %s is damaged, perhaps by a merge: %s; restore it, or %s",
			p.Lock, reason, writeAnew)
	}
	format := root.Get(versionKey)
	if format == nil {
		return nil, fmt.Errorf("%s is not a toolgate lock file; check %s", p.Lock, p.Setting("lock"))
	}
	if format.Text() != strconv.Itoa(version) {
		return nil, fmt.Errorf("the lock file %s has the format %.20s, and this toolgate reads %d; "+
			"use the toolgate that wrote it, or %s", p.Lock, format, version, writeAnew)
	}
	sections := root.Get("profiles")
	if sections.Kind() != jsontree.Object {
		return nil, fmt.Errorf("the lock file %s has no profiles; restore it, or %s", p.Lock, writeAnew)
	}
	return &File{path: p.Lock, sections: sections}, nil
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
	size, err := data.ReadFrom(io.LimitReader(file, limit+1))
	if err != nil {
		return nil, err
	}
	if size > limit {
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
	root := jsontree.NewObject()
	root.Add(versionKey, jsontree.NewInt(version))
	root.Add("profiles", jsontree.NewObject(sorted(f.sections.Fields())...))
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
