package openapi

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/media"
)

// The ranks of a body's forms, best first.
const (
	rankUpload = iota
	rankJSON
	rankMergePatch
	rankOtherJSON
	rankJSONPatchOrYAML
	rankNotJSON
)

// choose picks the form of a body that a model fills in best and a guard can see into.
// A mediaType other than "" is the operator's choice.
func choose(forms []*Body, mediaType string) (*Body, error) {
	if mediaType != "" {
		forms = formsOfType(forms, mediaType)
		if len(forms) == 0 {
			return nil, fmt.Errorf("it takes no %s body", mediaType)
		}
	}
	if len(forms) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(forms, func(a, b *Body) int { return a.rank() - b.rank() })
	best := forms[0]
	if best.Kind == FileBody && media.Essence(best.MediaType) == media.Multipart {
		return nil, errors.New("its multipart body names no fields")
	}
	if len(forms) > 1 && best.rank() == rankUpload && forms[1].standsInFor(best) {
		best.WithoutFiles = forms[1]
	}
	return best, nil
}

// formsOfType returns the forms that have a media type. For a kind of JSON that the document does not
// list, it returns the JSON forms under that type, since many documents call a merge patch plain JSON.
func formsOfType(forms []*Body, mediaType string) []*Body {
	var listed, retyped []*Body
	for _, form := range forms {
		if media.Essence(form.MediaType) == media.Essence(mediaType) {
			listed = append(listed, form)
		}
		if form.Kind == JSONBody && media.IsJSON(mediaType) && !media.IsJSONPatch(form.MediaType) {
			copied := *form
			copied.MediaType = mediaType
			retyped = append(retyped, &copied)
		}
	}
	if listed != nil {
		return listed
	}
	return retyped
}

func (b *Body) rank() int {
	essence := media.Essence(b.MediaType)
	switch {
	case b.hasFile():
		return rankUpload
	case b.Kind != JSONBody:
		// Within a kind, a type with a suffix such as +xml is a special case of one without.
		return rankNotJSON + 2*int(b.Kind) + strings.Count(essence, "+")
	case essence == media.JSON:
		return rankJSON
	case essence == "application/merge-patch+json":
		return rankMergePatch
	case media.IsJSONPatch(essence) || !media.IsJSON(essence):
		return rankJSONPatchOrYAML
	}
	return rankOtherJSON
}

// standsInFor reports whether b is plain JSON that has every field of an upload but its files.
func (b *Body) standsInFor(upload *Body) bool {
	if b.Kind != JSONBody || b.rank() > rankMergePatch {
		return false
	}
	for _, p := range upload.Schema.Shape().Properties {
		_, isInBoth := b.Schema.Shape().Property(p.Name)
		if !isInBoth && !upload.IsFile(p.Name, p.Schema) {
			return false
		}
	}
	return true
}
