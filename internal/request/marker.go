package request

import (
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// markerWord is in every marker that toolgate puts in the place of a value which it removed from a reply.
const markerWord = "toolgate"

// refuseMarkers keeps a model that edits what it has read from writing a marker over the real value.
func (b *builder) refuseMarkers(arguments *jsontree.Node) {
	for _, m := range arguments.Fields() {
		if holdsMarker(m.Value) {
			b.fail(shown(m.Key), "holds toolgate's mark for a value that it removed, "+
				"which would overwrite the real one; leave that field out")
		}
	}
}

// holdsMarker finds [toolgate:redacted] or [toolgate:elided], also inside the JSON or URL that a string holds.
func holdsMarker(value *jsontree.Node) bool {
	// Most values are ruled out by their source, without being decoded. Only a \u escape could hide the word there.
	source := value.Source()
	if source != "" && !strings.Contains(source, markerWord) && !strings.Contains(source, `\u`) {
		return false
	}
	if value.Kind() == jsontree.String {
		return textHoldsMarker(value.Text())
	}
	for _, m := range value.Members() {
		if strings.Contains(m.Key, "["+markerWord+":") || holdsMarker(m.Value) {
			return true
		}
	}
	return false
}

func textHoldsMarker(text string) bool {
	for _, colon := range []string{":", "%3A", "%3a"} {
		if strings.Contains(text, markerWord+colon+"redacted") || strings.Contains(text, markerWord+colon+"elided") {
			return true
		}
	}
	if !strings.Contains(text, `\u`) {
		return false
	}
	inner, err := jsontree.Parse([]byte(text), jsontree.MaxDepth)
	return err == nil && holdsMarker(inner)
}
