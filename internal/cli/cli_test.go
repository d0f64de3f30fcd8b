package cli_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/cli"
	"github.com/toolgate-mcp/toolgate/internal/script/sandbox"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

const notePaths = `
  /notes:
    get: {operationId: listNotes, summary: Lists notes}
    post: {operationId: addNote, requestBody: {content: {application/json: {schema: {properties: {text: {type: string}}}}}}}
`

// typed runs a command line, and returns its status, output and log in one text.
func typed(t *testing.T, r *rig.Rig, input string, args ...string) string {
	var out, log rig.Buffer
	status := cli.Run(t.Context(), args, cli.System{In: strings.NewReader(input), Out: &out, Err: &log, Env: r.LookUp})
	return fmt.Sprintf("status %d\nout: %s\nlog: %s", status, out.String(), log.String())
}

func TestCommands(t *testing.T) {
	r := rig.New(t, notePaths, "  headers: {x-key: '${KEY}'}\ntools: [{operation: listNotes}, {operation: addNote, confirm: true}]")
	spec := []string{"--spec", filepath.Join(r.Dir, "openapi.yaml"), "--base-url", r.API.URL}
	for _, tt := range []struct {
		args  []string
		input string
		want  []string
		sent  int
	}{
		{[]string{"tools", r.Profile()}, "", []string{"status 0", "list_notes  GET /notes", "2 tools"}, 0},
		{append([]string{"tools"}, spec...), "", []string{"!add_note", "1 operations that write were left out"}, 0},
		{[]string{"call", r.Profile(), "list_notes"}, "", []string{"status 1", "toolgate.yaml:5", "KEY"}, 0},
		{append([]string{"call", "list_notes"}, spec...), "", []string{"status 0\nout: <untrusted_api_response>\n{}"}, 1},
		{append([]string{"call", "add_note", "-", "--all"}, spec...), "\uFEFF{\"text\":\"a\"}\r\n", []string{"status 0"}, 1},
		{append([]string{"call", "add_note", `{"text":`, "--all"}, spec...), "", []string{"status 1", "not valid JSON"}, 0},
		{append([]string{"call", "add_note", `{"text":"a"}`, "--all", "--dry-run", "--header", "Authorization: token 5f1c9a7e20d4", "--header", "X-Org: acme"}, spec...), "",
			[]string{"status 0", "POST " + r.API.URL + "/notes", "Authorization: [toolgate:redacted]", "X-Org: acme", `{"text":"a"}`, "!5f1c"}, 0},
		{append([]string{"call", "list_notes", "--header", "Bearer 5f1c9a7e20d4"}, spec...), "", []string{"status 1", "a name and a colon", "!5f1c"}, 0},
		{[]string{"call", r.Profile(), "add_note", "--set", "api.headers.x-key=k"}, "y\n", []string{"status 1", "a person must confirm"}, 0},
		{[]string{"serve"}, "", []string{"status 1", "--spec"}, 0},
		{[]string{"serve", "--spec", "nope.json"}, "", []string{"status 1\nout: \nlog: toolgate: the document cannot be read", "nope.json"}, 0},
		{append([]string{"serve", "--http", "0.0.0.0:0"}, spec...), "", []string{"status 1", "TOOLGATE_KEY"}, 0},
		{append([]string{"serve", "--mode", "lst"}, spec...), "", []string{"status 1", "auto, list or search"}, 0},
		{[]string{"serve", "--nope"}, "", []string{"status 1", "toolgate serve --help"}, 0},
		{[]string{"completion", "nope"}, "", []string{"status 1", "nope"}, 0},
		{[]string{"docs", r.Profile(), "--out", r.Profile()}, "", []string{"status 1", "another name"}, 0},
		{[]string{"demo"}, "", []string{"status 0", "people only", `"apiKey":"[toolgate:redacted]"`, `"name":"plan.txt"`, `"Sow beans (agent)"`, `The person approves "Delete task 2"`, "claude mcp add"}, 0},
		{append([]string{"call", "run_read_script", `{"code":"return [await tools.list_notes(), 6*7]"}`}, spec...), "", []string{"status 0", "[{},42]"}, 1},
		{[]string{"--version"}, "", []string{"status 0", "toolgate version"}, 0},
	} {
		if rig.Holds(t, typed(t, r, tt.input, tt.args...), tt.want...); len(r.API.Take()) != tt.sent {
			t.Errorf("%v did not send %d requests", tt.args, tt.sent)
		}
	}
	var tools []struct{ Name, Method string }
	_, listing, _ := strings.Cut(typed(t, r, "", "tools", r.Profile(), "--json"), "out: ")
	if err := json.NewDecoder(strings.NewReader(listing)).Decode(&tools); err != nil || fmt.Sprint(tools) != "[{list_notes GET} {add_note POST}]" {
		t.Error(tools, err)
	}
}

