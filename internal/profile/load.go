package profile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/words"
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

// layer is one file of an extends chain.
type layer struct {
	file Path
	name string
	root *yaml.Node
}

// Load reads the profile in a file or with a built-in name. With no source, the
// options alone make the profile. Variables that are unset are left to [Profile.Unset].
func Load(source string, options Options) (*Profile, error) {
	d := &decoder{profile: defaults(), env: options.Env, formats: map[reflect.Type]format{}}
	if d.env == nil {
		d.env = os.LookupEnv
	}
	var layers []layer
	var err error
	if source == "" {
		d.profile.Name, d.profile.Tools = "toolgate", []Tool{{At: Place{File: "--spec"}, Match: &Match{}}}
		if !options.All {
			d.profile.Tools[0].Match.Methods = []string{"GET", "HEAD", "QUERY"}
		}
	} else if layers, err = d.chain("", source, nil); err != nil {
		return nil, err
	}
	for _, l := range layers {
		d.profile.Sources = append(d.profile.Sources, l.file)
		d.section(l, "env", func(n *yaml.Node) { d.decode(n, reflect.ValueOf(&d.profile.Env).Elem(), setting{name: "env"}) })
	}
	if d.faults == nil {
		d.applyAll(layers, options.Set)
	}
	if d.faults == nil {
		d.validate(cmp.Or(source, "the command line"))
	}
	if err := errors.Join(d.faults...); err != nil {
		return nil, err
	}
	return d.profile, nil
}

func (d *decoder) applyAll(layers []layer, set []string) {
	for i, l := range layers {
		d.apply(l, i)
		d.section(l, "switch", func(n *yaml.Node) { d.applySwitch(l, n, i) })
	}
	for _, assignment := range set {
		key, value, _ := strings.Cut(assignment, "=")
		root := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
		depth := -1
		if strings.HasPrefix(key, "api.headers.") || strings.HasPrefix(key, "api.credentials.") {
			depth = 3 // their names may hold dots
		}
		for _, step := range slices.Backward(strings.SplitN(key, ".", depth)) {
			root = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: step}, root}}
		}
		d.apply(layer{name: "the command line", root: root}, len(layers))
	}
}

// chain reads a profile after all that it extends.
func (d *decoder) chain(from Path, source string, seen []Path) ([]layer, error) {
	l := layer{file: from.beside(source), name: source}
	if slices.Contains(BuiltIn(), source) { // first, so that no file in the working folder can stand in for it
		l.file = Path(BuiltInScheme + "/" + source + "/toolgate.yaml")
	} else if from != "" {
		l.name = string(l.file)
	}
	if slices.Contains(seen, l.file) {
		return nil, fmt.Errorf("%s extends itself; remove one extends", l.name)
	}
	data, err := l.file.Read()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no profile %q; give a file, one of the built-in %s, or --spec with an OpenAPI document", l.name, strings.Join(BuiltIn(), " and "))
	} else if err != nil {
		return nil, fmt.Errorf("%w; give a profile file that can be read", err)
	}
	if l.root, err = jsontree.ParseYAML(data); err != nil {
		if strings.Contains(err.Error(), "','") {
			err = fmt.Errorf("%w (inside [ ] or { }, a value with braces needs quotes)", err)
		}
		return nil, fmt.Errorf("%s: %w; correct the file", l.name, err)
	}
	var extends string
	var isDocument bool
	d.section(l, "openapi", func(*yaml.Node) { isDocument = true })
	d.section(l, "swagger", func(*yaml.Node) { isDocument = true })
	d.section(l, "extends", func(n *yaml.Node) { extends = jsontree.Unalias(n).Value })
	if isDocument {
		return nil, fmt.Errorf("%s is an OpenAPI document, not a profile; give it as --spec %s", l.name, l.name)
	} else if extends == "" {
		return []layer{l}, nil
	}
	layers, err := d.chain(l.file, extends, append(seen, l.file))
	if err != nil {
		return nil, fmt.Errorf("%s: extends: %w", l.name, err)
	}
	return append(layers, l), nil
}

