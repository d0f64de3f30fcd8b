package install

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// document is a settings file's text, edited in place.
type document interface {
	// get returns nil where there is no value.
	get(path ...string) *jsontree.Node
	// set adds the objects that lead to the path, if they are missing.
	set(value *jsontree.Node, path ...string) error
	String() string
}

const (
	byteOrderMark = "\uFEFF"
	// byHand is the advice for a file that cannot be edited.
	byHand = "correct it, or use --print and add the entry yourself"
)

// Print returns a settings file that holds the entry alone.
func (e *Entry) Print() (string, error) { return e.merge("", false) }

// merge returns the text of a settings file with the entry in it.
func (e *Entry) merge(text string, force bool) (string, error) {
	body, hasMark := strings.CutPrefix(text, byteOrderMark)
	settings, err := e.client.parse(body)
	if err != nil {
		return "", err
	}
	path := []string{e.client.layout.servers, e.name}
	installed := settings.get(path...)
	isUpdate, err := e.adopt(installed, force)
	if err != nil {
		return "", err
	}
	if isUpdate {
		err = update(settings, e.value, path)
	} else if !jsontree.Equal(installed, e.value) {
		err = settings.set(e.value, path...)
	}
	if err != nil {
		return "", fmt.Errorf("%w; %s", err, byHand)
	}
	if hasMark {
		return byteOrderMark + settings.String(), nil
	}
	return settings.String(), nil
}

func (c Client) parse(text string) (document, error) {
	if strings.Contains(text, "\x00") {
		return nil, errors.New("it is not UTF-8 text (it may be UTF-16); save it as UTF-8")
	}
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	parse := parseJSON
	if c.layout.isTOML {
		parse = parseTOML
	}
	settings, err := parse(text, newline)
	if err != nil {
		return nil, fmt.Errorf("it cannot be parsed: %w; %s", err, byHand)
	}
	return settings, nil
}

// adopt decides what becomes of the installed entry of this name, which may be nil, and takes over what must stay.
// An entry for the same server is updated. Any other is replaced, and only by force.
func (e *Entry) adopt(installed *jsontree.Node, force bool) (isUpdate bool, err error) {
	if e.local != nil {
		// Force makes no difference here: people add it by habit, and it must not cost them a restriction.
		if flags, isSameServer := e.installedFlags(installed); isSameServer {
			e.keepFlags(flags)
			return true, e.keepVariables(installed)
		}
	}
	if e.hasSameURL(installed) && !force {
		return true, e.checkHeaders(installed)
	}
	if installed != nil && !force {
		return false, fmt.Errorf("it has another server named %q; choose another --name, or replace it with --force", e.name)
	}
	if installed != nil && !jsontree.Equal(installed, e.value) {
		e.notef("The entry that had this name is replaced, with any flags that it had.")
	}
	return false, e.keepVariables(nil)
}

func (e *Entry) hasSameURL(installed *jsontree.Node) bool {
	key := e.client.layout.url
	return e.local == nil && jsontree.Equal(e.value.Get(key), installed.Get(key))
}

// update sets only what differs, so that what the person added to the entry stays.
func update(settings document, value *jsontree.Node, path []string) error {
	existing := settings.get(path...)
	if path[len(path)-1] == passedOnKey && value.Kind() == jsontree.Array {
		value = union(existing, value)
	}
	if jsontree.Equal(existing, value) {
		return nil
	}
	if existing.Kind() != jsontree.Object || value.Kind() != jsontree.Object {
		return settings.set(value, path...)
	}
	for _, field := range value.Fields() {
		if err := update(settings, field.Value, slices.Concat(path, []string{field.Key})); err != nil {
			return err
		}
	}
	return nil
}

// union returns the items of a list, and then those of another that it lacks.
func union(first, second *jsontree.Node) *jsontree.Node {
	var items []*jsontree.Node
	for _, item := range slices.Concat(first.Items(), second.Items()) {
		if !slices.ContainsFunc(items, func(earlier *jsontree.Node) bool { return jsontree.Equal(earlier, item.Value) }) {
			items = append(items, item.Value)
		}
	}
	return jsontree.NewArray(items...)
}

// nest returns value inside an object for each key.
func nest(value *jsontree.Node, keys []string) *jsontree.Node {
	for _, key := range slices.Backward(keys) {
		value = jsontree.NewObject(jsontree.Member{Key: key, Value: value})
	}
	return value
}

// parseInstalled reads a value that was found in the settings. One that cannot be read counts as null:
// something is there, and it is nothing that install wrote.
func parseInstalled(data []byte) *jsontree.Node {
	node, err := jsontree.Parse(data, jsontree.MaxDepth)
	if err != nil {
		return jsontree.NewNull()
	}
	return node
}

// endLine ends the last line of a text, if it is not ended.
func endLine(text, newline string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + newline
}
