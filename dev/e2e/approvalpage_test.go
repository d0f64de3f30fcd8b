//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/internal/testkit"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// deploymentsRig is an API whose edits and deletions need approval.
func deploymentsRig(t *testing.T, more string) *rig.Rig {
	r := rig.New(t, `
  /deployments/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get: {operationId: getDeployment}
    delete: {operationId: deleteDeployment}
    patch:
      operationId: editDeployment
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {replicas: {type: integer}, image: {type: string}, note: {type: string}}}
  /refunds:
    post:
      operationId: refund
      requestBody: {content: {application/json: {schema: {type: object, properties: {amount: {type: number}}}}}}
`, `tools:
  - operation: editDeployment
    lookup: &target {target: {operation: getDeployment}}
    rules: [{require: '$target.stage != "prod"', else: approve, reason: This deployment is in production.}]
    ask: '"Change \($target.name)"'
  - {operation: deleteDeployment, lookup: *target, ask: '"Delete \($target.name)"', approve: true}
  - operation: refund
`+more)
	names := map[string]string{"41": "checkout-api", "17": "legacy-reports", "66": "<img src=x onerror=alert(1)>\u202e"}
	r.API.Answer(func(w http.ResponseWriter, request *http.Request) {
		name := names[strings.TrimPrefix(request.URL.Path, "/deployments/")]
		rig.JSON(200, `{"name":"`+name+`","stage":"prod","replicas":3,"image":"checkout:1.8.2"}`)(w, request)
	})
	return r
}

func writesTo(api *rig.API) (writes []string) {
	for _, request := range api.Take() {
		if request.Method != http.MethodGet {
			writes = append(writes, request.Method+" "+request.Path)
		}
	}
	return writes
}

// approvalsTab is the approvals page in Chromium.
type approvalsTab struct{ *browser }

func (a approvalsTab) visit(url string) {
	a.ask("Page.navigate", map[string]any{"url": url}, nil)
	a.await(`document.title.endsWith("Approvals") && document.readyState === "complete"`)
}

func (a approvalsTab) await(condition string) {
	a.t.Helper()
	waitUntil(a.t, condition, func() bool { return a.value("Boolean("+condition+")") == "true" })
}

func (a approvalsTab) awaitCards(count int) {
	a.t.Helper()
	a.await(`!document.querySelector("#queue").hidden && document.querySelectorAll("#open > li").length === ` + strconv.Itoa(count))
}

