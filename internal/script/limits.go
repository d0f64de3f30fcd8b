package script

import (
	"context"
	"fmt"
	"time"
)

// limitError is the cause with which a run's context ends when the script passes a limit.
type limitError string

func (l limitError) Error() string { return string(l) }

func (l Limits) overCalls() limitError {
	return limitError(fmt.Sprintf("it needs more than %d calls (limits.script_calls); "+
		"use filters and larger pages, or split the job", l.Calls))
}

func (l Limits) overTime() limitError {
	return limitError(fmt.Sprintf("it ran for more than %s (limits.script_time); split the job", l.Time))
}

func (l Limits) overComputing() limitError {
	return limitError(fmt.Sprintf("it computed for more than %s; "+
		"look for an endless loop or a slow regular expression", l.Computing))
}

func (l Limits) overMemory() limitError {
	return limitError(fmt.Sprintf("it used more than %d MB of memory (limits.script_memory); "+
		"keep only the fields that you need", l.MemoryBytes>>20))
}

// watchMemory ends the run when its process holds too much. The child watches itself too,
// but one long step of the engine can hold that watch up.
func watchMemory(ctx context.Context, p *process, limits Limits, end context.CancelCauseFunc) {
	const interval = 10 * time.Millisecond
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if p.privateBytes() > limits.MemoryBytes {
			end(limits.overMemory())
			return
		}
	}
}
