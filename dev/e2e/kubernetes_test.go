//go:build e2e

package e2e

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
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
