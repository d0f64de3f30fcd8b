package pack

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/cli/pack/setting"
)

type (
	bundleManifest struct {
		ManifestVersion string              `json:"manifest_version"`
		Name            string              `json:"name"`
		DisplayName     string              `json:"display_name"`
		Version         string              `json:"version"`
		Description     string              `json:"description"`
		Author          person              `json:"author"`
		Homepage        string              `json:"homepage,omitempty"`
		Repository      repository          `json:"repository,omitzero"`
		License         string              `json:"license,omitempty"`
		Keywords        []string            `json:"keywords,omitempty"`
		PrivacyPolicies []string            `json:"privacy_policies,omitempty"`
		Server          bundleServer        `json:"server"`
		ToolsGenerated  bool                `json:"tools_generated"`
		Compatibility   map[string][]string `json:"compatibility"`
		UserConfig      map[string]option   `json:"user_config,omitempty"`
	}
	bundleServer struct {
		Type       string `json:"type"`
		EntryPoint string `json:"entry_point"`
		Config     struct {
			Command string            `json:"command"`
			Args    []string          `json:"args"`
			Env     map[string]string `json:"env"`
		} `json:"mcp_config"`
	}
	option struct {
		Type        string  `json:"type"`
		Title       string  `json:"title"`
		Description string  `json:"description"`
		Required    bool    `json:"required"`
		Sensitive   bool    `json:"sensitive"`
		Default     *string `json:"default,omitempty"`
	}
)

// bundles writes an MCPB bundle for each build, since a manifest cannot choose by processor.
func (p *packer) bundles() ([]File, error) {
	version, carried, binaries, err := p.runnable()
	if err != nil {
		return nil, err
	}
	const root = "${__dirname}/"
	manifest := bundleManifest{ManifestVersion: "0.3", Name: p.slug(), DisplayName: p.Name, Version: version, Description: p.description(),
		Author: person{cmp.Or(p.about.Author, p.Name)}, Homepage: p.about.Homepage, Repository: p.gitRepository(), License: p.about.License,
		Keywords: p.about.Keywords, PrivacyPolicies: p.PrivacyPolicies, Server: bundleServer{Type: "binary"}, ToolsGenerated: true}
	config := &manifest.Server.Config
	config.Args = []string{"serve"}
	for _, source := range carried.sources {
		if strings.HasPrefix(source, profileFolder+"/") {
			source = root + source
		}
		config.Args = append(config.Args, source)
	}
	config.Args = append(config.Args, carried.flags...)
	manifest.UserConfig, config.Env = p.options()
	if err := p.refuseKnown([]File{jsonFile("manifest.json", manifest)}); err != nil {
		return nil, err
	} else if p.PrivacyPolicies == nil {
		p.notef("If the API is an outside service, the bundle must link its policy; give --privacy-policy.")
	}
	files := make([]File, len(binaries))
	for i, b := range binaries {
		if !slices.Contains([]string{"darwin", "linux", "win32"}, b.os) {
			return nil, fmt.Errorf("bundles do not run on %s; give --binary a build for macOS, Linux or Windows", b.os)
		}
		manifest.Server.EntryPoint = "server/" + b.files[0].Name
		config.Command = root + manifest.Server.EntryPoint
		manifest.Compatibility = map[string][]string{"platforms": {b.os}}
		content := slices.Concat([]File{jsonFile("manifest.json", manifest)}, Within("server", b.files), carried.files)
		if files[i], err = Zip(p.slug()+"-"+version+"-"+b.platform()+".mcpb", content); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// runnable gathers what the packages that start the server have in common.
func (p *packer) runnable() (version string, carried payload, binaries []binary, err error) {
	if version, err = p.version(); err == nil {
		carried, err = p.carry()
	}
	if err == nil {
		binaries, err = p.binaries()
	}
	return version, carried, binaries, err
}

// options returns the form that the host shows, and the variables that it fills from it.
func (p *packer) options() (map[string]option, map[string]string) {
	options, env := map[string]option{}, map[string]string{}
	for _, need := range p.variables() {
		o := option{Type: "string", Title: need.Name, Description: cmp.Or(need.Description, "The value of "+need.Name), Required: need.Required, Sensitive: need.Secret}
		if !need.Required { // with no default, the host would pass its own placeholder
			o.Default = &need.Default
		}
		if slices.ContainsFunc(need.Settings, func(key string) bool { return setting.KindOf(key) == setting.Folder }) {
			o.Type = "directory"
		}
		options[need.Name], env[need.Name] = o, "${user_config."+need.Name+"}"
	}
	return options, env
}
