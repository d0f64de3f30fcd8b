// Package sandbox is the child process in which one script runs, on the goja engine.
//
// The engine is memory-safe Go, and is given nothing that reaches a file, the network or the
// environment. It is not trusted to stop: package script, in the parent, ends the process.
package sandbox

import (
	"encoding/gob"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/script"
)

// Main must be the first thing that a program's main does. In a process that was started
// for a script, it runs that script and exits. In any other, it enables scripts and returns.
func Main() {
	if len(os.Args) != 2 || os.Args[1] != script.ChildArgument {
		script.Enable()
		return
	}
	if err := serve(); err != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

func serve() error {
	in := gob.NewDecoder(os.Stdin)
	var s script.Script
	if err := in.Decode(&s); err != nil {
		return err
	}
	time.Local = time.UTC // the machine's zone is a file, and none of the script's business
	watchOwnMemory(s.Limits.MemoryBytes)
	if err := confine(); err != nil {
		return err
	}

	out := gob.NewEncoder(os.Stdout)
	e, err := newEngine(s, func(text string) { _ = out.Encode(script.Message{Print: text}) })
	if err != nil {
		return err
	}
	settlements := receive(in)
	message := e.start()
	for {
		if err := out.Encode(message); err != nil || message.Result != nil {
			return err
		}
		message = e.settle(<-settlements)
	}
}

// receive reads on even while the script computes, so that the process ends with its parent
// however that ends.
func receive(in *gob.Decoder) <-chan script.Settlement {
	settlements := make(chan script.Settlement)
	go func() {
		for {
			var settlement script.Settlement
			if err := in.Decode(&settlement); err != nil {
				os.Exit(1)
			}
			settlements <- settlement
		}
	}()
	return settlements
}

// watchOwnMemory ends the process when its heap passes the limit, on every system.
func watchOwnMemory(limit int64) {
	const interval = 10 * time.Millisecond
	// Nearly all that a script builds stays alive until its end, so collecting early is wasted
	// work. Garbage is collected only near the limit, and so never counts against it.
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(limit / 4 * 3)
	ticker := time.NewTicker(interval)
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	go func() {
		for range ticker.C {
			metrics.Read(heap)
			if heap[0].Value.Uint64() > uint64(limit) {
				os.Exit(script.ExitOutOfMemory)
			}
		}
	}()
}
