//go:build unix

package files

import (
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

func TestPipeIsRefusedWithoutBlocking(t *testing.T) {
	dir := t.TempDir()
	must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	_, err := newGuard(t, Policy{Dirs: []string{dir}}).OpenPath("pipe")
	wantError(t, err, "regular file")
}

func TestSwapsNeverLeadOutside(t *testing.T) {
	outside := func(target string) func(dir, path string) error {
		return func(dir, path string) error { return os.Symlink(filepath.Join(dir, target), path) }
	}
	for _, tt := range []struct {
		name, swapped, opened string
		makeDecoy             func(dir, path string) error
	}{
		{"link to inside for link to outside", "in/same", "in/same", outside("private/id.txt")},
		{"file for link", "in/a.txt", "in/a.txt", outside("private/id.txt")},
		{"subfolder for link", "in/deep", "in/deep/id.txt", outside("private")},
		{"allowed folder for link", "in", "in/id.txt", outside("private")},
		{"file for pipe", "in/a.txt", "in/a.txt", func(_, path string) error { return syscall.Mkfifo(path, 0o600) }},
	} {
		t.Run(tt.name, func(t *testing.T) {
			dir, guard := tree(t)
			write(t, dir+"/in/id.txt", "inside")
			write(t, dir+"/in/deep/id.txt", "inside")
			swapped, decoy, parked := filepath.Join(dir, tt.swapped), dir+"/decoy", dir+"/parked"
			must(t, tt.makeDecoy(dir, decoy))
			var stop atomic.Bool
			var swapper sync.WaitGroup
			defer swapper.Wait()
			defer stop.Store(true)
			swapper.Go(func() {
				for !stop.Load() {
					for _, move := range [][2]string{{swapped, parked}, {decoy, swapped}, {swapped, decoy}, {parked, swapped}} {
						if err := os.Rename(move[0], move[1]); err != nil {
							t.Error(err)
						}
					}
				}
			})
			// Both outcomes must be seen, or the swap was not racing.
			read, refused := 0, 0
			for deadline := time.Now().Add(time.Minute); read+refused < 4000 || read < 20 || refused < 20; {
				if time.Now().After(deadline) {
					t.Fatalf("%d read and %d refused", read, refused)
				}
				file, err := guard.OpenPath(filepath.Join(dir, tt.opened))
				if err != nil {
					refused++
					continue
				}
				read++
				if content := drain(t, file); content != "inside" {
					t.Fatalf("read %q", content)
				}
			}
		})
	}
}