func TestABlankFlagSwitchesNothingOff(t *testing.T) {
	r := rig.New(t, notePaths, "tools: [match: {}]")
	for _, flag := range []string{"--lock", "--groups", "--mode", "--audit", "--overlay", "--base-url", "--set"} {
		for _, blank := range []string{"", " \t"} {
			for _, command := range [][]string{{"serve", r.Profile()}, {"call", r.Profile(), "add_note"}} {
				rig.Holds(t, typed(t, r, "", append(command, flag, blank)...), "status 1", flag+" has a blank value")
			}
		}
	}
	rig.Holds(t, typed(t, r, "", "check", r.Profile(), "--lock="), "status 1", "--lock has a blank value")
	rig.Holds(t, typed(t, r, "", "serve", r.Profile(), "--groups", ","), "status 1", "blank name")
	rig.Holds(t, typed(t, r, "", "serve", r.Profile(), "--http", ""), "status 1", "--http has a blank value")
	rig.Holds(t, typed(t, r, "", "serve", r.Profile(), "--read-only="), "status 1", "read-only")
	if sent := r.API.Take(); sent != nil {
		t.Errorf("the API got %v", sent)
	}
}

func TestSignals(t *testing.T) {
	r := rig.New(t, notePaths, "tools: [{operation: listNotes}]")
	server := exec.Command(testkit.Binary(t), "serve", r.Profile(), "--http", "0")
	var out rig.Buffer
	server.Env, server.Stdout = []string{"API=" + r.API.URL}, &out
	log := bufio.NewScanner(must(server.StderrPipe()))
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	kill := func() { _ = server.Process.Kill() }
	defer kill()
	defer time.AfterFunc(time.Minute, kill).Stop()
	waitFor := func(text string) {
		for log.Scan() {
			if strings.Contains(log.Text(), text) {
				return
			}
		}
		t.Fatalf("the log ended without %q", text)
	}
	waitFor("tools=1")
	r.SetProfile("tools: [{match: {}}]")
	if err := server.Process.Signal(syscall.SIGHUP); err != nil {
		t.Skip("no signals here:", err)
	}
	waitFor("tools=2")
	_ = server.Process.Signal(syscall.SIGTERM)
	if err := server.Wait(); err != nil || out.String() != "" {
		t.Errorf("it ended with %v, and the output %q", err, out.String())
	}
}

func TestAWriteOutlivesAClientThatExits(t *testing.T) {
	r := rig.New(t, notePaths, "server: {audit: audit.jsonl}\ntools: [{match: {}}]")
	server := exec.Command(testkit.Binary(t), "serve", r.Profile())
	server.Env = []string{"API=" + r.API.URL}
	in, out := must(server.StdinPipe()), must(server.StdoutPipe())
	writing, left := make(chan struct{}), make(chan struct{})
	r.API.Answer(func(w http.ResponseWriter, req *http.Request) {
		if req.Method == "POST" {
			close(writing)
			defer time.Sleep(200 * time.Millisecond) // the read's answer meets the closed pipe first
		}
		<-left
		rig.JSON(200, "{}")(w, req)
	})
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(in, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"list_notes"}}
{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"add_note"}}
`)
	<-writing
	_, _ = in.Close(), out.Close()
	close(left)
	if err := server.Wait(); err != nil {
		t.Error(err)
	}
	rig.Holds(t, string(must(os.ReadFile(filepath.Join(r.Dir, "audit.jsonl")))), "sending", "!unknown", "!failed")
}

func TestALaterCallReadsOnFromAHandle(t *testing.T) {
	r := rig.New(t, notePaths, "tools: [{operation: addNote}]\nlimits: {result_chars: 2000}")
	r.API.Answer(rig.JSON(http.StatusOK, `[`+strings.Repeat(`"a note",`, 1000)+`"the last note"]`))
	first := typed(t, r, "", "call", r.Profile(), "add_note")
	handle := regexp.MustCompile(`"handle":"\w+"`).FindString(first)
	rest := typed(t, r, "", "call", r.Profile(), "read_result", `{`+handle+`,"search":"last"}`)
	rig.Holds(t, rest, "status 0", "the last note")
	if sent := r.API.Take(); len(sent) != 1 {
		t.Errorf("the API got %v", sent)
	}
}

func TestServeFailsIfItsInputEndsBeforeADocumentLoads(t *testing.T) {
	const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25",` +
		`"capabilities":{},"clientInfo":{"name":"test","version":"1"}}}` + "\n"
	r := rig.New(t, notePaths, "")
	for _, status := range []int{http.StatusNotFound, http.StatusServiceUnavailable} {
		r.API.Answer(rig.JSON(status, "{}"))
		for _, input := range []string{"", initialize} {
			got := typed(t, r, input, "serve", "--spec", r.API.URL+"/openapi.json")
			rig.Holds(t, got, "status 1", "toolgate: the document", fmt.Sprint(status))
		}
	}
}
