package request

import (
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/origin"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// isFile reports whether an argument takes a file's source, which is its path or URL.
func isFile(t *tool.Tool, a *tool.Argument) bool {
	_, found := t.Files[a.Key]
	return found && a.In == openapi.InBody
}

// isPair reports whether a file is offered as two arguments, one for a path and one for a URL.
func isPair(t *tool.Tool, a *tool.Argument) bool {
	offer := t.Files[a.Key]
	return a.Takes != "" && offer.Path != "" && offer.URL != ""
}

// isUnusedHalf reports whether one of a pair of arguments is left blank because the call uses the other.
func isUnusedHalf(t *tool.Tool, a *tool.Argument, arguments *jsontree.Node) bool {
	if !isPair(t, a) || !isBlank(arguments.Get(a.Name)) {
		return false
	}
	// When both are blank, the one for the path is left to be refused.
	offer := t.Files[a.Key]
	other := arguments.Get(offer.Path)
	if a.Name == offer.Path {
		other = arguments.Get(offer.URL)
		return other.Kind() > jsontree.Null && !isBlank(other)
	}
	return other.Kind() > jsontree.Null
}

func isBlank(value *jsontree.Node) bool {
	return value.Kind() == jsontree.String && strings.TrimSpace(value.Text()) == ""
}

// spelling names an argument, or both of a pair.
func (b *builder) spelling(a *tool.Argument) string {
	if !isPair(b.tool, a) {
		return a.Name
	}
	offer := b.tool.Files[a.Key]
	return offer.Path + " or " + offer.URL
}

// checkSources refuses an upload of nothing, which would store an empty file or none, and a source of the wrong kind.
func (b *builder) checkSources(a *tool.Argument, value *jsontree.Node) {
	if isBlank(value) || a.Required && isEmpty(value) {
		b.fail(b.spelling(a), "is empty; give a file's path or URL")
		return
	}
	for _, source := range value.Texts() {
		isURL := origin.IsURL(source)
		if a.Takes == "url" && !isURL {
			b.fail(a.Name, "must be an http or https URL")
		}
		if a.Takes == "path" && isURL {
			b.fail(a.Name, "must be a local path, not a URL")
		}
	}
}
