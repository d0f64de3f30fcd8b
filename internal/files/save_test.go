package files

import (
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

func TestSavedNames(t *testing.T) {
	for _, tt := range []struct{ name, mediaType, want string }{
		{"résumé 1.pdf", "image/png", "résumé 1.pdf"},
		{"", "image/jpeg", "download.jpg"},
		{"notes", "text/plain; charset=utf-8", "notes.txt"},
		{"..", "application/octet-stream", "download"},
		{"../../.bashrc", "", "bashrc"},
		{`C:\Users\a.txt:stream`, "", "a.txt_stream"},
		{"-rf. ", "", "rf"},
		{"nul.txt", "", "_nul.txt"},
		{"COM1", "", "_COM1"},
		{"a\u202efdp.exe", "", "a_fdp.exe"},
		{strings.Repeat("é", 300) + ".tar.gz", "", strings.Repeat("é", 96) + ".tar.gz"},
	} {
		dir := filepath.Join(t.TempDir(), "new")
		saved, err := newGuard(t, Policy{DownloadDir: dir}).Save(tt.name, tt.mediaType, strings.NewReader("123"))
		if want := (Saved{filepath.Join(dir, tt.want), 3}); err != nil || saved != want {
			t.Errorf("%q: got %v, %v; want %v", tt.name, saved, err, want)
		}
	}
}

func TestAnyNameBecomesSafe(t *testing.T) {
	pieces := []string{".", "..", "/", `\`, " ", "\u00a0", "-", "a", "é", "\x00", "\r\n", "\xff", `"`, ":", ".tar", strings.Repeat("語", 70)}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var name string
		for range random.IntN(8) {
			name += pieces[random.IntN(len(pieces))]
		}
		got := safeName(name, "file")
		if !filepath.IsLocal(got) || got[0] == '.' || len(got) > longestName || !utf8.ValidString(got) || strings.ContainsAny(got, "/\\\x00\r\n\":") {
			t.Fatalf("%q became %q", name, got)
		}
	}
}

func TestSaveOverwritesNothing(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	link(t, filepath.Join(outside, "target"), filepath.Join(dir, "a.tar.gz"))
	link(t, "target", filepath.Join(dir, "a-2.tar.gz"))
	must(t, os.Mkdir(filepath.Join(dir, "a-3.tar.gz"), 0o700))
	guard := newGuard(t, Policy{DownloadDir: dir})
	saved := make([]Saved, numberedNames+10)
	var savers sync.WaitGroup
	for i := range saved {
		savers.Go(func() {
			var err error
			if saved[i], err = guard.Save("a.tar.gz", "", io.LimitReader(zeros{}, int64(i))); err != nil {
				t.Error(err)
			}
		})
	}
	savers.Wait()
	for i, file := range saved {
		if info, err := os.Lstat(file.Path); err != nil || !info.Mode().IsRegular() || info.Size() != int64(i) || !strings.HasSuffix(file.Path, ".tar.gz") {
			t.Errorf("save %d: %v is %v, %v", i, file, info, err)
		}
	}
	wantEmpty(t, outside)
}

func TestFailedSavesLeaveNothing(t *testing.T) {
	dir := t.TempDir()
	guard := newGuard(t, Policy{DownloadDir: dir, MaxBytes: 5})
	_, err := guard.Save("a", "", zeros{})
	wantError(t, err, "files.max_bytes")
	for _, start := range []string{"12", "12345"} {
		_, err = guard.Save("a", "", io.MultiReader(strings.NewReader(start), iotest.ErrReader(io.ErrUnexpectedEOF)))
		wantError(t, err, "unexpected EOF")
	}
	wantEmpty(t, dir)
	_, err = newGuard(t, Policy{}).Save("a", "", zeros{})
	wantError(t, err, "files.download_dir")
}

// watchingReader calls look before each read.
type watchingReader struct {
	from io.Reader
	look func()
}

func (r watchingReader) Read(p []byte) (int, error) {
	r.look()
	return r.from.Read(p)
}

// What is on disk between two reads is what a crash would leave.
func TestUnfinishedDownloadLacksItsName(t *testing.T) {
	dir := t.TempDir()
	guard, _, err := New(Policy{DownloadDir: dir})
	if err != nil {
		t.Fatal(err)
	}
	names := func() (names []string) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		return names
	}
	body := watchingReader{iotest.OneByteReader(strings.NewReader("whole")), func() {
		if got := names(); len(got) != 1 || !strings.HasPrefix(got[0], ".") || !strings.HasSuffix(got[0], ".part") {
			t.Errorf("during the download, the folder holds %q", got)
		}
	}}
	saved, err := guard.Save("report.pdf", "", body)
	content, _ := os.ReadFile(saved.Path)
	if got := names(); err != nil || string(content) != "whole" || len(got) != 1 || got[0] != "report.pdf" {
		t.Errorf("afterwards it holds %q, with %q: %v", got, content, err)
	}
}
