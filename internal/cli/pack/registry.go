package pack

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/cli/pack/setting"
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
	longestString      = 4096
	largestEntry       = 128 << 10
)

// registry writes server.json, for the npm package and the hosted server.
func (p *packer) registry() ([]File, error) {
	name, nameErr := p.registryName()
	version, versionErr := p.version()
	remotes, remoteErr := p.remotes()
	if err := errors.Join(nameErr, versionErr, remoteErr); err != nil {
		return nil, err
	}
	entry := registryEntry{Schema: "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json",
		Name: name, Description: shorten(p.description(), longestDescription), Version: version, Remotes: remotes}
	if entry.Description != p.description() {
		p.notef("The description was cut to the registry's %d characters.", longestDescription)
	}
	if strings.HasPrefix(p.about.Homepage, "https://") {
		entry.WebsiteURL = p.about.Homepage
	}
	if host, owner, project := p.forge(); host != "" {
		entry.Repository = map[string]string{"url": "https://" + host + ".com/" + owner + "/" + project, "source": host}
	}
	if !p.RemoteOnly {
		identifier, err := p.npmName()
		if err != nil {
			return nil, err
		}
		npm := registryPackage{RegistryType: "npm", Identifier: identifier, Version: version, RuntimeHint: "npx", Transport: transport{Type: "stdio"}}
		for _, need := range p.variables() {
			if max(len(need.Name), len(need.Default), len(need.Description)) > longestString {
				return nil, fmt.Errorf("env.%.40s: the registry takes no text over %d bytes; shorten it", need.Name, longestString)
			}
			npm.Variables = append(npm.Variables, input{need.Name, need.Description, need.Default, need.Required, need.Secret})
		}
		entry.Packages = []registryPackage{npm}
		p.notef("The entry names the npm package %s; publish that first.", identifier)
	}
	file := jsonFile("server.json", entry)
	if len(file.Data) > largestEntry {
		return nil, fmt.Errorf("server.json would be over the registry's %d bytes; shorten the descriptions in env", largestEntry)
	}
	return []File{file}, nil
}

func (p *packer) remotes() ([]transport, error) {
	address := p.address()
	if address == "" && p.RemoteOnly {
		return nil, errors.New("--remote-only needs the server's address; give --url or package.url")
	} else if address == "" {
		return nil, nil
	} else if err := setting.CheckURL(address); err != nil {
		return nil, err
	}
	if domainOf(address) == "" || !strings.HasPrefix(address, "https://") || len(address) > longestString {
		if p.URL != "" || p.RemoteOnly {
			return nil, errors.New("the registry takes only a public https URL; give one with --url")
		}
		p.notef("The server's URL is not public https, so the entry leaves it out.")
		return nil, nil
	}
	remote := transport{Type: "streamable-http", URL: address}
	for _, each := range p.Profiles {
		if server := each.Server; len(server.Keys) > 0 && server.OAuth.Issuer == "" {
			remote.Headers = append(remote.Headers, input{Name: "Authorization", Description: "Bearer, a space and your key", IsRequired: !server.AdmitCredential, IsSecret: true})
		}
		if own := each.API.CallerCredential; own.Header != "" {
			remote.Headers = append(remote.Headers, input{Name: own.Header, Description: "Your own credential for the API", IsRequired: !own.Optional, IsSecret: true})
		}
	}
	return []transport{remote}, nil
}

// registryName returns the profile's, or one in the namespace of its repository's owner or its site.
func (p *packer) registryName() (string, error) {
	name := p.about.RegistryName
	if name == "" {
		labels := strings.Split(cmp.Or(domainOf(p.about.Homepage), domainOf(p.address()), "example.com"), ".")
		slices.Reverse(labels)
		if host, owner, _ := p.forge(); host == "github" {
			labels = []string{"io", "github", owner}
		}
		name = strings.Join(labels, ".") + "/" + p.slug()
		p.notef("Its name for the MCP Registry is %s; set package.registry_name to one that you can prove is yours.", name)
	}
	if len(name) > 200 || !regexp.MustCompile(`^[a-zA-Z0-9.-]+/[a-zA-Z0-9._-]+$`).MatchString(name) {
		return "", fmt.Errorf("package.registry_name: %.80q is not allowed; write a reversed domain, a slash and a name, such as com.example/tasks", name)
	}
	return name, nil
}

// domainOf returns a URL's host if it can be a public name, and otherwise "".
func domainOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	host := strings.TrimPrefix(strings.ToLower(u.Hostname()), "www.")
	dot := strings.LastIndex(host, ".")
	if _, err := netip.ParseAddr(host); err == nil || dot < 0 || slices.Contains([]string{".localhost", ".local", ".internal"}, host[dot:]) {
		return ""
	}
	return host
}

// forge splits a repository on one of the two hosts that the registry knows.
func (p *packer) forge() (host, owner, project string) {
	if m := regexp.MustCompile(`^https://(?:www\.)?(github|gitlab)\.com/([\w.-]+)/([\w.-]+?)(?:\.git)?/?$`).FindStringSubmatch(p.about.Repository); m != nil {
		return m[1], m[2], m[3]
	}
	return "", "", ""
}

// shorten cuts text between words, to at most this many bytes.
func shorten(text string, most int) string {
	const ellipsis = "…"
	if len(text) <= most {
		return text
	}
	text = strings.ToValidUTF8(text[:most-len(ellipsis)], "")
	if space := strings.LastIndex(text, " "); space > most/2 {
		text = text[:space]
	}
	return strings.TrimRight(text, " ,;:") + ellipsis
}
