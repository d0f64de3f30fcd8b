package pack

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/toolgate-mcp/toolgate/internal/cli/setting"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// profileFolder is where a package keeps its profiles and their files.
const profileFolder = "profile"

// payload is what a package needs, beside the binary, to start the server.
type payload struct {
	files []File
	// sources are the names of built-in profiles, and the paths of packed ones.
	sources []string
	flags   []string
}

// isPacked reports whether one of a payload's sources is a file in the package.
func isPacked(source string) bool { return strings.HasPrefix(source, profileFolder+"/") }

// carrier copies profiles with the files that they name, and points the copies at each other.
type carrier struct {
	packer  *packer
	payload payload
	// taken are the names in profileFolder.
	taken  map[string]bool
	faults []error
}

func (p *packer) carry() (payload, error) {
	c := &carrier{packer: p, taken: map[string]bool{}}
	settings, flags := c.splitSettings(p.server.Settings)
	for _, loaded := range p.server.Profiles {
		c.payload.sources = append(c.payload.sources, c.addProfile(loaded, settings))
		hasServerBlock := loaded.Server.At.File != ""
		if hasServerBlock {
			// Clients speak on stdio, whatever the profile's variables come to say.
			flags = append(flags, "--set", "server.http=")
		}
	}
	c.payload.flags = slices.Concat(flags, p.server.Switches)
	if err := errors.Join(c.faults...); err != nil {
		return payload{}, err
	}
	if err := p.refuseKnown(c.payload.files...); err != nil {
		return payload{}, err
	}
	if err := p.refuseKnown(jsonFile("the command line", c.payload.flags)); err != nil {
		return payload{}, err
	}
	return c.payload, p.tryElsewhere(c.payload)
}

// splitSettings sorts the command line's settings into those that go into a profile and those that stay flags.
func (c *carrier) splitSettings(assignments []string) (settings, flags []string) {
	for _, assignment := range assignments {
		key, value, _ := strings.Cut(assignment, "=")
		switch {
		case strings.HasPrefix(key, "package."), key == "version", key == "description":
			continue // It describes the package, and means nothing to the server.
		case isCarried(key), key == "api.url", strings.HasPrefix(key, "api.headers."):
			settings = append(settings, assignment)
		case namesLocalFile(key, value):
			c.failf("%s: a path on the command line does not go into the package; "+
				"write it as ~/NAME or ${NAME}, or put it in a profile", key)
		default:
			flags = append(flags, "--set", assignment)
		}
	}
	return settings, flags
}

func namesLocalFile(key, value string) bool {
	if key == setting.CommandKey && isRelativeProgram(value) {
		return true
	}
	if setting.KindOf(key).IsPath() && setting.IsRelative(value) {
		return true
	}
	return strings.Contains(value, fileReference)
}

// isCarried reports whether the file that a key names goes into the package.
func isCarried(key string) bool {
	keys := []string{"api.spec", "api.overlays", "lock", "api.tls.ca", "api.tls.cert", "server.store_ca"}
	return slices.Contains(keys, key)
}

func (c *carrier) failf(format string, args ...any) {
	c.faults = append(c.faults, fmt.Errorf(format, args...))
}

// addProfile adds a profile and those that it extends. The command line's settings become one more, on top.
func (c *carrier) addProfile(loaded *profile.Profile, settings []string) (source string) {
	var top string // It is spelt as extends would name it.
	for _, file := range loaded.Sources {
		if file.IsBuiltIn() {
			top = setting.Source(file)
			continue
		}
		r := &relocator{carrier: c, profile: loaded, folder: filepath.Dir(string(file)), base: top}
		root, err := rewrite(file, r.relocate)
		if err != nil {
			c.faults = append(c.faults, err)
			return ""
		}
		top = c.addYAML(filepath.Base(string(file)), root)
	}
	if settings != nil || top == "" {
		root, err := jsontree.ParseYAML(commandLineProfile(loaded, settings, top).Append(nil))
		if err != nil {
			c.faults = append(c.faults, err)
			return ""
		}
		r := &relocator{carrier: c, profile: loaded, folder: ".", base: top}
		top = c.addYAML(c.packer.slug()+".yaml", visitor(r.relocate).copy(root, nil, nil))
	}
	if name, isFile := strings.CutPrefix(top, "./"); isFile {
		return path.Join(profileFolder, name)
	}
	return top
}

