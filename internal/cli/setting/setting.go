// Package setting judges a profile's settings as they are written, before variables are
// filled in, for the commands that carry them to another place.
//
// What counts as a credential is decided by package detect. This package only finds the part of
// a setting that is written out, and never quotes it. A credential that looks like a word can pass.
package setting

import (
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/origin"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// CommandKey is the key of the program, with its arguments, that fetches the API's token.
const CommandKey = "api.command.run"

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
	fields, isWhole := fieldsOn(key)
	for _, field := range fields {
		if _, isSecret := field.Tag.Lookup("secret"); isSecret {
			return Secret
		}
	}
	if !isWhole {
		return Plain
	}
	switch itemType(fields[len(fields)-1].Type) {
	case reflect.TypeFor[profile.Path]():
		return File
	case reflect.TypeFor[profile.Folder]():
		return Folder
	}
	return Plain
}

// Feeds reports whether a variable gives its value to a key of this kind.
func Feeds(need profile.Need, kind Kind) bool {
	return slices.ContainsFunc(need.Settings, func(key string) bool { return KindOf(key) == kind })
}

// IsGuardList reports whether a key is a list of restrictions, such as never, to which each --set adds one.
func IsGuardList(key string) bool {
	fields, isWhole := fieldsOn(key)
	if !isWhole {
		return false
	}
	last := fields[len(fields)-1]
	_, isGuard := last.Tag.Lookup("guard")
	return isGuard && last.Type.Kind() == reflect.Slice
}

// fieldsOn returns the fields of a profile that a dotted key leads through, and whether they spell all of it.
func fieldsOn(key string) (fields []reflect.StructField, isWhole bool) {
	t := reflect.TypeFor[profile.Profile]()
	for step := range strings.SplitSeq(key, ".") {
		name, _, _ := strings.Cut(step, "[")
		field, found := fieldWithKey(t, name)
		if !found {
			return fields, false
		}
		fields = append(fields, field)
		t = itemType(field.Type)
	}
	return fields, true
}

// itemType returns the type of a list's items, and any other type as it is.
func itemType(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Slice {
		return t.Elem()
	}
	return t
}

func fieldWithKey(t reflect.Type, key string) (field reflect.StructField, found bool) {
	if t.Kind() != reflect.Struct {
		return field, false
	}
	for _, candidate := range reflect.VisibleFields(t) {
		if candidate.Tag.Get("key") == key {
			return candidate, true
		}
	}
	return field, false
}

// Needs returns the variables that the profiles read when served on stdio, by name.
func Needs(profiles []*profile.Profile) []profile.Need {
	var needs []profile.Need
	for _, p := range profiles {
		for _, need := range p.Variables() {
			isUsed := len(need.Settings) > 0
			need.Settings = slices.DeleteFunc(need.Settings, isUnreadOnStdio)
			if isUsed && len(need.Settings) == 0 {
				continue
			}
			if p.Env[need.Name].Secret == nil && slices.ContainsFunc(need.Settings, isCommandWord) {
				// Only the program knows which of its arguments is a password.
				need.Secret = true
			}
			needs = withNeed(needs, need)
		}
	}
	slices.SortFunc(needs, func(a, b profile.Need) int { return strings.Compare(a.Name, b.Name) })
	return needs
}

func isCommandWord(key string) bool { return strings.HasPrefix(key, CommandKey) }

func isUnreadOnStdio(key string) bool {
	return strings.HasPrefix(key, "package.") || profile.IsForHTTP(key)
}

// withNeed adds a variable to a list. One that two profiles read is required, or secret, if it is so in either.
func withNeed(needs []profile.Need, need profile.Need) []profile.Need {
	i := slices.IndexFunc(needs, func(earlier profile.Need) bool { return earlier.Name == need.Name })
	if i < 0 {
		return append(needs, need)
	}
	needs[i].Required = needs[i].Required || need.Required
	needs[i].Secret = needs[i].Secret || need.Secret
	return needs
}

// IsRelative reports whether a path, as written, depends on the folder that it is read from.
func IsRelative(name string) bool {
	if name == "" || filepath.IsAbs(name) || origin.IsURL(name) {
		return false
	}
	startsWithVariable := strings.HasPrefix(name, "${")
	isBelowHome := name == "~" || strings.HasPrefix(filepath.ToSlash(name), "~/")
	return !startsWithVariable && !isBelowHome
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
	isSeparator := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	slug := strings.Join(strings.FieldsFunc(strings.ToLower(name), isSeparator), "-")
	if len(slug) > longest {
		slug = strings.TrimSuffix(slug[:longest], "-")
	}
	return slug
}
