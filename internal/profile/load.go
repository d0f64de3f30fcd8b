package profile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// Options are the environment, and the settings that a command line lays over a profile.
type Options struct {
	// Env looks a variable up; nil means the process's environment.
	Env func(name string) (string, bool)
	// Set holds settings written as key=value, such as limits.nesting=1000.
	Set []string
	// All makes tools of the writing operations too, where there is no profile.
	All bool
}

// commandLine stands in messages where a file's name would.
const commandLine = "the command line"

// A layer is one file of an extends chain, or the settings of the command line.
type layer struct {
	file Path   // "" for the command line
	name string // as messages give it
	root *yaml.Node
}

// Load reads the profile in a file or with a built-in name. With no source, the
// options alone make the profile. Variables that are unset are left to [Profile.Unset].
func Load(source string, options Options) (*Profile, error) {
	d := &decoder{
		profile: defaults(),
		env:     options.Env,
		formats: map[reflect.Type]format{},
	}
	if d.env == nil {
		d.env = os.LookupEnv
	}
	var layers []layer
	if source == "" {
		source = commandLine
		d.profile.Name = "toolgate"
		d.profile.Tools = []Tool{everyOperation(options.All)}
	} else {
		var err error
		layers, err = readChain("", source, nil)
		if err != nil {
			return nil, err
		}
	}

	// Any layer may declare a variable that an earlier one uses, so the declarations come first.
	for _, l := range layers {
		d.profile.Sources = append(d.profile.Sources, l.file)
		d.declareVariables(l)
	}
	if d.faults == nil {
		d.applyLayers(layers, options.Set)
	}
	if d.faults == nil {
		d.validate(source)
	}
	if d.faults != nil {
		return nil, errors.Join(d.faults...)
	}
	return d.profile, nil
}

// everyOperation returns the one entry that a server without a profile has.
func everyOperation(writesToo bool) Tool {
	return Tool{At: Place{File: "--spec"}, Match: &Match{ReadsOnly: !writesToo}}
}

// readChain returns a profile after all that it extends. From is the file that names
// it, if any, and children are the files that lead to it.
func readChain(from Path, source string, children []Path) ([]layer, error) {
	l, err := readLayer(from, source)
	if err != nil {
		return nil, err
	}
	if slices.Contains(children, l.file) {
		return nil, fmt.Errorf("%s extends itself; remove one extends", l.name)
	}
	extends := l.section("extends")
	if extends == nil {
		return []layer{l}, nil
	}
	if isNull(extends) || extends.Value == "" {
		return nil, fmt.Errorf("%s:%d: extends is blank; name one profile, or remove the key", l.name, extends.Line)
	}
	layers, err := readChain(l.file, extends.Value, append(children, l.file))
	if err != nil {
		return nil, fmt.Errorf("%s: extends: %w", l.name, err)
	}
	return append(layers, l), nil
}

func readLayer(from Path, source string) (layer, error) {
	l := layer{file: from.beside(source), name: source}
	switch {
	case slices.Contains(BuiltIn(), source):
		// A built-in name wins, so that no file in the working folder can stand in for it.
		l.file = Path(BuiltInScheme + "/" + source + "/toolgate.yaml")
	case from != "":
		l.name = string(l.file)
	}
	data, err := l.file.Read()
	if errors.Is(err, fs.ErrNotExist) {
		return l, fmt.Errorf("there is no profile %q; give a file, one of the built-in %s, "+
			"or --spec with an OpenAPI document", l.name, strings.Join(BuiltIn(), " and "))
	}
	if err != nil {
		return l, fmt.Errorf("%w; give a profile file that can be read", err)
	}
	l.root, err = jsontree.ParseYAML(data)
	if err != nil {
		return l, fmt.Errorf("%s: %w%s; correct the file", l.name, err, quotingHint(data))
	}
	if l.section("openapi") != nil || l.section("swagger") != nil {
		return l, fmt.Errorf("%s is an OpenAPI document, not a profile; give it as --spec %s", l.name, l.name)
	}
	return l, nil
}

// quotingHint names the commonest slip in a profile, as in [POST /tasks/{id}], if the text has it.
func quotingHint(text []byte) string {
	unquotedBraces := regexp.MustCompile(`[\[{,][^"'\n,}]*[/$]\{`)
	if !unquotedBraces.Match(text) {
		return ""
	}
	return " (inside [ ] or { }, a value with braces needs quotes)"
}

