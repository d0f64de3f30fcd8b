package pack

import (
	"cmp"
	_ "embed" // for the launcher
	"fmt"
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

// npm writes a tarball for each build, and last the one that people name, of which npm installs the build that fits.
func (p *packer) npm() ([]File, error) {
	name, nameErr := p.npmName()
	mcpName, err := p.registryName()
	if err = cmp.Or(nameErr, err); err != nil {
		return nil, err
	}
	version, carried, binaries, err := p.runnable()
	if err != nil {
		return nil, err
	}
	main := npmManifest{Name: name, Version: version, Description: p.description(), Author: p.about.Author, Homepage: p.about.Homepage,
		Repository: p.gitRepository(), License: p.about.License, Keywords: p.about.Keywords, PreferUnplugged: true, MCPName: mcpName,
		Type: "module", Bin: map[string]string{name[strings.Index(name, "/")+1:]: "launcher.js"}, Engines: map[string]string{"node": ">=18"},
		OptionalDependencies: map[string]string{}, Toolgate: map[string][]string{"sources": carried.sources, "flags": append([]string{}, carried.flags...)}}
	files := make([]File, len(binaries)+1)
	for i, b := range binaries {
		part := npmManifest{Name: name + "-" + b.platform(), Version: version, Description: "The " + b.platform() + " build of toolgate for " + name + ".",
			Repository: main.Repository, License: "MIT", OS: []string{b.os}, CPU: []string{b.cpu}, PreferUnplugged: true}
		main.OptionalDependencies[part.Name] = version
		if files[i], err = p.tarball(part, b.files); err != nil {
			return nil, err
		}
	}
	// A checkout on Windows may have given the #! line a carriage return.
	script := File{"launcher.js", []byte(strings.ReplaceAll(launcher, "\r\n", "\n")), true}
	files[len(binaries)], err = p.tarball(main, append(carried.files, script, p.readme(name)))
	p.notef("Publish the tarballs in the order listed.")
	return files, err
}

func (p *packer) npmName() (string, error) {
	const longest = 214 - len("-darwin-arm64")
	name := p.about.NPMName
	if name == "" {
		name = strings.TrimSuffix(p.slug(), "-mcp") + "-mcp"
		p.notef("Its name on npm is %s, which may be someone else's; set package.npm_name to one of yours.", name)
	}
	if len(name) > longest || !regexp.MustCompile(`^(@[a-z0-9][a-z0-9._-]*/)?[a-z0-9][a-z0-9._-]*$`).MatchString(name) {
		return "", fmt.Errorf("package.npm_name: %.80q is not allowed; use lower-case letters, digits and dashes, such as @example/tasks-mcp", name)
	}
	return name, nil
}

// tarball is named and laid out as npm pack would.
func (p *packer) tarball(manifest npmManifest, files []File) (File, error) {
	files = slices.Concat([]File{jsonFile("package.json", manifest)}, files)
	if err := p.refuseKnown(files); err != nil {
		return File{}, err
	}
	return Tar(strings.NewReplacer("@", "", "/", "-").Replace(manifest.Name)+"-"+manifest.Version+".tgz", Within("package", files))
}

func (p *packer) readme(name string) File {
	text := strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", `\<`, "[", `\[`, "`", "\\`", "\r", " ", "\n", " ")
	page := fmt.Appendf(nil, "# %s\n\n%s\n\nIt is an MCP server on stdio. Give your client this command:\n\n    npx -y %s\n", name, text.Replace(p.description()), name)
	for i, need := range p.variables() {
		if i == 0 {
			page = append(page, "\n| Variable | Required | Secret | Default | Meaning |\n|---|---|---|---|---|\n"...)
		}
		yes := map[bool]string{true: "yes"}
		page = fmt.Appendf(page, "| %s | %s | %s | %s | %s |\n", text.Replace(need.Name), yes[need.Required], yes[need.Secret], text.Replace(need.Default), text.Replace(need.Description))
	}
	return File{Name: "README.md", Data: page}
}
