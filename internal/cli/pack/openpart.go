package pack

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// openPart opens a file that a document refers to, by the rule of package upstream.
func openPart(profiles []profile.Path, document, target string) (*os.File, error) {
	if name, ok := nameBelow(filepath.Dir(document), target); ok {
		return os.OpenInRoot(filepath.Dir(document), name)
	}
	// Shared schemas often lie beside the document's folder, in a project that has the profile at its top.
	for _, source := range profiles {
		folder := filepath.Dir(string(source))
		_, holdsDocument := nameBelow(folder, document)
		name, holdsTarget := nameBelow(folder, target)
		if holdsDocument && holdsTarget && mayBeSchemaFile(name) {
			return os.OpenInRoot(folder, name)
		}
	}
	return nil, errors.New("it is outside the document's folder; copy it there, " +
		"or for a JSON or YAML file that is not hidden, keep the profile in a folder above both")
}

// nameBelow returns the name of a file relative to a folder, if the folder holds it.
func nameBelow(folder, file string) (name string, ok bool) {
	name, err := filepath.Rel(folder, file)
	return name, err == nil && filepath.IsLocal(name)
}

// mayBeSchemaFile keeps a document from reading the likes of .env or .kube/config beside a profile.
func mayBeSchemaFile(name string) bool {
	if strings.Contains("/"+filepath.ToSlash(name), "/.") {
		return false
	}
	switch strings.ToLower(filepath.Ext(name)) {
	case ".json", ".yaml", ".yml":
		return true
	}
	return false
}
