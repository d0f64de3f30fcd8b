package pack

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/toolgate-mcp/toolgate/internal/cli/pack/setting"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// profileFolder is where a package keeps its profiles and their files.
const profileFolder = "profile"

// payload is what a package needs, beside the binary, to start the server.
type payload struct {
	files []File
	// sources are built-in names, and profiles' paths in the package, which start with profileFolder and a slash.
	sources []string
	flags   []string
}

// carrier copies profiles with the files that they name, and points the copies at each other.
type carrier struct {
	*packer
	payload
	profile *profile.Profile
	taken   map[string]bool // names in profileFolder, in lower case
	faults  []error
}

func (p *packer) carry() (payload, error) {
	c := &carrier{packer: p, taken: map[string]bool{}}
	own := c.splitSettings()
	for _, c.profile = range p.Profiles {
		c.sources = append(c.sources, c.addProfile(own))
		if c.profile.Server.At.File != "" { // clients speak on stdio, whatever its variables come to say
			c.flags = append(c.flags, "--set", "server.http=")
		}
	}
	c.flags = append(c.flags, p.Switches...)
	if err := cmp.Or(errors.Join(c.faults...), p.refuseKnown(append(c.files, jsonFile("the command line", c.flags)))); err != nil {
		return payload{}, err
	}
	return c.payload, c.try()
}

// splitSettings returns the command line's settings that need a profile to stand in, and keeps the rest as flags.
func (c *carrier) splitSettings() (own []string) {
	for _, assignment := range c.Settings {
		key, value, _ := strings.Cut(assignment, "=")
		switch {
		case strings.HasPrefix(key, "package."), key == "version", key == "description":
		case isCarried(key), key == "api.url", strings.HasPrefix(key, "api.headers."):
			own = append(own, assignment)
		case setting.KindOf(key).IsPath() && setting.IsRelative(value), strings.Contains(value, "${file:"):
			c.failf("%s: a path on the command line does not go into the package; write it as ~/NAME or ${NAME}, or put it in a profile", key)
		default:
			c.flags = append(c.flags, "--set", assignment)
		}
	}
	return own
}

func isCarried(key string) bool {
	return slices.Contains([]string{"api.spec", "api.overlays", "lock", "api.tls.ca", "api.tls.cert"}, key)
}

func (c *carrier) failf(format string, args ...any) {
	c.faults = append(c.faults, fmt.Errorf(format, args...))
}

// addProfile adds the current profile's chain, with the command line's settings as its last link.
func (c *carrier) addProfile(settings []string) (source string) {
	var below string // as extends names it
	for _, file := range c.profile.Sources {
		if file.IsBuiltIn() {
			below = setting.Source(file)
			continue
		}
		root, err := rewrite(file, c.relocator(filepath.Dir(string(file)), below))
		if err != nil {
			c.faults = append(c.faults, err)
			return ""
		}
		below = c.addYAML(filepath.Base(string(file)), root)
	}
	if settings != nil || below == "" {
		root, err := jsontree.ParseYAML(c.commandLineProfile(settings, below).Append(nil))
		if err != nil {
			c.faults = append(c.faults, err)
			return ""
		}
		below = c.addYAML(c.slug()+".yaml", copyNode(root, nil, c.relocator(".", below)))
	}
	if name, isFile := strings.CutPrefix(below, "./"); isFile {
		return path.Join(profileFolder, name)
	}
	return below
}

func (c *carrier) commandLineProfile(settings []string, extends string) *jsontree.Node {
	root := jsontree.NewObject()
	if extends != "" {
		root.Set("extends", jsontree.NewString(extends))
	} else {
		match := jsontree.NewObject()
		if methods := c.profile.Tools[0].Match.Methods; methods != nil {
			match.Set("methods", jsontree.NewArray())
			for _, method := range methods {
				match.Get("methods").Add("", jsontree.NewString(method))
			}
		}
		root.Set("name", jsontree.NewString(c.profile.Name)) // a lock file knows it by this one
		root.Set("tools", jsontree.NewArray(jsontree.NewObject(jsontree.Member{Key: "match", Value: match})))
	}
	for _, assignment := range settings {
		key, text, _ := strings.Cut(assignment, "=")
		parent, keys := root, strings.SplitN(key, ".", 3) // a header's name may hold dots
		for ; len(keys) > 1; parent, keys = parent.Get(keys[0]), keys[1:] {
			parent.Set(keys[0], cmp.Or(parent.Get(keys[0]), jsontree.NewObject()))
		}
		value := jsontree.NewString(text)
		if key == "api.overlays" {
			value = jsontree.NewContainer(jsontree.Array, append(parent.Get(keys[0]).Items(), jsontree.Member{Value: value}))
		} else if strings.HasPrefix(key, "api.headers.") {
			keys[0] = strings.ToLower(keys[0])
		}
		parent.Set(keys[0], value)
	}
	return root
}

