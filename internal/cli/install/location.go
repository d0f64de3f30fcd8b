package install

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// baseFolder is the folder below which a client keeps the user's settings.
type baseFolder int

const (
	home baseFolder = iota
	// appData is each system's own folder for settings.
	appData
	// xdgConfig is Linux's folder for settings, on every system.
	xdgConfig
)

// location says where a client's settings are.
type location struct {
	base baseFolder
	// user is below base. project is below the working folder, or "" if the client has no such file.
	user, project string
	// folderVariable names another folder for the user's file, and homeVariable another base.
	folderVariable, homeVariable string
	// msix is how the name of the client's Windows package starts, if it has one.
	msix string
	// mayBeJSONC says that the client also reads the file under the extension .jsonc.
	mayBeJSONC bool
}

// File returns the client's settings file for a scope, user or project, on an operating system.
func (c Client) File(scope, goos string, env Env) (string, error) {
	file, err := c.usualFile(scope, goos, env)
	if err != nil {
		return "", err
	}
	if c.location.mayBeJSONC && exists(file+"c") {
		return file + "c", nil
	}
	if c.location.msix != "" && goos == "windows" {
		return c.location.packagedFile(file, env), nil
	}
	return file, nil
}

func (c Client) usualFile(scope, goos string, env Env) (string, error) {
	switch scope {
	case "user":
		return c.location.userFile(goos, env)
	case "project":
		if c.location.project == "" {
			return "", fmt.Errorf("%s has no settings for a project; use --scope user", c.Title)
		}
		return filepath.Abs(c.location.project)
	}
	return "", fmt.Errorf("the scope %q is unknown; use user or project", scope)
}

func (l location) userFile(goos string, env Env) (string, error) {
	if l.folderVariable != "" && env.get(l.folderVariable) != "" {
		return filepath.Abs(filepath.Join(env.get(l.folderVariable), filepath.Base(l.user)))
	}
	if l.homeVariable != "" && env.get(l.homeVariable) != "" {
		return filepath.Abs(filepath.Join(env.get(l.homeVariable), l.user))
	}
	homeFolder := env.get("HOME")
	if goos == "windows" {
		homeFolder = env.get("USERPROFILE")
	}
	if homeFolder == "" {
		return "", errors.New("the home folder is unknown; set HOME, or name the settings with --file")
	}
	return filepath.Join(l.base.path(homeFolder, goos, env), l.user), nil
}

func (b baseFolder) path(homeFolder, goos string, env Env) string {
	variableOr := func(name, belowHome string) string {
		if folder := env.get(name); folder != "" {
			return folder
		}
		return filepath.Join(homeFolder, belowHome)
	}
	switch {
	case b == home:
		return homeFolder
	case b == appData && goos == "windows":
		return variableOr("APPDATA", "AppData/Roaming")
	case b == appData && goos == "darwin":
		return filepath.Join(homeFolder, "Library", "Application Support")
	}
	return variableOr("XDG_CONFIG_HOME", ".config")
}

// packagedFile returns the file that a client reads if it was installed as an MSIX package.
// Windows gives such a program a private copy of %APPDATA%, and shows it the usual file only while
// there is no private one. Making a private one would then hide the servers that the person has.
func (l location) packagedFile(usual string, env Env) string {
	packages := filepath.Join(env.get("LOCALAPPDATA"), "Packages")
	entries, _ := os.ReadDir(packages) // Without the folder there is no package.
	i := slices.IndexFunc(entries, func(entry os.DirEntry) bool { return strings.HasPrefix(entry.Name(), l.msix) })
	if i < 0 {
		return usual
	}
	private := filepath.Join(packages, entries[i].Name(), "LocalCache", "Roaming", l.user)
	if exists(usual) && !exists(private) {
		return usual
	}
	return private
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}
