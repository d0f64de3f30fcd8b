package schema

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/toolgate-mcp/toolgate/internal/plain"
)

// fault is put into words only if it is reported; those of most trials never are.
type fault struct {
	place  *place
	format string
	args   []any
	text   string
}

func (f *fault) String() string {
	if f.text == "" {
		f.text = f.place.String() + ": " + fmt.Sprintf(f.format, f.args...)
	}
	return f.text
}

// lazyText is a part of a message that is costly to write.
type lazyText func() string

func (l lazyText) String() string { return l() }

// listed joins as many items as fit in limit characters.
func listed[T fmt.Stringer](items []T, separator string, limit int) lazyText {
	return func() string {
		var texts []string
		size := 0
		for _, item := range items {
			if size > (limit+1)*utf8.UTFMax {
				break
			}
			text := item.String()
			texts = append(texts, text)
			size += len(text)
		}
		return plain.Clip(strings.Join(slices.Compact(texts), separator), limit)
	}
}

// step leads to a field of an object, or to an item of an array.
type step struct {
	key   string
	index int // -1 for a field
}

func fieldStep(key string) step { return step{key: key, index: -1} }

// place is a step, and the place that it starts from.
type place struct {
	step   step
	parent *place
}

// String spells a place out, as in tasks[2].title. The middle of a very deep one is left out.
func (p *place) String() string {
	const (
		keptAtEachEnd = 8
		longestKey    = 80
	)
	var steps []step
	for at := p; at != nil; at = at.parent {
		steps = append(steps, at.step)
	}
	slices.Reverse(steps)
	if len(steps) > 2*keptAtEachEnd+1 {
		steps = slices.Replace(steps, keptAtEachEnd, len(steps)-keptAtEachEnd, fieldStep("…"))
	}
	var text strings.Builder
	for _, s := range steps {
		if s.index >= 0 {
			text.WriteString("[" + strconv.Itoa(s.index) + "]")
			continue
		}
		if text.Len() > 0 {
			text.WriteByte('.')
		}
		text.WriteString(plain.Clip(s.key, longestKey))
	}
	if text.Len() == 0 {
		return "arguments"
	}
	return text.String()
}

// enter moves the current place one step down, until the matching leave.
func (w *work) enter(s step) {
	w.steps++
	w.trail = append(w.trail, s)
}

func (w *work) leave() {
	w.trail = w.trail[:len(w.trail)-1]
	if len(w.places) > len(w.trail) {
		w.places = w.places[:len(w.trail)]
	}
}

// here returns the current place. Places are made only when asked for, and shared.
func (w *work) here() *place {
	for i := len(w.places); i < len(w.trail); i++ {
		next := &place{step: w.trail[i]}
		if i > 0 {
			next.parent = w.places[i-1]
		}
		w.places = append(w.places, next)
	}
	return w.places[len(w.places)-1]
}

// fail records a fault of the current value.
func (f *fitter) fail(format string, args ...any) {
	if !f.isFull() {
		f.add(&fault{place: f.work.here(), format: format, args: args})
	}
}

// failAt records a fault of one of the current value's fields.
func (f *fitter) failAt(key, format string, args ...any) {
	f.work.enter(fieldStep(key))
	f.fail(format, args...)
	f.work.leave()
}

func (f *fitter) add(found *fault) {
	if found != nil && !f.isFull() {
		f.faults = append(f.faults, found)
	}
}

// isFull reports whether no further fault will be heard.
func (f *fitter) isFull() bool { return len(f.faults) >= MostFaults || f.isOver() }

// isOver reports whether not even the converted value is of use any more.
func (f *fitter) isOver() bool {
	hasFailedTrial := f.isTrial && f.faults != nil
	return hasFailedTrial || f.work.gaveUp != ""
}
