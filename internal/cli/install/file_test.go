//go:build unix

package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestFileFollowsTheSystem(t *testing.T) {
	for _, tt := range []struct{ client, goos, variable, want string }{
		{"claude-desktop", "darwin", "", "/home/Library/Application Support/Claude/claude_desktop_config.json"},
		{"claude-desktop", "windows", "APPDATA", "/moved/Claude/claude_desktop_config.json"},
		{"Claude Code", "windows", "", "/user/.claude.json"},
		{"claude-code", "linux", "CLAUDE_CONFIG_DIR", "/moved/.claude.json"},
		{"cursor", "linux", "XDG_CONFIG_HOME", "/home/.cursor/mcp.json"},
		{"vs-code", "linux", "", "/home/.config/Code/User/mcp.json"},
		{"vscode", "linux", "XDG_CONFIG_HOME", "/moved/Code/User/mcp.json"},
		{"codex", "darwin", "CODEX_HOME", "/moved/config.toml"},
		{"gemini", "darwin", "", "/home/.gemini/settings.json"},
		{"gemini", "linux", "GEMINI_CLI_HOME", "/moved/.gemini/settings.json"},
		{"copilot", "linux", "", "/home/.copilot/mcp-config.json"},
		{"copilot-cli", "linux", "COPILOT_HOME", "/moved/mcp-config.json"},
		{"opencode", "darwin", "", "/home/.config/opencode/opencode.json"},
		{"opencode", "windows", "XDG_CONFIG_HOME", "/moved/opencode/opencode.json"},
	} {
		env := variables(map[string]string{"HOME": "/home", "USERPROFILE": "/user", tt.variable: "/moved"})
		if got, err := client(t, tt.client).File("user", tt.goos, env); got != tt.want {
			t.Errorf("%s on %s: got %q, %v; want %q", tt.client, tt.goos, got, err, tt.want)
		}
	}
}

func TestAddToKeepsLinkAndMode(t *testing.T) {
	for _, tt := range []struct {
		name       string
		mode, want fs.FileMode
	}{{"existing file", 0o664, 0o664}, {"missing file", 0, 0o600}} {
		t.Run(tt.name, func(t *testing.T) {
			dir := t.TempDir()
			link, target := filepath.Join(dir, "link.json"), filepath.Join(dir, "target.json")
			err := os.Symlink("target.json", link)
			if tt.mode != 0 {
				err = errors.Join(err, os.WriteFile(target, []byte("{}"), 0o600), os.Chmod(target, tt.mode))
			}
			changed, addErr := tracker(t, "cursor", "acme").AddTo(link, false)
			info, statErr := os.Stat(target)
			if err := errors.Join(err, addErr, statErr); err != nil {
				t.Fatal(err)
			}
			text, _ := os.ReadFile(target)
			leads, _ := os.Readlink(link)
			if entries, _ := os.ReadDir(dir); !changed || leads != "target.json" || info.Mode() != tt.want || len(entries) != 2 || !strings.Contains(string(text), "tracker") {
				t.Errorf("changed %v, link to %q, mode %v, files %v, text %s", changed, leads, info.Mode(), entries, text)
			}
		})
	}
}

func TestAddToLeavesAFileAlone(t *testing.T) {
	dir := t.TempDir()
	for name, tt := range map[string]struct {
		text string
		mode fs.FileMode
		want string
	}{"broken": {"{", 0o600, "cannot be parsed"}, "locked": {"{}", 0o400, "read-only"}} {
		file := filepath.Join(dir, name)
		if err := os.WriteFile(file, []byte(tt.text), tt.mode); err != nil {
			t.Fatal(err)
		}
		_, err := tracker(t, "cursor", "acme").AddTo(file, true)
		if text, _ := os.ReadFile(file); err == nil || !strings.Contains(err.Error(), tt.want) || string(text) != tt.text {
			t.Errorf("%s: got %v and %q", name, err, text)
		}
	}
	if err := replace(filepath.Join(dir, "broken"), "what was read earlier", "new", 0o600); err == nil || !strings.Contains(err.Error(), "meanwhile") {
		t.Errorf("a file that changed meanwhile: got %v", err)
	}
	if _, err := tracker(t, "cursor", "acme").AddTo(dir, true); err == nil || !strings.Contains(err.Error(), "not an ordinary file") {
		t.Errorf("a folder: got %v", err)
	}
}

func TestFileIsTheOneThatTheClientReads(t *testing.T) {
	const usual = "roaming/Claude/claude_desktop_config.json"
	const private = "local/Packages/Claude_abc/LocalCache/Roaming/Claude/claude_desktop_config.json"
	for _, tt := range []struct{ name, client, present, want string }{
		{"no package", "claude-desktop", "local/Packages/Other_abc/x", usual},
		{"a new package", "claude-desktop", "local/Packages/Claude_abc/x", private},
		{"a package with its own copy", "claude-desktop", usual + " " + private, private},
		{"a package that reads the usual file", "claude-desktop", usual + " local/Packages/Claude_abc/x", usual},
		{"comments in the name", "opencode", ".config/opencode/opencode.jsonc", ".config/opencode/opencode.jsonc"},
	} {
		dir := t.TempDir()
		for name := range strings.FieldsSeq(tt.present) {
			if err := replace(filepath.Join(dir, name), "", "{}", 0o600); err != nil {
				t.Fatal(err)
			}
		}
		env := variables(map[string]string{"USERPROFILE": dir, "APPDATA": dir + "/roaming", "LOCALAPPDATA": dir + "/local"})
		if got, err := client(t, tt.client).File("user", "windows", env); got != filepath.Join(dir, tt.want) {
			t.Errorf("%s: got %q, %v; want %q", tt.name, got, err, tt.want)
		}
	}
}

func TestAddToKeepsTheOwner(t *testing.T) {
	user, group := os.Geteuid(), os.Getegid()
	if user == 0 {
		user, group = 4321, 8765
	}
	home, elsewhere := t.TempDir(), t.TempDir()
	existing, fresh := filepath.Join(elsewhere, "mcp.json"), filepath.Join(home, "a", "b", "mcp.json")
	err := errors.Join(os.WriteFile(existing, []byte("{}"), 0o600), os.Chown(existing, user, group), os.Chown(home, user, group))
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range []string{existing, fresh} {
		if _, err := tracker(t, "cursor", "acme").AddTo(file, false); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{existing, fresh, filepath.Dir(fresh), filepath.Join(home, "a")} {
		info, err := os.Stat(name)
		if err != nil {
			t.Fatal(err)
		}
		if owner := info.Sys().(*syscall.Stat_t); int(owner.Uid) != user || int(owner.Gid) != group {
			t.Errorf("%s belongs to %d:%d, want %d:%d", name, owner.Uid, owner.Gid, user, group)
		}
	}
}

func TestACopiedSecretMakesTheFilePrivate(t *testing.T) {
	file := filepath.Join(t.TempDir(), "settings.json")
	if err := replace(file, "", "{}", 0o644); err != nil {
		t.Fatal(err)
	}
	e := tracker(t, "claude-desktop", "https://a:hunter2-of-mine@example.com")
	if _, err := e.AddTo(file, false); err != nil {
		t.Fatal(err)
	}
	if info, _ := os.Stat(file); info.Mode() != 0o600 {
		t.Errorf("the mode is %v", info.Mode())
	}
}
