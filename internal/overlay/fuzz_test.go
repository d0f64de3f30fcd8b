package overlay

import (
	"encoding/json"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// FuzzApply applies any overlay. The document stays JSON, one that matches nothing leaves it alone,
// and the overlay does the same to a second copy, as it must at a reload.
func FuzzApply(f *testing.F) {
	f.Add(`{target: $.paths.*.get, update: {tags: [b], x: {y: 1}}}, {target: $..x, update: {z: []}}`)
	f.Add(`{target: "$..[?@.name=='id' || length(@)>1]", remove: true}, {target: $.gone, update: 1}`)
	f.Add(`{target: $..get, copy: $.paths}, {target: "$..tags[-1:0:-1]", remove: true}`)
	const document = `{"paths":{"/a":{"get":{"tags":["a",1,null],"parameters":[{"name":"id"}]}},"/b":{"get":{}}}}`
	f.Fuzz(func(t *testing.T, actions string) {
		o, err := Parse("fix.yaml", []byte("overlay: 1.1.0\nactions: ["+actions+"]"))
		if err != nil {
			return
		}
		first, second := jsontree.MustParse(document), jsontree.MustParse(document)
		unmatched, err := o.Apply(first)
		if err != nil {
			return
		}
		applied := first.String()
		if !json.Valid([]byte(applied)) || (len(unmatched) == len(o.actions) && applied != document) {
			t.Fatalf("with %q unmatched, the document is %s", unmatched, applied)
		}
		if _, err := o.Apply(second); err != nil || second.String() != applied || first.String() != applied {
			t.Errorf("the first copy was %s, and the second is %s: %v", applied, second, err)
		}
	})
}
