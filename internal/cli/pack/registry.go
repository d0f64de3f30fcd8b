package pack

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/cli/setting"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

type (
	registryEntry struct {
		Schema      string            `json:"$schema"`
		Name        string            `json:"name"`
		Description string            `json:"description"`
		Version     string            `json:"version"`
		WebsiteURL  string            `json:"websiteUrl,omitempty"`
		Repository  map[string]string `json:"repository,omitempty"`
		Packages    []registryPackage `json:"packages,omitempty"`
		Remotes     []transport       `json:"remotes,omitempty"`
	}
	registryPackage struct {
		RegistryType string    `json:"registryType"`
		Identifier   string    `json:"identifier"`
		Version      string    `json:"version"`
		RuntimeHint  string    `json:"runtimeHint"`
		Transport    transport `json:"transport"`
		Variables    []input   `json:"environmentVariables,omitempty"`
	}
	// input is a variable or header that the person fills in.
	input struct {
		Name        string `json:"name"`
		Description string `json:"description,omitempty"`
		Default     string `json:"default,omitempty"`
		IsRequired  bool   `json:"isRequired"`
		IsSecret    bool   `json:"isSecret"`
	}
)

// The MCP Registry's limits.
const (
	longestDescription = 100
	longestName        = 200
	longestString      = 4096
	largestEntry       = 128 << 10
)

const registrySchema = "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json"

// registry writes server.json, for the npm package and the hosted server.
func (p *packer) registry() ([]File, error) {
	name, nameErr := p.registryName()
	version, versionErr := p.version()
	remotes, remoteErr := p.remotes()
	if err := errors.Join(nameErr, versionErr, remoteErr); err != nil {
		return nil, err
	}
	entry := registryEntry{
		Schema:      registrySchema,
		Name:        name,
		Description: shorten(p.description(), longestDescription),
		Version:     version,
		Remotes:     remotes,
	}
	if entry.Description != p.description() {
		p.notef("The description was cut to the registry's %d characters.", longestDescription)
	}
	if strings.HasPrefix(p.about.Homepage, "https://") {
		entry.WebsiteURL = p.about.Homepage
	}
	if project, ok := parseProject(p.about.Repository); ok {
		entry.Repository = map[string]string{"url": project.url(), "source": project.host}
	}
	if !p.server.RemoteOnly {
		npm, err := p.registryPackage(version)
		if err != nil {
			return nil, err
		}
		entry.Packages = []registryPackage{npm}
	}
	file := jsonFile("server.json", entry)
	if len(file.Data) > largestEntry {
		return nil, fmt.Errorf("server.json would be over the registry's %d bytes; shorten the descriptions in env",
			largestEntry)
	}
	return []File{file}, nil
}

func (p *packer) registryPackage(version string) (registryPackage, error) {
	name, err := p.npmName()
	if err != nil {
		return registryPackage{}, err
	}
	npm := registryPackage{
		RegistryType: "npm",
		Identifier:   name,
		Version:      version,
		RuntimeHint:  "npx",
		Transport:    transport{Type: "stdio"},
	}
	for _, need := range p.variables() {
		if max(len(need.Name), len(need.Default), len(need.Description)) > longestString {
			return registryPackage{}, fmt.Errorf("env.%.40s: the registry takes no text over %d bytes; shorten it",
				need.Name, longestString)
		}
		npm.Variables = append(npm.Variables, input{
			Name:        need.Name,
			Description: need.Description,
			Default:     need.Default,
			IsRequired:  need.Required,
			IsSecret:    need.Secret,
		})
	}
	p.notef("The entry names the npm package %s; publish that first.", name)
	return npm, nil
}

