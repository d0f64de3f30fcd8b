package cli_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/cli"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

const sharedPaths = `
  /tasks:
    get: {operationId: listTasks}
    post: {operationId: createTask}
`

// environment runs commands that see these variables and no others.
type environment map[string]string

func (e environment) lookUp(name string) (string, bool) { value, isSet := e[name]; return value, isSet }

// run returns what a command printed, and fails the test unless it ends with this status.
func (e environment) run(t *testing.T, status int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, log rig.Buffer
	if got := cli.Run(t.Context(), args, cli.System{In: strings.NewReader(""), Out: &out, Err: &log, Env: e.lookUp}); got != status {
		t.Fatalf("%q ended with %d, want %d:\n%s%s", args, got, status, &out, &log)
	}
	return out.String(), log.String()
}

// start starts a server as a client does: in a folder of its own.
func (e environment) start(t *testing.T, args []string) *rig.Lines {
	t.Chdir(t.TempDir())
	client := rig.NewLines(t, func(in io.Reader, out io.Writer) error {
		var log rig.Buffer
		if cli.Run(context.Background(), args, cli.System{In: in, Out: out, Err: &log, Env: e.lookUp}) != 0 {
			return errors.New(log.String())
		}
		return nil
	})
	if client.Initialize() == nil {
		t.Fatalf("%q did not start: %v", args, <-client.Ended)
	}
	return client
}

func TestCompletionOffersWhatFits(t *testing.T) {
	for line, want := range map[string][]string{
		"ins":                     {"install\t"},
		"un":                      {"!unescape"},
		"install ":                {"claude-desktop\n", "gemini-cli\n", "!tamperlens"},
		"install cursor ":         {"tamperlens\n", "!gemini-cli"},
		"install cursor --scope ": {"user\nproject\n"},
		"pack ":                   {"agent-plugin\t", "registry\t", "mcpb\t", "npm\t"},
		"pack npm --":             {"--binary\t", "--out\t", "!--url"},
	} {
		out, _ := environment{}.run(t, 0, append([]string{"__complete"}, strings.Split(line, " ")...)...)
		rig.Holds(t, out, want...)
	}
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		script, _ := environment{}.run(t, 0, "completion", shell)
		rig.Holds(t, script, "toolgate", "__complete")
	}
}
