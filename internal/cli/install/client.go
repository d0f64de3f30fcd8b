// Package install adds a server to an MCP client's settings.
//
// It edits the file's text in place, so that all else stays byte for byte, and replaces the file in
// one step. Installing again drops no flag that may restrict the server, unless it is told to.
// A file that it cannot parse is left alone.
package install

import (
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/words"
)

// Env looks a variable up.
type Env func(name string) (string, bool)

func (env Env) get(name string) string {
	value, _ := env(name)
	return strings.TrimSpace(value)
}

// handover is how a client hands a secret to a server.
type handover int

const (
	// byValue is for a client without variables: the file holds the secret itself.
	byValue handover = iota
	// byReference is for a client that fills in a reference, such as ${NAME}, from its own environment.
	byReference
	// byName is for a client that passes on the variables that the entry lists.
	byName
)

// layout names the keys of a client's settings.
type layout struct {
	isTOML bool
	// servers holds the entries, and env an entry's variables.
	servers, env string
	// url is "" if the file takes no remote servers.
	url string
	// localType and remoteType are the values of an entry's type, or "" if it has none.
	localType, remoteType string
	// commandIsList says that the program and its arguments are one list.
	commandIsList bool
}

// syntax is how a client's settings refer to a variable.
type syntax struct {
	// required is the format of a reference.
	required string
	// optional is that of one that is blank when the variable is unset, or "" if the client has none.
	optional string
	// openers are the texts with which the client takes a reference to begin.
	openers []string
	// garbled are the characters that the client does not pass on intact in a variable's value.
	garbled string
}

// Client is a program that reads MCP servers from a settings file.
type Client struct {
	Name, Title string

	location location
	layout   layout
	secrets  handover
	syntax   syntax
	// filtersEnvironment says that a server gets only some of the client's variables, beside the entry's.
	filtersEnvironment bool
}

// Clients returns the clients that toolgate can be added to.
func Clients() []Client {
	dollar := []string{"$"}
	shell := syntax{required: "${%s}", optional: "${%s:-}", openers: dollar}
	editor := syntax{required: "${env:%s}", openers: dollar}
	portable := layout{servers: "mcpServers", env: "env", url: "url", localType: "stdio", remoteType: "http"}
	return []Client{
		{
			Name:               "claude-desktop",
			Title:              "Claude Desktop",
			location:           location{base: appData, user: "Claude/claude_desktop_config.json", msix: "Claude_"},
			layout:             layout{servers: "mcpServers", env: "env"},
			secrets:            byValue,
			filtersEnvironment: true,
		},
		{
			Name:     "claude-code",
			Title:    "Claude Code",
			location: location{user: ".claude.json", project: ".mcp.json", folderVariable: "CLAUDE_CONFIG_DIR"},
			layout:   portable,
			secrets:  byReference,
			syntax:   shell,
		},
		{
			Name:     "cursor",
			Title:    "Cursor",
			location: location{user: ".cursor/mcp.json", project: ".cursor/mcp.json"},
			layout:   layout{servers: "mcpServers", env: "env", url: "url"},
			secrets:  byReference,
			syntax:   editor,
		},
		{
			Name:     "vscode",
			Title:    "VS Code",
			location: location{base: appData, user: "Code/User/mcp.json", project: ".vscode/mcp.json"},
			layout:   layout{servers: "servers", env: "env", url: "url", localType: "stdio", remoteType: "http"},
			secrets:  byReference,
			// VS Code can also ask for a secret, but does not give such a server to its Agent Host.
			syntax: editor,
		},
		{
			Name:  "codex",
			Title: "Codex",
			location: location{
				user:           ".codex/config.toml",
				project:        ".codex/config.toml",
				folderVariable: "CODEX_HOME",
			},
			layout:             layout{isTOML: true, servers: "mcp_servers", env: "env", url: "url"},
			secrets:            byName,
			filtersEnvironment: true,
		},
		{
			Name:  "gemini-cli",
			Title: "Gemini CLI",
			location: location{
				user:         ".gemini/settings.json",
				project:      ".gemini/settings.json",
				homeVariable: "GEMINI_CLI_HOME",
			},
			layout:  layout{servers: "mcpServers", env: "env", url: "httpUrl"},
			secrets: byReference,
			// It expands a variable's value a second time, which drops any $name from it.
			syntax:             syntax{required: "${%s}", optional: "${%s:-}", openers: dollar, garbled: "$"},
			filtersEnvironment: true,
		},
		{
			Name:  "copilot-cli",
			Title: "Copilot CLI",
			location: location{
				user:           ".copilot/mcp-config.json",
				project:        ".mcp.json",
				folderVariable: "COPILOT_HOME",
			},
			layout:             portable,
			secrets:            byReference,
			syntax:             shell,
			filtersEnvironment: true,
		},
		{
			Name:     "opencode",
			Title:    "opencode",
			location: location{base: xdgConfig, user: "opencode/opencode.json", project: "opencode.json", mayBeJSONC: true},
			layout: layout{
				servers:       "mcp",
				env:           "environment",
				url:           "url",
				localType:     "local",
				remoteType:    "remote",
				commandIsList: true,
			},
			secrets: byReference,
			// It puts a value into the file's text, unescaped, before it parses that.
			syntax: syntax{required: "{env:%s}", optional: "{env:%s}", openers: []string{"{env:", "{file:"}, garbled: "\"\\\n"},
		},
	}
}

// Names returns the clients' names.
func Names() []string {
	var names []string
	for _, c := range Clients() {
		names = append(names, c.Name)
	}
	return names
}

// Find returns the client of a name, in any spelling, with or without "cli" at its end.
func Find(name string) (Client, error) {
	short := func(name string) string { return strings.TrimSuffix(words.Fold(name), "cli") }
	for _, c := range Clients() {
		if short(c.Name) == short(name) {
			return c, nil
		}
	}
	return Client{}, fmt.Errorf("the client %q is unknown; use one of %s", name, strings.Join(Names(), ", "))
}

// expands reports whether the client would take a part of the text for a reference of its own.
func (c Client) expands(text string) bool {
	return slices.ContainsFunc(c.syntax.openers, func(opener string) bool { return strings.Contains(text, opener) })
}
