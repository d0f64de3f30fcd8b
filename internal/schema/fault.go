package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/plain"
)

// fault is put into words only if it is reported; those of most trials never are.
type fault struct {
	place  *place
	format string
	args   []any
	text   string
}

// later is a part of a message that is costly to write.
type later func() string

func (l later) String() string { return l() }

func (f *fault) String() string {
	if f.text == "" {
		f.text = cmp.Or(f.place.String(), "arguments") + ": " + fmt.Sprintf(f.format, f.args...)
	}
	return f.text
}

// listed joins as many items as fit in limit characters.
func listed[T fmt.Stringer](items []T, separator string, limit int) later {
	return func() string {
		const longestRune = 4
		var texts []string
		for size, i := 0, 0; i < len(items) && size/longestRune <= limit; i++ {
			texts = append(texts, items[i].String())
			size += len(texts[i])
		}
		return plain.Clip(strings.Join(slices.Compact(texts), separator), limit)
	}
}

// step leads to a field, or with an index of 0 or more to an item.
type step struct {
	key   string
	index int
}

// place is a step, and the place that it starts from.
type place struct {
	step
	parent *place
}

func (p *place) String() string {
	const keptAtEachEnd = 8
	var steps []step
	for ; p != nil; p = p.parent {
		steps = append(steps, p.step)
	}
	if len(steps) > 2*keptAtEachEnd+1 {
		steps = slices.Replace(steps, keptAtEachEnd, len(steps)-keptAtEachEnd, step{"…", -1})
	}
	var text strings.Builder
	for _, s := range slices.Backward(steps) {
		switch {
		case s.index >= 0:
			text.WriteString("[" + strconv.Itoa(s.index) + "]")
		case text.Len() > 0:
			text.WriteByte('.')
			fallthrough
		default:
			text.WriteString(plain.Clip(s.key, 80))
		}
	}
	return text.String()
}

func (r *run) at(s step, do func()) {
	r.steps++
	r.trail = append(r.trail, s)
	do()
	r.trail = r.trail[:len(r.trail)-1]
	r.places = r.places[:min(len(r.places), len(r.trail))]
}

// here returns the current place. Places are made only when asked for, and shared.
func (r *run) here() *place {
	for i := len(r.places); i < len(r.trail); i++ {
		r.places = append(r.places, &place{step: r.trail[i]})
		if i > 0 {
			r.places[i].parent = r.places[i-1]
		}
	}
	return r.places[len(r.places)-1]
}

func (f *fitter) fail(format string, args ...any) {
	if !f.isFull() {
		f.add(&fault{place: f.here(), format: format, args: args})
	}
}

func (f *fitter) add(found *fault) {
	if found != nil && !f.isFull() {
		f.faults = append(f.faults, found)
	}
}

// isFull reports whether no further fault will be heard.
func (f *fitter) isFull() bool { return len(f.faults) >= MostFaults || f.isOver() }

// isOver reports whether not even the converted value is of use any more.
func (f *fitter) isOver() bool { return f.isTrial && f.faults != nil || f.gaveUp != "" }
