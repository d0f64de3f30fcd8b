package profile

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/route"
)

// text returns a single value with its variables filled in, and records which variables the setting uses.
func (d *decoder) text(n *yaml.Node, s setting) (expansion, bool) {
	if n.Kind != yaml.ScalarNode {
		d.fail(n, s, "it must be one value; put it in quotes if it holds a colon or brackets")
		return expansion{}, false
	}
	d.inURL = holdsURL(s.name)
	e, err := d.expand(n.Value, d.at(n), s.secret)
	if err != nil {
		d.fail(n, s, "%v", err)
	}
	// An item of a list that came out empty leaves its number to the next, so they share a name.
	if strings.HasSuffix(s.name, "]") {
		e.uses = append(d.profile.uses[s.name], e.uses...)
	}
	if e.uses == nil {
		delete(d.profile.uses, s.name)
	} else {
		d.profile.uses[s.name] = e.uses
	}
	return e, err == nil
}

// lacksVariable reports whether a value uses a variable that is unset, which [Profile.Unset] will name.
func lacksVariable(e expansion) bool {
	return slices.ContainsFunc(e.uses, func(u use) bool { return u.fault != "" })
}

// refuseBlank stops the server from starting with a guard that a blank value has switched off.
func (d *decoder) refuseBlank(n *yaml.Node, s setting, e expansion) {
	if lacksVariable(e) || d.isProofreading && e.uses != nil {
		return
	}
	s.name = d.profile.Setting(s.name)
	d.fail(n, s, "it is blank, which could switch a restriction off; give it a value, or remove it")
}

func (d *decoder) scalar(n *yaml.Node, v reflect.Value, s setting) {
	e, ok := d.text(n, s)
	if !ok {
		return
	}
	isFreeText := v.Kind() == reflect.String && s.tag.Get("enum") == ""
	switch {
	case s.isGuard() && strings.TrimSpace(e.text) == "":
		d.refuseBlank(n, s, e)
	case isFreeText && (lacksVariable(e) || e.blank && s.secret):
		v.SetString("") // What is left, such as "Bearer ", means nothing without its variable.
	case lacksVariable(e), e.blank && !isFreeText:
		// The setting keeps its default.
	default:
		d.assign(n, e, v, s)
	}
}

// resolve returns a path that is relative to the file, or to the working folder if a variable gave it.
func (d *decoder) resolve(e expansion) Path {
	if e.given {
		return Path("").beside(e.text)
	}
	return d.file.beside(e.text)
}

// assign converts a text to the type of v.
func (d *decoder) assign(n *yaml.Node, e expansion, v reflect.Value, s setting) {
	var expected string
	ok := true
	switch target := v.Addr().Interface().(type) {
	case *Path:
		*target = d.resolve(e)
	case *Folder:
		*target = d.folder(e)
	case *Route:
		parsed, err := route.Parse(e.text)
		if err != nil {
			d.fail(n, s, "%v", err)
		}
		*target = Route{Route: parsed, Text: e.text, At: d.at(n)}
	case *string:
		expected = "one of " + strings.ReplaceAll(s.tag.Get("enum"), ",", ", ")
		*target, ok = parseChoice(e.text, s.tag.Get("enum"))
	case *bool:
		expected = "true or false"
		*target, ok = parseBool(e.text)
	case *time.Duration:
		expected = "a time with its unit, such as 30s or 2m"
		*target, ok = parseDuration(e.text)
	default:
		expected = "a whole number, 0 or more"
		number, err := strconv.ParseInt(strings.ReplaceAll(e.text, "_", ""), 10, 64)
		ok = err == nil && number >= 0
		v.SetInt(number)
	}
	if !ok {
		d.fail(n, setting{name: d.profile.Setting(s.name)}, "it must be %s, not %.40q", expected, e.text)
	}
}

// number reads a decimal number with all its digits.
func (d *decoder) number(n *yaml.Node, target **jsontree.Node, s setting) {
	const longest = 40
	e, ok := d.text(n, s)
	if !ok {
		return
	}
	if lacksVariable(e) || d.isProofreading && e.uses != nil { // It allows nothing until the variable is set.
		*target = jsontree.NewInt(0)
		return
	}
	digits := strings.ReplaceAll(strings.TrimSpace(e.text), "_", "")
	if !jsontree.IsNumber(digits) || strings.ContainsAny(digits, "-eE") || len(digits) > longest {
		d.fail(n, setting{name: d.profile.Setting(s.name)}, "it must be a number such as 5 or 99.50, not %.40q", e.text)
		return
	}
	*target = jsontree.NewNumber(digits)
}

func (d *decoder) folder(e expansion) Folder {
	if e.given {
		return Folder(expandHome(e.text))
	}
	return Folder(d.resolve(e))
}

// parseChoice reads one of the choices between commas, in any letter case. With no choices it takes any text.
func parseChoice(text, choices string) (string, bool) {
	if choices == "" {
		return text, true
	}
	text = strings.ToLower(strings.TrimSpace(text))
	return text, slices.Contains(strings.Split(choices, ","), text)
}

func parseBool(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, true
	case "false", "no", "off", "0":
		return false, true
	}
	return false, false
}

func parseDuration(text string) (time.Duration, bool) {
	duration, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	return duration, err == nil && duration >= 0
}
