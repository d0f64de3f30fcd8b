// Package pack writes a server in the forms that others install: an Agent Plugin, an entry for
// the MCP Registry, a desktop bundle and npm packages.
//
// It uploads nothing, fetches nothing, and refuses a profile that holds a credential.
package pack

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/cli/pack/setting"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// Kind is a form that a server is packed in.
type Kind string

// The kinds of package.
const (
	AgentPlugin Kind = "agent-plugin"
	Registry    Kind = "registry"
	MCPB        Kind = "mcpb"
	NPM         Kind = "npm"
)

// Server is what is packed. The first profile describes it.
type Server struct {
	Name     string
	Profiles []*profile.Profile
	// Settings are those of the command line, as key=value; Switches are its other flags for serve.
	Settings, Switches []string
	// URL is where it is hosted. Default: the profile's.
	URL string
	// Binaries are builds of toolgate, or folders of a release.
	Binaries []string
	// RemoteOnly keeps the npm package out of the registry's entry.
	RemoteOnly      bool
	PrivacyPolicies []string
}

// File is one file of an output or an archive.
type File struct {
	Name       string // with slashes
	Data       []byte
	Executable bool
}

type packer struct {
	Server
	about profile.Package
	judge *setting.Judge
	notes []string
}

// Pack returns the files of one kind of package, and what its publisher should know.
func Pack(kind Kind, server Server) (files []File, notes []string, err error) {
	p := &packer{Server: server, about: server.Profiles[0].Package}
	var secrets []string
	for _, each := range p.Profiles {
		secrets = append(secrets, each.Secrets...)
	}
	p.judge = setting.NewJudge(secrets...)
	if err := cmp.Or(p.Profiles[0].Unset(func(key string) bool { return strings.HasPrefix(key, "package.") }), p.refuseCredentials(), p.checkLinks()); err != nil {
		return nil, nil, err
	}
	write := map[Kind]func() ([]File, error){AgentPlugin: p.agentPlugin, Registry: p.registry, MCPB: p.bundles, NPM: p.npm}[kind]
	if files, err = write(); err != nil {
		return nil, nil, err
	}
	return files, p.notes, p.refuseKnown(files)
}

// Write puts files in a folder, in place of those of their names.
func Write(folder string, files []File) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for _, f := range files {
		if err := cmp.Or(root.MkdirAll(path.Dir(f.Name), 0o755), root.WriteFile(f.Name, f.Data, f.mode())); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(p.notes, note) {
		p.notes = append(p.notes, note)
	}
}

func (p *packer) slug() string { return cmp.Or(setting.Slug(p.Name), "api") }

func (p *packer) description() string {
	return cmp.Or(strings.Join(strings.Fields(p.Profiles[0].Description), " "), "MCP tools for the "+p.Name+" API.")
}

// IsVersion reports whether the text is a semantic version.
func IsVersion(text string) bool {
	const number, label = `(0|[1-9]\d*)`, `(0|[1-9]\d*|\d*[A-Za-z-][0-9A-Za-z-]*)`
	return len(text) <= 255 && regexp.MustCompile(`^`+number+`\.`+number+`\.`+number+`(-`+label+`(\.`+label+`)*)?(\+[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?$`).MatchString(text)
}

func (p *packer) version() (string, error) {
	const first = "0.1.0"
	version := strings.TrimPrefix(p.Profiles[0].Version, "v")
	if version == "" {
		p.notef("The profile has no version, so this is %s.", first)
		return first, nil
	} else if !IsVersion(version) {
		return "", fmt.Errorf("version: %.40q is not a semantic version; write three numbers, such as 1.0.0", version)
	}
	return version, nil
}

// address returns where the server is hosted, or "".
func (p *packer) address() string {
	return cmp.Or(p.URL, p.about.URL, p.Profiles[0].Server.OAuth.Resource)
}

func (p *packer) checkLinks() error {
	var faults []error
	check := func(key, link string) {
		if u, err := url.Parse(link); link != "" && (err != nil || u.Host == "" || u.User != nil || !profile.Path(link).IsURL() || strings.Contains(link, " ")) {
			faults = append(faults, fmt.Errorf("%s is not the URL of a web page; write it as https://host/path", key))
		}
	}
	check("package.homepage", p.about.Homepage)
	check("package.repository", p.about.Repository)
	for _, link := range p.PrivacyPolicies {
		check("--privacy-policy", link)
	}
	return errors.Join(faults...)
}

// variables returns what the person who runs the package may set.
func (p *packer) variables() []profile.Need {
	needs := setting.Needs(p.Profiles)
	for i, need := range needs {
		// Handed back as a value, a default would no longer be relative to its profile.
		if slices.ContainsFunc(need.Settings, func(key string) bool { return setting.KindOf(key).IsPath() }) {
			needs[i].Default = ""
		}
	}
	return needs
}

type (
	person struct {
		Name string `json:"name"`
	}
	repository struct {
		Type string `json:"type"`
		URL  string `json:"url"`
	}
)

func (p *packer) gitRepository() repository {
	if p.about.Repository == "" {
		return repository{}
	}
	return repository{"git", p.about.Repository}
}

func jsonFile(name string, value any) File {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // only strings, lists and structs of them
	return File{Name: name, Data: data.Bytes()}
}
