package install

import (
	"errors"
	"fmt"
	"maps"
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

const byteOrderMark = "\uFEFF"

// Print returns a settings file that holds the entry alone.
func (e *Entry) Print() (string, error) { return e.merge("", false) }

// merge returns the text of a settings file with the entry in it.
func (e *Entry) merge(text string, force bool) (string, error) {
	if strings.Contains(text, "\x00") {
		return "", errors.New("it is not UTF-8 text (it may be UTF-16); save it as UTF-8")
	}
	body := strings.TrimPrefix(text, byteOrderMark)
	newline := "\n"
	if strings.Contains(body, "\r\n") {
		newline = "\r\n"
	}
	parse := parseJSON
	if e.client.isTOML {
		parse = parseTOML
	}
	d, err := parse(body, newline)
	if err != nil {
		return "", fmt.Errorf("it cannot be parsed: %w; correct it, or use --print and add the entry yourself", err)
	}
	path := []string{e.client.servers, e.name}
	existing := d.get(path...)
	var kept *jsontree.Node
	if !force && e.isSameServer(existing) {
		kept = existing
	}
	if err := errors.Join(e.keepVariables(kept), e.checkHeaders(kept)); err != nil {
		return "", err
	}
	switch {
	case jsontree.Equal(existing, e.value):
	case existing == nil || force:
		err = d.set(e.value, path...)
	case kept != nil:
		err = update(d, e.value, path)
	default:
		return "", fmt.Errorf("it has another server named %q; choose another --name, or replace it with --force", e.name)
	}
	if err == nil && e.inputs != nil {
		err = d.(*jsonDocument).addByID("inputs", e.inputs)
	}
	if err != nil {
		return "", fmt.Errorf("%w; correct it, or use --print and add the entry yourself", err)
	}
	return text[:len(text)-len(body)] + d.String(), nil
}

// isSameServer reports whether an entry is for the same URL, or serves the same profiles or document.
func (e *Entry) isSameServer(existing *jsontree.Node) bool {
	if address := e.value.Get(e.client.urlKey); address != nil {
		return jsontree.Equal(address, existing.Get(e.client.urlKey))
	}
	args := existing.Get("args").Texts()
	if len(args) > 0 && args[0] == UnescapeCommand {
		args = args[1:]
		for i := range args {
			args[i], _ = Unescape(args[i])
		}
	}
	command := existing.Get("command").Text()
	isToolgate := command == e.value.Get("command").Text() || strings.HasPrefix(command[strings.LastIndexAny(command, `/\`)+1:], "toolgate")
	n := 1 + len(e.sources)
	return isToolgate && startsWith(args, append([]string{"serve"}, e.sources...)) && (len(args) == n || strings.HasPrefix(args[n], "-"))
}

// keepVariables takes from the entry being updated the variables that install has no value for.
func (e *Entry) keepVariables(existing *jsontree.Node) (err error) {
	for _, name := range slices.Sorted(maps.Keys(e.unknown)) {
		if value := existing.Get("env", name); value.Kind() == jsontree.String {
			e.put("env", name, value.Text())
			e.Notes = slices.DeleteFunc(e.Notes, func(note string) bool { return slices.Contains(strings.Fields(note), name) })
			e.notef("%s keeps the value that the entry had.", name)
		} else {
			err = errors.Join(err, e.unknown[name])
		}
	}
	return err
}

// checkHeaders refuses an update that would leave Codex two sources for one header.
func (e *Entry) checkHeaders(existing *jsontree.Node) error {
	sources := func(entry *jsontree.Node) map[string]string {
		found := map[string]string{}
		for _, key := range []string{"http_headers", "env_http_headers"} {
			for _, m := range entry.Get(key).Fields() {
				found[strings.ToLower(m.Key)] = key
			}
		}
		if entry.Get("bearer_token_env_var") != nil {
			found["authorization"] = "bearer_token_env_var"
		}
		return found
	}
	before := sources(existing)
	for header, key := range sources(e.value) {
		if before[header] != "" && before[header] != key {
			return fmt.Errorf("its entry has the header %s in %s; delete that, or replace the entry with --force", header, before[header])
		}
	}
	return nil
}

// update sets only what differs, so that what the person added to the entry stays.
func update(d document, value *jsontree.Node, path []string) error {
	existing := d.get(path...)
	if path[len(path)-1] == "env_vars" {
		names := existing.Texts()
		added := slices.DeleteFunc(value.Texts(), func(name string) bool { return slices.Contains(names, name) })
		value = jsontree.NewTexts(append(names, added...))
	}
	if jsontree.Equal(existing, value) {
		return nil
	} else if existing.Kind() != jsontree.Object || value.Kind() != jsontree.Object {
		return d.set(value, path...)
	}
	for _, field := range value.Fields() {
		if err := update(d, field.Value, append(slices.Clip(path), field.Key)); err != nil {
			return err
		}
	}
	return nil
}

// nest returns value inside an object for each key.
func nest(value *jsontree.Node, keys []string) *jsontree.Node {
	for _, key := range slices.Backward(keys) {
		value = jsontree.NewObject(jsontree.Member{Key: key, Value: value})
	}
	return value
}
