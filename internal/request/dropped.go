package request

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/media"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// emptyFilter is the fault of a value that would vanish from a query. Without ids, DELETE /tasks deletes them all.
const emptyFilter = "is empty, and a query cannot say so: without it the call could apply to everything. " +
	"Give a value, or leave it out if that is what you mean"

// The notes on what a write has left out. Each takes the places.
const (
	nullNote  = "Not sent, since the API's document allows no null there: %s."
	emptyNote = "Not sent, since the request has no way to say an empty value there: %s."
)

// dropped lists the values of a call that are not in its request.
type dropped struct {
	nulls, empties places
	// nullInBody says that one of the nulls was in the body.
	nullInBody bool
}

// places is a list of names that is counted in full, but kept only as far as a message shows it.
type places struct {
	names []string
	count int
}

func (p *places) add(name string) {
	const mostNames = 20
	p.count++
	if len(p.names) < mostNames {
		p.names = append(p.names, shown(name))
	}
}

func (p *places) String() string {
	text := strings.Join(p.names, ", ")
	if rest := p.count - len(p.names); rest > 0 {
		text += fmt.Sprintf(" and %d more", rest)
	}
	return text
}

func (d *dropped) addNull(name string, in openapi.Location) {
	d.nulls.add(name)
	d.nullInBody = d.nullInBody || in == openapi.InBody
}

// findNulls records the nulls that a value lost when it was fitted to its schema. Fitting shares what
// it does not change, keeps the order of members, and removes nothing but an object's nulls.
func (d *dropped) findNulls(name string, in openapi.Location, given, fitted *jsontree.Node) {
	if given == fitted || !fitted.IsContainer() {
		return
	}
	if given.Kind() == jsontree.String {
		given, _ = jsontree.Parse([]byte(given.Text()), jsontree.MaxDepth) // fitting has read it as JSON
	}
	kept := fitted.Members()
	for i, m := range given.Members() {
		if len(kept) == 0 || kept[0].Key != m.Key {
			d.addNull(placeOf(name, given, i), in)
			continue
		}
		if kept[0].Value != m.Value && kept[0].Value.IsContainer() {
			d.findNulls(placeOf(name, given, i), in, m.Value, kept[0].Value)
		}
		kept = kept[1:]
	}
}

// placeOf names a container's member, as in tasks[2] or owner.name.
func placeOf(name string, container *jsontree.Node, i int) string {
	if container.Kind() == jsontree.Array {
		return shown(name) + "[" + strconv.Itoa(i) + "]"
	}
	return shown(name) + "." + container.Members()[i].Key
}

// checkFilter refuses a query parameter that would be lost, or lose a part, for being empty.
// A read may lose an optional one, as it would if it were left out.
func (b *builder) checkFilter(a *tool.Argument, value *jsontree.Node) {
	isLost := a.Required && value.IsContainer() && !hasLeaf(value)
	if isLost || b.isWrite() && hasVoidPart(value) {
		b.fail(a.Name, emptyFilter)
	}
}

// hasLeaf reports whether there is a string, number or boolean anywhere in a value.
func hasLeaf(value *jsontree.Node) bool {
	if !value.IsContainer() {
		return value.Kind() > jsontree.Null
	}
	return slices.ContainsFunc(value.Members(), func(m jsontree.Member) bool { return hasLeaf(m.Value) })
}

// hasVoidPart reports whether a value is or holds a container with nothing in it but nulls.
func hasVoidPart(value *jsontree.Node) bool {
	if !value.IsContainer() {
		return false
	}
	isVoid := true
	for _, m := range value.Members() {
		if hasVoidPart(m.Value) {
			return true
		}
		isVoid = isVoid && m.Value.Kind() == jsontree.Null
	}
	return isVoid
}

// findUnwritten records the nulls and the empty lists in a parameter or form field,
// whose encoding has no way to say them.
func (b *builder) findUnwritten(name string, value *jsontree.Node, e openapi.Encoding) {
	if !b.isWrite() {
		return
	}
	switch {
	case value.Kind() == jsontree.Null:
		b.dropped.nulls.add(name)
	case b.isWrittenAsJSON(value, e):
		return
	case isEmpty(value):
		b.dropped.empties.add(name)
	}
	for i, m := range value.Members() {
		if m.Value.Kind() == jsontree.Null || m.Value.IsContainer() && e.Style != "" {
			b.findUnwritten(placeOf(name, value, i), m.Value, e)
		}
	}
}

// isWrittenAsJSON reports whether a value is sent whole, as a form's field with no style is if it is an object.
// An array is too if its type is JSON, except in multipart, where each item is a part.
func (b *builder) isWrittenAsJSON(value *jsontree.Node, e openapi.Encoding) bool {
	if e.Style != "" {
		return false
	}
	if value.Kind() == jsontree.Array {
		return media.IsJSON(e.MediaType) && b.request.Form.Kind != openapi.MultipartBody
	}
	return value.Kind() == jsontree.Object
}

// refuseEmptiedPatch refuses a PATCH that was to clear some fields and now says nothing. The API would report success.
func (b *builder) refuseEmptiedPatch() {
	if b.tool.Operation.Method != http.MethodPatch || !b.dropped.nullInBody || b.faults != nil {
		return
	}
	if saysSomething(b.request.Body) {
		return
	}
	for p := range b.parameters {
		if p.In == openapi.InQuery && !p.Required {
			return // the change may be in the query
		}
	}
	b.fail(b.dropped.nulls.String(), "cannot be null by the API's document, and the call changes nothing else. "+
		"Give a value; if the API does take null, the operator can set nullable: true in this tool's arguments")
}

// saysSomething reports whether a patch is more than objects that hold nothing.
func saysSomething(patch *jsontree.Node) bool {
	if patch.Kind() != jsontree.Object {
		return patch != nil
	}
	return slices.ContainsFunc(patch.Members(), func(m jsontree.Member) bool { return saysSomething(m.Value) })
}

// notes tells what a write has left out. A read changes nothing, and its result speaks for itself.
func (b *builder) notes() []string {
	if !b.isWrite() {
		return nil
	}
	var notes []string
	if b.dropped.nulls.count > 0 {
		notes = append(notes, fmt.Sprintf(nullNote, &b.dropped.nulls))
	}
	if b.dropped.empties.count > 0 {
		notes = append(notes, fmt.Sprintf(emptyNote, &b.dropped.empties))
	}
	return notes
}
