//go:build e2e && unix

package e2e

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// printedBy runs a command that must succeed, and returns its standard output.
func printedBy(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var log strings.Builder
	cmd.Stderr = &log
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, output, &log)
	}
	return string(output)
}

func commandIn(t *testing.T, dir string, env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	return cmd
}

func readJSONFile(t *testing.T, name string) *jsontree.Node {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return jsontree.MustParse(string(data))
}

// packTracker packs a small profile with a toolgate, removes the profile, and returns its API and the files written.
func packTracker(t *testing.T, toolgate, kind string, flags ...string) (*rig.API, []string) {
	r := rig.New(t, "  /tasks: {$ref: tasks.yaml}\n", `  headers: {x-key: "${TRACKER_KEY}"}
version: 1.2.3
tools: [{name: list_tasks, operation: GET /tasks}]
package: {npm_name: "@example/tracker-mcp", registry_name: com.example/tracker, author: Example, license: MIT, keywords: [tasks],
  homepage: "https://example.com", repository: "https://example.com/tracker.git"}`)
	r.Write("tasks.yaml", "get: {}")
	r.API.Answer(rig.JSON(200, `[{"title": "Water the beans"}]`))
	written := printedBy(t, commandIn(t, r.Dir, nil, toolgate, append([]string{"pack", kind, "toolgate.yaml", "--out", t.TempDir()}, flags...)...))
	if err := os.RemoveAll(r.Dir); err != nil {
		t.Fatal(err)
	}
	return r.API, strings.Split(strings.TrimSpace(written), "\n")
}

// wantTrackerServed calls the packed tool with the official Go client.
func wantTrackerServed(t *testing.T, api *rig.API, server *exec.Cmd) {
	t.Helper()
	var log rig.Buffer
	server.Stderr = &log
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		t.Fatalf("%v\n%s", err, &log)
	}
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "list_tasks"})
	if err != nil {
		t.Fatalf("%v\n%s", err, &log)
	}
	rig.Holds(t, result.Content[0].(*mcp.TextContent).Text, "Water the beans")
	if sent := api.Take(); len(sent) != 1 || sent[0].Header.Get("X-Key") != "own-key" {
		t.Errorf("the API got %v", sent)
	}
	if err := session.Close(); err != nil {
		t.Errorf("the server ended with %v\n%s", err, &log)
	}
}

func TestBundlePassesTheOfficialTool(t *testing.T) {
	api, files := packTracker(t, testkit.Binary(t), "mcpb", "--privacy-policy", "https://example.com/privacy")
	bundle := filepath.Join(t.TempDir(), "with space")
	printedBy(t, npmProgram(t, "mcpb", "unpack", files[0], bundle))
	manifest := filepath.Join(bundle, "manifest.json")
	rig.Holds(t, printedBy(t, npmProgram(t, "mcpb", "validate", manifest)), "passes")

	host := strings.NewReplacer("${__dirname}", bundle, "${user_config.API}", api.URL, "${user_config.TRACKER_KEY}", "own-key")
	config := readJSONFile(t, manifest).Get("server", "mcp_config")
	server := commandIn(t, t.TempDir(), nil, host.Replace(config.Get("command").Text()))
	for _, arg := range config.Get("args").Texts() {
		server.Args = append(server.Args, host.Replace(arg))
	}
	for _, m := range config.Get("env").Fields() {
		server.Env = append(server.Env, m.Key+"="+host.Replace(m.Value.Text()))
	}
	wantTrackerServed(t, api, server)
}

func TestNPMPackagesServeThroughNPX(t *testing.T) {
	api, tarballs := packTracker(t, testkit.Binary(t), "npm")
	npm, npx := testkit.Program(t, "npm"), testkit.Program(t, "npx")
	env := []string{"HOME=" + t.TempDir(), "npm_config_offline=true", "npm_config_audit=false", "npm_config_update_notifier=false",
		"PATH=" + filepath.Dir(npm) + ":" + os.Getenv("PATH"), "API=" + api.URL, "TRACKER_KEY=own-key"}
	install := func(tarballs ...string) (project, launcher string) {
		project = t.TempDir()
		printedBy(t, commandIn(t, project, env, npm, append([]string{"install", "--prefix", project, "--ignore-scripts"}, tarballs...)...))
		return project, filepath.Join(project, "node_modules", ".bin", "tracker-mcp")
	}
	project, launcher := install(tarballs...)
	wantTrackerServed(t, api, commandIn(t, project, env, npx, "-y", "@example/tracker-mcp"))
	if manifest := readJSONFile(t, filepath.Join(project, "node_modules/@example/tracker-mcp/package.json")); manifest.Get("mcpName").Text() != "com.example/tracker" {
		t.Errorf("the registry would not find its name in %s", manifest)
	}

	wantFailure := func(cmd *exec.Cmd, want string) {
		t.Helper()
		var log strings.Builder
		cmd.Stderr = &log
		if output, _ := cmd.Output(); cmd.ProcessState.ExitCode() != 1 || len(output) > 0 || !strings.Contains(log.String(), want) {
			t.Errorf("got %v, %q on stdout and %q; want %q", cmd.ProcessState, output, &log, want)
		}
	}
	t.Run("the server's failure comes through", func(*testing.T) { wantFailure(commandIn(t, project, env, launcher, "--mode", "fast"), "fast") })
	t.Run("a missing build is explained", func(*testing.T) {
		project, launcher := install(tarballs[len(tarballs)-1])
		wantFailure(commandIn(t, project, env, launcher), "--omit=optional")
	})
	t.Run("a signal reaches the server", func(t *testing.T) {
		cmd := commandIn(t, project, env, launcher)
		in, _ := cmd.StdinPipe()
		out, _ := cmd.StdoutPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		fmt.Fprintln(in, `{"jsonrpc": "2.0", "id": 1, "method": "ping"}`)
		_, readErr := bufio.NewReader(out).ReadString('\n')
		// Node itself would end with the signal, and toolgate drains and ends with 0.
		if signalErr, waitErr := cmd.Process.Signal(syscall.SIGTERM), cmd.Wait(); readErr != nil || signalErr != nil || waitErr != nil {
			t.Errorf("reading: %v; signalling: %v; ending: %v", readErr, signalErr, waitErr)
		}
	})
}
