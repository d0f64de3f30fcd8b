//go:build e2e

package e2e

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/toolgate-mcp/toolgate/dev/services/kubernetes"
)

func TestKubernetesExampleProfileServes(t *testing.T) {
	manifest, err := os.ReadFile("../../deploy/kubernetes.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var configMap struct{ Data map[string]string }
	first, _, _ := strings.Cut(string(manifest), "\n---\n")
	if err := yaml.Unmarshal([]byte(first), &configMap); err != nil {
		t.Fatal(err)
	}
	const agentKey, metricsKey = "the-agents-own-key", "the-scrapers-own-key"
	api, store := startNotesAPI(t), &cluster{redisAddress: freeLoopbackAddress(t)}
	store.startRedis(t)
	server := startHTTPGateway(t, []string{"API_URL=" + api.url, "API_TOKEN=a-token-of-the-api", "STORE_URL=redis://" + store.redisAddress,
		"STATE_KEY=a-state-key-of-thirty-two-characters", "AGENT_KEY=" + agentKey, "METRICS_KEY=" + metricsKey},
		saveInTemp(t, "toolgate.yaml", configMap.Data["toolgate.yaml"]), "--set", "server.drain_delay=1ms")

	rawCaller{server.url, agentKey}.succeed(t, "get_note", map[string]any{"id": 1})
	server.awaitLog(t, `"caller":"key:agent","tool":"get_note"`)
	if _, err := (rawCaller{server.url, metricsKey}).send(t.Context(), "get_note", map[string]any{"id": 1}, nil); err == nil {
		t.Error("the key for metrics called a tool")
	}
	for _, tt := range []struct {
		path, key string
		want      int
	}{
		{"/health", "", http.StatusOK},
		{"/ready", "", http.StatusOK},
		{"/metrics", "", http.StatusUnauthorized},
		{"/metrics", agentKey, http.StatusForbidden},
		{"/metrics", metricsKey, http.StatusOK},
	} {
		request, _ := http.NewRequest(http.MethodGet, "http://"+server.address()+tt.path, nil)
		request.Header.Set("Authorization", "Bearer "+tt.key)
		response, err := oneShotClient().Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != tt.want {
			t.Errorf("%s with the key %q: got %d; want %d", tt.path, tt.key, response.StatusCode, tt.want)
		}
	}
}

func TestKubernetesAcceptsTheExample(t *testing.T) {
	manifest, err := os.ReadFile("../../deploy/kubernetes.yaml")
	if err != nil {
		t.Fatal(err)
	}
	k := kubernetes.Start(t)
	// The namespace admits only pods that meet the strictest of the Pod Security Standards.
	k.API(t, http.MethodPost, "/api/v1/namespaces", map[string]any{"metadata": map[string]any{
		"name": "example", "labels": map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}, nil)
	create := func(apiVersion, kind string, object any) {
		group := "/apis/" + apiVersion
		if apiVersion == "v1" {
			group = "/api/v1"
		}
		k.API(t, http.MethodPost, group+"/namespaces/example/"+strings.ToLower(kind)+"s?fieldValidation=Strict", object, nil)
	}
	for text := range strings.SplitSeq(string(manifest), "\n---\n") {
		var object map[string]any
		if err := yaml.Unmarshal([]byte(text), &object); err != nil {
			t.Fatal(err)
		}
		create(object["apiVersion"].(string), object["kind"].(string), object)
	}
	// The cluster has no controller to make the Deployment's pods, so the test makes one.
	var deployment struct {
		Spec struct{ Template struct{ Spec any } }
	}
	k.API(t, http.MethodGet, "/apis/apps/v1/namespaces/example/deployments/toolgate", nil, &deployment)
	create("v1", "Pod", map[string]any{"metadata": map[string]any{"name": "one"}, "spec": deployment.Spec.Template.Spec})
}