func (a approvalsTab) look(name string, width, height int, scheme string) {
	a.ask("Emulation.setDeviceMetricsOverride", map[string]any{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}, nil)
	a.ask("Emulation.setEmulatedMedia", map[string]any{"features": []map[string]string{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
	a.screenshot(name)
	a.want("document.documentElement.scrollWidth <= innerWidth", "true")
}

// typeAndEnter uses the keyboard on whatever has the focus.
func (a approvalsTab) typeAndEnter(text string) {
	if text != "" {
		a.ask("Input.insertText", map[string]any{"text": text}, nil)
	}
	for _, kind := range []string{"keyDown", "keyUp"} {
		a.ask("Input.dispatchKeyEvent", map[string]any{"type": kind, "key": "Enter", "text": "\r", "windowsVirtualKeyCode": 13}, nil)
	}
}

func (a approvalsTab) press(selector string) {
	a.value(fmt.Sprintf("document.querySelector(%q).focus()", selector))
	a.typeAndEnter("")
}

func TestApprovalsPageOverHTTP(t *testing.T) {
	p := startReplicaPair(t)
	agent := rawCaller{p.first.url, operatorAgentKey}
	edit := map[string]any{"id": "41", "replicas": 6, "image": "checkout:1.9.0"}
	remove := func(id string) toolAnswer { return agent.call(t, "delete_deployment", map[string]any{"id": id}) }
	agent.call(t, "edit_deployment", edit)

	// The requests are made on one replica, and decided on the other.
	tab := approvalsTab{startBrowser(t)}
	tab.visit(strings.TrimSuffix(p.second.url, "/mcp") + "/approvals")
	tab.await(`document.activeElement.id === "key"`)
	tab.typeAndEnter(operatorAgentKey)
	tab.await(`document.querySelector("#problem").textContent.includes("approves: true")`)
	tab.look("sign-in", 390, 640, "light")
	tab.typeAndEnter(onCallKey)
	tab.awaitCards(1)
	tab.look("one", 860, 540, "light")
	tab.want(`[...document.querySelectorAll("#open td")].map(cell => cell.textContent).join(" ")`,
		`"image \"checkout:1.8.2\" \"checkout:1.9.0\" replicas 3 6"`)

	remove("17")
	remove("66")
	tab.awaitCards(3)
	tab.want(`document.querySelector("#open img")`, "null")
	tab.want(`document.querySelector("#open > li:last-child h2").textContent.endsWith("onerror=alert(1)>\\u202e")`, "true")
	tab.look("phone", 390, 1100, "dark")

	tab.press("#open > li:last-child .reject")
	tab.await(`document.activeElement.id === "note"`)
	tab.look("rejecting", 390, 700, "light")
	tab.typeAndEnter("That one is not ours.")
	tab.awaitCards(2)
	tab.value(`document.querySelector("#pick-all").click()`)
	tab.look("desktop", 1100, 900, "light")
	tab.press("#approve-picked")
	tab.awaitCards(0)
	tab.await(`document.querySelectorAll("#recent > li").length === 3`)
	tab.look("decided", 390, 640, "dark")

	rig.Holds(t, remove("66").text(), "That one is not ours.")
	remove("17")
	agent.succeed(t, "edit_deployment", edit)
	if got := strings.Join(writesTo(p.api), ", "); got != "DELETE /deployments/17, PATCH /deployments/41" {
		t.Errorf("the API got %s", got)
	}
	for _, event := range tab.eventsWith("Network.requestWillBeSent\"") {
		if !strings.Contains(event, `"url":"http://`+p.second.address()) && !strings.Contains(event, `"url":"data:`) {
			t.Errorf("the page loaded from elsewhere: %s", event)
		}
	}
	if faults := append(tab.eventsWith("Runtime.exceptionThrown"), tab.eventsWith(`"source":"security"`)...); faults != nil {
		t.Errorf("the page had faults: %s", faults)
	}
}

// browserStandIn returns a program for BROWSER, and a function that waits for the address that it was given.
func browserStandIn(t *testing.T) (program string, opened func() string) {
	file := filepath.Join(t.TempDir(), "opened")
	program = saveInTemp(t, "browser", fmt.Sprintf("#!/bin/sh\necho \"$1\" >%q\n", file))
	if err := os.Chmod(program, 0o700); err != nil {
		t.Fatal(err)
	}
	return program, func() (address string) {
		waitUntil(t, "the browser is opened", func() bool {
			data, _ := os.ReadFile(file)
			address = string(data)
			return strings.HasSuffix(address, "\n")
		})
		return strings.TrimSpace(address)
	}
}

func TestApprovalsPageOnStdio(t *testing.T) {
	r := deploymentsRig(t, "server: {approvals: {wait: 0s}, log_level: debug}\n")
	program, opened := browserStandIn(t)
	var log rig.Buffer
	command := exec.Command(testkit.Binary(t), "serve", r.Profile())
	command.Env = append(os.Environ(), "API="+r.API.URL, "BROWSER="+program, "XDG_STATE_HOME="+t.TempDir())
	command.Stderr = &log
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: command}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = session.Close() }()
	remove := func(id string) string {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "delete_deployment", Arguments: map[string]any{"id": id}})
		if err != nil {
			t.Fatal(err)
		}
		return result.Content[0].(*mcp.TextContent).Text
	}

	told := remove("17") + remove("41")
	address := opened()
	link, ticket, _ := strings.Cut(address, "#ticket=")
	if len(ticket) < 20 || regexp.MustCompile(`http://\S+`).FindString(told) != link {
		t.Fatalf("the browser got %q, and the model %q", address, told)
	}
	rig.Holds(t, told+log.String(), "!"+ticket)

	// What the agent holds is the link. It shows nothing.
	tab := approvalsTab{startBrowser(t)}
	tab.visit(link)
	tab.await(`!document.querySelector("#sign-in").hidden`)
	tab.want(`document.body.textContent.includes("legacy-reports")`, "false")

	tab.visit(address)
	tab.awaitCards(2)
	tab.want("location.href", strconv.Quote(link))
	tab.press("#open > li:first-child .approve")
	tab.awaitCards(1)
	tab.press("#open > li:first-child .reject")
	tab.await(`document.activeElement.id === "note"`)
	tab.typeAndEnter("Keep it.")
	tab.awaitCards(0)
	rig.Holds(t, remove("41"), "Keep it.")
	remove("17")
	if got := strings.Join(writesTo(r.API), ", "); got != "DELETE /deployments/17" {
		t.Errorf("the API got %s", got)
	}

	for name, tt := range map[string]struct {
		path, host string
		want       int
	}{
		"a used ticket":  {"/session", "", http.StatusUnauthorized},
		"a rebound name": {"/session", "pages.example.com", http.StatusForbidden},
	} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, link+tt.path, nil)
		request.Header.Set("Authorization", "Bearer "+ticket)
		request.Host = tt.host
		response, err := oneShotClient().Do(request)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		if response.StatusCode != tt.want {
			t.Errorf("%s got %d", name, response.StatusCode)
		}
	}
}
