//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// conformanceScenarios returns the scenarios that apply. The others need what no API's tool
// does (audio, sampling, completion, tasks, forms with fields), or a schema with references.
func conformanceScenarios(protocol string) []string {
	both := []string{
		"tools-list", "tools-call-simple-text", "tools-call-image", "tools-call-error",
		"resources-list", "resources-read-text", "resources-read-binary", "resources-templates-read",
		"prompts-list", "prompts-get-simple", "prompts-get-with-args",
		"dns-rebinding-protection", "server-sse-multiple-streams",
	}
	if protocol < "2026-07-28" {
		return append(both, "server-initialize", "ping")
	}
	return append(both, "server-stateless", "caching", "http-header-validation", "sep-2164-resource-not-found",
		"input-required-result-request-state", "input-required-result-tampered-state", "input-required-result-result-type",
		"input-required-result-missing-input-response", "input-required-result-unsupported-methods", "input-required-result-validate-input")
}

// conformanceExcuses returns the checks of those scenarios that cannot pass.
func conformanceExcuses() []string {
	return []string{
		// It needs a tool that asks for sampling.
		"sep-2575-server-rejects-undeclared-capability",
		// Both need a tool that changes the lists. Only a reload does.
		"sep-2575-server-sends-tools-list-changed-on-subscription",
		"sep-2575-server-sends-prompts-list-changed-on-subscription",
	}
}

func startFixturesAPI(t *testing.T) string {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /text", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Some text.") })
	mux.HandleFunc("POST /state", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "state-ok") })
	mux.HandleFunc("GET /items/{id}", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "Item ", r.PathValue("id")) })
	mux.HandleFunc("GET /failure", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "It broke.", http.StatusInternalServerError)
	})
	mux.HandleFunc("GET /image", func(w http.ResponseWriter, _ *http.Request) { _ = png.Encode(w, image.NewGray(image.Rect(0, 0, 2, 2))) })
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

type conformanceCheck struct{ ID, Status, ErrorMessage string }

func readConformanceChecks(t *testing.T, dir, scenario string) (checks []conformanceCheck) {
	paths, _ := filepath.Glob(filepath.Join(dir, "server-"+scenario+"-[0-9]*", "checks.json"))
	if len(paths) != 1 {
		t.Fatalf("the suite wrote %d reports", len(paths))
	}
	data, err := os.ReadFile(paths[0])
	if err == nil {
		err = json.Unmarshal(data, &checks)
	}
	if err != nil {
		t.Fatal(err)
	}
	return checks
}

func TestOfficialConformanceSuite(t *testing.T) {
	g := startHTTPGateway(t, []string{"FIXTURES_URL=" + startFixturesAPI(t)}, "testdata/conformance/toolgate.yaml")
	for _, protocol := range []string{"2026-07-28", "2025-11-25"} {
		t.Run(protocol, func(t *testing.T) {
			dir, passed := t.TempDir(), 0
			// Its exit status counts the scenarios that do not apply, so the reports decide.
			output, _ := npmProgram(t, "conformance", "server", "--url", g.url, "--requirements", protocol, "-o", dir).CombinedOutput()
			if reports, _ := os.ReadDir(dir); len(reports) == 0 {
				t.Fatalf("the suite did not run:\n%s", output)
			}
			for _, scenario := range conformanceScenarios(protocol) {
				t.Run(scenario, func(t *testing.T) {
					before := passed
					for _, check := range readConformanceChecks(t, dir, scenario) {
						if check.Status == "SUCCESS" {
							passed++
						} else if check.Status != "INFO" && !slices.Contains(conformanceExcuses(), check.ID) {
							t.Errorf("%s: %s: %s", check.Status, check.ID, check.ErrorMessage)
						}
					}
					if passed == before {
						t.Error("no check passed")
					}
				})
			}
			t.Logf("%d checks passed in %d scenarios", passed, len(conformanceScenarios(protocol)))
		})
	}
}
