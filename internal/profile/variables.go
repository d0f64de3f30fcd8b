package profile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// use is one reference to a variable, or to a file by ${file:PATH}.
type use struct {
	name       string
	at         Place
	secret     bool
	hasDefault bool
	fault      string // why it has no value
}

// expansion is a value with its variables filled in.
type expansion struct {
	text string
	uses []use
	// given says that the environment supplied some of it; blank, that its variables were all empty.
	given, blank bool
}

// expand fills in ${NAME}, ${NAME:-default} and ${file:PATH}. $${ stands for ${.
func (d *decoder) expand(text string, at Place, secret bool) (expansion, error) {
	var e expansion
	var out strings.Builder
	e.blank = strings.Contains(text, "${")
	for {
		before, rest, found := strings.Cut(text, "${")
		if !found {
			e.text, e.blank = out.String()+text, e.blank && e.uses != nil
			return e, nil
		}
		if literal, escaped := strings.CutSuffix(before, "$"); escaped {
			out.WriteString(literal + "${")
			text = rest
			continue
		}
		end := closingBrace(rest)
		if end < 0 {
			return e, errors.New("a ${ is not closed; write $${ for the characters themselves")
		}
		part := elsewhere
		if d.inURL {
			name, _, _ := strings.Cut(rest[:end], ":-")
			part = partOf(out.String()+before, name, rest[end+1:])
		}
		value, err := d.reference(rest[:end], at, secret || part != elsewhere, &e)
		if err != nil {
			return e, err
		} else if part == password {
			value = escapePassword(value)
		}
		out.WriteString(before + value)
		text, e.blank = rest[end+1:], e.blank && value == ""
	}
}

func closingBrace(text string) int {
	depth := 1
	for i, c := range text {
		switch c {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

// reference returns the value of what stands between ${ and }.
func (d *decoder) reference(body string, at Place, secret bool, e *expansion) (string, error) {
	nested := func(text string, secret bool) (expansion, error) {
		inner, err := d.expand(text, at, secret)
		e.uses, e.given = append(e.uses, inner.uses...), e.given || inner.given
		return inner, err
	}
	if name, isFile := strings.CutPrefix(body, "file:"); isFile {
		inner, err := nested(name, false)
		if err != nil || inner.text == "" {
			return "", err
		}
		data, err := d.resolve(inner).Read()
		u := use{at: at}
		if err != nil {
			u.fault = err.Error() + "; create the file or correct its name"
		}
		e.uses = append(e.uses, u)
		return d.keep(strings.TrimSpace(strings.TrimPrefix(string(data), "\uFEFF")), secret), nil
	}
	name, fallback, hasFallback := strings.Cut(body, ":-")
	if !isVariableName(name) {
		return "", fmt.Errorf("${%s} is not a variable; write ${NAME}, ${NAME:-default} or ${file:PATH}, or $${ for the characters themselves", name)
	}
	declared := d.profile.Env[name]
	if declared.Secret != nil {
		secret = *declared.Secret
	}
	u := use{name: name, at: at, secret: secret, hasDefault: hasFallback || declared.Default != nil}
	value, fault := d.lookup(name, u.hasDefault)
	u.fault = fault
	e.uses, e.given = append(e.uses, u), e.given || value != ""
	switch {
	case value != "":
		return d.keep(value, secret), nil
	case hasFallback:
		inner, err := nested(fallback, secret)
		return inner.text, err
	case declared.Default != nil:
		return *declared.Default, nil
	}
	return "", nil
}

// lookup returns a variable's trimmed value, or why it cannot do without one.
func (d *decoder) lookup(name string, hasDefault bool) (value, fault string) {
	declared := d.profile.Env[name]
	value, isSet := d.env(name)
	// Some clients hand over their own reference to a variable that they do not have.
	if value = strings.TrimSpace(value); slices.Contains([]string{"$" + name, "${" + name + "}", "${" + name + ":-}", "${env:" + name + "}", "${user_config." + name + "}"}, value) {
		value, isSet = "", false
	}
	about := ""
	if declared.Description != "" {
		about = " (" + strings.TrimSuffix(declared.Description, ".") + ")"
	}
	if value != "" && declared.Pattern != "" {
		if matches, _ := regexp.MatchString("^(?:"+declared.Pattern+")$", value); !matches {
			fault = fmt.Sprintf("the variable %s%s does not match %s", name, about, declared.Pattern)
			if !hasDefault {
				return "", fault + "; correct it"
			}
			d.profile.Warnings = append(d.profile.Warnings, fault+"; its default is used")
			return "", ""
		}
	}
	if value == "" && !hasDefault && (!isSet || declared.Required) {
		return "", fmt.Sprintf("the variable %s%s is not set; set it in the server's environment", name, about)
	}
	return value, ""
}

func (d *decoder) keep(value string, secret bool) string {
	if secret && value != "" && !slices.Contains(d.profile.Secrets, value) {
		d.profile.Secrets = append(d.profile.Secrets, value)
	}
	return value
}

func isVariableName(name string) bool {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
	return name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789") == ""
}

// Unset returns an error for each variable that has no value and that a wanted
// setting, such as api.headers.x-key, needs. Until then such a variable reads as empty.
func (p *Profile) Unset(wanted func(setting string) bool) error {
	var faults []error
	told := map[string]bool{}
	for _, setting := range slices.Sorted(maps.Keys(p.uses)) {
		for _, u := range p.uses[setting] {
			if u.fault != "" && wanted(setting) && !told[u.fault] {
				told[u.fault] = true
				faults = append(faults, fmt.Errorf("%s: %s: %s", u.at, setting, u.fault))
			}
		}
	}
	return errors.Join(faults...)
}

// Setting names a setting for a message, with the variables that feed it.
func (p *Profile) Setting(key string) string {
	var names []string
	for _, setting := range slices.Sorted(maps.Keys(p.uses)) {
		for _, u := range p.uses[setting] {
			if (setting == key || strings.HasPrefix(setting, key+"[")) && u.name != "" && !slices.Contains(names, u.name) {
				names = append(names, u.name)
			}
		}
	}
	if names == nil {
		return key
	}
	return strings.Join(names, " or ") + " (" + key + ")"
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
	for name, v := range p.Env {
		need := Need{Name: name, Description: v.Description, Secret: v.Secret != nil && *v.Secret}
		if v.Default != nil {
			need.Default = *v.Default
		}
		needs[name] = need
	}
	for _, setting := range slices.Sorted(maps.Keys(p.uses)) {
		for _, u := range p.uses[setting] {
			if need := needs[u.name]; u.name != "" {
				need.Name, need.Settings = u.name, append(need.Settings, setting)
				need.Required, need.Secret = need.Required || !u.hasDefault, need.Secret || u.secret
				needs[u.name] = need
			}
		}
	}
	return slices.SortedFunc(maps.Values(needs), func(a, b Need) int { return cmp.Compare(a.Name, b.Name) })
}

// UsesVariable reports whether a setting's value comes from a variable or file, in whole or in part.
func (p *Profile) UsesVariable(setting string) bool { return p.uses[setting] != nil }
