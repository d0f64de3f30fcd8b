//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/toolgate-mcp/toolgate/dev/services/kubernetes"
	"github.com/toolgate-mcp/toolgate/internal/approval"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

const (
	operatorAgentKey = "the-agents-key-for-the-rules-test"
	onCallKey        = "the-on-call-key-for-the-rules-test"
)

const janitorProfile = `name: janitor
api:
  url: ${KUBE_URL}
  spec_path: /openapi/v2
  tls: {ca: "${KUBE_CA}"}
  headers: {Authorization: "Bearer ${KUBE_TOKEN}"}
scripts: write
tools:
  - {name: list_config_maps, operation: "GET /api/v1/namespaces/{namespace}/configmaps"}
  - name: delete_config_map
    operation: DELETE /api/v1/namespaces/{namespace}/configmaps/{name}
    only: []
    lookup: {target: {operation: "GET /api/v1/namespaces/{namespace}/configmaps/{name}"}}
    rules: [{require: '$target.metadata.labels.stale == "true"', reason: Only stale ConfigMaps.}]
  - name: restart
    operation: PATCH /apis/apps/v1/namespaces/{namespace}/deployments/{name}
    body_type: application/merge-patch+json
    parameters: {spec: {in: body, type: object, required: true}}
    only: [spec.template.metadata.annotations.restartedAt]
    lookup: {target: {operation: "GET /apis/apps/v1/namespaces/{namespace}/deployments/{name}"}}
    rules: [{require: '.path.namespace == "dev"', else: approve, reason: This is not dev.}]
    ask: '"Restart \($target.metadata.name) in \(.path.namespace)"'
budgets: [{tools: [writes], max: 5, per: 1h}]
server:
  keys: [{name: agent, key: ` + operatorAgentKey + `}, {name: on-call, key: ` + onCallKey + `, approves: true}]
  approvals: {wait: 0s}
`

// runApprovals runs toolgate approvals with a key, and returns what it printed.
func runApprovals(t *testing.T, url, key string, args ...string) (string, error) {
	command := exec.CommandContext(t.Context(), testkit.Binary(t), append([]string{"approvals", "--url", url}, args...)...)
	command.Env = append(os.Environ(), "TOOLGATE_APPROVER_KEY="+key)
	output, err := command.CombinedOutput()
	return string(output), err
}

func openApprovals(t *testing.T, url string) (items []approval.Item) {
	t.Helper()
	output, err := runApprovals(t, url, onCallKey, "list", "--json")
	if err != nil || json.Unmarshal([]byte(output), &items) != nil {
		t.Fatalf("listing gave %v: %s", err, output)
	}
	return items
}

