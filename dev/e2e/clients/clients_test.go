//go:build e2e && linux

package clients_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/dev/e2e/clients"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

const apiKey = "k3y-of-the-tracker"

const taskPaths = `
  /tasks:
    get: {operationId: listTasks}
  /tasks/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get: {operationId: getTask}
    delete: {operationId: deleteTask}
`

const taskProfile = `  headers: {Authorization: "Bearer ${API_KEY}"}
tools:
  - operation: listTasks
  - operation: getTask
  - {operation: deleteTask, confirm: true}
`

func answerTasks(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/tasks":
		var tasks []string
		for id := range 2000 {
			tasks = append(tasks, fmt.Sprintf(`{"id":%d,"title":"Task number %d"}`, id, id))
		}
		rig.JSON(200, "["+strings.Join(tasks, ",")+"]")(w, r)
	case "/tasks/7":
		rig.JSON(200, `{"title":"Water the plants","seen":"`+apiKey+`"}`)(w, r)
	default:
		rig.JSON(404, `{"message":"No such task"}`)(w, r)
	}
}

// installTracker starts an API and installs it in a client. Only SSL_CERT_DIR makes its certificate trusted,
// which Codex and Gemini CLI withhold from a server unless the entry names it.
func installTracker(t *testing.T, client *clients.Client, moreProfile string) *rig.API {
	r := rig.New(t, taskPaths, taskProfile+moreProfile)
	r.API.Answer(answerTasks)
	target, _ := url.Parse(r.API.URL)
	front := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(target))
	t.Cleanup(front.Close)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
	certificates := filepath.Dir(client.Write("certificates/api.pem", string(certificate)))
	client.Env = append(client.Env, "API="+front.URL, "API_KEY="+apiKey, "SSL_CERT_DIR="+certificates)
	client.Install(r.Profile())
	return r.API
}

func wantRequests(t *testing.T, api *rig.API, want string) {
	t.Helper()
	var got []string
	for _, request := range api.Take() {
		got = append(got, request.Method+" "+request.Path)
		if request.Header.Get("Authorization") != "Bearer "+apiKey {
			t.Errorf("%s came with the header %q", request.Path, request.Header.Get("Authorization"))
		}
	}
	if strings.Join(got, ", ") != want {
		t.Errorf("the API got %q, want %s", got, want)
	}
}

// readOn makes the call that the note under the last result asks for.
func readOn(results []string) (tool, arguments string) {
	call := regexp.MustCompile(`read_result[^{]*(\{.*?\})`).FindStringSubmatch(results[len(results)-1])
	if call == nil {
		return "read_result", "{}"
	}
	return "read_result", call[1]
}

func TestClientsWorkThroughTheInstalledEntry(t *testing.T) {
	for _, name := range []string{clients.ClaudeCode, clients.Codex, clients.GeminiCLI} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			clients.Isolate(t, func(t *testing.T) {
				client := clients.New(t, name)
				api := installTracker(t, client, "")
				shown := client.Converse(
					clients.Call("get_task", `{"id": "7"}`),
					clients.Call("get_task", `{"id": "8"}`),
					clients.Call("list_tasks", `{}`),
					readOn,
					clients.Call("delete_task", `{"id": "7"}`),
				)
				rig.Holds(t, shown[0], "Water the plants", "untrusted", "!"+apiKey)
				rig.Holds(t, shown[1], "404", "No such task")
				rig.Holds(t, shown[2], "Cut to fit")
				wantNoGap(t, shown[2], shown[3])
				// No person is there to confirm, and no client may answer for one.
				rig.Holds(t, shown[4], "Nothing was sent", "confirm")
				wantRequests(t, api, "GET /tasks/7, GET /tasks/8, GET /tasks")
			})
		})
	}
}

// wantNoGap checks that a cut list and its next part count up from 0, so the client cut nothing more.
func wantNoGap(t *testing.T, first, second string) {
	t.Helper()
	title := regexp.MustCompile(`Task number (\d+)`)
	if !title.MatchString(first) || !title.MatchString(second) {
		t.Fatalf("the parts are %.500q and %.500q", first, second)
	}
	for i, match := range title.FindAllStringSubmatch(first+second, -1) {
		if match[1] != fmt.Sprint(i) {
			t.Fatalf("task %s is shown in the place of task %d", match[1], i)
		}
	}
}

func TestGeminiCompletesAConfirmationThroughThePage(t *testing.T) {
	t.Parallel()
	clients.Isolate(t, func(t *testing.T) {
		client := clients.New(t, clients.GeminiCLI)
		opened := client.Browser()
		api := installTracker(t, client, "server: {approvals: {wait: 0s}}\n")
		var ticket string
		approveAndRepeat := func([]string) (string, string) {
			wantRequests(t, api, "")
			var link string
			link, ticket, _ = strings.Cut(<-opened, "#ticket=")
			session := askPage(t, http.MethodPost, link+"/session", ticket, "").Get("session").Text()
			for _, request := range askPage(t, http.MethodGet, link, session, "").Items() {
				askPage(t, http.MethodPost, link+"/"+request.Value.Get("id").Text(), session, `{"decision": "approve"}`)
			}
			return "delete_task", `{"id": "7"}`
		}
		shown := client.Converse(clients.Call("delete_task", `{"id": "7"}`), approveAndRepeat)
		rig.Holds(t, shown[0], "/approvals", "!"+ticket)
		rig.Holds(t, shown[1], "Water the plants")
		wantRequests(t, api, "DELETE /tasks/7")
	})
}

// askPage makes one of the requests that the approvals page makes.
func askPage(t *testing.T, method, address, bearer, body string) *jsontree.Node {
	request, _ := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+bearer)
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Error(err)
		return nil
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	answer, err := jsontree.Parse(data, jsontree.MaxDepth)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Errorf("%s %s: %d %s", method, address, response.StatusCode, data)
	}
	return answer
}
