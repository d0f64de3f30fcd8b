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
	repository   = ".."
	program      = "./cmd/toolgate"
	allPlatforms = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"
)

func main() {
	out := flag.String("out", filepath.Join(repository, "dist"), "the folder to write to")
	platforms := flag.String("platforms", allPlatforms, "the platforms to build for")
	flag.Parse()
	// A flag after the version would be ignored. Joined to it, it makes the version fail.
	number := strings.TrimPrefix(strings.Join(flag.Args(), " "), "v")
	if err := release(number, *out, strings.Split(*platforms, ",")); err != nil {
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
		archive, err := build(number, out, target{goos: goos, goarch: goarch})
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive.Data), archive.Name)
		fmt.Println(filepath.Join(out, archive.Name))
	}
	return pack.Write(out, []pack.File{{Name: "checksums.txt", Data: sums}})
}

// target is a platform, as Go names it.
type target struct{ goos, goarch string }

// run runs the go command for the target, and returns what it printed.
func (t target) run(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir = repository
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+t.goos, "GOARCH="+t.goarch)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	return string(output), err
}

// build writes one platform's archive, and leaves its folder beside it for `toolgate pack --binary`.
func build(number, out string, t target) (pack.File, error) {
	folder := strings.Join([]string{"toolgate", number, t.goos, t.goarch}, "_")
	executable, err := t.compile(number, filepath.Join(out, folder))
	if err != nil {
		return pack.File{}, err
	}
	licence, err := os.ReadFile(filepath.Join(repository, "LICENSE"))
	if err != nil {
		return pack.File{}, err
	}
	notices, err := t.notices()
	if err != nil {
		return pack.File{}, err
	}
	files := pack.Within(folder, []pack.File{
		executable,
		{Name: "LICENSE", Data: licence},
		{Name: pack.Notices, Data: notices},
	})
	archive, err := t.compress(folder, files)
	if err != nil {
		return pack.File{}, err
	}
	return archive, pack.Write(out, append(files, archive))
}

// compile builds toolgate into a folder, with no symbols and no paths of this machine.
func (t target) compile(number, folder string) (pack.File, error) {
	name := "toolgate"
	if t.goos == "windows" {
		name += ".exe"
	}
	path := filepath.Join(folder, name)
	linkerFlags := "-s -w -X " + version.Module + "/internal/version.release=" + number
	if _, err := t.run("build", "-trimpath", "-buildvcs=false", "-ldflags", linkerFlags, "-o", path, program); err != nil {
		return pack.File{}, err
	}
	data, err := os.ReadFile(path)
	return pack.File{Name: name, Data: data, Executable: true}, err
}

func (t target) compress(stem string, files []pack.File) (pack.File, error) {
	if t.goos == "windows" {
		return pack.Zip(stem+".zip", files)
	}
	return pack.Tar(stem+".tar.gz", files)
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
	for _, module := range slices.Sorted(maps.Keys(folders)) {
		own, err := noticesOf(module, folders[module])
		if err != nil {
			return nil, err
		}
		if own == nil {
			fmt.Fprintf(os.Stderr, "release: %s has no licence file; add its terms to %s by hand\n", module, pack.Notices)
		}
		text = append(text, own...)
	}
	return text, nil
}

func noticesOf(module, folder string) ([]byte, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	noticeName := regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice)`)
	var text []byte
	for _, entry := range entries {
		if entry.IsDir() || !noticeName.MatchString(entry.Name()) {
			continue
		}
		data, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		if err != nil {
			return nil, err
		}
		text = fmt.Appendf(text, "==== %s: %s ====\n\n%s\n", module, entry.Name(), data)
	}
	return text, nil
}