func TestRulesAndBudgetsHoldOnKubernetes(t *testing.T) {
	k := kubernetes.Start(t)
	for _, namespace := range []string{"dev", "prod"} {
		k.AddNamespace(t, namespace)
		k.API(t, "POST", "/apis/apps/v1/namespaces/"+namespace+"/deployments", json.RawMessage(`{"metadata":{"name":"web"},"spec":{
			"selector":{"matchLabels":{"app":"web"}},
			"template":{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"name":"web","image":"web"}]}}}}`), nil)
	}
	const configMaps = "/api/v1/namespaces/dev/configmaps"
	for i := range 6 {
		k.API(t, "POST", configMaps, json.RawMessage(fmt.Sprintf(`{"metadata":{"name":"old-%d","labels":{"stale":"true"}}}`, i)), nil)
	}
	k.API(t, "POST", configMaps, json.RawMessage(`{"metadata":{"name":"live"}}`), nil)
	staleLeft := func() int {
		_, reply := k.Try(t, "GET", configMaps+"?labelSelector=stale", nil)
		return bytes.Count(reply, []byte(`"name":"old-`))
	}
	generation := func(namespace string) int {
		var deployment struct{ Metadata struct{ Generation int } }
		k.API(t, "GET", "/apis/apps/v1/namespaces/"+namespace+"/deployments/web", nil, &deployment)
		return deployment.Metadata.Generation
	}

	env := []string{"KUBE_URL=" + k.URL, "KUBE_CA=" + k.CAFile, "KUBE_TOKEN=" + k.Token, "XDG_STATE_HOME=" + t.TempDir()}
	profile := saveInTemp(t, "toolgate.yaml", janitorProfile)
	server := startHTTPGateway(t, env, profile)
	agent := rawCaller{server.url, operatorAgentKey}
	remove := func(name string) toolAnswer {
		return agent.call(t, "delete_config_map", map[string]any{"namespace": "dev", "name": name})
	}
	restart := func(namespace string) map[string]any {
		return map[string]any{"namespace": namespace, "name": "web",
			"spec": json.RawMessage(`{"template":{"metadata":{"annotations":{"restartedAt":"2027-01-04T10:00:00Z"}}}}`)}
	}

	rig.Holds(t, remove("live").text(), "Only stale ConfigMaps.")
	for _, name := range []string{"missing", "old-0/../live", "live?labelSelector=stale", "LIVE"} {
		if answer := remove(name); !answer.IsError {
			t.Errorf("%s gave %s", name, answer.text())
		}
	}
	if answer := remove("old-0"); answer.IsError || staleLeft() != 5 {
		t.Errorf("%d are left after %s", staleLeft(), answer.text())
	}
	agent.succeed(t, "restart", restart("dev"))
	rig.Holds(t, agent.call(t, "restart", restart("prod")).text(), strings.TrimSuffix(server.url, "/mcp")+"/approvals")
	if dev, prod := generation("dev"), generation("prod"); dev != 2 || prod != 1 {
		t.Fatalf("the generations are %d in dev and %d in prod", dev, prod)
	}

	server.stop()
	server = startHTTPGateway(t, env, profile)
	agent.url = server.url
	items := openApprovals(t, server.url)
	if len(items) != 1 || items[0].Summary != "Restart web in prod" {
		t.Fatalf("after a restart, these wait: %+v", items)
	}
	if output, err := runApprovals(t, server.url, operatorAgentKey, "approve", items[0].ID); err == nil {
		t.Errorf("the agent's key approved: %s", output)
	}
	if output, err := runApprovals(t, server.url, onCallKey, "approve", items[0].ID); err != nil {
		t.Fatal(output)
	}
	agent.succeed(t, "restart", restart("prod"))
	if generation("prod") != 2 {
		t.Error("prod was not restarted")
	}

	// Three writes are spent, so a script gets two more.
	swept := agent.call(t, "run_write_script", map[string]any{"code": `
		const all = await tools.list_config_maps.all({namespace: "dev", limit: 2});
		const results = await Promise.allSettled(all.map(c => tools.delete_config_map({namespace: "dev", name: c.metadata.name})));
		return results.map(r => r.reason?.message ?? "deleted")`})
	rig.Holds(t, swept.text(), "Only stale ConfigMaps.", "budget of 5 calls per 1h", "room again")
	server.stop()
	agent.url = startHTTPGateway(t, env, profile).url
	rig.Holds(t, agent.call(t, "restart", restart("dev")).text(), "budget of 5 calls per 1h")
	if status, _ := k.Try(t, "GET", configMaps+"/live", nil); status != http.StatusOK || staleLeft() != 3 {
		t.Errorf("live answers %d, and %d stale ones are left, after %s", status, staleLeft(), swept.text())
	}
}

// replicaPair is two servers that share a real Redis, for the tracker of the page's tests.
type replicaPair struct {
	api           *rig.API
	first, second httpGateway
}

func startReplicaPair(t *testing.T) replicaPair {
	redis := &cluster{redisAddress: freeLoopbackAddress(t)}
	redis.startRedis(t)
	r := deploymentsRig(t, fmt.Sprintf(`budgets: [{tools: [refund], max: 7, per: 1h}]
server:
  keys: [{name: release-agent, key: %s}, {name: on-call, key: %s, approves: true}]
  store: redis://%s
  state_key: a-state-key-of-thirty-two-characters
  approvals: {wait: 0s}
`, operatorAgentKey, onCallKey, redis.redisAddress))
	env := []string{"API=" + r.API.URL}
	return replicaPair{api: r.API, first: startHTTPGateway(t, env, r.Profile()), second: startHTTPGateway(t, env, r.Profile())}
}

// race makes twenty identical calls at once, half on each replica.
func (p replicaPair) race(t *testing.T, tool string, arguments map[string]any) {
	var group sync.WaitGroup
	for i := range 20 {
		caller := rawCaller{[]httpGateway{p.first, p.second}[i%2].url, operatorAgentKey}
		group.Go(func() {
			if _, err := caller.send(t.Context(), tool, arguments, nil); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
}

func TestReplicasShareApprovalsAndBudgets(t *testing.T) {
	p := startReplicaPair(t)
	p.race(t, "delete_deployment", map[string]any{"id": "7"})
	items := openApprovals(t, p.second.url)
	if len(items) != 1 {
		t.Fatalf("twenty identical calls opened %d requests", len(items))
	}
	if output, err := runApprovals(t, p.second.url, onCallKey, "approve", items[0].ID); err != nil {
		t.Fatal(output)
	}
	p.race(t, "delete_deployment", map[string]any{"id": "7"})
	if got := writesTo(p.api); len(got) != 1 {
		t.Errorf("twenty repeats of an approved call sent %q", got)
	}
	p.race(t, "refund", map[string]any{"amount": 1})
	if got := writesTo(p.api); len(got) != 7 {
		t.Errorf("a budget of 7 let %d through", len(got))
	}
}
