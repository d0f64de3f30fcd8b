package profiles_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate"
	"github.com/toolgate-mcp/toolgate/internal/testkit/builtin"
)

// TestToolListsMatchTheirSnapshots shows any change to what a built-in profile offers as a diff to review.
func TestToolListsMatchTheirSnapshots(t *testing.T) {
	for name, server := range map[string]*toolgate.Server{
		"ever-works": builtin.OpenWorks(t, ownDocument(t)).Server,
		"tamperlens": openLens(t, nil).Server,
	} {
		var list strings.Builder
		for _, tool := range server.Tools() {
			if tool.Route == "" { // toolgate's own tools are not the profile's to define
				fmt.Fprintf(&list, "%s\n", tool.Name)
				continue
			}
			sortedSchema := builtin.Encode(t, builtin.Decode[object](t, tool.InputSchema))
			fmt.Fprintf(&list, "%s %s\n\t%s\n\t%s\n", tool.Name, tool.Route, tool.Description, sortedSchema)
		}
		if *update {
			builtin.Write(t, "testdata", name+".snap", list.String())
		}
		if builtin.Read(t, "testdata/"+name+".snap") != list.String() {
			t.Errorf("the tools of %s have changed; run go test ./profiles -update, and review the diff", name)
		}
	}
}
