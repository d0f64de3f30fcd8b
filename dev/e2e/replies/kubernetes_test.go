//go:build e2e

// Package replies checks streams, cursors and noisy fields against a real kube-apiserver.
package replies

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/toolgate-mcp/toolgate/dev/services/kubernetes"
	"github.com/toolgate-mcp/toolgate/internal/script/sandbox"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

func TestKubernetesLists(t *testing.T) {
	const count = 60
	cluster := kubernetes.Start(t)
	cluster.AddNamespace(t, "beds")
	for i := range count {
		configMap := map[string]any{"metadata": map[string]any{"name": fmt.Sprintf("bed-%02d", i)}, "data": map[string]any{"rows": "3"}}
		cluster.API(t, "POST", "/api/v1/namespaces/beds/configmaps", configMap, nil)
	}
	r := rig.New(t, "", "")
	r.Write("toolgate.yaml", fmt.Sprintf(`name: cluster
api: {spec: %q, url: %q, tls: {ca: %q}, headers: {Authorization: "Bearer ${TOKEN}"}}
mode: search
noise: [managedFields]
server: {rate: 0}
tools: [{name: list, operation: "GET /api/v1/namespaces/{namespace}/configmaps"}]
`, cluster.Spec(), cluster.URL, cluster.CAFile))
	r.Env["TOKEN"] = cluster.Token
	r.Open()
	list := func(arguments, more string) string {
		return r.Call("call_read_tool", `{"name":"list","arguments":{"namespace":"beds"`+arguments+`}`+more+`}`).Text
	}

	t.Run("fields keep the cursor, and the notes lead through every page", func(t *testing.T) {
		var names []string
		for next := ""; ; {
			text := list(`,"limit":7`+next, `,"fields":["metadata.name"]`)
			names = append(names, regexp.MustCompile(`bed-\d\d`).FindAllString(text, -1)...)
			_, changes, hasNext := strings.Cut(text, "repeat the call with {")
			if !hasNext {
				break
			}
			rig.Holds(t, rig.Fenced(text), `"continue":"`, `"remainingItemCount":`)
			next = "," + strings.TrimSuffix(changes, "}")
		}
		if len(names) != count || names[count-1] != "bed-59" {
			t.Errorf("got %v", names)
		}
	})
	t.Run("a script gets all", func(t *testing.T) {
		code := `{"code":"return (await tools.list.all({namespace: 'beds', limit: 7})).length"}`
		rig.Holds(t, r.Call("run_read_script", code).Text, "\n60\n")
	})
	t.Run("noise is left out", func(t *testing.T) {
		rig.Holds(t, list(`,"limit":1`, ""), "bed-00", "!fieldsV1", "Left out unless asked for: managedFields")
	})
	t.Run("a watch gives what has arrived", func(t *testing.T) {
		started := time.Now()
		text := list(`,"watch":true`, `,"fields":["type","object.metadata.name"]`)
		rig.Holds(t, text, "of quiet", `[{"type":"ADDED","object":{"metadata":{"name":"bed-`, "bed-59")
		if took := time.Since(started); took > 9*time.Second {
			t.Errorf("it took %s", took)
		}
	})
	t.Run("a watch of nothing ends too", func(t *testing.T) {
		rig.Holds(t, list(`,"watch":true,"labelSelector":"no=such"`, ""), "nothing had arrived after 9s")
	})
}
