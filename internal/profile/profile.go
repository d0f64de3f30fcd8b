// Package profile reads the settings that say what an agent may do with an API.
//
// The structs here are the one definition of the format: their tags drive the strict
// reader, the JSON Schema and docs/reference.md. `key` is the YAML key, `enum` lists its
// values, `doc` describes it, `secret` marks where a variable's value is a credential, and
// `guard` marks a setting that must not be blank.
//
// A profile with an unknown key or a blank guard does not load, and a file never loosens
// the one that it extends. The package sees no OpenAPI document, so whether an operation
// or a field exists is for package tool to say.
package profile

import (
	"fmt"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// Profile is a loaded profile, with its variables expanded and what it extends merged in.
type Profile struct {
	Name         string              `key:"name" doc:"The server's name, which is required."`
	Description  string              `key:"description" doc:"One sentence for packages and reports."`
	Version      string              `key:"version" doc:"The profile's own version, for packages."`
	Instructions string              `key:"instructions" doc:"What the model is told about the server as a whole."`
	Extends      string              `key:"extends" guard:"" doc:"A file or built-in profile to build on."`
	Drop         []string            `key:"drop" guard:"" doc:"Names of tools to leave out."`
	Mode         string              `key:"mode" enum:"auto,list,search" doc:"Whether the model gets a list of the tools, or searches them. With auto, it searches above 128 tools."`
	Scripts      string              `key:"scripts" enum:"off,read,write" guard:"" doc:"Which script tools are offered. Default: write in search mode, and read in a list that stays within 128 tools."`
	Dialect      string              `key:"dialect" enum:"standard,gemini" doc:"How schemas are written. With gemini, they have no unions or lists of types."`
	Prefix       string              `key:"prefix" doc:"Put before each tool's name, to tell several profiles apart."`
	Lock         Path                `key:"lock" guard:"" doc:"A lock file. Only the tools that it records, unchanged, are served."`
	Env          map[string]Variable `key:"env" doc:"The variables that the profile reads."`
	API          API                 `key:"api" doc:"The API and how to reach it."`
	Tools        []Tool              `key:"tools" doc:"The operations that the agent may use."`
	Never        Routes              `key:"never" guard:"" doc:"Routes that only people may use. The method or a segment may be *, and /** ends a subtree."`
	Budgets      []Budget            `key:"budgets" doc:"How much each caller may do in a stretch of time."`
	Redact       Redact              `key:"redact" doc:"Additions to secret removal."`
	Noise        []string            `key:"noise" doc:"Reply fields, such as managedFields, that results leave out at every depth. read_result still has them."`
	Files        Files               `key:"files" doc:"What file arguments and downloads may reach."`
	Advice       map[string]string   `key:"advice" doc:"A sentence for the model after an error, by status (429) or class (5xx)."`
	Resources    []Resource          `key:"resources" doc:"Read operations offered as MCP resources."`
	Prompts      []Prompt            `key:"prompts" doc:"MCP prompts."`
	Limits       Limits              `key:"limits" doc:"Bounds on sizes, counts and times."`
	Server       Server              `key:"server" doc:"How toolgate itself is served. Of several profiles, one may have this."`
	Package      Package             `key:"package" doc:"What toolgate pack writes about the server."`
	Switch       Switch              `key:"switch" doc:"Further settings, chosen by a variable's value."`

	// Sources are the profile's files, the extended one first.
	Sources []Path
	// Secrets are the values of the variables and files that count as credentials.
	Secrets []string
	// Warnings are for the log.
	Warnings []string

	uses      map[string][]use          // by setting, such as api.headers.x-key
	written   map[*jsontree.Node]string // the strings of fixed and arguments that hold variables
	droppedIn map[string]int            // the last layer that drops each name
}

// Place is where something was written.
type Place struct {
	File string
	Line int
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Variable describes an environment variable.
type Variable struct {
	Description string  `key:"description" doc:"Shown in errors, docs and packages."`
	Default     *string `key:"default" doc:"The value when the variable is unset or blank."`
	Secret      *bool   `key:"secret" doc:"Whether the value is removed from replies and logs. Default: from its name, and where it is used."`
	Required    bool    `key:"required" doc:"Stop the server if the variable is blank."`
	Pattern     string  `key:"pattern" doc:"A regular expression for the whole value. Another value is refused, or logged and replaced if there is a default."`
}

// Files bounds what tools may read, fetch and save.
type Files struct {
	Dirs          []Folder      `key:"dirs" doc:"The folders that file arguments may name."`
	AllowIPs      []string      `key:"allow_ips" doc:"Non-public addresses or ranges that a URL may reach."`
	MaxBytes      int64         `key:"max_bytes" doc:"The largest file."`
	Timeout       time.Duration `key:"timeout" doc:"How long fetching a URL may take."`
	DownloadDir   Folder        `key:"download_dir" doc:"Where binary replies are saved."`
	RemoteCallers bool          `key:"remote_callers" doc:"Let HTTP callers use dirs and download_dir too."`
	RefuseEmpty   bool          `key:"refuse_empty" doc:"Refuse a file of no bytes."`
}

// Package is what `toolgate pack` needs beside the name, description and version.
type Package struct {
	PluginName   string   `key:"plugin_name" doc:"The Agent Plugin's name. Default: the profile's."`
	RegistryName string   `key:"registry_name" doc:"The name in the MCP Registry, such as com.example/tasks."`
	NPMName      string   `key:"npm_name" doc:"The npm package's name."`
	URL          string   `key:"url" doc:"Where the server is hosted."`
	Author       string   `key:"author" doc:"Who publishes it."`
	Homepage     string   `key:"homepage" doc:"Its web page."`
	Repository   string   `key:"repository" doc:"Its source repository."`
	License      string   `key:"license" doc:"An SPDX identifier."`
	Keywords     []string `key:"keywords" doc:"Words for catalogues."`
}

// Switch is read apart from the other keys: variable, then value, then a part of a profile.
type Switch struct{}

func defaults() *Profile {
	return &Profile{
		Mode:      "auto",
		Dialect:   "standard",
		API:       defaultAPI(),
		Files:     Files{MaxBytes: 256 << 20, Timeout: 2 * time.Minute},
		Limits:    defaultLimits(),
		Server:    defaultServer(),
		uses:      map[string][]use{},
		droppedIn: map[string]int{},
		written:   map[*jsontree.Node]string{},
	}
}
