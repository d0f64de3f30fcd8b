package pack

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/toolgate-mcp/toolgate/internal/cli/setting"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

const (
	// fileReference starts ${file:PATH}.
	fileReference = "${file:"
	// fileReferencePattern also matches an escaped one, which starts with a further $.
	fileReferencePattern = `\$*\$\{file:[^$}]+\}`
	// wholeVariablePattern matches a value that is just ${NAME} or ${NAME:-DEFAULT}, with a group for each.
	wholeVariablePattern = `^\$\{(\w+)(?::-([^$}]*))?\}$`
)

// relocator adds the files that one profile names to the package, and points the profile's copy at them.
type relocator struct {
	carrier *carrier
	// profile is the loaded profile that this one is a part of.
	profile *profile.Profile
	// folder is where this one's relative paths start.
	folder string
	// base is the name in the package of the profile that it extends.
	base string
}

func (r *relocator) relocate(s scalar) {
	text := r.withIncludedFiles(s.key, s.node.Value)
	switch {
	case s.key == "extends":
		text = r.base
	case s.key == "api.tls.key":
		r.leavePrivate(s.key, text)
	case s.key == setting.CommandKey:
		r.checkCommandWord(text, s.previous == nil)
	case setting.KindOf(s.key) == setting.Folder && setting.IsRelative(text):
		r.carrier.packer.notef("%s is relative to the profile, so it will name a folder inside the package; "+
			"use ~/NAME or a variable.", s.key)
	case isCarried(s.key):
		text = r.packedPath(s.key, text)
	}
	if text != s.node.Value {
		s.node.Value = text
		s.node.Style = yaml.DoubleQuotedStyle
	}
}

// withIncludedFiles adds the files that a text reads with ${file:PATH}, unless they hold credentials.
func (r *relocator) withIncludedFiles(key, text string) string {
	if !strings.Contains(text, fileReference) {
		return text
	}
	return regexp.MustCompile(fileReferencePattern).ReplaceAllStringFunc(text, func(reference string) string {
		name, isReference := strings.CutPrefix(strings.TrimSuffix(reference, "}"), fileReference)
		if !isReference {
			return reference
		}
		if setting.TakesCredential(key) {
			r.leavePrivate(key, name)
			return reference
		}
		if !setting.IsRelative(name) {
			return reference
		}
		return fileReference + r.addFile(key, name) + "}"
	})
}

// leavePrivate passes over a file that holds a credential, which each person must bring.
func (r *relocator) leavePrivate(key, name string) {
	if setting.IsRelative(name) {
		r.carrier.failf("%s: %s holds a credential, so it cannot go into the package; "+
			"use a variable, or a path such as ~/NAME", key, name)
	}
}

// checkCommandWord refuses a word of api.command that needs a file beside the profile. No such file is packed:
// a script that fetches a token often holds a credential, and nothing says what else it needs.
func (r *relocator) checkCommandWord(word string, isProgram bool) {
	needsFile := isRelativeProgram(word)
	if !isProgram {
		info, err := os.Stat(filepath.Join(r.folder, word))
		needsFile = setting.IsRelative(word) && err == nil && info.Mode().IsRegular()
	}
	if needsFile {
		r.carrier.failf("%s: %s is relative to the profile, and does not go into the package; "+
			"name a program on the user's PATH, or give the path with a variable", setting.CommandKey, word)
	}
}

// isRelativeProgram reports whether a program is found from the profile's folder, and not on the PATH.
func isRelativeProgram(name string) bool {
	return setting.IsRelative(name) && strings.ContainsAny(name, `/\`)
}

// packedPath adds the file that a key names, and returns what the copy is to say in its place.
func (r *relocator) packedPath(key, text string) string {
	match := regexp.MustCompile(wholeVariablePattern).FindStringSubmatch(text)
	if match == nil {
		if !isLocalPath(text) || strings.Contains(text, "${") {
			return text
		}
		return r.addFile(key, text)
	}
	// The user may name a file of their own. The default is the one that is packed.
	variable := match[1]
	fallback := match[2]
	declared := r.profile.Env[variable].Default
	if declared != nil && !strings.Contains(text, ":-") {
		fallback = *declared
	}
	if !isLocalPath(fallback) {
		return text
	}
	return "${" + variable + ":-" + r.addFile(key, fallback) + "}"
}

func isLocalPath(text string) bool { return text != "" && !profile.Path(text).IsURL() }

// addFile adds a file that the profile names, and returns its new name.
func (r *relocator) addFile(key, name string) string {
	c := r.carrier
	name = r.resolve(name)
	if key == "api.spec" {
		return c.addDocument(r.profile, name)
	}
	data, err := profile.Path(name).Read()
	if err != nil {
		c.failf("%s: %w; correct the file's name", key, err)
	}
	// These two describe the API, with its examples of credentials.
	mayHoldExamples := key == "api.overlays" || key == "lock"
	if !mayHoldExamples && c.packer.judge.Holds(string(data)) {
		c.failf("%s: %s holds a credential, which a package must not; remove it there", key, name)
	}
	return c.add(filepath.Base(name), data)
}

// resolve returns the absolute path of a file that the profile names.
func (r *relocator) resolve(name string) string {
	if setting.IsRelative(name) {
		absolute, _ := filepath.Abs(filepath.Join(r.folder, name)) // It fails only with no working folder.
		return absolute
	}
	if belowHome, ok := strings.CutPrefix(name, "~"); ok {
		home, _ := os.UserHomeDir() // Without one, the profile would not have loaded.
		return filepath.Join(home, belowHome)
	}
	return filepath.Clean(name)
}
