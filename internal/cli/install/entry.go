package install

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/toolgate-mcp/toolgate/internal/cli/pack/setting"
	"github.com/toolgate-mcp/toolgate/internal/credential/detect"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// UnescapeCommand is the command that runs the rest of its line after [Unescape].
// It keeps ${NAME} in an argument from the client, which would put the secret on a command line.
const UnescapeCommand = "unescape"

// Unescape restores an argument that was hidden from a client.
func Unescape(arg string) (string, error) { return url.PathUnescape(arg) }

// Local is a server that the client starts.
type Local struct {
	Command string
	Args    []string
	// Sources are those of the arguments that tell this server from another: its profiles or its document.
	Sources []string
	Needs   []profile.Need
	Env     Env
	// HideSecrets puts a placeholder where a secret would be copied.
	HideSecrets bool
}

// Entry is a server as one client's settings spell it.
type Entry struct {
	// Notes tell the person what is left to do.
	Notes []string

	client       Client
	name         string
	value        *jsontree.Node
	inputs       []*jsontree.Node
	sources      []string
	holdsSecrets bool
	// unknown are the variables whose values install lacks or does not copy, so an entry's own stay.
	// One that the entry cannot do without has an error.
	unknown map[string]error
}

func (c Client) newEntry(name, transport string) (*Entry, error) {
	if !profile.IsToolName(name) {
		return nil, fmt.Errorf("clients refuse the name %q; give --name with at most 64 letters, digits, _ and -", name)
	}
	e := &Entry{client: c, name: name, value: jsontree.NewObject(), unknown: map[string]error{}}
	if c.hasType {
		e.value.Set("type", jsontree.NewString(transport))
	}
	return e, nil
}

// Local returns the entry that makes the client start a server.
func (c Client) Local(name string, server Local) (*Entry, error) {
	e, err := c.newEntry(name, "stdio")
	if err != nil {
		return nil, err
	} else if c.expands(server.Command) {
		return nil, fmt.Errorf("%s would read the $ in %s as a variable; move toolgate, or give --command", c.Title, server.Command)
	}
	e.sources = server.Sources
	args, escape := server.Args, strings.NewReplacer()
	if slices.ContainsFunc(args, c.expands) {
		args, escape = append([]string{UnescapeCommand}, args...), strings.NewReplacer("%", "%25", "$", "%24")
	}
	e.value.Set("command", jsontree.NewString(server.Command))
	for _, arg := range args {
		e.append("args", escape.Replace(arg))
	}
	judge := setting.NewJudge()
	for _, need := range server.Needs {
		value, isSet := server.Env(need.Name)
		value = anchored(need, strings.TrimSpace(value))
		need.Secret = need.Secret || judge.Holds(value) || slices.Contains(need.Settings, "api.url") && detect.WithoutPathKeys(value) != value ||
			value != "" && len(need.Settings) == 0 && judge.NamesSecret(need.Name)
		switch isSet = value != "" || isSet && need.Required; {
		case isSet && !need.Secret && !c.expands(value):
			e.put("env", need.Name, value)
		case c.secrets == copied:
			if err := e.copy(need, value, server.HideSecrets); err != nil {
				e.unknown[need.Name] = err
			}
		default:
			if !isSet || need.Secret {
				e.unknown[need.Name] = nil
			}
			e.refer(need, isSet)
		}
	}
	return e, nil
}

// anchored makes a file's name absolute, since a client starts its servers in a folder of its own choice.
func anchored(need profile.Need, value string) string {
	namesFile := strings.HasSuffix(need.Name, "_FILE") || slices.ContainsFunc(need.Settings, func(key string) bool { return setting.KindOf(key) == setting.File })
	if _, err := os.Stat(value); err == nil && namesFile {
		value, _ = filepath.Abs(value) // fails only with no working folder
	}
	return value
}

func (e *Entry) copy(need profile.Need, value string, hide bool) error {
	switch {
	case value == "" && !need.Required:
		e.noteLeftOut(need)
	case hide:
		e.put("env", need.Name, "YOUR_"+need.Name)
		e.notef("Replace YOUR_%s with its value: %s cannot refer to variables.", need.Name, e.client.Title)
	case value == "":
		return fmt.Errorf("%s cannot refer to variables, so the value of %s must be copied; set it and run this again", e.client.Title, need.Name)
	default:
		e.put("env", need.Name, value)
		e.holdsSecrets = true
		e.notef("%s cannot refer to variables, so the file holds the value of %s.", e.client.Title, need.Name)
	}
	return nil
}

