package pack

import (
	"bytes"
	"debug/buildinfo"
	"fmt"
	"os"
	"path/filepath"

	"github.com/toolgate-mcp/toolgate/internal/version"
)

// Notices is the file of a release that holds the licences of toolgate and of what it links.
const Notices = "NOTICES.txt"

// binary is a build of toolgate. Its platform is spelt as in Node.js, which npm and bundles both follow.
type binary struct {
	os, cpu string
	// files are the executable, then any notices.
	files []File
}

func (b binary) platform() string { return b.os + "-" + b.cpu }

func (p *packer) binaries() ([]binary, error) {
	var names []string
	for _, given := range p.server.Binaries {
		builds := findBuilds(given)
		if builds == nil {
			return nil, fmt.Errorf("%s holds no toolgate; give --binary a build, or the folder of a release", given)
		}
		names = append(names, builds...)
	}
	var binaries []binary
	hasPlatform := map[string]bool{}
	for _, name := range names {
		b, err := p.readBinary(name)
		if err != nil {
			return nil, err
		}
		if hasPlatform[b.platform()] {
			return nil, fmt.Errorf("%s is a second build for %s; give --binary one for each platform", name, b.platform())
		}
		hasPlatform[b.platform()] = true
		binaries = append(binaries, b)
	}
	if len(binaries) == 1 {
		p.notef("It runs on %s only; add builds for other platforms with --binary.", binaries[0].platform())
	}
	return binaries, nil
}

// findBuilds returns a file itself, and for a folder the builds in it and in its own folders.
func findBuilds(name string) []string {
	entries, err := os.ReadDir(name)
	if err != nil {
		return []string{name}
	}
	builds := buildsIn(name)
	for _, entry := range entries {
		builds = append(builds, buildsIn(filepath.Join(name, entry.Name()))...)
	}
	return builds
}

func buildsIn(folder string) []string {
	var builds []string
	for _, name := range []string{"toolgate", "toolgate.exe"} {
		build := filepath.Join(folder, name)
		if info, err := os.Stat(build); err == nil && !info.IsDir() {
			builds = append(builds, build)
		}
	}
	return builds
}

func (p *packer) readBinary(name string) (binary, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return binary{}, fmt.Errorf("%w; give --binary a build of toolgate", err)
	}
	info, err := buildinfo.Read(bytes.NewReader(data))
	if err != nil || info.Main.Path != version.Module {
		return binary{}, fmt.Errorf("%s is not a build of toolgate; give --binary the executable, unpacked", name)
	}
	builtWith := map[string]string{}
	for _, s := range info.Settings {
		builtWith[s.Key] = s.Value
	}
	if builtWith["GOOS"] == "linux" && builtWith["CGO_ENABLED"] == "1" {
		p.notef("The Linux build needs this system's C library; a release build does not.")
	}
	executable := File{Name: "toolgate", Data: data, Executable: true}
	if builtWith["GOOS"] == "windows" {
		executable.Name += ".exe"
	}
	b := binary{os: nodeName(builtWith["GOOS"]), cpu: nodeName(builtWith["GOARCH"]), files: []File{executable}}

	notices, err := os.ReadFile(filepath.Join(filepath.Dir(name), Notices))
	if err == nil {
		b.files = append(b.files, File{Name: Notices, Data: notices})
	} else {
		p.notef("No %s lies beside the build, so its licences are not in the package; publish from a release build.", Notices)
	}
	return b, nil
}

// nodeName returns what Node.js calls one of Go's operating systems or processors.
func nodeName(goName string) string {
	switch goName {
	case "windows":
		return "win32"
	case "amd64":
		return "x64"
	case "386":
		return "ia32"
	}
	return goName
}
