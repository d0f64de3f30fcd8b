package pack

import (
	"bytes"
	_ "embed" // for the launcher
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

//go:embed launcher.js
var launcher string

type npmManifest struct {
	Name                 string              `json:"name"`
	Version              string              `json:"version"`
	Description          string              `json:"description"`
	Author               string              `json:"author,omitempty"`
	Homepage             string              `json:"homepage,omitempty"`
	Repository           repository          `json:"repository,omitzero"`
	License              string              `json:"license,omitempty"`
	Keywords             []string            `json:"keywords,omitempty"`
	OS                   []string            `json:"os,omitempty"`
	CPU                  []string            `json:"cpu,omitempty"`
	PreferUnplugged      bool                `json:"preferUnplugged"`
	MCPName              string              `json:"mcpName,omitempty"`
	Type                 string              `json:"type,omitempty"`
	Bin                  map[string]string   `json:"bin,omitempty"`
	Engines              map[string]string   `json:"engines,omitempty"`
	OptionalDependencies map[string]string   `json:"optionalDependencies,omitempty"`
	Toolgate             map[string][]string `json:"toolgate,omitempty"`
}

const launcherName = "launcher.js"

// npm writes a tarball for each build, and last the main one, which people name.
// That depends on all the others as optional packages, of which npm installs the one that fits.
func (p *packer) npm() ([]File, error) {
	name, err := p.npmName()
	if err != nil {
		return nil, err
	}
	registryName, err := p.registryName()
	if err != nil {
		return nil, err
	}
	content, err := p.runnable()
	if err != nil {
		return nil, err
	}
	main := p.mainManifest(name, registryName, content)
	var tarballs []File
	for _, b := range content.binaries {
		manifest := platformManifest(main, b)
		tarball, err := p.tarball(manifest, b.files)
		if err != nil {
			return nil, err
		}
		tarballs = append(tarballs, tarball)
		main.OptionalDependencies[manifest.Name] = manifest.Version
	}
	// A checkout on Windows may have given the #! line a carriage return.
	script := File{Name: launcherName, Data: []byte(strings.ReplaceAll(launcher, "\r\n", "\n")), Executable: true}
	tarball, err := p.tarball(main, slices.Concat(content.payload.files, []File{script, p.readme(name)}))
	if err != nil {
		return nil, err
	}
	p.notef("Publish the tarballs in the order listed.")
	return append(tarballs, tarball), nil
}

func (p *packer) mainManifest(name, registryName string, content runnable) npmManifest {
	flags := content.payload.flags
	if flags == nil {
		flags = []string{} // The launcher needs a list, and nil would be written as null.
	}
	unscopedName := path.Base(name)
	return npmManifest{
		Name:                 name,
		Version:              content.version,
		Description:          p.description(),
		Author:               p.about.Author,
		Homepage:             p.about.Homepage,
		Repository:           p.gitRepository(),
		License:              p.about.License,
		Keywords:             p.about.Keywords,
		PreferUnplugged:      true,
		MCPName:              registryName,
		Type:                 "module",
		Bin:                  map[string]string{unscopedName: launcherName},
		Engines:              map[string]string{"node": ">=18"},
		OptionalDependencies: map[string]string{},
		Toolgate:             map[string][]string{"sources": content.payload.sources, "flags": flags},
	}
}

func platformManifest(main npmManifest, b binary) npmManifest {
	return npmManifest{
		Name:            main.Name + "-" + b.platform(),
		Version:         main.Version,
		Description:     fmt.Sprintf("The %s build of toolgate for %s.", b.platform(), main.Name),
		Repository:      main.Repository,
		License:         "MIT",
		OS:              []string{b.os},
		CPU:             []string{b.cpu},
		PreferUnplugged: true,
	}
}

func (p *packer) npmName() (string, error) {
	// npm's limit must leave room for the name of a platform.
	const longest = 214 - len("-darwin-arm64")
	name := p.about.NPMName
	if name == "" {
		name = strings.TrimSuffix(p.slug(), "-mcp") + "-mcp"
		p.notef("Its name on npm is %s, which may be someone else's; set package.npm_name to one of yours.", name)
	}
	allowed := regexp.MustCompile(`^(@[a-z0-9][a-z0-9._-]*/)?[a-z0-9][a-z0-9._-]*$`)
	if len(name) > longest || !allowed.MatchString(name) {
		return "", fmt.Errorf("package.npm_name: %.80q is not allowed; "+
			"use lower-case letters, digits and dashes, such as @example/tasks-mcp", name)
	}
	return name, nil
}

// tarball is named and laid out as npm pack would.
func (p *packer) tarball(manifest npmManifest, files []File) (File, error) {
	files = slices.Concat([]File{jsonFile("package.json", manifest)}, files)
	if err := p.refuseKnown(files...); err != nil {
		return File{}, err
	}
	stem := strings.NewReplacer("@", "", "/", "-").Replace(manifest.Name)
	return Tar(stem+"-"+manifest.Version+".tgz", Within("package", files))
}

func (p *packer) readme(name string) File {
	escape := strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", `\<`, "[", `\[`, "`", "\\`", "\r", " ", "\n", " ").Replace
	var page bytes.Buffer
	fmt.Fprintf(&page, "# %s\n\n%s\n\n", name, escape(p.description()))
	fmt.Fprintf(&page, "It is an MCP server on stdio. Give your client this command:\n\n    npx -y %s\n", name)
	needs := p.variables()
	if len(needs) > 0 {
		page.WriteString("\n| Variable | Required | Secret | Default | Meaning |\n|---|---|---|---|---|\n")
	}
	for _, need := range needs {
		fmt.Fprintf(&page, "| %s | %s | %s | %s | %s |\n", escape(need.Name),
			yesOrBlank(need.Required), yesOrBlank(need.Secret), escape(need.Default), escape(need.Description))
	}
	return File{Name: "README.md", Data: page.Bytes()}
}

func yesOrBlank(holds bool) string {
	if holds {
		return "yes"
	}
	return ""
}
