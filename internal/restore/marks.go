package restore

import (
	"strconv"
	"strings"
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/redact"
)

const shortestMark = "toolgate:image"

// markFinder takes toolgate's marks for credentials, and so finds them in base64 too, however that is wrapped.
var markFinder = sync.OnceValue(func() *redact.Redactor {
	return redact.New(redact.Rules{Values: []string{"toolgate:redacted", "[toolgate:elided]", "[toolgate:image]"}})
})

// nameFinder is quicker, and rules out most texts.
var nameFinder = sync.OnceValue(func() *redact.Redactor {
	return redact.New(redact.Rules{Values: []string{"toolgate"}})
})

// mayHoldMark is a quick test of JSON as it is written, which spares most calls from opening their values.
func mayHoldMark(tree *jsontree.Node) bool {
	json, ok := tree.Untouched()
	if !ok {
		json = tree.String()
	}
	return nameFinder().MayHoldEscaped(json)
}

// FindMark returns the first place that holds one of the marks with which toolgate replaces a value.
func FindMark(tree *jsontree.Node) (place string, found bool) {
	if !mayHoldMark(tree) || !hasMark(tree) {
		return "", false
	}
	for tree.IsContainer() {
		for i, member := range tree.Members() {
			if textHasMark(member.Key) {
				return describe(place), true
			}
			if hasMark(member.Value) {
				place = below(place, tree, i)
				tree = member.Value
				break
			}
		}
	}
	return describe(place), true
}

func hasMark(tree *jsontree.Node) bool {
	if tree.Kind() == jsontree.String {
		return textHasMark(tree.Text())
	}
	for _, member := range tree.Members() {
		if textHasMark(member.Key) || hasMark(member.Value) {
			return true
		}
	}
	return false
}

// textHasMark also looks inside the URL, the base64 or the JSON that a text is.
func textHasMark(text string) bool {
	if len(text) < len(shortestMark) {
		return false
	}
	if nameFinder().Holds(text) && markFinder().Holds(text) {
		return true
	}
	if strings.Contains(text, "toolgate%3") {
		unescaper := strings.NewReplacer("%3A", ":", "%3a", ":", "%5B", "[", "%5b", "[", "%5D", "]", "%5d", "]")
		if markFinder().Holds(unescaper.Replace(text)) {
			return true
		}
	}
	if !strings.Contains(text, `\`) || !strings.ContainsAny(text[:1], "{[\" \t\r\n") {
		return false
	}
	inner, err := jsontree.Parse([]byte(text), jsontree.MaxDepth)
	return err == nil && hasMark(inner)
}

// below returns the place of a container's member.
func below(place string, container *jsontree.Node, index int) string {
	const longestKey = 80
	if container.Kind() == jsontree.Array {
		return place + "[" + strconv.Itoa(index) + "]"
	}
	key := plain.Clip(plain.Line(container.Members()[index].Key), longestKey)
	if place == "" {
		return key
	}
	return place + "." + key
}

func describe(place string) string {
	if place == "" {
		return "the body"
	}
	return place
}
