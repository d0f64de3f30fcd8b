// Package profile reads the settings that say what an agent may do with an API.
//
// The structs here are the one definition of the format: their tags drive the strict
// reader and the JSON Schema. `key` is the YAML key, `enum` lists its values, `doc`
// describes it, and `secret` marks where a variable's value is a credential.
package profile

import (
	"fmt"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// Profile is a loaded profile, with its variables expanded and what it extends merged in.
type Profile struct {
	Name         string              `key:"name" doc:"The server's name."`
	Description  string              `key:"description" doc:"One sentence for packages and reports."`
	Version      string              `key:"version" doc:"The profile's own version, for packages."`
	Instructions string              `key:"instructions" doc:"What the model is told about the server as a whole."`
	Extends      string              `key:"extends" doc:"A file or built-in name to build on. Its never routes and guards keep holding."`
	Drop         []string            `key:"drop" doc:"Names of tools to leave out."`
	Mode         string              `key:"mode" enum:"auto,list,search" doc:"How tools are offered. auto lists up to 128 and searches above that."`
	Dialect      string              `key:"dialect" enum:"standard,gemini" doc:"gemini writes schemas without type lists, unions and the like."`
	Prefix       string              `key:"prefix" doc:"Put before each tool's name, to tell several profiles apart."`
	Lock         Path                `key:"lock" doc:"A lock file. Only the tools that it records, unchanged, are served."`
	Env          map[string]Variable `key:"env" doc:"The variables that the profile reads."`
	API          API                 `key:"api" doc:"The API and how to reach it."`
	Tools        []Tool              `key:"tools" doc:"The allowlist."`
	Never        []Route             `key:"never" doc:"Routes that only people may use. The method or a segment may be *, and /** ends a subtree."`
	Redact       Redact              `key:"redact" doc:"Additions to secret removal."`
	Files        Files               `key:"files" doc:"What file arguments and downloads may reach."`
	Advice       map[string]string   `key:"advice" doc:"A sentence for the model after an error, by status (429) or class (5xx)."`
	Resources    []Resource          `key:"resources" doc:"Read operations offered as MCP resources."`
	Prompts      []Prompt            `key:"prompts" doc:"MCP prompts."`
	Limits       Limits              `key:"limits" doc:"Bounds on sizes."`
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
	Secret      *bool   `key:"secret" doc:"Whether the value is removed from replies and logs. By default it is when a header or credential uses it."`
	Required    bool    `key:"required" doc:"Refuse a blank value too."`
	Pattern     string  `key:"pattern" doc:"A regular expression for the whole value. Another value is refused, or logged and replaced if there is a default."`
}

// API says where the API is and as whom it is called.
type API struct {
	Spec             Path              `key:"spec" doc:"The OpenAPI document: a URL, or a file relative to this one."`
	SpecPath         string            `key:"spec_path" doc:"Where the API serves its document, below url. Used when spec is empty."`
	Overlays         []Path            `key:"overlays" doc:"OpenAPI Overlays that repair the document."`
	URL              string            `key:"url" doc:"The base URL. It replaces the document's server, path included."`
	StripSuffix      string            `key:"strip_suffix" doc:"Removed from the end of url, for users who write it with the paths' own prefix."`
	Origins          []string          `key:"origins" doc:"Further origins that may get the credentials or be referred to by the document."`
	Timeout          time.Duration     `key:"timeout" doc:"How long one call may take."`
	Headers          map[string]string `key:"headers" secret:"" doc:"Sent with every call. One whose variable is empty is not sent."`
	Credentials      map[string]string `key:"credentials" secret:"" doc:"A value for each of the document's security schemes: a key, a token, or user:password."`
	OAuth            OAuthClient       `key:"oauth" doc:"Get the API's bearer token from a token endpoint."`
	CallerCredential CallerCredential  `key:"caller_credential" doc:"Call the API with each HTTP caller's own credential."`
	TLS              ClientTLS         `key:"tls" doc:"A private CA and a client certificate."`
}

// OAuthClient is toolgate's own registration with the API's authorization server.
type OAuthClient struct {
	Grant        string   `key:"grant" enum:"client_credentials,token_exchange" doc:"token_exchange (RFC 8693) trades each caller's token for one of the API's."`
	TokenURL     string   `key:"token_url" doc:"The token endpoint."`
	ClientID     string   `key:"client_id" doc:"The client's id."`
	ClientSecret string   `key:"client_secret" secret:"" doc:"The client's secret."`
	Scopes       []string `key:"scopes" doc:"The scopes to ask for."`
	Audience     string   `key:"audience" doc:"The audience to ask for."`
	Resource     string   `key:"resource" doc:"The resource to ask for (RFC 8707)."`
}

// CallerCredential passes a caller's own credential to the API in place of the shared ones.
type CallerCredential struct {
	Header   string `key:"header" doc:"The header in which callers send it. Not Authorization."`
	SendAs   string `key:"send_as" doc:"The header in which the API gets it. Default: Authorization."`
	Prefix   string `key:"prefix" doc:"A word to put before it, such as Bearer."`
	Optional bool   `key:"optional" doc:"Let a caller who has a key or token, but no credential, use the shared one."`
}

// ClientTLS names PEM files.
type ClientTLS struct {
	CA   Path `key:"ca" doc:"Certificates to trust beside the system's."`
	Cert Path `key:"cert" doc:"A client certificate."`
	Key  Path `key:"key" doc:"Its private key."`
}

// Redact adds to the built-in rules for secrets.
type Redact struct {
	Keys []string `key:"keys" doc:"Further keys whose values are removed."`
	Keep []string `key:"keep" doc:"Keys that only look like secrets."`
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

// Limits bound sizes.
type Limits struct {
	DocumentBytes int64 `key:"document_bytes" doc:"The document, with the files that it refers to."`
	Nesting       int   `key:"nesting" doc:"Levels of nesting in a document or a call."`
	CallBytes     int64 `key:"call_bytes" doc:"One call's message."`
	ReplyBytes    int64 `key:"reply_bytes" doc:"One reply, decompressed."`
	ResultChars   int   `key:"result_chars" doc:"One result. The rest of a reply is read with read_result."`
	SchemaBytes   int   `key:"schema_bytes" doc:"One listed tool's schema, past which its deepest parts are collapsed."`
	Redirects     int   `key:"redirects" doc:"Redirects followed in one call."`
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
		Mode: "auto", Dialect: "standard",
		API:   API{Timeout: 2 * time.Minute, OAuth: OAuthClient{Grant: "client_credentials"}},
		Files: Files{MaxBytes: 256 << 20, Timeout: 2 * time.Minute},
		Limits: Limits{DocumentBytes: 128 << 20, Nesting: 500, CallBytes: 4 << 20, ReplyBytes: 64 << 20,
			ResultChars: 40000, SchemaBytes: 8000, Redirects: 5},
		Server: Server{Rate: 1000, InFlight: 256, HeldBytes: 512 << 20, KeptBytes: 128 << 20, KeptFor: 10 * time.Minute, LogFormat: "text", LogLevel: "info"},
		uses:   map[string][]use{}, droppedIn: map[string]int{}, written: map[*jsontree.Node]string{},
	}
}
