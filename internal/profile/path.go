package profile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/origin"
	"github.com/toolgate-mcp/toolgate/profiles"
)

// Path is an absolute file name, a file of a built-in profile, or for a document a URL.
type Path string

// Folder is a folder's name. One that a variable gave stays relative, and so allows
// nothing, because a client starts its servers in a folder of its own choice.
type Folder string

// BuiltInScheme starts the path of an embedded file, as in builtin:/name/toolgate.yaml.
const BuiltInScheme = "builtin:"

// BuiltIn returns the names of the built-in profiles.
func BuiltIn() []string {
	entries, _ := profiles.FS.ReadDir(".")
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// IsBuiltIn reports whether the file is embedded in the binary.
func (p Path) IsBuiltIn() bool { return strings.HasPrefix(string(p), BuiltInScheme) }

// IsURL reports whether the path is an http or https URL.
func (p Path) IsURL() bool { return origin.IsURL(string(p)) }

// Open opens a file on disk or in the binary.
func (p Path) Open() (fs.File, error) {
	if p.IsBuiltIn() {
		return profiles.FS.Open(strings.TrimPrefix(string(p), BuiltInScheme+"/"))
	}
	return os.Open(string(p))
}

// Read returns a file of at most 16 MB.
func (p Path) Read() ([]byte, error) {
	const largest = 16 << 20
	file, err := p.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, largest+1))
	if len(data) > largest {
		return nil, &fs.PathError{Op: "read", Path: string(p), Err: errors.New("it is larger than 16 MB")}
	}
	return data, err
}

// beside resolves a name against the folder of this file, or with no file against the working one.
func (p Path) beside(name string) Path {
	name = expandHome(name)
	switch {
	case name == "" || Path(name).IsURL() || filepath.IsAbs(name):
		return Path(name)
	case p.IsBuiltIn():
		return Path(path.Join(path.Dir(string(p)), name))
	}
	absolute, _ := filepath.Abs(filepath.Join(filepath.Dir(string(p)), name)) // fails only with no working folder
	return Path(absolute)
}

// expandHome replaces a leading ~ with the user's home folder.
func expandHome(name string) string {
	rest, hasTilde := strings.CutPrefix(name, "~")
	if !hasTilde || rest != "" && !os.IsPathSeparator(rest[0]) {
		return name
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return name
	}
	return filepath.Join(home, rest)
}
