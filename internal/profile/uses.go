package profile

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
)

// eachUse yields every reference to a variable or file with its setting, in the order of the settings' names.
func (p *Profile) eachUse() iter.Seq2[string, *use] {
	return func(yield func(string, *use) bool) {
		for _, setting := range slices.Sorted(maps.Keys(p.uses)) {
			for i := range p.uses[setting] {
				if !yield(setting, &p.uses[setting][i]) {
					return
				}
			}
		}
	}
}

// Unset returns an error for each variable that has no value and that a wanted
// setting, such as api.headers.x-key, needs. Until then such a variable reads as empty.
func (p *Profile) Unset(wanted func(setting string) bool) error {
	var faults []error
	told := map[string]bool{}
	for setting, u := range p.eachUse() {
		if u.fault != "" && wanted(setting) && !told[u.fault] {
			told[u.fault] = true
			faults = append(faults, fmt.Errorf("%s: %s: %s", u.at, setting, u.fault))
		}
	}
	return errors.Join(faults...)
}

// Setting names a setting for a message, with the variables that feed it.
func (p *Profile) Setting(key string) string {
	var names []string
	for setting, u := range p.eachUse() {
		feedsKey := setting == key || strings.HasPrefix(setting, key+"[")
		if feedsKey && u.name != "" && !slices.Contains(names, u.name) {
			names = append(names, u.name)
		}
	}
	if names == nil {
		return key
	}
	return strings.Join(names, " or ") + " (" + key + ")"
}

// UsesVariable reports whether a setting's value comes from a variable or file, in whole or in part.
func (p *Profile) UsesVariable(setting string) bool { return p.uses[setting] != nil }

// Reread returns a value at or below a setting with its ${file:PATH} read again, and the credentials in it.
// The value comes back as it is if it has no file, or if the file is missing or empty just now.
func (p *Profile) Reread(key, value string) (current string, secrets []string) {
	for setting, u := range p.eachUse() {
		if u.file == nil || !strings.HasPrefix(setting, key) {
			continue
		}
		if strings.TrimSpace(u.file.filled) != strings.TrimSpace(value) {
			continue
		}
		if text, secrets, ok := u.file.refill(); ok {
			return strings.TrimSpace(text), secrets
		}
	}
	return value, nil
}

// Need is a variable that a profile reads, for docs and packages.
type Need struct {
	Name, Description, Default string
	Required, Secret           bool
	// Settings are those that it feeds, such as api.url or files.dirs[0].
	Settings []string
}

// Variables returns the variables that the profile declares or uses, by name.
func (p *Profile) Variables() []Need {
	needs := map[string]Need{}
	for name, declared := range p.Env {
		need := Need{Name: name, Description: declared.Description}
		if declared.Secret != nil {
			need.Secret = *declared.Secret
		}
		if declared.Default != nil {
			need.Default = *declared.Default
		}
		needs[name] = need
	}
	for setting, u := range p.eachUse() {
		if u.name == "" {
			continue
		}
		need := needs[u.name]
		need.Name = u.name
		need.Settings = append(need.Settings, setting)
		need.Required = need.Required || !u.hasDefault
		need.Secret = need.Secret || u.secret
		needs[u.name] = need
	}
	return slices.SortedFunc(maps.Values(needs), func(a, b Need) int { return strings.Compare(a.Name, b.Name) })
}
