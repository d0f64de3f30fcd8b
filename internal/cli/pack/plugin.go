package pack

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/cli/setting"
)

const pluginSchemas = "https://agent-plugins.org/schemas/1.0.0/"

type pluginManifest struct {
	Schema      string   `json:"$schema"`
	Name        string   `json:"name"`
	Version     string   `json:"version,omitempty"`
	Description string   `json:"description"`
	Author      person   `json:"author,omitzero"`
	Homepage    string   `json:"homepage,omitempty"`
	Repository  string   `json:"repository,omitempty"`
	License     string   `json:"license,omitempty"`
	Keywords    []string `json:"keywords,omitempty"`
}

// transport is how a plugin and the registry both name a server.
type transport struct {
	Type    string  `json:"type"`
	URL     string  `json:"url,omitempty"`
	Headers []input `json:"headers,omitempty"`
}

// agentPlugin writes an Agent Plugins v1.0.0 package. The standard cannot refer to a
// secret, so the server is a remote one, and signing in is left to the client.
func (p *packer) agentPlugin() ([]File, error) {
	name := cmp.Or(p.about.PluginName, p.slug())
	if !isPluginName(name) {
		return nil, fmt.Errorf("package.plugin_name: %.80q is not allowed; "+
			"use at most 64 lower-case letters and digits, with single dots or dashes between them", name)
	}
	address, err := p.pluginAddress()
	if err != nil {
		return nil, err
	}
	if err := setting.CheckURL(address); err != nil {
		return nil, err
	}
	p.notef("The plugin holds no credential: each person signs in from their client.")
	manifest := pluginManifest{
		Schema:      pluginSchemas + "plugin.schema.json",
		Name:        name,
		Version:     p.first().Version,
		Description: p.description(),
		Author:      person{Name: p.about.Author},
		Homepage:    p.about.Homepage,
		Repository:  p.about.Repository,
		License:     p.about.License,
		Keywords:    p.about.Keywords,
	}
	servers := map[string]any{
		"$schema":    pluginSchemas + "mcp.schema.json",
		"mcpServers": map[string]transport{p.slug(): {Type: "streamable-http", URL: address}},
	}
	return []File{jsonFile("plugin.json", manifest), jsonFile("mcp.json", servers)}, nil
}

func isPluginName(name string) bool {
	if strings.Contains(name, "--") || strings.Contains(name, "..") {
		return false
	}
	return regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]{0,62}[a-z0-9])?$`).MatchString(name)
}

// pluginAddress returns where the server is hosted, or else where it listens on this machine.
func (p *packer) pluginAddress() (string, error) {
	if address := p.address(); address != "" {
		return address, nil
	}
	server := &p.first().Server
	if server.HTTP == "" || server.TLS.Cert != "" {
		return "", errors.New("a plugin points at a running server; " +
			"give its address with --url, such as https://mcp.example.com/mcp, or in package.url")
	}
	port := server.HTTP[strings.LastIndex(server.HTTP, ":")+1:]
	address := "http://" + net.JoinHostPort("localhost", port) + "/mcp"
	p.notef("The plugin points at %s, from server.http; give --url for a hosted server.", address)
	return address, nil
}