// section returns the value of a top-level key, or nil. Faults of the top level are found when it is decoded.
func (l layer) section(key string) *yaml.Node {
	if l.root.Kind != yaml.MappingNode {
		return nil
	}
	pairs, _ := jsontree.Pairs(l.root)
	for pair := range slices.Chunk(pairs, 2) {
		if pair[0].Value == key {
			return jsontree.Unalias(pair[1])
		}
	}
	return nil
}

// enter makes a layer the one that messages name and that paths are relative to.
func (d *decoder) enter(l layer) {
	d.file = l.file
	d.name = l.name
}

func (d *decoder) declareVariables(l layer) {
	d.enter(l)
	if env := l.section("env"); env != nil {
		d.decode(env, reflect.ValueOf(&d.profile.Env).Elem(), setting{name: "env"})
	}
}

func (d *decoder) applyLayers(layers []layer, assignments []string) {
	for number, l := range layers {
		inheritedScripts := d.profile.Scripts
		d.apply(l, number)
		if cases := l.section("switch"); cases != nil {
			d.applySwitch(l, cases, number)
		}
		d.keepScriptsWithin(inheritedScripts)
	}
	for _, assignment := range assignments {
		d.apply(layer{name: commandLine, root: parseAssignment(assignment)}, len(layers))
	}
}

// parseAssignment turns a.b=value into the YAML {a: {b: value}}.
func parseAssignment(assignment string) *yaml.Node {
	key, value, _ := strings.Cut(assignment, "=")
	steps := strings.Split(key, ".")
	if strings.HasPrefix(key, "api.headers.") || strings.HasPrefix(key, "api.credentials.") {
		steps = strings.SplitN(key, ".", 3) // The name of a header or a scheme may hold dots.
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
	for _, step := range slices.Backward(steps) {
		name := &yaml.Node{Kind: yaml.ScalarNode, Value: step}
		node = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{name, node}}
	}
	return node
}

// applySwitch lays the case that each variable chooses over the profile, as a part of the same layer.
func (d *decoder) applySwitch(l layer, variables *yaml.Node, number int) {
	s := setting{name: "switch"}
	d.each(variables, s, func(variable, cases *yaml.Node) {
		reference := &yaml.Node{Kind: yaml.ScalarNode, Value: "${" + variable.Value + "}", Line: variable.Line}
		given, _ := d.text(reference, s.child(variable.Value))
		var values []string
		var chosen *yaml.Node
		d.each(cases, s, func(value, part *yaml.Node) {
			if value.Value != "" {
				values = append(values, value.Value)
			}
			if strings.EqualFold(value.Value, given.text) {
				chosen = part
			} else {
				d.proofread(part)
			}
		})
		switch {
		case isMistyped(given):
			d.fail(variable, s, "%s does not match its pattern; set it to one of %s", variable.Value, strings.Join(values, ", "))
		case chosen != nil:
			d.apply(layer{file: l.file, name: l.name, root: chosen}, number)
		case given.text != "" || isBlankWithoutDefault(given):
			d.fail(variable, s, "%s is %.40q; set it to one of %s", variable.Value, given.text, strings.Join(values, ", "))
		}
	})
}

// isMistyped reports whether a switch's variable misses its pattern. Its default must not stand in for it,
// since that may be the case with the fewest guards.
func isMistyped(e expansion) bool {
	return slices.ContainsFunc(e.uses, func(u use) bool { return u.isMismatch })
}

// isBlankWithoutDefault reports whether a switch's variable is set to nothing, which would skip the guards of
// every case. A profile allows that only by giving the variable a blank default.
func isBlankWithoutDefault(e expansion) bool {
	hasDefault := slices.ContainsFunc(e.uses, func(u use) bool { return u.hasDefault })
	return e.blank && !hasDefault && !lacksVariable(e)
}

// proofread decodes a case that was not chosen and keeps only its faults, so that a slip shows on every machine.
func (d *decoder) proofread(part *yaml.Node) {
	aside := decoder{
		profile:        defaults(),
		env:            func(string) (string, bool) { return "", false },
		file:           d.file,
		name:           d.name,
		formats:        d.formats,
		isProofreading: true,
	}
	aside.profile.Env = d.profile.Env
	aside.decode(part, reflect.ValueOf(aside.profile).Elem(), setting{})
	d.faults = append(d.faults, aside.faults...)
}
