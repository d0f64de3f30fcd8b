package profiles_test

import (
	"strings"

	"github.com/toolgate-mcp/toolgate"
	"github.com/toolgate-mcp/toolgate/internal/testkit/builtin"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

type (
	object = map[string]any
	env    = builtin.Env
)

// split returns what stands before a result's fence, and what stands inside it.
func split(result toolgate.Result) (lead, data string) {
	lead, _, _ = strings.Cut(result.Text, "<untrusted_api_response>")
	return strings.TrimSpace(lead), rig.Fenced(result.Text)
}

// target returns a request's path with its query.
func target(r rig.Request) string {
	if r.Query == "" {
		return r.Path
	}
	return r.Path + "?" + r.Query
}
