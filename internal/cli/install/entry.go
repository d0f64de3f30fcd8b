package install

import (
	"fmt"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// Entry is a server as one client's settings spell it.
type Entry struct {
	client Client
	name   string
	value  *jsontree.Node
	// local is nil for a server that runs elsewhere.
	local        *Local
	holdsSecrets bool
	notes        []note
	// unknown are the variables whose values install lacks or does not copy, so those of an installed entry stay.
	// One that the entry cannot do without has an error.
	unknown map[string]error
}

// note tells the person what was done, or is left to do.
type note struct {
	// variable is what it is about, or "".
	variable string
	text     string
}

func (c Client) newEntry(name, entryType string) (*Entry, error) {
	if !profile.IsToolName(name) {
		return nil, fmt.Errorf("clients refuse the name %q; give --name with at most 64 letters, digits, _ and -", name)
	}
	e := &Entry{client: c, name: name, value: jsontree.NewObject(), unknown: map[string]error{}}
	if entryType != "" {
		e.value.Set("type", jsontree.NewString(entryType))
	}
	return e, nil
}

// Notes returns what the person should know about the entry.
func (e *Entry) Notes() []string {
	var texts []string
	for _, n := range e.notes {
		texts = append(texts, n.text)
	}
	return texts
}

// put sets a key in one of the entry's objects, such as its headers.
func (e *Entry) put(object, key, value string) {
	if e.value.Get(object) == nil {
		e.value.Set(object, jsontree.NewObject())
	}
	e.value.Get(object).Set(key, jsontree.NewString(value))
}

func (e *Entry) notef(format string, args ...any) {
	e.noteAboutf("", format, args...)
}

func (e *Entry) noteAboutf(variable, format string, args ...any) {
	n := note{variable: variable, text: fmt.Sprintf(format, args...)}
	if !slices.Contains(e.notes, n) {
		e.notes = append(e.notes, n)
	}
}

func (e *Entry) noteNeeded(variable string) {
	e.noteAboutf(variable, "Start %s with %s in its environment.", e.client.Title, variable)
}
