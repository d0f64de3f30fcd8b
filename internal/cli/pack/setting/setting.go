// Package setting judges a profile's settings as they are written, before variables are
// filled in, for the commands that carry them to another place.
package setting

import (
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// Kind is what a key holds.
type Kind int

// The kinds of key.
const (
	Plain Kind = iota
	File
	Folder
	Secret
)

// IsPath reports whether the key names a file or a folder.
func (k Kind) IsPath() bool { return k == File || k == Folder }

// KindOf returns the kind of a dotted key, such as api.overlays or server.keys[0].key.
func KindOf(key string) Kind {
	t := reflect.TypeFor[profile.Profile]()
	for step := range strings.SplitSeq(key, ".") {
		step, _, _ = strings.Cut(step, "[")
		if t.Kind() != reflect.Struct {
			return Plain
		}
		fields := reflect.VisibleFields(t)
		i := slices.IndexFunc(fields, func(f reflect.StructField) bool { return f.Tag.Get("key") == step })
		if i < 0 {
			return Plain
		}
		if _, isSecret := fields[i].Tag.Lookup("secret"); isSecret {
			return Secret
		}
		if t = fields[i].Type; t.Kind() == reflect.Slice {
			t = t.Elem()
		}
	}
	switch t {
	case reflect.TypeFor[profile.Path]():
		return File
	case reflect.TypeFor[profile.Folder]():
		return Folder
	}
	return Plain
}

// Needs returns the variables that the profiles read when served on stdio, by name.
func Needs(profiles []*profile.Profile) []profile.Need {
	isUnread := func(key string) bool {
		return slices.ContainsFunc([]string{"package.", "server.http", "server.keys", "server.oauth", "server.tls", "server.origins", "server.hosts"},
			func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	}
	var needs []profile.Need
	for _, p := range profiles {
		for _, need := range p.Variables() {
			used := len(need.Settings)
			if need.Settings = slices.DeleteFunc(need.Settings, isUnread); used > 0 && len(need.Settings) == 0 {
				continue
			}
			if i := slices.IndexFunc(needs, func(n profile.Need) bool { return n.Name == need.Name }); i >= 0 {
				needs[i].Required, needs[i].Secret = needs[i].Required || need.Required, needs[i].Secret || need.Secret
			} else {
				needs = append(needs, need)
			}
		}
	}
	slices.SortFunc(needs, func(a, b profile.Need) int { return strings.Compare(a.Name, b.Name) })
	return needs
}

// IsRelative reports whether a path, as written, depends on the folder that it is read from.
func IsRelative(name string) bool {
	return name != "" && !filepath.IsAbs(name) && !profile.Path(name).IsURL() && !strings.HasPrefix(name, "${") && !strings.HasPrefix(filepath.ToSlash(name)+"/", "~/")
}

// Source returns how a command line names a profile's file.
func Source(file profile.Path) string {
	if file.IsBuiltIn() {
		return path.Base(path.Dir(string(file)))
	}
	return string(file)
}

// Slug returns a name in lower-case letters, digits and single dashes, or "".
func Slug(name string) string {
	const longest = 64
	slug := strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }), "-")
	return strings.TrimSuffix(slug[:min(len(slug), longest)], "-")
}