// relocator returns the visitor for a profile in a folder, which extends the one named below.
func (c *carrier) relocator(folder, below string) visitor {
	included, variable := regexp.MustCompile(`\$*\$\{file:[^$}]+\}`), regexp.MustCompile(`^\$\{(\w+)(?::-([^$}]*))?\}$`)
	return func(key string, value *yaml.Node) {
		before := value.Value
		value.Value = included.ReplaceAllStringFunc(before, func(reference string) string {
			name, isReference := strings.CutPrefix(strings.TrimSuffix(reference, "}"), "${file:")
			if isPrivate := setting.KindOf(key) == setting.Secret || c.judge.NamesSecret(key[strings.LastIndex(key, ".")+1:]); isReference && isPrivate {
				c.leave(key, name)
			} else if isReference && setting.IsRelative(name) {
				return "${file:" + c.addFile(key, folder, name) + "}"
			}
			return reference
		})
		switch parts := variable.FindStringSubmatch(value.Value); {
		case key == "extends":
			value.Value = below
		case key == "api.tls.key":
			c.leave(key, value.Value)
		case setting.KindOf(key) == setting.Folder && setting.IsRelative(value.Value):
			c.notef("%s is relative to the profile, so it will name a folder inside the package; use ~/NAME or a variable.", key)
		case !isCarried(key):
		case parts != nil:
			if declared := c.profile.Env[parts[1]].Default; declared != nil && !strings.Contains(before, ":-") {
				parts[2] = *declared
			}
			if parts[2] != "" && !profile.Path(parts[2]).IsURL() {
				value.Value = "${" + parts[1] + ":-" + c.addFile(key, folder, parts[2]) + "}"
			}
		case value.Value != "" && !strings.Contains(value.Value, "${") && !profile.Path(value.Value).IsURL():
			value.Value = c.addFile(key, folder, value.Value)
		}
		if value.Value != before {
			value.Style = yaml.DoubleQuotedStyle
		}
	}
}

// leave passes over a file that holds a credential, which each person must bring.
func (c *carrier) leave(key, name string) {
	if setting.IsRelative(name) {
		c.failf("%s: %s holds a credential, so it cannot go into the package; use a variable, or a path such as ~/NAME", key, name)
	}
}

// addFile adds a file that a profile in a folder names, and returns its new name.
func (c *carrier) addFile(key, folder, name string) string {
	if setting.IsRelative(name) {
		name = filepath.Join(folder, name)
	} else if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(name, "~") {
		name = filepath.Join(home, name[1:])
	}
	if key == "api.spec" {
		return c.addDocument(name)
	}
	data, err := profile.Path(name).Read()
	if err != nil {
		c.failf("%s: %w; correct the file's name", key, err)
	} else if key != "api.overlays" && key != "lock" && c.judge.Holds(string(data)) { // those two describe the API, examples included
		c.failf("%s: %s holds a credential, which a package must not; remove it there", key, name)
	}
	return c.add(filepath.Base(name), data)
}

func (c *carrier) addYAML(name string, root *yaml.Node) string {
	data, err := yaml.Dump(root, yaml.WithIndent(2), yaml.WithLineWidth(-1))
	c.faults = append(c.faults, err)
	return c.add(name, data)
}

func (c *carrier) add(name string, data []byte) string {
	name = c.reserve(name)
	c.files = append(c.files, File{Name: path.Join(profileFolder, name), Data: data})
	return "./" + name
}

// reserve returns a name like this one that no other file has, on any system.
func (c *carrier) reserve(name string) string {
	extension := path.Ext(name)
	stem := cmp.Or(setting.Slug(strings.TrimSuffix(name, extension)), "file")
	extension = strings.TrimSuffix("."+setting.Slug(extension), ".")
	name = stem + extension
	for n := 2; c.taken[name]; n++ {
		name = stem + "-" + strconv.Itoa(n) + extension
	}
	c.taken[name] = true
	return name
}

// try loads the copies in another folder, with no variables, to find what was left behind.
func (c *carrier) try() error {
	folder, err := os.MkdirTemp("", "toolgate-pack-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	if err := Write(folder, c.files); err != nil {
		return err
	}
	for _, source := range c.sources {
		if !strings.HasPrefix(source, profileFolder+"/") {
			continue
		}
		p, err := profile.Load(filepath.Join(folder, source), profile.Options{Env: func(string) (string, bool) { return "", false }})
		if err != nil {
			c.notef("With no variables set, the packed profile does not load: %v", strings.ReplaceAll(err.Error(), folder+string(filepath.Separator), ""))
			continue
		}
		for _, file := range append([]profile.Path{p.API.Spec, p.Lock, p.API.TLS.CA, p.API.TLS.Cert}, p.API.Overlays...) {
			name, isInside := strings.CutPrefix(string(file), filepath.Join(folder, profileFolder)+string(filepath.Separator))
			if _, err := os.Stat(string(file)); isInside && err != nil {
				return fmt.Errorf("%s cannot be packed, because a variable makes a part of its path; write the path out, or as ${NAME:-PATH}", name)
			}
		}
	}
	return nil
}
