package lock_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/lock"
	"github.com/toolgate-mcp/toolgate/internal/tool/tooltest"
)

// changesAfter returns the drift from the first release's lock file, after a replacement in its document and profiles.
func changesAfter(t *testing.T, old, replacement string) []string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{"openapi.yaml", "base.yaml", "toolgate.yaml", "toolgate.lock"} {
		data, err := os.ReadFile(filepath.Join("testdata", "released", name))
		if err != nil {
			t.Fatal(err)
		}
		text := string(data)
		if name != "toolgate.lock" {
			text = strings.ReplaceAll(text, old, replacement)
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	api, err := tooltest.Load(filepath.Join(dir, "toolgate.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	file, err := lock.Read(api.Profile)
	if err != nil {
		t.Fatal(err)
	}
	changes, err := file.Compare(lock.Take(api.Profile, api.Document, api.Set))
	if err != nil {
		t.Fatal(err)
	}
	var texts []string
	for _, change := range changes {
		texts = append(texts, change.String())
	}
	return texts
}

func TestReleasedLockShowsNoDrift(t *testing.T) {
	for _, change := range changesAfter(t, "", "") {
		t.Error(change)
	}
}

func TestReleasedLockStillSeesChanges(t *testing.T) {
	for _, tt := range []struct{ old, replacement, want string }{
		{"maximum: 30", "maximum: 31", "plant_tree has a changed argument"},
		{"contentEncoding: binary", "format: binary", "add_photos has a changed argument scan"},
		{"summary: Delete a tree", "summary: Delete all trees", "delete_tree has changed its description"},
		{"omit: [watered]", "omit: [watered, options]", "add_row has lost the argument options"},
		{"omit: [watered]", "lenient: true, omit: [watered]", "add_row has a new guard: lenient"},
		{"open_world: false", "open_world: true", "replace_row has changed its hints"},
	} {
		if got := strings.Join(changesAfter(t, tt.old, tt.replacement), "\n"); !strings.Contains(got, tt.want) {
			t.Errorf("%s: got %q; want %q", tt.replacement, got, tt.want)
		}
	}
}
