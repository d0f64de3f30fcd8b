package main

import (
	"io"
	"os"
	"path/filepath"
)

func moveFiles(b *bench) {
	const (
		size        = 200 * mb
		mostAddedMB = 30
	)
	uploads := b.TempDir()
	downloads := b.TempDir()
	source := filepath.Join(uploads, "large.bin")
	file := must(os.Create(source))
	must(io.Copy(file, blob(size)))
	check(file.Close())
	want := must(digest(blob(size)))

	small := b.getting(b.api.offerIssues(2 * kb))
	moving := func(name string, move func(*client)) trial {
		return trial{name, func() sample {
			s := b.onStdio(b.toolgate(b.ownDocument(), "--allow-dir", uploads, "--download-dir", downloads))
			defer s.stop()
			before := s.cost(func() { small(s.client) })
			spent := s.cost(func() { move(s.client) })
			spent.peak -= before.peak
			return spent
		}}
	}
	trials := []trial{
		moving("Upload as the body", func(c *client) {
			wantIn(c.call("send_file", object{"body": source}), want)
		}),
		moving("Upload in a multipart form", func(c *client) {
			wantIn(c.call("send_form", object{"file": source}), want)
		}),
		moving("Download", func(c *client) {
			result := c.call("get_blob", object{"size": size})
			wantIn(takeDownload(downloads, result), want)
		}),
	}
	samples := b.medians(trials...)
	table("A 200 MB file through a new process on stdio. Its length and checksum are compared at the other end.",
		"Transfer", "Time, ms", "CPU, ms", "Added to the peak, MB")
	for i, s := range samples {
		row(trials[i].name, ms(s.time), ms(s.cpu), b.atMost(megabytes(s.peak), mostAddedMB))
	}
}

// takeDownload removes the one file in a folder, which the result must name, and returns its digest.
func takeDownload(folder, result string) string {
	saved := must(filepath.Glob(filepath.Join(folder, "*")))
	if len(saved) != 1 {
		failf("%d files were saved, and the result is %q", len(saved), result)
	}
	wantIn(result, filepath.Base(saved[0]))
	file := must(os.Open(saved[0]))
	sum := must(digest(file))
	check(file.Close())
	check(os.Remove(saved[0]))
	return sum
}
