package profile

import (
	"fmt"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/toolgate-mcp/toolgate/internal/words"
)

// apply lays one layer over the profile. Layers are numbered from 0, the bottom of the extends chain.
func (d *decoder) apply(l layer, number int) {
	p := d.profile
	before := *p // Lists only grow, so their old lengths tell which items are new.
	d.enter(l)
	d.decode(l.root, reflect.ValueOf(p).Elem(), setting{})

	for _, name := range p.Drop[len(before.Drop):] {
		p.droppedIn[name] = number
	}
	for i := len(before.Resources); i < len(p.Resources); i++ {
		p.Resources[i].Layer = number
		p.Resources[i].FirstLayer = number
	}
	d.refuseKeptSecrets(l.root, p.Redact.Keep[len(before.Redact.Keep):], before.Redact.Keys)
	d.addTools(l.root, len(before.Tools), number)
}

// addTools numbers the entries from firstNew on. One that has the name of an earlier layer's entry takes its place.
func (d *decoder) addTools(root *yaml.Node, firstNew, number int) {
	p := d.profile
	replaceable := map[string]*Tool{}
	for i := range firstNew {
		t := &p.Tools[i]
		if p.Drops(t.Name, t) {
			t.Dropped = true
		}
		if !t.Dropped && t.Name != "" && t.Layer < number {
			replaceable[t.Name] = t
		}
	}
	for i := firstNew; i < len(p.Tools); i++ {
		added := &p.Tools[i]
		added.Layer = number
		added.FirstLayer = number
		earlier := replaceable[added.Name]
		if earlier == nil {
			continue
		}
		d.refuseKeptSecrets(root, added.Redact.Keep, earlier.Redact.Keys)
		added.FirstLayer = earlier.FirstLayer
		added.Earlier = earlier.Guarded()
		added.Redact.Keep = slices.Concat(earlier.Redact.Keep, added.Redact.Keep)
		added.Tighten(earlier)
		fillIn(reflect.ValueOf(added).Elem(), reflect.ValueOf(earlier).Elem())
		earlier.Dropped = true
	}
}

// refuseKeptSecrets stops a layer from showing a key that the profile extended removes.
func (d *decoder) refuseKeptSecrets(root *yaml.Node, kept, secrets []string) {
	for _, name := range kept {
		isSame := func(secret string) bool { return words.Fold(secret) == words.Fold(name) }
		if slices.ContainsFunc(secrets, isSame) {
			d.fail(root, setting{name: "redact.keep"}, "%q is a secret in the profile extended; remove it", name)
		}
	}
}

// fillIn gives own every setting of inherited that it does not have, key by key at every depth.
// Guards are left out: each layer's are enforced apart, through [Tool.Earlier].
func fillIn(own, inherited reflect.Value) {
	switch {
	case own.Type() == reflect.TypeFor[Guards]():
	case own.Kind() == reflect.Struct:
		for i := range own.NumField() {
			if f := own.Type().Field(i); f.Anonymous || f.Tag.Get("key") != "" {
				fillIn(own.Field(i), inherited.Field(i))
			}
		}
	case own.IsZero():
		own.Set(inherited)
	case own.Kind() == reflect.Map:
		for key, value := range inherited.Seq2() {
			merged := reflect.New(value.Type()).Elem()
			if ownValue := own.MapIndex(key); ownValue.IsValid() {
				merged.Set(ownValue)
			}
			fillIn(merged, value)
			own.SetMapIndex(key, merged)
		}
	}
}

// Restricts reports whether the entry holds an operation to more than its document does.
func (t *Tool) Restricts() bool {
	if len(t.Guarded()) > 0 || t.Hints.warn() {
		return true
	}
	return t.Result.JQ != "" || t.Result.Screen || len(t.Redact.Keys) > 0
}

// Tighten makes the entry at least as strict as one of the profile extended, in all but its guards.
func (t *Tool) Tighten(earlier *Tool) {
	t.Hints.ReadOnly = cautious(false, t.Hints.ReadOnly, earlier.Hints.ReadOnly)
	t.Hints.Destructive = cautious(true, t.Hints.Destructive, earlier.Hints.Destructive)
	t.Hints.Idempotent = cautious(false, t.Hints.Idempotent, earlier.Hints.Idempotent)
	t.Hints.OpenWorld = cautious(true, t.Hints.OpenWorld, earlier.Hints.OpenWorld)
	t.Result.JQ = pipe(earlier.Result.JQ, t.Result.JQ)
	t.Result.Screen = t.Result.Screen || earlier.Result.Screen
	t.Redact.Keys = union(earlier.Redact.Keys, t.Redact.Keys)
	t.Requires = union(earlier.Requires, t.Requires)
}

// cautious returns the inherited hint if it has the value that warns a client, and else the entry's own.
func cautious(warning bool, own, inherited *bool) *bool {
	if says(inherited, warning) {
		return inherited
	}
	return own
}

func says(hint *bool, value bool) bool { return hint != nil && *hint == value }

// warn reports whether any hint has the value that warns a client.
func (h Hints) warn() bool {
	return says(h.ReadOnly, false) || says(h.Destructive, true) || says(h.Idempotent, false) || says(h.OpenWorld, true)
}

// pipe returns a jq program in which the second sees only what the first lets through.
func pipe(first, second string) string {
	if first == "" || first == second {
		return second
	}
	if second == "" {
		return first
	}
	// The line breaks end a comment that either may finish with.
	return "(" + first + "\n) | (" + second + "\n)"
}

func union(first, second []string) []string {
	all := slices.Clone(first)
	for _, item := range second {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}

// keepScriptsWithin undoes a layer's setting that allows more than the profile extended does.
func (d *decoder) keepScriptsWithin(inherited string) {
	p := d.profile
	order := []string{"off", "read", "write"}
	if inherited == "" || slices.Index(order, p.Scripts) <= slices.Index(order, inherited) {
		return
	}
	p.Warnings = append(p.Warnings, fmt.Sprintf("%s: scripts stays %s, as in the profile extended", d.name, inherited))
	p.Scripts = inherited
}

// Drops reports whether the tool of this name that an entry makes is dropped.
func (p *Profile) Drops(name string, entry *Tool) bool {
	droppedIn, isDropped := p.droppedIn[name]
	switch {
	case !isDropped || droppedIn < entry.Layer:
		return false
	case droppedIn > entry.Layer:
		return true
	}
	// A file that extends another can drop a name and define it anew, though not through a match.
	return entry.Match != nil || entry.Layer == 0
}
