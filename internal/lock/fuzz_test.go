package lock_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/lock"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/tool/tooltest"
)

// FuzzLockFile replaces a part of a lock file with any text. A tool that it has no record of is withheld,
// and recording the tools again always ends the drift.
func FuzzLockFile(f *testing.F) {
	f.Add(uint16(0), uint16(0), "")
	f.Add(uint16(200), uint16(1), `x`)
	f.Add(uint16(0), uint16(60000), `{"toolgate_lock":1,"profiles":{"orchard":{"never":[1],"tools":{"add_row":[]}}}}`)
	api, err := tooltest.Load(filepath.Join("testdata", "released", "toolgate.yaml"))
	if err != nil {
		f.Fatal(err)
	}
	released, err := api.Profile.Lock.Read()
	if err != nil {
		f.Fatal(err)
	}
	snapshot := lock.Take(api.Profile, api.Document, api.Set)
	path := filepath.Join(f.TempDir(), "toolgate.lock")
	api.Profile.Lock = profile.Path(path)

	f.Fuzz(func(t *testing.T, at, length uint16, replacement string) {
		start := int(at) % len(released)
		end := min(start+int(length), len(released))
		edited := slices.Concat(released[:start], []byte(replacement), released[end:])
		if err := os.WriteFile(path, edited, 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := lock.Read(api.Profile)
		if err != nil {
			return
		}
		changes, err := file.Compare(snapshot)
		root, _ := jsontree.ParseFile(edited, jsontree.MaxDepth)
		for _, tool := range api.Set.Tools {
			isRecorded := len(root.Get("profiles", api.Profile.Name, "tools", tool.Name).Fields()) > 0
			isWithheld := slices.ContainsFunc(changes, func(c lock.Change) bool { return c.Unreviewed == tool })
			if err == nil && !isRecorded && !isWithheld {
				t.Errorf("%s is served", tool.Name)
			}
		}
		file.Record(snapshot)
		if changes, err := file.Compare(snapshot); len(changes) > 0 || err != nil {
			t.Errorf("after recording, there are %v: %v", changes, err)
		}
	})
}