// remotes returns the hosted server, if there is one that the registry takes.
func (p *packer) remotes() ([]transport, error) {
	address := p.address()
	if address == "" && p.server.RemoteOnly {
		return nil, errors.New("--remote-only needs the server's address; give --url or package.url")
	}
	if address == "" {
		return nil, nil
	}
	if err := setting.CheckURL(address); err != nil {
		return nil, err
	}
	isPublic := domainOf(address) != "" && strings.HasPrefix(address, "https://")
	if isPublic && len(address) <= longestString {
		return []transport{{Type: "streamable-http", URL: address, Headers: p.remoteHeaders()}}, nil
	}
	wasAskedFor := p.server.URL != "" || p.server.RemoteOnly
	if wasAskedFor {
		return nil, errors.New("the registry takes only a public https URL; give one with --url")
	}
	p.notef("The server's URL is not public https, so the entry leaves it out.")
	return nil, nil
}

// remoteHeaders returns what a person must send to the hosted server.
func (p *packer) remoteHeaders() []input {
	var headers []input
	for _, loaded := range p.server.Profiles {
		server := &loaded.Server
		// The resource is often a variable, which has no value while packing.
		hasSignIn := server.OAuth.Resource != "" || server.OAuth.Login.At != (profile.Place{})
		if len(server.Keys) > 0 && !hasSignIn {
			headers = append(headers, input{
				Name:        "Authorization",
				Description: "Bearer, a space and your key",
				IsRequired:  !server.AdmitCredential,
				IsSecret:    true,
			})
		}
		own := loaded.API.CallerCredential
		if own.Header != "" {
			headers = append(headers, input{
				Name:        own.Header,
				Description: "Your own credential for the API",
				IsRequired:  !own.Optional,
				IsSecret:    true,
			})
		}
	}
	return headers
}

// registryName returns the profile's, or makes one.
func (p *packer) registryName() (string, error) {
	name := p.about.RegistryName
	if name == "" {
		name = p.namespace() + "/" + p.slug()
		p.notef("Its name for the MCP Registry is %s; set package.registry_name to one that you can prove is yours.", name)
	}
	if len(name) > longestName || !regexp.MustCompile(`^[a-zA-Z0-9.-]+/[a-zA-Z0-9._-]+$`).MatchString(name) {
		return "", fmt.Errorf("package.registry_name: %.80q is not allowed; "+
			"write a reversed domain, a slash and a name, such as com.example/tasks", name)
	}
	return name, nil
}

// namespace returns that of the repository's owner on GitHub, or else the site's domain, reversed.
func (p *packer) namespace() string {
	if project, ok := parseProject(p.about.Repository); ok && project.host == "github" {
		return "io.github." + project.owner
	}
	domain := cmp.Or(domainOf(p.about.Homepage), domainOf(p.address()), "example.com")
	labels := strings.Split(domain, ".")
	slices.Reverse(labels)
	return strings.Join(labels, ".")
}

// domainOf returns a URL's host if it can be a public name, and otherwise "".
func domainOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	host := strings.TrimPrefix(strings.ToLower(u.Hostname()), "www.")
	if net.ParseIP(host) != nil {
		return ""
	}
	topLevel := path.Ext(host)
	if slices.Contains([]string{"", ".localhost", ".local", ".internal"}, topLevel) {
		return ""
	}
	return host
}

// project is a repository on one of the two hosts that the registry knows, github and gitlab.
type project struct {
	host, owner, name string
}

func parseProject(address string) (project, bool) {
	pattern := regexp.MustCompile(`^https://(?:www\.)?(github|gitlab)\.com/([\w.-]+)/([\w.-]+?)(?:\.git)?/?$`)
	match := pattern.FindStringSubmatch(address)
	if match == nil {
		return project{}, false
	}
	return project{host: match[1], owner: match[2], name: match[3]}, true
}

func (p project) url() string { return "https://" + p.host + ".com/" + p.owner + "/" + p.name }

// shorten cuts text between words, to at most this many bytes.
func shorten(text string, most int) string {
	const ellipsis = "…"
	if len(text) <= most {
		return text
	}
	text = strings.ToValidUTF8(text[:most-len(ellipsis)], "")
	space := strings.LastIndex(text, " ")
	if space > most/2 {
		text = text[:space]
	}
	return strings.TrimRight(text, " ,;:") + ellipsis
}
