package lock

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// Subject is what a change is to.
type Subject string

// The subjects.
const (
	Tool     Subject = "tool"
	Resource Subject = "resource"
	Never    Subject = "never route"
)

func (s Subject) key() string { return string(s) + "s" }

// Change is one difference between a lock file and the present.
type Change struct {
	Subject Subject
	// Name is the tool's name, the resource's URI or the never route.
	Name string
	// Kind is new, removed or changed, then what, as in new_tool or changed_argument.
	Kind string
	// Text goes after the subject and its name.
	Text string
	// Unreviewed is the tool or resource that the file does not record as it now is, if there is one.
	Unreviewed *tool.Tool
}

func (c Change) String() string { return fmt.Sprintf("the %s %s %s", c.Subject, c.Name, c.Text) }

// Compare returns the changes since the file recorded the snapshot's profile, or an error if it never did.
func (f *File) Compare(s *Snapshot) ([]Change, error) {
	var changes []Change
	section := f.sections.Get(s.profile.Name)
	if section == nil {
		return nil, fmt.Errorf("the lock file %s does not record the profile %s; review its tools, then run toolgate check --update", f.path, s.profile.Name)
	}
	for _, subject := range []Subject{Tool, Resource} {
		reviewed := byKey(section.Get(subject.key()))
		for _, name := range keysOf(reviewed, s.items[subject]) {
			old, t := reviewed[name], s.items[subject][name]
			note := func(kind, format string, args ...any) {
				changes = append(changes, Change{subject, name, kind, fmt.Sprintf(format, args...), t})
			}
			switch {
			case t == nil:
				note("removed_"+string(subject), "is gone (it was %s)", old.Get("route").Text())
			case old == nil:
				note("new_"+string(subject), "is new: %s%s", t.Operation, when(t.Entry.Match != nil, ", caught by the match at "+t.Entry.At.String()))
			default:
				s.compare(old, t, note)
			}
		}
	}
	compareLists(section.Get("never"), s.never(), func(how, route string) {
		changes = append(changes, Change{Subject: Never, Name: route, Kind: how + "_never", Text: "is " + how})
	})
	return changes, nil
}

func byKey(object *jsontree.Node) map[string]*jsontree.Node {
	values := make(map[string]*jsontree.Node, len(object.Fields()))
	for _, m := range object.Fields() {
		values[m.Key] = m.Value
	}
	return values
}

func keysOf[A, B any](a map[string]A, b map[string]B) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func compareLists(old, now *jsontree.Node, found func(how, item string)) {
	set := func(list *jsontree.Node) map[string]bool {
		items := map[string]bool{}
		for _, item := range list.Texts() {
			items[item] = true
		}
		return items
	}
	before, after := set(old), set(now)
	for _, item := range keysOf(before, after) {
		if before[item] != after[item] {
			found(cmp.Or(when(after[item], "new"), "removed"), item)
		}
	}
}

type noter func(kind, format string, args ...any)

func (s *Snapshot) compare(old *jsontree.Node, t *tool.Tool, note noter) {
	now := s.record(t)
	before, after := byKey(old), byKey(now)
	for _, key := range keysOf(before, after) {
		switch key {
		case "fields":
		case "arguments":
			s.compareArguments(old, now, t, note)
		case "guards":
			compareLists(before[key], after[key], func(how, guard string) {
				note(how+"_guard", "has %s guard: %s", cmp.Or(when(how == "new", "a new"), "lost a"), guard)
			})
		default:
			if was, is := before[key].Text(), after[key].Text(); was != is {
				note("changed_"+key, "has changed its %s%s", key, contrast(was, is))
			}
		}
	}
}

func (s *Snapshot) compareArguments(old, now *jsontree.Node, t *tool.Tool, note noter) {
	before, after := byKey(old.Get("arguments")), byKey(now.Get("arguments"))
	var nested map[string][]string
	for _, name := range keysOf(before, after) {
		switch was, is := before[name].Text(), after[name].Text(); {
		case was == is || is == "" && isSupplied(t, name, was):
		case was == "":
			note("new_argument", "has a new argument %s (%s)", name, words(is))
		case is == "":
			note("removed_argument", "has lost the argument %s", name)
		default:
			if nested == nil {
				nested = compareFields(byKey(old.Get("fields")), byKey(s.fields(t)), after)
			}
			detail := contrast(was, is)
			if inside := nested[name]; inside != nil {
				detail = when(words(was) != words(is), detail) + ": " + strings.Join(inside, "; ")
			}
			note("changed_argument", "has a changed argument %s%s", name, detail)
		}
	}
}

// isSupplied reports whether a reviewed argument is still the operation's, but is now
// filled in by a header or credential. The agent can only do less, so that is no drift.
func isSupplied(t *tool.Tool, name, line string) bool {
	if t.Hides(name) {
		return false
	}
	for _, p := range t.Inputs.Parameters {
		a := tool.Argument{Name: name, In: p.In, Key: p.Name}
		isOffered := func(other tool.Argument) bool { return other.In == p.In && other.Key == p.Name }
		rest, isSame := strings.CutPrefix(words(line), place(&a))
		if isSame && (rest == "" || rest[0] == ',' || rest[0] == ':') && !slices.ContainsFunc(t.Arguments, isOffered) {
			return true
		}
	}
	return false
}

// compareFields names the changed nested fields of each argument: the outermost that came or went, and the innermost that changed.
func compareFields(before, after, arguments map[string]*jsontree.Node) map[string][]string {
	depth := func(fields map[string]*jsontree.Node) (deepest int) {
		for name := range fields {
			deepest = max(deepest, strings.Count(name, "."))
		}
		return deepest
	}
	known := min(depth(before), depth(after)) // a deeper level may not have fitted on one side
	differing := slices.DeleteFunc(keysOf(before, after), func(name string) bool {
		return before[name].Text() == after[name].Text() || strings.Count(name, ".") > known
	})
	found := map[string][]string{}
	for _, name := range differing {
		was, is := before[name].Text(), after[name].Text()
		isInside := func(other string) bool { return strings.HasPrefix(other, name+".") }
		var text string
		switch parent := name[:max(0, strings.LastIndexByte(name, '.'))]; {
		case (before[parent] == nil) != (after[parent] == nil):
			continue
		case was == "":
			text = name + " is new"
		case is == "":
			text = name + " is gone"
		case words(was) == words(is) && slices.ContainsFunc(differing, isInside):
			continue
		default:
			text = name + " has changed" + contrast(was, is)
		}
		for i := range name {
			if name[i] == '.' && arguments[name[:i]] != nil {
				found[name[:i]] = append(found[name[:i]], text)
			}
		}
	}
	return found
}

// words returns a line without its digest.
func words(line string) string {
	if i := strings.LastIndex(" "+line, digestMark); i >= 0 {
		if digits := line[i+1:]; len(digits) >= shortDigits && strings.Trim(digits, "0123456789abcdef") == "" {
			return strings.TrimSpace(line[:i])
		}
	}
	return line
}

// contrast shows two versions of a line, from near where they part.
func contrast(was, is string) string {
	const context, longest = 40, 160
	if was, is = words(was), words(is); was == is {
		return " in a constraint, or in a part that the lock file holds only as a digest"
	}
	same := 0
	for same < min(len(was), len(is)) && was[same] == is[same] {
		same++
	}
	if start := strings.LastIndexByte(was[:max(0, same-context)], ' '); start > 0 {
		was, is = "…"+was[start+1:], "…"+is[start+1:]
	}
	return fmt.Sprintf(" from %q to %q", plain.Clip(was, longest), plain.Clip(is, longest))
}
