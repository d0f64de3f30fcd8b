package profiles_test

import (
	"bufio"
	"io"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/testkit/builtin"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// serveWorks runs the binary on a loopback port, and returns its MCP endpoint.
func serveWorks(t *testing.T, variables env) string {
	t.Helper()
	cmd := variables.Command(t, "serve", "ever-works", "--http", "127.0.0.1:0")
	log, err := cmd.StderrPipe()
	if err != nil {
		t.Fatal(err)
	} else if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has ended it
	var seen string
	for lines := bufio.NewScanner(log); lines.Scan(); seen += lines.Text() + "\n" {
		if url := regexp.MustCompile(`http://127\.0\.0\.1:\d+/mcp`).FindString(lines.Text()); url != "" {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return url
		}
	}
	t.Fatalf("the server did not start:\n%s", seen)
	return ""
}

// ask posts a lone message, with no session. An empty one is a GET.
func ask(t *testing.T, url, message string, headers env) (status int, body string) {
	t.Helper()
	method := http.MethodPost
	if message == "" {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(message))
	if err != nil {
		t.Fatal(err)
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	data, _ := io.ReadAll(reply.Body)
	return reply.StatusCode, string(data)
}

const (
	listTools = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	listWorks = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"list_works","arguments":{}}}`
)

func TestEverWorksAuthModes(t *testing.T) {
	const jwt = "callers.own.token"
	callers := []env{
		{},
		{"Authorization": "Bearer ew_live_another"},
		{"Authorization": "Bearer " + builtin.WorksKey},
		{"x-ever-works-jwt": jwt},
		{"Authorization": "Bearer " + builtin.WorksKey, "x-ever-works-jwt": jwt},
	}
	// What the API gets as x-api-key and Authorization, for each caller in turn.
	const nothing, key, own = "", builtin.WorksKey + "|", "|Bearer " + jwt
	a := rig.NewAPI(t)
	base := builtin.WorksEnv(t, a, ownDocument(t))
	for mode, want := range map[string][]string{
		"":               {nothing, nothing, key, nothing, own},
		"shared-key":     {nothing, nothing, key, nothing, own},
		"shared-key-jwt": {nothing, nothing, nothing, nothing, own},
		"per-user-jwt":   {nothing, nothing, nothing, own, own},
		"hybrid":         {nothing, nothing, key, own, own},
	} {
		t.Run("mode "+mode, func(t *testing.T) {
			variables := maps.Clone(base)
			variables["EVER_WORKS_MCP_AUTH_MODE"], variables["EVER_WORKS_SCOPE_SLUG"] = mode, "acme"
			url := serveWorks(t, variables)
			for i, headers := range callers {
				wantStatus := http.StatusOK
				if want[i] == nothing {
					wantStatus = http.StatusUnauthorized
				}
				for _, message := range []string{listTools, listWorks} {
					if status, body := ask(t, url, message, headers); status != wantStatus {
						t.Errorf("%v %s: got %d %.200s; want %d", headers, message, status, body, wantStatus)
					}
				}
				var got string
				for _, r := range a.Take() {
					got += r.Header.Get("x-api-key") + "|" + r.Header.Get("Authorization") + r.Header.Get("x-ever-works-jwt")
					rig.Holds(t, r.Header.Get("x-scope-slug"), "acme")
				}
				if got != want[i] {
					t.Errorf("%v: the API got %q; want %q", headers, got, want[i])
				}
			}
		})
	}
}

func TestEverWorksOverHTTP(t *testing.T) {
	variables := builtin.WorksEnv(t, rig.NewAPI(t), ownDocument(t))
	variables["MCP_TRANSPORT"], variables["EVER_WORKS_MCP_ALLOWED_ORIGINS"] = "streamable-http", "https://app.example, localhost:4000"
	url, bearer := serveWorks(t, variables), "Bearer "+builtin.WorksKey
	_, body := ask(t, url, listTools, env{"Authorization": bearer})
	listed := map[string]bool{}
	for _, tool := range builtin.Decode[struct {
		Result struct{ Tools []struct{ Name string } }
	}](t, body).Result.Tools {
		listed[tool.Name] = true
	}
	for _, entry := range loadWorks(t, nil).Tools {
		if !listed[entry.Name] {
			t.Errorf("%s is not listed", entry.Name)
		}
	}
	if status, body := ask(t, strings.TrimSuffix(url, "mcp")+"health", "", nil); status != http.StatusOK || strings.TrimSpace(body) != `{"status":"ok"}` {
		t.Errorf("/health: got %d %s", status, body)
	}
	for origin, want := range map[string]int{"https://app.example": 200, "http://localhost:4000": 200, "http://localhost:3000": 403} {
		if status, _ := ask(t, url, listTools, env{"Authorization": bearer, "Origin": origin}); status != want {
			t.Errorf("%s: got %d, want %d", origin, status, want)
		}
	}
}

func TestEverWorksAllowsItsAppByDefault(t *testing.T) {
	url := serveWorks(t, builtin.WorksEnv(t, rig.NewAPI(t), ownDocument(t)))
	for _, origin := range []string{"http://localhost:3000", "http://127.0.0.1:3000"} {
		if status, _ := ask(t, url, listTools, env{"Authorization": "Bearer " + builtin.WorksKey, "Origin": origin}); status != http.StatusOK {
			t.Errorf("%s: got %d", origin, status)
		}
	}
}

func TestEverWorksNeedsAKeyUnlessCallersBringTheirOwn(t *testing.T) {
	variables := builtin.WorksEnv(t, rig.NewAPI(t), ownDocument(t))
	variables["EVER_WORKS_API_KEY"] = " "
	for mode, want := range map[string]string{"": "EVER_WORKS_API_KEY", "hybrid": "EVER_WORKS_API_KEY", "shared-key-jwt": "EVER_WORKS_API_KEY", "open": "per-user-jwt"} {
		variables["EVER_WORKS_MCP_AUTH_MODE"] = mode
		if output, err := variables.Command(t, "serve", "ever-works").CombinedOutput(); err == nil || !strings.Contains(string(output), want) {
			t.Errorf("mode %q: got %v, %s; want a failure with %s", mode, err, output, want)
		}
	}
	delete(variables, "EVER_WORKS_API_KEY")
	variables["EVER_WORKS_MCP_AUTH_MODE"] = "per-user-jwt"
	if status, body := ask(t, serveWorks(t, variables), listWorks, env{"x-ever-works-jwt": "callers.own.token"}); status != http.StatusOK || strings.Contains(body, `"isError":true`) {
		t.Errorf("got %d %s", status, body)
	}
}

func TestEverWorksAddress(t *testing.T) {
	for want, variables := range map[string]env{
		"":             {"EVER_WORKS_MCP_PORT": "8080"},
		"0.0.0.0:3200": {"MCP_TRANSPORT": "streamable-http"},
		"0.0.0.0:8080": {"MCP_TRANSPORT": "streamable-http", "EVER_WORKS_MCP_PORT": "8080"},
	} {
		if got := loadWorks(t, variables).Server.HTTP; got != want {
			t.Errorf("%v: got %q, want %q", variables, got, want)
		}
	}
}
