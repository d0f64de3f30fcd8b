//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/oauth2"

	"github.com/toolgate-mcp/toolgate/dev/services/gitea"
	"github.com/toolgate-mcp/toolgate/dev/services/loopback"
	"github.com/toolgate-mcp/toolgate/internal/authserver/authtest"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

func TestSigningInInABrowser(t *testing.T) {
	g, port, clientSite := gitea.Start(t), loopback.FreePort(t), rig.NewAPI(t)
	person, own := g.AddUser(t, "consents"), "http://127.0.0.1:"+port
	var application struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
	}
	g.API(t, "POST", "/user/applications/oauth2", map[string]any{
		"name": "toolgate-pages", "confidential_client": true, "redirect_uris": []string{own + "/oauth/callback"},
	}, &application)
	r := rig.New(t, "  /tasks: {get: {operationId: list}}", fmt.Sprintf(`tools: [match: {}]
server:
  keys: [{name: ann, key: ann-5f1c9a7e-0b3d4c11}]
  oauth:
    resource: %s/mcp
    scopes: {read: {read_only: true}, write: {}}
    login:
      keys: true
      issuer: %s
      client_id: %s
      client_secret: %s
      users: [{claim: preferred_username, values: [consents]}]
      approvers: [{claim: preferred_username, values: [consents]}]
`, own, g.URL, application.ID, application.Secret))
	env := []string{"API=" + r.API.URL, "XDG_STATE_HOME=" + t.TempDir()}
	startDaemon(t, env, testkit.Binary(t), "serve", "--http", port, r.Profile()).awaitLog(t, `msg\W+ready`)

	var client struct {
		ID string `json:"client_id"`
	}
	registered := authtest.NewBrowser(t, nil).Send(http.MethodPost, own+"/oauth/register",
		`{"client_name":"Notes <img src=x>","redirect_uris":["`+clientSite.URL+`/back"]}`)
	if err := json.Unmarshal([]byte(registered.Text), &client); err != nil {
		t.Fatal(err)
	}
	consentPage := own + "/oauth/authorize?" + url.Values{
		"response_type":         {"code"},
		"client_id":             {client.ID},
		"scope":                 {"read"},
		"code_challenge":        {oauth2.S256ChallengeFromVerifier(oauth2.GenerateVerifier())},
		"code_challenge_method": {"S256"},
	}.Encode()

	b := startBrowser(t)
	b.ask("Emulation.setDeviceMetricsOverride",
		map[string]any{"width": 700, "height": 800, "deviceScaleFactor": 1, "mobile": false}, nil)
	// leave runs a script that leads to another page, and waits for that.
	leave := func(script string) {
		b.events = nil
		b.value("void setTimeout(() => {" + script + "})")
		waitUntil(t, "a page has loaded after "+script, func() bool {
			b.ask("Target.getTargetInfo", nil, nil)
			return b.eventsWith("Page.loadEventFired") != nil
		})
	}
	visit := func(address string) { leave(fmt.Sprintf("location = %q", address)) }
	wantCode := func() {
		t.Helper()
		if at := b.value("location.href"); !strings.Contains(at, clientSite.URL+"/back?code=") {
			t.Fatalf("the browser is at %s, and shows %s", at, b.value("document.body.innerText"))
		}
	}

	visit(consentPage)
	b.want("document.querySelector('bdi').textContent + document.images.length", `"Notes <img src=x>0"`)
	leave("key.value = 'wrong'; key.form.querySelector('button').click()")
	b.want("problem.textContent", `"That is not one of this server's keys."`)
	b.screenshot("consent")
	leave("key.value = 'ann-5f1c9a7e-0b3d4c11'; key.form.querySelector('button').click()")
	wantCode()

	visit(consentPage)
	leave("document.querySelector('[value=provider]').click()")
	leave(fmt.Sprintf("user_name.value = %q; password.value = %q; password.form.submit()", person.User, person.Password))
	leave("document.querySelector('[name=granted][value=true]').click()")
	wantCode()

	isShown := func(id string) func() bool {
		return func() bool { return b.value("document.getElementById('"+id+"').checkVisibility()") == "true" }
	}
	visit(own + "/approvals")
	waitUntil(t, "the page offers the provider", isShown("provider"))
	leave("provider.click()")
	waitUntil(t, "the approver is signed in", isShown("queue"))
	b.want("location.hash", `""`)
	rig.Holds(t, fmt.Sprint(clientSite.Take()), "!ann-5f1c9a7e", "!oauth/authorize")
}
