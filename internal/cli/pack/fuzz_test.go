package pack

import (
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// FuzzRewrite copies any YAML as a packed profile is copied. The copy holds the same values.
func FuzzRewrite(f *testing.F) {
	f.Add("a: &x {b: '1', c: 010, d: ~}\ne: {<<: *x, b: no} # c\n")
	f.Add("a: |+\n  x\n\nb: >-\n  y\n  z\nc: [!!str 1, \"\\u0085\", a b]\n")
	f.Fuzz(func(t *testing.T, text string) {
		const deepest = 20
		root, err := jsontree.ParseYAML([]byte(text))
		if err != nil {
			return
		}
		want, err := jsontree.FromYAML(root, len(text), deepest)
		if err != nil || want.Kind() != jsontree.Object {
			return
		}
		// Below a key, no key is an annotation that the copy drops.
		copied := visitor(func(scalar) {}).copy(root, []string{"tools"}, nil)
		written, err := yaml.Dump(copied, yaml.WithIndent(2), yaml.WithLineWidth(-1))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := jsontree.ParseFile(written, deepest); err != nil || !jsontree.Equal(got, want) {
			t.Errorf("%s is written as %q: %v", want, written, err)
		}
	})
}
