// Command secrets measures both kinds of mistake in secret removal: harm to content that
// holds no secret, and secrets that stay.
//
//	go -C dev run ./bench/secrets [-held-out] [-show] [-files N] [-ext .md,.json] FOLDER...
//
// Each folder is a real source tree, or holds diffs (.diff) or replies (.json). A hash of
// each file's path puts it in the part to tune on or in the held-out part, whose secrets
// are also planted from another seed.
package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/toolgate-mcp/toolgate/internal/redact"
)

func main() {
	heldOut := flag.Bool("held-out", false, "measure the held-out part")
	show := flag.Bool("show", false, "print each changed line and each missed secret")
	most := flag.Int("files", 1500, "the most files to take from each folder")
	extensions := flag.String("ext", ".go,.py,.js,.mjs,.cjs,.ts,.tsx,.sh,.diff", "the kinds of file to take")
	flag.Parse()

	seed := uint64(1)
	if *heldOut {
		seed = 2
	}
	m := measurer{
		redactor: redact.New(redact.Rules{}),
		random:   rand.New(rand.NewPCG(seed, seed)),
		show:     *show,
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "folder\tfiles\tchanged\tlost lines\tplanted\tremoved\tMB/s")
	for _, folder := range flag.Args() {
		paths, err := sample(folder, strings.Split(*extensions, ","), *heldOut, *most)
		if err != nil {
			log.Fatal(err)
		}
		t, err := m.measure(paths)
		if err != nil {
			log.Fatal(err)
		}
		speed := float64(t.bytes) / 1e6 / t.time.Seconds()
		fmt.Fprintf(table, "%s\t%d\t%d (%.2f%%)\t%d\t%d\t%.2f%%\t%.0f\n", folder, t.files, t.changed,
			percent(t.changed, t.files), t.lostLines, t.planted, percent(t.removed, t.planted), speed)
	}
	if err := table.Flush(); err != nil {
		log.Fatal(err)
	}
}

func percent(part, whole int) float64 { return 100 * float64(part) / float64(max(1, whole)) }
