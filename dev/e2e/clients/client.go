//go:build e2e && linux

package clients

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/testkit"
)

// ServerName is the name under which [Client.Install] adds a server.
const ServerName = "tracker"

// longestRun bounds one run of a client, on a busy machine.
const longestRun = 3 * time.Minute

// The clients that can be run, by their names for toolgate install.
const (
	ClaudeCode = "claude-code"
	Codex      = "codex"
	GeminiCLI  = "gemini-cli"
)

// Client is a real client, with a new home folder.
type Client struct {
	Home string
	// Env is the whole environment of the client and of toolgate install, as NAME=value.
	Env []string

	t    *testing.T
	name string
}

// New prepares a client. It must be called inside [Isolate].
func New(t *testing.T, name string) *Client {
	t.Helper()
	Toolgate(t)
	c := &Client{Home: t.TempDir(), t: t, name: name}
	path := filepath.Dir(testkit.Program(t, "node")) + ":/usr/bin:/bin"
	c.Env = []string{"HOME=" + c.Home, "PATH=" + path, "TMPDIR=" + t.TempDir()}
	switch name {
	case ClaudeCode:
		c.Env = append(c.Env, "ANTHROPIC_API_KEY=dummy", "ENABLE_TOOL_SEARCH=false",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	case Codex:
		// Codex gives its own models this limit. For one that it does not know, it cuts a result at 12,000 bytes.
		c.Write(".codex/config.toml", `tool_output_token_limit = 10000
check_for_update_on_startup = false
analytics = {enabled = false}
`)
	case GeminiCLI:
		c.Env = append(c.Env, "GEMINI_API_KEY=dummy", "GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true")
		c.Write(".gemini/settings.json", `{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}
}`)
	default:
		t.Fatalf("there is no client %s", name)
	}
	return c
}

// Write saves a file below the home folder, and returns its path. The file can be run.
func (c *Client) Write(name, text string) string {
	c.t.Helper()
	path := filepath.Join(c.Home, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		c.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		c.t.Fatal(err)
	}
	return path
}

// Install runs toolgate install for this client, with a profile and flags, or with --url.
func (c *Client) Install(args ...string) {
	c.t.Helper()
	c.run(c.command([]string{Toolgate(c.t), "install", c.name, "--name", ServerName}, args))
}

// Command returns the client's own program with these arguments, such as mcp login.
func (c *Client) Command(args ...string) *exec.Cmd {
	c.t.Helper()
	node := testkit.Program(c.t, "node")
	switch c.name {
	case ClaudeCode:
		processor := map[string]string{"amd64": "x64", "arm64": "arm64"}[runtime.GOARCH]
		return c.command([]string{testkit.NPM(c.t, "@anthropic-ai/claude-code-linux-"+processor+"/claude")}, args)
	case Codex:
		return c.command([]string{node, testkit.NPM(c.t, ".bin/codex")}, args)
	}
	return c.command([]string{node, testkit.NPM(c.t, ".bin/gemini")}, args)
}

// Converse runs the client with no person present and every tool allowed, while the model takes these steps.
// It returns the result that the model was shown for each.
func (c *Client) Converse(steps ...Step) []string {
	c.t.Helper()
	m := &model{t: c.t, steps: steps}
	var command *exec.Cmd
	switch c.name {
	case ClaudeCode:
		m.dialect = dialect{read: readMessages, write: writeMessage}
		command = c.Command("-p", "go", "--allowedTools", "mcp__"+ServerName)
		command.Env = append(command.Env, "ANTHROPIC_BASE_URL="+m.start())
	case Codex:
		m.dialect = dialect{read: readResponses, write: writeResponse}
		provider := fmt.Sprintf(`model_providers.mock={name="mock", wire_api="responses", base_url=%q}`, m.start())
		// This is full access, in which Codex answers by itself any form that has no fields.
		command = c.Command("exec", "--skip-git-repo-check", "--sandbox", "danger-full-access", "--model", "mock",
			"-c", provider, "-c", "model_provider=mock", "-c", "approval_policy=never",
			"-c", "mcp_servers."+ServerName+".default_tools_approval_mode=approve",
			"-c", "mcp_servers."+ServerName+".required=true", "go")
	case GeminiCLI:
		m.dialect = dialect{read: readContents, write: writeCandidate}
		command = c.Command("-m", "gemini-2.5-flash", "--yolo", "-p", "go")
		command.Env = append(command.Env, "GOOGLE_GEMINI_BASE_URL="+m.start())
	}
	output := c.run(command)
	results := m.shown()
	if len(results) != len(steps) {
		c.t.Fatalf("the model was shown %d results for %d calls: %.300q\n%s", len(results), len(steps), results, output)
	}
	return results
}

func (c *Client) command(program, args []string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(c.t.Context(), longestRun)
	c.t.Cleanup(cancel)
	line := slices.Concat(program, args)
	command := exec.CommandContext(ctx, line[0], line[1:]...)
	command.Dir = c.Home
	command.Env = slices.Clone(c.Env)
	command.WaitDelay = 5 * time.Second
	return command
}

func (c *Client) run(command *exec.Cmd) string {
	c.t.Helper()
	output, err := command.CombinedOutput()
	if err != nil {
		c.t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

// Browser sets BROWSER to a stand-in, and returns a channel that gets the first address that it is to open.
func (c *Client) Browser() <-chan string {
	c.t.Helper()
	opened := filepath.Join(c.Home, "opened")
	script := fmt.Sprintf("#!/bin/sh\nprintf %%s \"$1\" >'%[1]s.part' && mv '%[1]s.part' '%[1]s'\n", opened)
	c.Env = append(c.Env, "BROWSER="+c.Write("browser", script))
	addresses := make(chan string, 1)
	go func() {
		defer close(addresses)
		for c.t.Context().Err() == nil {
			if address, err := os.ReadFile(opened); err == nil {
				addresses <- string(address)
				return
			}
			time.Sleep(20 * time.Millisecond)
		}
	}()
	return addresses
}
