// Package tuning holds all that toolgate asks of the Go runtime or the kernel beyond their defaults.
//
// Each setting prevents a loss that a test shows, and none changes what a call does. The heap's limit is for
// the command alone, since a program that uses the library has its own say in that.
package tuning

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
)

// heapHeadroom is for garbage, and for what no budget counts: small calls, connections and goroutines.
const heapHeadroom = 128 << 20

// LimitHeap has the collector keep the process near what it holds now and these budgeted bytes. By default it
// lets garbage grow as large as the live heap, which would double every budget. GOMEMLIMIT has the last word.
func LimitHeap(budgeted int64) {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	// A reload holds two versions of the document for a while.
	debug.SetMemoryLimit(2*liveHeap() + budgeted + heapHeadroom)
}

// liveHeap returns the bytes that the last collection found in use.
func liveHeap() int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
