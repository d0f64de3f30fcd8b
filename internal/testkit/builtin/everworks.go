package builtin

import (
	"path/filepath"
	"testing"

	"github.com/toolgate-mcp/toolgate"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// WorksKey is the API key in [WorksEnv].
const WorksKey = "ew_live_6b2f80d41c97"

// WorksEnv returns the variables that point ever-works at an API and a document.
func WorksEnv(t *testing.T, api *rig.API, document map[string]any) Env {
	t.Helper()
	return Env{
		"EVER_WORKS_API_KEY":           WorksKey,
		"EVER_WORKS_API_URL":           api.URL,
		"EVER_WORKS_OPENAPI_SPEC_PATH": Write(t, t.TempDir(), "openapi.json", Encode(t, document)),
	}
}

// OpenWorks serves ever-works with a document, in front of a new API.
func OpenWorks(t *testing.T, document map[string]any) Session {
	t.Helper()
	api := rig.NewAPI(t)
	return Open(t, api, toolgate.Options{Profiles: []string{"ever-works"}}, WorksEnv(t, api, document))
}

// ClosedFields returns the fields that would pass a gate of Ever Works, by tool, each with a value that the API takes.
func ClosedFields(t *testing.T) map[string]map[string]any {
	t.Helper()
	path := filepath.Join(testkit.Root(t), "profiles/testdata/closed-fields.json")
	return Decode[map[string]map[string]any](t, Read(t, path))
}
