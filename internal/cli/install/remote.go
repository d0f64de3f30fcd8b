package install

import (
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/toolgate-mcp/toolgate/internal/cli/setting"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// The three places in which Codex takes a header.
const (
	writtenHeadersKey  = "http_headers"
	variableHeadersKey = "env_http_headers"
	bearerVariableKey  = "bearer_token_env_var"
)

// variablePattern matches ${NAME}. Its group is the name.
const variablePattern = `\$\{([A-Za-z_]\w*)\}`

// Header is sent to a server that runs elsewhere. Its value may hold ${NAME}.
type Header struct {
	Name, Value string
}

// Remote returns the entry for a server that runs elsewhere.
func (c Client) Remote(name, address string, headers []Header) (*Entry, error) {
	if err := setting.CheckURL(address); err != nil {
		return nil, err
	}
	e, err := c.newEntry(name, c.layout.remoteType)
	if err != nil {
		return nil, err
	}
	if c.layout.url == "" {
		return nil, fmt.Errorf("%s takes no URL in its settings file; add the server as a connector in the app", c.Title)
	}
	if c.expands(address) {
		return nil, fmt.Errorf("%s would read the $ in the URL as a variable; write it as %%24", c.Title)
	}
	e.value.Set(c.layout.url, jsontree.NewString(address))
	for _, header := range headers {
		if err := e.addHeader(header); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func (e *Entry) addHeader(header Header) error {
	reference := regexp.MustCompile(variablePattern)
	written := reference.ReplaceAllString(header.Value, "")
	isValid := httpguts.ValidHeaderFieldName(header.Name) && httpguts.ValidHeaderFieldValue(header.Value)
	if !isValid || strings.Contains(written, "$") || e.client.expands(written) {
		return fmt.Errorf("with --url, a header is a name, a colon and one line whose only variables are ${NAME}; "+
			"correct %.40q", header.Name)
	}
	var variables []string
	for _, match := range reference.FindAllStringSubmatch(header.Value, -1) {
		variables = append(variables, match[1])
		e.noteNeeded(match[1])
	}
	if e.client.secrets == byName {
		return e.addHeaderByName(header, variables)
	}
	value := reference.ReplaceAllStringFunc(header.Value, func(match string) string {
		return fmt.Sprintf(e.client.syntax.required, strings.Trim(match, "${}"))
	})
	e.put("headers", header.Name, value)
	return nil
}

// addHeaderByName adds a header for a client that can take only a whole value, or a bearer token, from a variable.
func (e *Entry) addHeaderByName(header Header, variables []string) error {
	if len(variables) == 0 {
		e.put(writtenHeadersKey, header.Name, header.Value)
		return nil
	}
	reference := "${" + variables[0] + "}"
	if header.Value == reference {
		e.put(variableHeadersKey, header.Name, variables[0])
		return nil
	}
	if strings.EqualFold(header.Name, "Authorization") && strings.EqualFold(header.Value, "Bearer "+reference) {
		e.value.Set(bearerVariableKey, jsontree.NewString(variables[0]))
		return nil
	}
	return fmt.Errorf("%s cannot join text and variables in the header %s; put its whole value in one variable",
		e.client.Title, header.Name)
}

// checkHeaders refuses an update that would leave Codex two sources for one header.
func (e *Entry) checkHeaders(installed *jsontree.Node) error {
	before := headerSources(installed)
	for header, key := range headerSources(e.value) {
		if before[header] != "" && before[header] != key {
			return fmt.Errorf("its entry has the header %s in %s; delete that, or replace the entry with --force",
				header, before[header])
		}
	}
	return nil
}

// headerSources returns the key of an entry that gives each header, by the header's name in lower case.
func headerSources(entry *jsontree.Node) map[string]string {
	sources := map[string]string{}
	for _, key := range []string{writtenHeadersKey, variableHeadersKey} {
		for _, header := range entry.Get(key).Fields() {
			sources[strings.ToLower(header.Key)] = key
		}
	}
	if entry.Get(bearerVariableKey) != nil {
		sources["authorization"] = bearerVariableKey
	}
	return sources
}
