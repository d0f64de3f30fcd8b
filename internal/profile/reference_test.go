package profile

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

var update = flag.Bool("update", false, "write docs/reference.md again")

const (
	referencePage = "../../docs/reference.md"
	regenerate    = "go test ./internal/profile -run TestReference -update"

	referenceStart = "<!-- Generated from the struct tags in internal/profile, by: " + regenerate + ` -->
# Profile reference

Every key of a profile. [Profiles](profile.md) shows how they work together, and ` +
		"[toolgate.schema.json](toolgate.schema.json) gives them to an editor." + `

- A key takes text, unless its type follows it or it links to keys of its own.
- Any single value can come from a [variable](profile.md#variables).
- A time has a unit, as in ` + "`30s` or `2m`" + `. A size is written as a whole number of bytes.
- A path is relative to the profile's file.
- A key marked † is a guard or a right: a blank value stops the server.
`
)

// TestReference holds docs/reference.md to the tags from which the reader and the JSON Schema are made.
func TestReference(t *testing.T) {
	page := &reference{t: t, headings: map[reflect.Type]string{}}
	page.text.WriteString(referenceStart)
	page.section("", reflect.ValueOf(*defaults()))
	if *update {
		if err := os.WriteFile(referencePage, []byte(page.text.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	saved, err := os.ReadFile(referencePage)
	if err != nil {
		t.Fatal(err)
	}
	if strings.ReplaceAll(string(saved), "\r\n", "\n") != page.text.String() {
		t.Errorf("docs/reference.md is out of date; run: %s", regenerate)
	}
}

// reference writes a table for each struct of the format.
type reference struct {
	t    *testing.T
	text strings.Builder
	// headings has the section of each struct, so that one which is used twice is described once.
	headings map[reflect.Type]string
}

// section writes the table of a struct whose fields hold their defaults, and then those of the structs in it.
func (r *reference) section(path string, settings reflect.Value) {
	switch {
	case path == "":
		r.text.WriteString("\n## Top level\n\n")
	case strings.Contains(path, "."):
		fmt.Fprintf(&r.text, "\n### %s\n\n", path)
	default:
		fmt.Fprintf(&r.text, "\n## %s\n\n", path)
	}
	fields := formatOf(settings.Type()).fields
	if settings.Type() == reflect.TypeFor[Resource]() {
		r.text.WriteString("A resource also takes the keys of [tools](#tools), except `match`, `confirm` and `approve`.\n\n")
		fields = fields[:1]
	}
	r.text.WriteString("| Key | Meaning |\n|---|---|\n")

	var innerPaths []string
	innerSettings := map[string]reflect.Value{}
	for _, field := range fields {
		value := settings.FieldByIndex(field.Index)
		inner, isStruct := structIn(value)
		if isStruct && r.headings[inner.Type()] == "" {
			innerPath := strings.TrimPrefix(path+"."+field.Tag.Get("key"), ".")
			r.headings[inner.Type()] = innerPath
			innerPaths = append(innerPaths, innerPath)
			innerSettings[innerPath] = inner
		}
		r.row(field, value)
	}
	for _, innerPath := range innerPaths {
		r.section(innerPath, innerSettings[innerPath])
	}
}

func (r *reference) row(field reflect.StructField, value reflect.Value) {
	key := "`" + field.Tag.Get("key") + "`"
	if inner, isStruct := structIn(value); isStruct {
		anchor := strings.ReplaceAll(r.headings[inner.Type()], ".", "")
		key = fmt.Sprintf("[%s](#%s)", key, anchor)
	}
	if _, isGuard := field.Tag.Lookup("guard"); isGuard {
		key += " †"
	}
	if kind := kindOf(field.Type, field.Tag); kind != "" {
		key += " (" + kind + ")"
	}
	meaning := asMarkdown(field.Tag.Get("doc"))
	if meaning == "" {
		r.t.Errorf("the key %s has no doc tag", key)
	}
	if fallback := defaultOf(value); fallback != "" && !strings.Contains(meaning, "Default: ") {
		meaning += ". Default: " + fallback
	}
	fmt.Fprintf(&r.text, "| %s | %s |\n", key, meaning)
}

func asMarkdown(doc string) string {
	return strings.NewReplacer("*", `\*`, "|", `\|`, "<", `\<`, "$", `\$`).Replace(strings.TrimSuffix(doc, "."))
}

// simpleKind names the values of the types that are not read as their Go kind suggests, or else returns "".
func simpleKind(t reflect.Type) string {
	return map[reflect.Type]string{
		reflect.TypeFor[*jsontree.Node](): "map",
		reflect.TypeFor[Switch]():         "map",
		reflect.TypeFor[Route]():          "route",
		reflect.TypeFor[Path]():           "path",
		reflect.TypeFor[Folder]():         "folder",
		reflect.TypeFor[time.Duration]():  "time",
	}[t]
}

// structIn returns the struct of settings that a field holds, alone or as the items of a list or map.
func structIn(value reflect.Value) (reflect.Value, bool) {
	if simpleKind(value.Type()) != "" {
		return value, false
	}
	switch value.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return structIn(reflect.Zero(value.Type().Elem()))
	}
	return value, value.Kind() == reflect.Struct
}

// kindOf names a key's type. It returns "" for text, and for settings that have a section of their own.
func kindOf(t reflect.Type, tag reflect.StructTag) string {
	switch {
	case tag.Get("type") != "":
		return tag.Get("type")
	case tag.Get("enum") != "":
		return "`" + strings.ReplaceAll(tag.Get("enum"), ",", "`, `") + "`"
	case simpleKind(t) != "":
		return simpleKind(t)
	}
	switch t.Kind() {
	case reflect.Pointer:
		return kindOf(t.Elem(), "")
	case reflect.Slice:
		if item := kindOf(t.Elem(), ""); item != "" {
			return "list of " + item + "s"
		}
		return "list"
	case reflect.Map:
		return "map"
	case reflect.Struct, reflect.String:
		return ""
	case reflect.Bool:
		return "boolean"
	}
	return "number"
}

func defaultOf(value reflect.Value) string {
	const megabyte = 1 << 20
	if value.IsZero() || value.Kind() == reflect.Struct {
		return ""
	}
	if duration, ok := value.Interface().(time.Duration); ok {
		return "`" + strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(duration.String()) + "`"
	}
	if value.CanInt() && value.Int()%megabyte == 0 {
		return fmt.Sprintf("%d MB", value.Int()/megabyte)
	}
	return fmt.Sprintf("`%v`", value)
}
