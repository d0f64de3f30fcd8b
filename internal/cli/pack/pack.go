// Package pack writes a server in the forms that others install: an Agent Plugin, an entry for
// the MCP Registry, a desktop bundle and npm packages.
//
// It uploads nothing, fetches nothing, and refuses a profile that holds a credential.
// It cannot recognise a short secret under an innocent name, and copies a document with its examples.
package pack

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/cli/setting"
	"github.com/toolgate-mcp/toolgate/internal/origin"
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
	// Name is a relative path, with slashes.
	Name       string
	Data       []byte
	Executable bool
}

// packer writes one package.
type packer struct {
	server Server
	// about is the first profile's package block.
	about profile.Package
	judge *setting.Judge
	notes []string
}

// Pack returns the files of one kind of package, and what its publisher should know.
func Pack(kind Kind, server Server) (files []File, notes []string, err error) {
	var secrets []string
	for _, loaded := range server.Profiles {
		secrets = append(secrets, loaded.Secrets...)
	}
	p := &packer{server: server, about: server.Profiles[0].Package, judge: setting.NewJudge(secrets...)}
	if err := p.checkProfiles(); err != nil {
		return nil, nil, err
	}
	files, err = p.filesOf(kind)
	if err != nil {
		return nil, nil, err
	}
	if err := p.refuseKnown(files...); err != nil {
		return nil, nil, err
	}
	return files, p.notes, nil
}

func (p *packer) checkProfiles() error {
	describesPackage := func(key string) bool { return strings.HasPrefix(key, "package.") }
	if err := p.first().Unset(describesPackage); err != nil {
		return err
	}
	if err := p.refuseCredentials(); err != nil {
		return err
	}
	return p.checkLinks()
}

func (p *packer) filesOf(kind Kind) ([]File, error) {
	switch kind {
	case AgentPlugin:
		return p.agentPlugin()
	case Registry:
		return p.registry()
	case MCPB:
		return p.bundles()
	case NPM:
		return p.npm()
	}
	return nil, fmt.Errorf("%q is no kind of package", kind)
}

// first returns the profile that describes the package.
func (p *packer) first() *profile.Profile { return p.server.Profiles[0] }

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
		if err := root.MkdirAll(path.Dir(f.Name), 0o755); err != nil {
			return err
		}
		if err := root.WriteFile(f.Name, f.Data, f.mode()); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) notef(format string, args ...any) {
	note := fmt.Sprintf(format, args...)
	if !slices.Contains(p.notes, note) {
		p.notes = append(p.notes, note)
	}
}

func (p *packer) slug() string { return cmp.Or(setting.Slug(p.server.Name), "api") }

// description returns the profile's, on one line.
func (p *packer) description() string {
	words := strings.Fields(p.first().Description)
	if len(words) == 0 {
		return "MCP tools for the " + p.server.Name + " API."
	}
	return strings.Join(words, " ")
}

// IsVersion reports whether the text is a semantic version.
func IsVersion(text string) bool {
	const (
		longest    = 255
		number     = `(0|[1-9]\d*)`
		label      = `(0|[1-9]\d*|\d*[A-Za-z-][0-9A-Za-z-]*)`
		core       = number + `\.` + number + `\.` + number
		prerelease = `(-` + label + `(\.` + label + `)*)?`
		build      = `(\+[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?`
	)
	return len(text) <= longest && regexp.MustCompile(`^`+core+prerelease+build+`$`).MatchString(text)
}

func (p *packer) version() (string, error) {
	const initial = "0.1.0"
	version := strings.TrimPrefix(p.first().Version, "v")
	if version == "" {
		p.notef("The profile has no version, so this is %s.", initial)
		return initial, nil
	}
	if !IsVersion(version) {
		return "", fmt.Errorf("version: %.40q is not a semantic version; write three numbers, such as 1.0.0", version)
	}
	return version, nil
}

// address returns where the server is hosted, or "".
func (p *packer) address() string {
	return cmp.Or(p.server.URL, p.about.URL, p.first().Server.OAuth.Resource)
}

func (p *packer) checkLinks() error {
	faults := []error{
		checkLink("package.homepage", p.about.Homepage),
		checkLink("package.repository", p.about.Repository),
	}
	for _, link := range p.server.PrivacyPolicies {
		faults = append(faults, checkLink("--privacy-policy", link))
	}
	return errors.Join(faults...)
}

func checkLink(key, link string) error {
	if link == "" {
		return nil
	}
	u, isWeb := origin.Parse(link)
	if !isWeb || u.User != nil || strings.Contains(link, " ") {
		return fmt.Errorf("%s is not the URL of a web page; write it as https://host/path", key)
	}
	return nil
}

// variables returns what the person who runs the package may set.
func (p *packer) variables() []profile.Need {
	needs := setting.Needs(p.server.Profiles)
	for i, need := range needs {
		// Handed back as a value, a default would no longer be relative to its profile.
		if setting.Feeds(need, setting.File) || setting.Feeds(need, setting.Folder) {
			needs[i].Default = ""
		}
	}
	return needs
}

// runnable is what the packages that start the server have in common.
type runnable struct {
	version  string
	payload  payload
	binaries []binary
}

func (p *packer) runnable() (runnable, error) {
	version, err := p.version()
	if err != nil {
		return runnable{}, err
	}
	carried, err := p.carry()
	if err != nil {
		return runnable{}, err
	}
	binaries, err := p.binaries()
	if err != nil {
		return runnable{}, err
	}
	return runnable{version: version, payload: carried, binaries: binaries}, nil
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
	return repository{Type: "git", URL: p.about.Repository}
}

func jsonFile(name string, value any) File {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // It is only given strings, and lists and structs of them.
	return File{Name: name, Data: data.Bytes()}
}
