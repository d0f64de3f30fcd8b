package lock

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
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
	section := f.sections.Get(s.profile.Name)
	if section == nil {
		return nil, fmt.Errorf("the lock file %s does not record the profile %s; "+
			"review its tools, then run toolgate check --update", f.path, s.profile.Name)
	}
	var changes []Change
	for _, subject := range []Subject{Tool, Resource} {
		reviewed := byKey(section.Get(subject.key()))
		for _, name := range keysOf(reviewed, s.items[subject]) {
			c := comparison{
				snapshot: s,
				subject:  subject,
				name:     name,
				reviewed: reviewed[name],
				tool:     s.items[subject][name],
			}
			c.compare()
			changes = append(changes, c.changes...)
		}
	}
	for route, isNew := range difference(section.Get("never"), s.never()) {
		how := "removed"
		if isNew {
			how = "new"
		}
		changes = append(changes, Change{Subject: Never, Name: route, Kind: how + "_never", Text: "is " + how})
	}
	return changes, nil
}

func byKey(object *jsontree.Node) map[string]*jsontree.Node {
	values := make(map[string]*jsontree.Node, len(object.Fields()))
	for _, m := range object.Fields() {
		values[m.Key] = m.Value
	}
	return values
}

// keysOf returns the keys of both maps, in order.
func keysOf[A, B any](a map[string]A, b map[string]B) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// difference yields, in order, each text that is in one list only, and whether that is the new list.
func difference(oldList, newList *jsontree.Node) iter.Seq2[string, bool] {
	setOf := func(list *jsontree.Node) map[string]bool {
		texts := map[string]bool{}
		for _, text := range list.Texts() {
			texts[text] = true
		}
		return texts
	}
	before := setOf(oldList)
	after := setOf(newList)
	return func(yield func(string, bool) bool) {
		for _, text := range keysOf(before, after) {
			if before[text] != after[text] && !yield(text, after[text]) {
				return
			}
		}
	}
}

// A comparison finds the changes to one tool or resource.
type comparison struct {
	snapshot *Snapshot
	subject  Subject
	name     string
	reviewed *jsontree.Node // its record in the file; nil if it is new
	tool     *tool.Tool     // nil if it is gone
	changes  []Change
}

func (c *comparison) note(kind, format string, args ...any) {
	c.changes = append(c.changes, Change{
		Subject:    c.subject,
		Name:       c.name,
		Kind:       kind,
		Text:       fmt.Sprintf(format, args...),
		Unreviewed: c.tool,
	})
}

func (c *comparison) compare() {
	t := c.tool
	switch {
	case t == nil:
		c.note("removed_"+string(c.subject), "is gone (it was %s)", c.reviewed.Get("route").Text())
	case c.reviewed == nil && t.Entry.Match != nil:
		c.note("new_"+string(c.subject), "is new: %s, caught by the match at %s", t.Operation, t.Entry.At)
	case c.reviewed == nil:
		c.note("new_"+string(c.subject), "is new: %s", t.Operation)
	default:
		c.compareRecords(c.snapshot.record(t))
	}
}

func (c *comparison) compareRecords(record *jsontree.Node) {
	before := byKey(c.reviewed)
	after := byKey(record)
	for _, key := range keysOf(before, after) {
		switch key {
		case "fields": // They only help to name a change of an argument.
		case "arguments":
			c.compareArguments(record)
		case "guards":
			c.compareGuards(before[key], after[key])
		default:
			c.compareLines(key, before[key].Text(), after[key].Text())
		}
	}
}

func (c *comparison) compareGuards(before, after *jsontree.Node) {
	for guard, isNew := range difference(before, after) {
		if isNew {
			c.note("new_guard", "has a new guard: %s", guard)
		} else {
			c.note("removed_guard", "has lost a guard: %s", guard)
		}
	}
}

func (c *comparison) compareLines(key, was, is string) {
	if was == is || key == "hints" && was == hintsByMethod(c.tool) {
		return
	}
	c.note("changed_"+key, "has changed its %s%s", key, contrast(was, is))
}

// hintsByMethod returns the hints of a GET that its name makes a write, as if it were a read. A tool that was
// reviewed as one has not changed for being treated with more care. For any other tool they are its own hints.
func hintsByMethod(t *tool.Tool) string {
	return hintsLine(tool.HintsFor(t.Entry.Hints, t.Operation, t.Operation.IsRead()), t.Operation)
}

