// Package install adds a server to an MCP client's settings.
//
// It edits the file's text in place, so that all else stays byte for byte, and
// replaces the file in one step. A file that it cannot parse is left alone.
package install

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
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

// secrets is how a client hands a secret to a server.
type secrets int

const (
	copied    secrets = iota // it has no references
	expanded                 // from its own environment, wherever a reference stands
	prompted                 // it asks the person once, and keeps the answer
	forwarded                // from its own environment, by name
)

// Client is a program that reads MCP servers from a settings file.
type Client struct {
	Name, Title string

	// user is below the home folder, or with inAppData below the system's folder for settings.
	user, project string
	inAppData     bool
	// folderVariable moves the user's file.
	folderVariable string
	servers        string // the key that holds the entries
	isTOML         bool
	hasType        bool   // an entry says stdio or http
	urlKey         string // "" if the file takes no remote servers
	secrets        secrets
	// reference and optional spell a variable; optional is "" if an unset one would arrive as its own name.
	reference, optional string
}

// Clients returns the clients that toolgate can be added to.
func Clients() []Client {
	return []Client{
		{Name: "claude-desktop", Title: "Claude Desktop", user: "Claude/claude_desktop_config.json", inAppData: true, servers: "mcpServers"},
		{Name: "claude-code", Title: "Claude Code", user: ".claude.json", project: ".mcp.json", folderVariable: "CLAUDE_CONFIG_DIR",
			servers: "mcpServers", hasType: true, urlKey: "url", secrets: expanded, reference: "${%s}", optional: "${%s:-}"},
		{Name: "cursor", Title: "Cursor", user: ".cursor/mcp.json", project: ".cursor/mcp.json",
			servers: "mcpServers", urlKey: "url", secrets: expanded, reference: "${env:%s}"},
		{Name: "vscode", Title: "VS Code", user: "Code/User/mcp.json", project: ".vscode/mcp.json", inAppData: true,
			servers: "servers", hasType: true, urlKey: "url", secrets: prompted, reference: "${input:%s}"},
		{Name: "codex", Title: "Codex", user: ".codex/config.toml", project: ".codex/config.toml", folderVariable: "CODEX_HOME",
			servers: "mcp_servers", isTOML: true, urlKey: "url", secrets: forwarded},
		{Name: "gemini-cli", Title: "Gemini CLI", user: ".gemini/settings.json", project: ".gemini/settings.json",
			servers: "mcpServers", urlKey: "httpUrl", secrets: expanded, reference: "${%s}"},
	}
}

// Names returns the clients' names.
func Names() (names []string) {
	for _, c := range Clients() {
		names = append(names, c.Name)
	}
	return names
}

// Find returns the client of a name, in any spelling.
func Find(name string) (Client, error) {
	clients := Clients()
	if i := slices.IndexFunc(clients, func(c Client) bool {
		return words.Fold(strings.TrimSuffix(c.Name, "-cli")) == strings.TrimSuffix(words.Fold(name), "cli")
	}); i >= 0 {
		return clients[i], nil
	}
	return Client{}, fmt.Errorf("the client %q is unknown; use one of %s", name, strings.Join(Names(), ", "))
}

// File returns the client's settings file for a scope, user or project, on an operating system.
func (c Client) File(scope, goos string, env Env) (string, error) {
	switch {
	case scope == "project" && c.project == "":
		return "", fmt.Errorf("%s has no settings for a project; use --scope user", c.Title)
	case scope == "project":
		return filepath.Abs(c.project)
	case scope != "user":
		return "", fmt.Errorf("the scope %q is unknown; use user or project", scope)
	case c.folderVariable != "" && env.get(c.folderVariable) != "":
		return filepath.Abs(filepath.Join(env.get(c.folderVariable), filepath.Base(c.user)))
	}
	folder := env.get("HOME")
	if goos == "windows" {
		folder = env.get("USERPROFILE")
	}
	switch {
	case folder == "":
		return "", errors.New("the home folder is unknown; set HOME, or name the settings with --file")
	case !c.inAppData:
	case goos == "windows":
		folder = cmp.Or(env.get("APPDATA"), filepath.Join(folder, "AppData", "Roaming"))
	case goos == "darwin":
		folder = filepath.Join(folder, "Library", "Application Support")
	default:
		folder = cmp.Or(env.get("XDG_CONFIG_HOME"), filepath.Join(folder, ".config"))
	}
	return filepath.Join(folder, c.user), nil
}

// expands reports whether the client would take a part of the text for a variable of its own.
func (c Client) expands(text string) bool { return c.reference != "" && strings.Contains(text, "$") }
