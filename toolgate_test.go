package toolgate_test

import (
	"context"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

func TestLibraryKeepsTheGuards(t *testing.T) {
	r := rig.New(t, "  /beds/{id}: {get: {operationId: get}, delete: {operationId: clear}}", "  timeout: 1s\ntools: [{operation: get}, {operation: clear, confirm: true}]")
	var asked []string
	api := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/beds/panic":
			panic("hunter22")
		case "/beds/hang":
			<-r.Context().Done()
		}
		rig.JSON(200, `"`+r.Method+`"`)(w, r)
	})
	server, err := toolgate.Open(t.Context(), toolgate.Options{Profiles: []string{r.Profile()}, Env: r.LookUp, API: api, Confirm: func(_ context.Context, question string) bool {
		asked = append(asked, question)
		return !strings.Contains(question, "/beds/2")
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = server.Close() }()
	for _, tt := range [][3]string{{"clear", "1", `"DELETE"`}, {"clear", "2", "did not confirm"}, {"get", "..", "Refused"}, {"clear", "panic", "outcome is unknown"}, {"get", "hang", "api.timeout"}} {
		result, _ := server.Call(t.Context(), tt[0], map[string]string{"id": tt[1]})
		rig.Holds(t, result.Text, tt[2], "!hunter22")
	}
	if len(asked) != 3 || len(r.API.Take()) > 0 {
		t.Errorf("asked %q", asked)
	}

	client := rig.NewLines(t, func(in io.Reader, out io.Writer) error { return server.Serve(context.Background(), in, out) })
	client.Initialize()
	rig.Holds(t, client.Ask("tools/call", `{"name":"get","arguments":{"id":"1"}}`).String(), `\"GET\"`)

	own := mcp.NewServer(&mcp.Implementation{Name: "own"}, nil)
	server.AddTo(own)
	client = rig.NewLines(t, func(in io.Reader, out io.Writer) error {
		return own.Run(context.Background(), &mcp.IOTransport{Reader: io.NopCloser(in), Writer: out.(io.WriteCloser)})
	})
	client.Initialize()
	rig.Holds(t, client.Ask("tools/call", `{"name":"clear","arguments":{"id":"1"}}`).String(), "cannot ask")
}

// TestImportsGoOneWay holds the packages to the order of the stages.
func TestImportsGoOneWay(t *testing.T) {
	order := strings.Fields(`profiles version tuning disk origin browser media words plain jsontree memory jq field route overlay schema
		openapi redact credential/detect profile tool tool/tooltest files screen search secrecy store store/storetest audit telemetry
		credential access request gate upstream paging signature reply result restore policy budget confirm approval approval/page script script/sandbox lock gateway
		authserver authserver/authtest serve
		cli/setting cli/draft cli/check cli/report cli/install cli/pack cli/demo cli`)
	output, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./internal/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	const module = "github.com/toolgate-mcp/toolgate/"
	for line := range strings.Lines(strings.NewReplacer(module+"internal/", "./", module, "./").Replace(string(output))) {
		imports := strings.Fields(line)
		name := imports[0][2:]
		if strings.HasPrefix(name, "testkit") {
			continue
		}
		place := slices.Index(order, name)
		if place < 0 {
			t.Errorf("%s has no place in the order", name)
			continue
		}
		for _, imported := range imports[1:] {
			if own, isOwn := strings.CutPrefix(imported, "./"); isOwn && !slices.Contains(order[:place], own) {
				t.Errorf("%s imports %s, which does not come before it", name, imported)
			} else if strings.Contains(imported, "modelcontextprotocol") && name != "serve" {
				t.Errorf("%s imports the MCP SDK", name)
			}
		}
	}
}

func TestNoCodeNamesABuiltInProfile(t *testing.T) {
	// These are our own files in the library and the command, which leaves out the tests' helpers.
	const ownFiles = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`
	output, err := exec.Command("go", "list", "-deps", "-f", ownFiles, ".", "./cmd/...").Output()
	if err != nil || !strings.Contains(string(output), "gateway.go") {
		t.Fatalf("go list gave %s, %v", output, err)
	}
	for path := range strings.Lines(string(output)) {
		code, err := profile.Path(strings.TrimSpace(path)).Read()
		for _, name := range profile.BuiltIn() {
			if err != nil || strings.Contains(strings.ToLower(string(code)), name) {
				t.Errorf("%s names %s: %v", path, name, err)
			}
		}
	}
}