func (e *Entry) refer(need profile.Need, isSet bool) {
	c := e.client
	switch isWanted := isSet || need.Required; {
	case c.secrets == forwarded:
		if e.append("env_vars", need.Name); isWanted {
			e.noteVariable(need.Name)
		}
	case !need.Required && need.Secret && c.optional != "":
		if e.put("env", need.Name, fmt.Sprintf(c.optional, need.Name)); isWanted {
			e.noteVariable(need.Name)
		}
	case isWanted:
		e.put("env", need.Name, e.reference(need))
	default:
		e.noteLeftOut(need)
	}
}

// reference returns the client's spelling of a variable.
func (e *Entry) reference(need profile.Need) string {
	if e.client.secrets != prompted {
		e.noteVariable(need.Name)
		return fmt.Sprintf(e.client.reference, need.Name)
	}
	// Inputs are shared by the file's servers, and one API's key must not go to another.
	id := e.name + "-" + need.Name
	input := jsontree.NewObject()
	input.Set("type", jsontree.NewString("promptString"))
	input.Set("id", jsontree.NewString(id))
	input.Set("description", jsontree.NewString(strings.TrimSuffix(need.Name+": "+need.Description, ": ")))
	input.Set("password", jsontree.NewBool(need.Secret))
	e.inputs = append(e.inputs, input)
	e.notef("%s asks for %s when it first starts the server.", e.client.Title, need.Name)
	return fmt.Sprintf(e.client.reference, id)
}

// Remote returns the entry for a server that runs elsewhere. Each header is a name and a value that may hold ${NAME}.
func (c Client) Remote(name, address string, headers [][2]string) (*Entry, error) {
	e, err := c.newEntry(name, "http")
	if err = cmp.Or(setting.CheckURL(address), err); err != nil {
		return nil, err
	} else if c.urlKey == "" {
		return nil, fmt.Errorf("%s takes no URL in its settings file; add the server as a connector in the app", c.Title)
	} else if c.expands(address) {
		return nil, fmt.Errorf("%s would read the $ in the URL as a variable; write it as %%24", c.Title)
	}
	e.value.Set(c.urlKey, jsontree.NewString(address))
	variable := regexp.MustCompile(`\$\{([A-Za-z_]\w*)\}`)
	for _, header := range headers {
		name, value := header[0], header[1]
		around := variable.ReplaceAllString(value, "")
		first := variable.FindStringSubmatch(value)
		switch {
		case !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) || strings.Contains(around, "$"):
			return nil, fmt.Errorf("with --url, a header is a name, a colon and one line whose only $ is in ${NAME}; correct %.40q", name)
		case c.secrets != forwarded:
			e.put("headers", name, variable.ReplaceAllStringFunc(value, func(match string) string {
				return e.reference(profile.Need{Name: match[2 : len(match)-1], Secret: true})
			}))
		case first == nil:
			e.put("http_headers", name, value)
		case value == first[0]:
			e.put("env_http_headers", name, first[1])
			e.noteVariable(first[1])
		case strings.EqualFold(name, "Authorization") && strings.EqualFold(value, "Bearer "+first[0]):
			e.value.Set("bearer_token_env_var", jsontree.NewString(first[1]))
			e.noteVariable(first[1])
		default:
			return nil, fmt.Errorf("%s cannot join text and variables in the header %s; put its whole value in one variable", c.Title, name)
		}
	}
	return e, nil
}

func (e *Entry) put(object, key, value string) {
	if e.value.Get(object) == nil {
		e.value.Set(object, jsontree.NewObject())
	}
	e.value.Get(object).Set(key, jsontree.NewString(value))
}

func (e *Entry) append(list, value string) {
	e.value.Set(list, jsontree.NewTexts(append(e.value.Get(list).Texts(), value)))
}

func (e *Entry) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(e.Notes, note) {
		e.Notes = append(e.Notes, note)
	}
}

func (e *Entry) noteVariable(name string) {
	e.notef("Start %s with %s in its environment.", e.client.Title, name)
}

func (e *Entry) noteLeftOut(need profile.Need) {
	if need.Secret {
		e.notef("%s is optional and not set. To use it, set it and run this again.", need.Name)
	}
}
