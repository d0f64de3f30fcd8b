// Command release builds toolgate's archives and their checksums. Run it from the repository:
//
//	go -C dev run ./release [-out DIR] [-platforms OS/ARCH,...] VERSION
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/cli/pack"
	"github.com/toolgate-mcp/toolgate/internal/version"
)

const (
	// repository is the library's module, seen from dev.
	repository = ".."
	program    = "./cmd/toolgate"
)

func main() {
	out := flag.String("out", filepath.Join(repository, "dist"), "the folder to write to")
	platforms := flag.String("platforms", "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64", "the platforms to build for")
	flag.Parse()
	if err := release(strings.TrimPrefix(strings.Join(flag.Args(), " "), "v"), *out, strings.Split(*platforms, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func release(number, out string, platforms []string) error {
	if !pack.IsVersion(number) {
		return errors.New("give the version last, as three numbers such as 1.2.0")
	}
	out, err := filepath.Abs(out)
	if err != nil {
		return err
	}
	var sums []byte
	for _, platform := range platforms {
		goos, goarch, _ := strings.Cut(platform, "/")
		if goos == "" || goarch == "" {
			return fmt.Errorf("%q is no platform; write one such as linux/amd64", platform)
		}
		archive, err := build(number, out, target{goos, goarch})
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive.Data), archive.Name)
		fmt.Println(filepath.Join(out, archive.Name))
	}
	return pack.Write(out, []pack.File{{Name: "checksums.txt", Data: sums}})
}

type target struct{ goos, goarch string }

// run runs the go command for the target, and returns what it printed.
func (t target) run(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir = repository
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+t.goos, "GOARCH="+t.goarch), os.Stderr
	output, err := cmd.Output()
	return string(output), err
}

// build writes one platform's archive, and leaves its folder beside it for `toolgate pack --binary`.
func build(number, out string, t target) (pack.File, error) {
	folder := strings.Join([]string{"toolgate", number, t.goos, t.goarch}, "_")
	name, compress, extension := "toolgate", pack.Tar, ".tar.gz"
	if t.goos == "windows" {
		name, compress, extension = "toolgate.exe", pack.Zip, ".zip"
	}
	path := filepath.Join(out, folder, name)
	if _, err := t.run("build", "-trimpath", "-buildvcs=false", "-ldflags", "-s -w -X "+version.Module+"/internal/version.release="+number, "-o", path, program); err != nil {
		return pack.File{}, err
	}
	executable, buildErr := os.ReadFile(path)
	licence, licenceErr := os.ReadFile(filepath.Join(repository, "LICENSE"))
	notices, noticesErr := t.notices()
	if err := errors.Join(buildErr, licenceErr, noticesErr); err != nil {
		return pack.File{}, err
	}
	files := pack.Within(folder, []pack.File{{Name: name, Data: executable, Executable: true}, {Name: "LICENSE", Data: licence}, {Name: pack.Notices, Data: notices}})
	archive, err := compress(folder+extension, files)
	if err != nil {
		return pack.File{}, err
	}
	return archive, pack.Write(out, append(files[1:], archive))
}

// notices joins the licence files of every module in the binary, which their terms ask to go with it.
func (t target) notices() ([]byte, error) {
	list, err := t.run("list", "-deps", "-f", "{{with .Module}}{{.Path}} {{.Dir}}{{else}}Go {{.Root}}{{end}}", program)
	if err != nil {
		return nil, err
	}
	folders := map[string]string{}
	for line := range strings.Lines(list) {
		module, folder, _ := strings.Cut(strings.TrimSpace(line), " ")
		folders[module] = folder
	}
	var text []byte
	isNotice := regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice)`).MatchString
	for _, module := range slices.Sorted(maps.Keys(folders)) {
		entries, err := os.ReadDir(folders[module])
		if err != nil {
			return nil, err
		}
		entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return entry.IsDir() || !isNotice(entry.Name()) })
		if len(entries) == 0 {
			fmt.Fprintf(os.Stderr, "release: %s has no licence file; add its terms to %s by hand\n", module, pack.Notices)
		}
		for _, entry := range entries {
			data, err := os.ReadFile(filepath.Join(folders[module], entry.Name()))
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "==== %s: %s ====\n\n%s\n", module, entry.Name(), data)
		}
	}
	return text, nil
}
