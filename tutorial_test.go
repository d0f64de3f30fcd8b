package toolgate_test

import (
	"bufio"
	"encoding/json"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/internal/testkit"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// The sample API as the pages start it.
const (
	sampleKey     = "tutorial-key-1234"
	sampleAddress = "127.0.0.1:8080"
)

// TestMain also stands in for the browser in which toolgate opens its approvals page.
func TestMain(m *testing.M) {
	if page, ticket, isLink := strings.Cut(os.Args[len(os.Args)-1], "#ticket="); isLink {
		approveFirstRequest(page, ticket)
		return
	}
	os.Exit(m.Run())
}

func approveFirstRequest(page, ticket string) {
	var opened struct{ Session string }
	askPage("POST", page+"/session", ticket, "", &opened)
	var requests []struct{ ID string }
	askPage("GET", page, opened.Session, "", &requests)
	askPage("POST", page+"/"+requests[0].ID, opened.Session, `{"decision":"approve"}`, new(any))
}

func askPage(method, url, secret, body string, answer any) {
	request, _ := http.NewRequest(method, url, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+secret)
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		log.Fatal(err)
	}
	_ = json.NewDecoder(reply.Body).Decode(answer)
	_ = reply.Body.Close()
}

// terminal is a new user's: an empty folder and home, toolgate on the PATH, and the sample API on a free port.
type terminal struct {
	t       *testing.T
	dir     string
	env     []string
	address string
}

func newTerminal(t *testing.T) *terminal {
	t.Helper()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the pages' commands need a POSIX shell")
	}
	binary := testkit.Binary(t)
	browser, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	api := exec.CommandContext(t.Context(), binary, "demo", "--api", "0")
	api.Env = []string{"DEMO_KEY=" + sampleKey}
	out, _ := api.StdoutPipe()
	if err := api.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = api.Wait() })
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Dir(binary) + string(os.PathListSeparator) + os.Getenv("PATH")
	return &terminal{
		t:       t,
		dir:     t.TempDir(),
		env:     []string{"PATH=" + path, "HOME=" + t.TempDir(), "BROWSER=" + browser},
		address: regexp.MustCompile(`127[\d.:]+`).FindString(line),
	}
}

// run runs a command line, and returns all that it printed. A refusal fails its command, so the status is ignored.
func (term *terminal) run(line string) string {
	if variable, isExport := strings.CutPrefix(line, "export "); isExport {
		term.env = append(term.env, variable)
		return ""
	}
	command := exec.CommandContext(term.t.Context(), "sh", "-c", line)
	command.Dir = term.dir
	command.Env = term.env
	output, _ := command.CombinedOutput()
	return string(output)
}

// follow does what a page says. A yaml block that starts with a file's name is saved. Each command
// of a console block is run, and must print what follows it, where "…" stands for any text in a line.
func (term *terminal) follow(page string) {
	text := strings.ReplaceAll(readFile(term.t, page), sampleAddress, term.address)
	blocks := regexp.MustCompile("(?s)```(?:yaml\n(# (\\S+)\n.*?)|console\n(.*?))```")
	for _, block := range blocks.FindAllStringSubmatch(text, -1) {
		if content, name := block[1], block[2]; name != "" {
			term.save(name, content)
		}
		for _, step := range regexp.MustCompile(`(?m)^\$ `).Split(block[3], -1)[1:] {
			line, shown, _ := strings.Cut(step, "\n")
			want := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(shown), "…", ".*") + "$")
			if got := term.run(line); !want.MatchString(got) {
				term.t.Errorf("%s: %s\nprints:\n%s\nbut the page shows:\n%s", page, line, got, shown)
			}
		}
	}
}

func (term *terminal) save(name, content string) {
	if err := os.WriteFile(filepath.Join(term.dir, name), []byte(content), 0o600); err != nil {
		term.t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func TestTutorial(t *testing.T) {
	rig.Holds(t, readFile(t, "docs/tutorial.md"), "DEMO_KEY="+sampleKey+" toolgate demo --api 8080")
	term := newTerminal(t)
	term.follow("docs/tutorial.md")

	// Start the server as a client would, from the entry that was installed.
	var settings struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
		}
	}
	if err := json.Unmarshal([]byte(readFile(t, filepath.Join(term.dir, ".mcp.json"))), &settings); err != nil {
		t.Fatal(err)
	}
	entry := settings.MCPServers["task-tracker"]
	server := exec.Command(entry.Command, entry.Args...)
	server.Env = term.env
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = session.Close() }()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "list_tasks"})
	if err != nil {
		t.Fatal(err)
	}
	rig.Holds(t, result.Content[0].(*mcp.TextContent).Text, "Order seed potatoes", "!Sow beans", "!tractor")
}

func TestTroubleshooting(t *testing.T) {
	term := newTerminal(t)
	term.run("export DEMO_KEY=" + sampleKey)
	term.follow("docs/troubleshooting.md")
}
