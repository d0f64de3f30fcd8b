package pack

import (
	"bytes"
	"cmp"
	"debug/buildinfo"
	"fmt"
	"os"
	"path/filepath"
	"slices"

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
	var binaries []binary
	for _, given := range p.Binaries {
		names := []string{given}
		if entries, err := os.ReadDir(given); err == nil {
			names = buildsIn(given)
			for _, entry := range entries {
				names = append(names, buildsIn(filepath.Join(given, entry.Name()))...)
			}
		}
		if names == nil {
			return nil, fmt.Errorf("%s holds no toolgate; give --binary a build, or the folder of a release", given)
		}
		for _, name := range names {
			b, err := p.readBinary(name)
			if err != nil {
				return nil, err
			} else if slices.ContainsFunc(binaries, func(other binary) bool { return other.platform() == b.platform() }) {
				return nil, fmt.Errorf("%s is a second build for %s; give --binary one for each platform", name, b.platform())
			}
			binaries = append(binaries, b)
		}
	}
	if len(binaries) == 1 {
		p.notef("It runs on %s only; add builds for other platforms with --binary.", binaries[0].platform())
	}
	return binaries, nil
}

func buildsIn(folder string) []string {
	return slices.DeleteFunc([]string{filepath.Join(folder, "toolgate"), filepath.Join(folder, "toolgate.exe")}, func(name string) bool {
		info, err := os.Stat(name)
		return err != nil || info.IsDir()
	})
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
	built := map[string]string{}
	for _, s := range info.Settings {
		built[s.Key] = s.Value
	}
	inNode := map[string]string{"windows": "win32", "amd64": "x64", "386": "ia32"}
	b := binary{cmp.Or(inNode[built["GOOS"]], built["GOOS"]), cmp.Or(inNode[built["GOARCH"]], built["GOARCH"]), []File{{"toolgate", data, true}}}
	if b.os == "win32" {
		b.files[0].Name += ".exe"
	} else if b.os == "linux" && built["CGO_ENABLED"] == "1" {
		p.notef("The Linux build needs this system's C library; a release build does not.")
	}
	if notices, err := os.ReadFile(filepath.Join(filepath.Dir(name), Notices)); err == nil {
		b.files = append(b.files, File{Name: Notices, Data: notices})
	} else {
		p.notef("No %s lies beside the build, so its licences are not in the package; publish from a release build.", Notices)
	}
	return b, nil
}
