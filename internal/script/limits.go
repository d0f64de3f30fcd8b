package script

import (
	"context"
	"fmt"
	"time"
)

// Stop is a cause with which a run's context ends, such as a limit. Its words are for the model.
type Stop string

func (s Stop) Error() string { return string(s) }

func (l Limits) overCalls() Stop {
	return Stop(fmt.Sprintf("it needs more than %d calls (limits.script_calls); "+
		"use filters and larger pages, or split the job", l.Calls))
}

func (l Limits) overTime() Stop {
	return Stop(fmt.Sprintf("it ran for more than %s (limits.script_time); split the job", l.Time))
}

func (l Limits) overComputing() Stop {
	return Stop(fmt.Sprintf("it computed for more than %s; "+
		"look for an endless loop or a slow regular expression", l.Computing))
}

func (l Limits) overMemory() Stop {
	return Stop(fmt.Sprintf("it used more than %d MB of memory (limits.script_memory); "+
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

// stopwatch ends a run when it has been running for a time. It can be paused.
type stopwatch struct {
	left    time.Duration
	timeUp  func()
	started time.Time
	timer   *time.Timer
}

func (s *stopwatch) start() {
	s.started = time.Now()
	s.timer = time.AfterFunc(s.left, s.timeUp)
}

func (s *stopwatch) pause() {
	s.timer.Stop()
	s.left -= time.Since(s.started)
}