func (c *comparison) compareArguments(record *jsontree.Node) {
	before := byKey(c.reviewed.Get("arguments"))
	after := byKey(record.Get("arguments"))
	hasSameGuards := slices.Equal(c.reviewed.Get("guards").Texts(), record.Get("guards").Texts())
	nestedChanges := sync.OnceValue(func() map[string][]string {
		return compareFields(byKey(c.reviewed.Get("fields")), byKey(c.snapshot.fields(c.tool)), after)
	})
	for _, name := range keysOf(before, after) {
		was := before[name].Text()
		is := after[name].Text()
		switch {
		case was == is, c.isNowReadAsFile(name, was, is):
		case was == "":
			c.note("new_argument", "has a new argument %s (%s)", name, withoutDigest(is))
		case is != "":
			c.note("changed_argument", "has a changed argument %s%s", name, describeChange(was, is, nestedChanges()[name]))
		case c.tool.Hides(name) && hasSameGuards:
			// A guard that was reviewed takes it away, so the agent can only do less.
		case c.tool.Hides(name) || !isSupplied(c.tool, name, was):
			c.note("removed_argument", "has lost the argument %s", name)
		}
	}
}

// isNowReadAsFile reports whether an argument's lines differ only in that toolgate takes the same
// schema for a file. The digests are equal, so the document has not changed, and the profile has not asked for it.
func (c *comparison) isNowReadAsFile(name, was, is string) bool {
	a := c.tool.Argument(name)
	if a == nil || c.tool.Files[a.Key] != (profile.FileArgument{}) {
		return false
	}
	return was == strings.Replace(is, ", file", "", 1)
}

func describeChange(was, is string, nested []string) string {
	if nested == nil {
		return contrast(was, is)
	}
	inside := ": " + strings.Join(nested, "; ")
	if withoutDigest(was) == withoutDigest(is) {
		return inside
	}
	return contrast(was, is) + inside
}

// isSupplied reports whether a reviewed argument is still the operation's, but is now
// filled in by a header or credential. The agent can only do less, so that is no drift.
func isSupplied(t *tool.Tool, name, line string) bool {
	reviewedAt := withoutDigest(line) + ","
	for _, p := range t.Inputs.Parameters {
		at := location(&tool.Argument{Name: name, In: p.In, Key: p.Name})
		isSame := strings.HasPrefix(reviewedAt, at+",") || strings.HasPrefix(reviewedAt, at+":")
		isOffered := func(a tool.Argument) bool { return a.In == p.In && a.Key == p.Name }
		if isSame && !slices.ContainsFunc(t.Arguments, isOffered) {
			return true
		}
	}
	return false
}

// compareFields names the changed nested fields of each argument:
// the outermost that came or went, and the innermost that changed.
func compareFields(before, after, arguments map[string]*jsontree.Node) map[string][]string {
	knownDepth := min(deepestOf(before), deepestOf(after)) // A deeper level may not have fitted on one side.
	differing := slices.DeleteFunc(keysOf(before, after), func(name string) bool {
		return before[name].Text() == after[name].Text() || strings.Count(name, ".") > knownDepth
	})
	changes := map[string][]string{}
	for _, name := range differing {
		parent := name[:max(0, strings.LastIndexByte(name, '.'))]
		if (before[parent] == nil) != (after[parent] == nil) { // It came or went with its parent.
			continue
		}
		isChild := func(other string) bool { return strings.HasPrefix(other, name+".") }
		text := describeField(name, before[name].Text(), after[name].Text(), slices.ContainsFunc(differing, isChild))
		if text == "" {
			continue
		}
		// An argument's own name may hold dots, so every prefix is tried.
		for i := range name {
			if name[i] == '.' && arguments[name[:i]] != nil {
				changes[name[:i]] = append(changes[name[:i]], text)
			}
		}
	}
	return changes
}

// describeField returns "" for a field that differs only by the changes to its children.
func describeField(name, was, is string, hasChangedChild bool) string {
	switch {
	case was == "":
		return name + " is new"
	case is == "":
		return name + " is gone"
	case hasChangedChild && withoutDigest(was) == withoutDigest(is):
		return ""
	}
	return name + " has changed" + contrast(was, is)
}

func deepestOf(fields map[string]*jsontree.Node) int {
	deepest := 0
	for name := range fields {
		deepest = max(deepest, strings.Count(name, "."))
	}
	return deepest
}