// commandLineProfile writes settings as a profile. With no base to extend, it also lists the tools that --spec made.
func commandLineProfile(loaded *profile.Profile, settings []string, base string) *jsontree.Node {
	root := jsontree.NewObject()
	if base != "" {
		root.Set("extends", jsontree.NewString(base))
	} else {
		match := jsontree.NewObject()
		if methods := loaded.Tools[0].Match.Methods; methods != nil {
			match.Set("methods", jsontree.NewTexts(methods))
		}
		root.Set("name", jsontree.NewString(loaded.Name)) // A lock file knows it by this name.
		root.Set("tools", jsontree.NewArray(jsontree.NewObject(jsontree.Member{Key: "match", Value: match})))
	}
	for _, assignment := range settings {
		key, text, _ := strings.Cut(assignment, "=")
		assign(root, key, text)
	}
	return root
}

// assign sets a dotted key in a profile, as --set would.
func assign(root *jsontree.Node, key, text string) {
	const deepest = 3 // Any further dot is part of a header's name.
	steps := strings.SplitN(key, ".", deepest)
	last := len(steps) - 1
	parent := root
	for _, step := range steps[:last] {
		if parent.Get(step) == nil {
			parent.Set(step, jsontree.NewObject())
		}
		parent = parent.Get(step)
	}
	name := steps[last]
	switch {
	case key == "api.overlays":
		parent.Set(name, jsontree.NewTexts(append(parent.Get(name).Texts(), text)))
	case strings.HasPrefix(key, "api.headers."):
		parent.Set(strings.ToLower(name), jsontree.NewString(text))
	default:
		parent.Set(name, jsontree.NewString(text))
	}
}

func (c *carrier) addYAML(name string, root *yaml.Node) string {
	data, err := yaml.Dump(root, yaml.WithIndent(2), yaml.WithLineWidth(-1))
	if err != nil {
		c.faults = append(c.faults, err)
	}
	return c.add(name, data)
}

// add puts a file beside the packed profiles, and returns the name by which they refer to it.
func (c *carrier) add(name string, data []byte) string {
	name = c.reserve(name)
	c.payload.files = append(c.payload.files, File{Name: path.Join(profileFolder, name), Data: data})
	return "./" + name
}

// reserve returns a name like this one that no other file has, on any system.
func (c *carrier) reserve(name string) string {
	stem := setting.Slug(strings.TrimSuffix(name, path.Ext(name)))
	if stem == "" {
		stem = "file"
	}
	extension := setting.Slug(path.Ext(name))
	if extension != "" {
		extension = "." + extension
	}
	name = stem + extension
	for n := 2; c.taken[name]; n++ {
		name = stem + "-" + strconv.Itoa(n) + extension
	}
	c.taken[name] = true
	return name
}

// tryElsewhere loads the copies in another folder, with no variables, to find what was left behind.
func (p *packer) tryElsewhere(carried payload) error {
	folder, err := os.MkdirTemp("", "toolgate-pack-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	if err := Write(folder, carried.files); err != nil {
		return err
	}
	noVariables := profile.Options{Env: func(string) (string, bool) { return "", false }}
	for _, source := range carried.sources {
		if !isPacked(source) {
			continue
		}
		loaded, err := profile.Load(filepath.Join(folder, source), noVariables)
		if err != nil {
			fault := strings.ReplaceAll(err.Error(), folder+string(filepath.Separator), "")
			p.notef("With no variables set, the packed profile does not load: %s", fault)
			continue
		}
		if err := checkNoneIsMissing(loaded, filepath.Join(folder, profileFolder)); err != nil {
			return err
		}
	}
	return nil
}

// checkNoneIsMissing fails for a file that a packed profile expects in its folder, and that is not there.
func checkNoneIsMissing(loaded *profile.Profile, folder string) error {
	api := &loaded.API
	files := []profile.Path{api.Spec, loaded.Lock, api.TLS.CA, api.TLS.Cert, loaded.Server.StoreCA}
	for _, file := range slices.Concat(files, api.Overlays) {
		name, isInside := strings.CutPrefix(string(file), folder+string(filepath.Separator))
		if !isInside {
			continue
		}
		if _, err := os.Stat(string(file)); err != nil {
			return fmt.Errorf("%s cannot be packed, because a variable makes a part of its path; "+
				"write the path out, or as ${NAME:-PATH}", name)
		}
	}
	return nil
}
