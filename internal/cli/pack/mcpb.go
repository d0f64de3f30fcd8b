package pack

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/cli/setting"
	"github.com/toolgate-mcp/toolgate/internal/profile"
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
		Type       string        `json:"type"`
		EntryPoint string        `json:"entry_point"`
		Config     bundleCommand `json:"mcp_config"`
	}
	bundleCommand struct {
		Command string            `json:"command"`
		Args    []string          `json:"args"`
		Env     map[string]string `json:"env"`
	}
	// option is one field of the form that the host shows.
	option struct {
		Type        string  `json:"type"`
		Title       string  `json:"title"`
		Description string  `json:"description"`
		Required    bool    `json:"required"`
		Sensitive   bool    `json:"sensitive"`
		Default     *string `json:"default,omitempty"`
	}
)

// bundleRoot is how a manifest names the folder in which the host has unpacked the bundle.
const bundleRoot = "${__dirname}/"

// bundles writes an MCPB bundle for each build, since a manifest cannot choose by processor.
func (p *packer) bundles() ([]File, error) {
	content, err := p.runnable()
	if err != nil {
		return nil, err
	}
	if p.server.PrivacyPolicies == nil {
		p.notef("If the API is an outside service, the bundle must link its policy; give --privacy-policy.")
	}
	var bundles []File
	for _, b := range content.binaries {
		if !slices.Contains([]string{"darwin", "linux", "win32"}, b.os) {
			return nil, fmt.Errorf("bundles do not run on %s; give --binary a build for macOS, Linux or Windows", b.os)
		}
		manifest := jsonFile("manifest.json", p.bundleManifest(content, b))
		if err := p.refuseKnown(manifest); err != nil {
			return nil, err
		}
		name := fmt.Sprintf("%s-%s-%s.mcpb", p.slug(), content.version, b.platform())
		bundle, err := Zip(name, slices.Concat([]File{manifest}, Within("server", b.files), content.payload.files))
		if err != nil {
			return nil, err
		}
		bundles = append(bundles, bundle)
	}
	return bundles, nil
}

func (p *packer) bundleManifest(content runnable, b binary) bundleManifest {
	entryPoint := "server/" + b.files[0].Name
	command := bundleCommand{Command: bundleRoot + entryPoint, Args: []string{"serve"}, Env: map[string]string{}}
	for _, source := range content.payload.sources {
		if isPacked(source) {
			source = bundleRoot + source
		}
		command.Args = append(command.Args, source)
	}
	command.Args = append(command.Args, content.payload.flags...)

	form := map[string]option{}
	for _, need := range p.variables() {
		form[need.Name] = optionFor(need)
		command.Env[need.Name] = "${user_config." + need.Name + "}"
	}
	return bundleManifest{
		ManifestVersion: "0.3",
		Name:            p.slug(),
		DisplayName:     p.server.Name,
		Version:         content.version,
		Description:     p.description(),
		Author:          person{Name: cmp.Or(p.about.Author, p.server.Name)},
		Homepage:        p.about.Homepage,
		Repository:      p.gitRepository(),
		License:         p.about.License,
		Keywords:        p.about.Keywords,
		PrivacyPolicies: p.server.PrivacyPolicies,
		Server:          bundleServer{Type: "binary", EntryPoint: entryPoint, Config: command},
		ToolsGenerated:  true,
		Compatibility:   map[string][]string{"platforms": {b.os}},
		UserConfig:      form,
	}
}

func optionFor(need profile.Need) option {
	o := option{
		Type:        "string",
		Title:       need.Name,
		Description: cmp.Or(need.Description, "The value of "+need.Name),
		Required:    need.Required,
		Sensitive:   need.Secret,
	}
	if !need.Required {
		// With no default, the host would pass its own placeholder.
		o.Default = &need.Default
	}
	if setting.Feeds(need, setting.Folder) {
		o.Type = "directory"
	}
	return o
}
