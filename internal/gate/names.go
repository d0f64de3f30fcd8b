package gate

import (
	"slices"
	"strings"
	"unicode"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// keysAsFields returns the fields that a server sees in the keys of a spread object, or of the whole body.
func keysAsFields(f request.Field) []request.Field {
	fields := make([]request.Field, len(f.Value.Fields()))
	for i, m := range f.Value.Fields() {
		fields[i] = request.Field{In: f.In, Name: m.Key, Value: m.Value}
	}
	return fields
}

func isWholeBody(f request.Field) bool { return f.In == openapi.InBody && f.Name == "" }

// checkControlCharacters refuses a key that a server may cut short, and so read as another. PHP ends
// a key of a query or a form at NUL, and JSON parsers that are written in C end any key there.
func (j *judge) checkControlCharacters(f request.Field) {
	isRefused := unicode.IsControl
	if f.In == openapi.InBody && j.isJSON {
		if j.rules.AreNone() {
			return
		}
		isRefused = func(r rune) bool { return r == 0 } // A line break in a key of a JSON map is honest data.
	}
	var check func(key string, value *jsontree.Node)
	check = func(key string, value *jsontree.Node) {
		if strings.ContainsFunc(key, isRefused) {
			j.refuse("%q: a key cannot hold a control character; remove it", shown(key))
		}
		for _, m := range value.Members() {
			check(m.Key, m.Value)
		}
	}
	check(f.Name, f.Value)
}

// checkReservedNames refuses a key that would replace a credential or change the request's method.
// Declared parameters of such names are never offered, so only the keys that a model chooses matter.
func (j *judge) checkReservedNames(f request.Field) {
	if f.In == openapi.InBody && j.isReserved(f.In, f.Name) {
		j.refuse("%s: could change the request's method; leave it out", shown(f.Name))
	}
	if !f.Spread && !isWholeBody(f) {
		return
	}
	for _, m := range f.Value.Fields() {
		if j.isReserved(f.In, m.Key) {
			j.refuse("%s: is the name of a credential or of a method override; leave it out", shown(m.Key))
		}
	}
}

func (j *judge) isReserved(in openapi.Location, name string) bool {
	if in == openapi.InQueryString {
		in = openapi.InQuery
	}
	return j.tool.IsReserved(in, name) || j.tool.IsReserved(in, asPHPReads(name))
}

// asPHPReads returns the variable that PHP makes of a key, as _method of .method and of _method[].
func asPHPReads(key string) string {
	if !strings.ContainsAny(key, " .[") {
		return key
	}
	key = strings.TrimLeft(key, " ")
	if name, index, _ := strings.Cut(key, "["); strings.Contains(index, "]") {
		key = name
	}
	return strings.NewReplacer(" ", "_", ".", "_", "[", "_").Replace(key)
}

// checkSpreadKeys judges each key of an object that is sent as parameters of
// their own, since on the wire such a key is like any other parameter.
func (j *judge) checkSpreadKeys(f request.Field) {
	if !f.Spread {
		return
	}
	objects := j.tool.SpreadObjects(f.In)
	for _, key := range keysAsFields(f) {
		if j.tool.Hides(key.Name) {
			j.refuseField(key.Name)
			continue
		}
		j.checkNamedGuards(key)
		// The server cannot tell which object a key came from, so it is judged as a key of each.
		for _, object := range objects {
			j.checkNamedGuards(request.Field{In: f.In, Name: object + "." + key.Name, Value: key.Value})
		}
		isAnotherArgument := func(a tool.Argument) bool { return a.Key != f.Name && field.Parse(a.Key).IsSetBy(key.Name) }
		if slices.ContainsFunc(j.tool.Arguments, isAnotherArgument) {
			j.checkOnly(key)
		}
	}
}

// checkJSONPatch refuses a JSON Patch in a body whose fields are guarded. It names a field in a value, not in a key.
func (j *judge) checkJSONPatch(f request.Field) {
	isOperation := func(m jsontree.Member) bool { return m.Value.Get("op") != nil && m.Value.Get("path") != nil }
	if isWholeBody(f) && slices.ContainsFunc(f.Value.Items(), isOperation) && j.rules.GuardBodyFields() {
		j.refuse("body: a JSON Patch could change a field that the operator's profile guards; send the fields themselves")
	}
}

// checkSeparators refuses a guarded list or object that a server would split into more items than were judged.
func (j *judge) checkSeparators(f request.Field) {
	if f.Separators == "" {
		return
	}
	for _, m := range f.Value.Members() {
		switch {
		case strings.ContainsAny(m.Key+m.Value.Text(), f.Separators):
			j.refuse("%s: its items cannot hold %q, which separates them", shown(f.Name), f.Separators)
		case m.Value.IsContainer():
			j.refuse("%s: its items cannot be arrays or objects", shown(f.Name))
		}
	}
}
