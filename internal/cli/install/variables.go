package install

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/cli/setting"
	"github.com/toolgate-mcp/toolgate/internal/credential/detect"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// passedOnKey is the list of the variables that a client passes on by name.
const passedOnKey = "env_vars"

// variable is one that a profile reads, as it is in the environment of install.
type variable struct {
	profile.Need
	value string
	isSet bool
}

// machineVariables are those by which a server finds its proxy, its certificates, its state and a browser.
func machineVariables() []string {
	return []string{
		"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "XDG_STATE_HOME", "BROWSER",
	}
}

// desktopVariables are those by which a browser finds the person's screen. Their values last for one login.
func desktopVariables() []string {
	return []string{
		"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "XDG_CURRENT_DESKTOP", "DBUS_SESSION_BUS_ADDRESS",
	}
}

// addVariables makes the client hand the server the variables that it reads.
func (e *Entry) addVariables() {
	judge := setting.NewJudge()
	for _, need := range e.local.Needs {
		e.addVariable(lookUp(need, e.local.Env, judge))
	}
	if !e.client.filtersEnvironment {
		return
	}
	for _, name := range slices.Concat(machineVariables(), desktopVariables()) {
		isAdded := slices.ContainsFunc(e.local.Needs, func(need profile.Need) bool { return need.Name == name })
		if !isAdded {
			e.addSystemVariable(name, judge)
		}
	}
}

func lookUp(need profile.Need, env Env, judge *setting.Judge) variable {
	value, isDefined := env(need.Name)
	v := variable{Need: need, value: anchored(need, strings.TrimSpace(value))}
	// A required variable may be blank on purpose. A blank optional one means its default.
	v.isSet = v.value != "" || (isDefined && need.Required)
	v.Secret = need.Secret || holdsSecret(v, judge)
	return v
}

// holdsSecret judges a variable that the profile does not call a secret by the value that it has here.
func holdsSecret(v variable, judge *setting.Judge) bool {
	if v.value == "" {
		return false
	}
	if slices.Contains(v.Settings, "api.url") && detect.WithoutPathKeys(v.value) != v.value {
		return true
	}
	// A variable that feeds no setting now belongs to a case of a switch that is not taken.
	if len(v.Settings) == 0 && detect.Variable(v.Name, "") {
		return true
	}
	return judge.Holds(v.value)
}

// anchored makes a file's name absolute, since a client starts its servers in a folder of its own choice.
func anchored(need profile.Need, value string) string {
	namesFile := strings.HasSuffix(need.Name, "_FILE") || setting.Feeds(need, setting.File)
	if !namesFile || !exists(value) {
		return value
	}
	absolute, _ := filepath.Abs(value) // It fails only with no working folder.
	return absolute
}

func (e *Entry) addVariable(v variable) {
	if v.isSet && !v.Secret && !e.client.expands(v.value) {
		e.setVariable(v.Name, v.value)
		return
	}
	if e.client.secrets == byValue {
		e.copySecret(v)
		return
	}
	if v.Secret || !v.isSet {
		e.unknown[v.Name] = nil
	}
	if strings.ContainsAny(v.value, e.client.syntax.garbled) {
		e.unknown[v.Name] = fmt.Errorf("%s would change the value of %s, which holds one of the characters %q; "+
			"put it in a file, and write ${file:PATH} in place of ${%s}",
			e.client.Title, v.Name, e.client.syntax.garbled, v.Name)
		return
	}
	e.refer(v)
}

// copySecret writes a value into the settings of a client that has no other way to pass it on.
func (e *Entry) copySecret(v variable) {
	title := e.client.Title
	switch {
	case v.value == "" && !v.Required:
		e.noteLeftOut(v)
	case e.local.HideSecrets:
		e.setVariable(v.Name, "YOUR_"+v.Name)
		e.notef("Replace YOUR_%s with its value: %s cannot refer to variables.", v.Name, title)
	case v.value == "":
		e.unknown[v.Name] = fmt.Errorf("%s cannot refer to variables, so the value of %s must be copied; "+
			"set it and run this again", title, v.Name)
	default:
		e.setVariable(v.Name, v.value)
		e.holdsSecrets = true
		e.notef("%s cannot refer to variables, so the file holds the value of %s.", title, v.Name)
	}
}

// refer has the client take a variable from its own environment.
func (e *Entry) refer(v variable) {
	isWanted := v.isSet || v.Required
	syntax := e.client.syntax
	switch {
	case e.client.secrets == byName:
		e.passOn(v.Name)
	case v.Secret && !v.Required && syntax.optional != "":
		e.setVariable(v.Name, fmt.Sprintf(syntax.optional, v.Name))
	case isWanted:
		e.setVariable(v.Name, fmt.Sprintf(syntax.required, v.Name))
	default:
		e.noteLeftOut(v)
	}
	if isWanted {
		e.noteNeeded(v.Name)
	}
}

// addSystemVariable names a variable that any server may need, for a client that would withhold it.
func (e *Entry) addSystemVariable(name string, judge *setting.Judge) {
	if e.client.secrets == byName {
		e.passOn(name)
		return
	}
	value := e.local.Env.get(name)
	if value == "" {
		// A reference would arrive blank, and some programs take a blank SSL_CERT_FILE for a file's name.
		return
	}
	switch {
	case e.client.secrets == byReference:
		e.unknown[name] = nil
		e.setVariable(name, fmt.Sprintf(e.client.syntax.optional, name))
	case judge.Holds(value):
		e.notef("%s holds a credential and was not copied. If the server needs it, add it to the entry.", name)
	case slices.Contains(machineVariables(), name):
		e.setVariable(name, value)
	}
}

func (e *Entry) setVariable(name, value string) {
	e.put(e.client.layout.env, name, value)
}

func (e *Entry) passOn(name string) {
	names := append(e.value.Get(passedOnKey).Texts(), name)
	e.value.Set(passedOnKey, jsontree.NewTexts(names))
}

func (e *Entry) noteLeftOut(v variable) {
	if v.Secret {
		e.noteAboutf(v.Name, "%s is optional and not set. To use it, set it and run this again.", v.Name)
	}
}

// keepVariables takes from an installed entry, which may be nil, the variables that install has no value for.
// It fails for those that the entry cannot do without.
func (e *Entry) keepVariables(installed *jsontree.Node) error {
	var faults []error
	env := e.client.layout.env
	for _, name := range slices.Sorted(maps.Keys(e.unknown)) {
		value := installed.Get(env, name)
		if value.Kind() != jsontree.String {
			faults = append(faults, e.unknown[name])
			continue
		}
		if jsontree.Equal(value, e.value.Get(env, name)) {
			continue
		}
		if e.unknown[name] != nil && e.client.expands(value.Text()) {
			// The reference would fetch the very value that the client garbles.
			faults = append(faults, e.unknown[name])
			continue
		}
		e.setVariable(name, value.Text())
		e.notes = slices.DeleteFunc(e.notes, func(n note) bool { return n.variable == name })
		e.notef("%s keeps the value that the entry had.", name)
	}
	return errors.Join(faults...)
}