// section visits one top-level key of a file. Faults of the top level itself are left to apply.
func (d *decoder) section(l layer, name string, visit func(*yaml.Node)) {
	d.file, d.name = l.file, l.name
	if l.root.Kind != yaml.MappingNode {
		return
	}
	pairs, _ := jsontree.Pairs(l.root)
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i].Value == name {
			visit(pairs[i+1])
		}
	}
}

func (d *decoder) apply(l layer, number int) {
	p := d.profile
	d.file, d.name = l.file, l.name
	tools, resources, dropped, keep, keys := len(p.Tools), len(p.Resources), len(p.Drop), len(p.Redact.Keep), p.Redact.Keys
	d.decode(l.root, reflect.ValueOf(p).Elem(), setting{})
	for _, name := range p.Drop[dropped:] {
		p.droppedIn[name] = number
	}
	earlier := map[string]*Tool{}
	for i := range p.Tools[:tools] {
		t := &p.Tools[i]
		if t.Dropped = t.Dropped || p.Drops(t.Name, t); !t.Dropped && t.Name != "" && t.Layer < number {
			earlier[t.Name] = t
		}
	}
	for i := tools; i < len(p.Tools); i++ {
		added := &p.Tools[i]
		if added.Layer = number; earlier[added.Name] != nil {
			added.inherit(earlier[added.Name])
		}
	}
	for i := resources; i < len(p.Resources); i++ {
		p.Resources[i].Layer = number
	}
	for _, name := range p.Redact.Keep[keep:] {
		if slices.ContainsFunc(keys, func(key string) bool { return words.Fold(key) == words.Fold(name) }) {
			d.fail(l.root, setting{name: "redact.keep"}, "%q is a secret in the profile extended; remove it", name)
		}
	}
}

// inherit makes t take the place of an earlier entry of its name, keeping what t does not say.
func (t *Tool) inherit(earlier *Tool) {
	own, inherited := reflect.ValueOf(t).Elem(), reflect.ValueOf(earlier).Elem()
	for _, f := range formatOf(own.Type()).fields {
		if isGuard := own.Type().Field(f.Index[0]).Type == reflect.TypeFor[Guards](); !isGuard && own.FieldByIndex(f.Index).IsZero() {
			own.FieldByIndex(f.Index).Set(inherited.FieldByIndex(f.Index))
		}
	}
	t.Result.Screen = t.Result.Screen || earlier.Result.Screen
	t.Earlier, earlier.Dropped = earlier.Guarded(), true
}

func (d *decoder) applySwitch(l layer, n *yaml.Node, number int) {
	s := setting{name: "switch"}
	d.each(n, s, func(variable, cases *yaml.Node) {
		e, _ := d.text(&yaml.Node{Kind: yaml.ScalarNode, Value: "${" + variable.Value + "}", Line: variable.Line}, s.child(variable.Value))
		var values []string
		var chosen *yaml.Node
		d.each(cases, s, func(value, part *yaml.Node) {
			if value.Value != "" {
				values = append(values, value.Value)
			}
			if strings.EqualFold(value.Value, e.text) {
				chosen = part
				return
			}
			// The cases not taken are read aside, so that a slip in one shows on every machine.
			aside := decoder{profile: defaults(), env: func(string) (string, bool) { return "", false }, file: l.file, name: l.name, formats: d.formats}
			aside.profile.Env = d.profile.Env
			aside.decode(part, reflect.ValueOf(aside.profile).Elem(), setting{})
			d.faults = append(d.faults, aside.faults...)
		})
		if chosen != nil {
			d.apply(layer{l.file, l.name, chosen}, number)
		} else if e.text != "" {
			d.fail(variable, s, "%s is %.40q; set it to one of %s", variable.Value, e.text, strings.Join(values, ", "))
		}
	})
}

// Drops reports whether the tool of this name that an entry makes is dropped.
// A file can drop a name and define it anew.
func (p *Profile) Drops(name string, entry *Tool) bool {
	layer, dropped := p.droppedIn[name]
	return dropped && (layer > entry.Layer || layer == entry.Layer && (entry.Match != nil || layer == 0))
}
