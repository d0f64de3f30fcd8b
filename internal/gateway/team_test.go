package gateway_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/audit"
	"github.com/toolgate-mcp/toolgate/internal/confirm"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

func caller(id string) *access.Caller {
	c := access.Local()
	c.ID, c.Remote, c.Header = id, true, http.Header{}
	return c
}

const secured = `
  /a: {get: {operationId: a, security: [{header: [], query: []}], parameters: [{name: filter, in: query, schema: {type: object}}]}}
  /b: {get: {operationId: b, security: [{absent: []}, {login: []}]}}
  /c: {get: {operationId: c, parameters: [{name: theme, in: cookie, schema: {type: string}}]}}
  /d: {get: {operationId: d, security: []}}
security: [{cookie: [], bearer: []}]
components:
  securitySchemes:
    header: {type: apiKey, in: header, name: X-Pass}
    query: {type: apiKey, in: query, name: k}
    cookie: {type: apiKey, in: cookie, name: sid}
    login: {type: http, scheme: basic}
    bearer: {type: http, scheme: bearer}
    absent: {type: apiKey, in: header, name: X-Absent}
`

func TestSecuritySchemes(t *testing.T) {
	r := rig.New(t, secured, "  credentials: {header: '${file:key.txt}', query: 'qu&ery-1', cookie: cookie-1, login: 'ann:passw0rd', bearer: bearer-1}\n"+all)
	r.Write("key.txt", "\uFEFFheader-1\r\n")
	r.Open()
	for tool, want := range map[string]string{"a": "k=qu%26ery-1|header-1||", "b": "||Basic YW5uOnBhc3N3MHJk|", "c": "||Bearer bearer-1|sid=cookie-1", "d": "|||"} {
		sent := r.Sent(tool, "")
		if got := strings.Join([]string{sent.Query, sent.Header.Get("X-Pass"), sent.Header.Get("Authorization"), sent.Header.Get("Cookie")}, "|"); got != want {
			t.Errorf("%s sent %s; want %s", tool, got, want)
		}
		r.API.Answer(rig.JSON(400, fmt.Sprint(sent.Query, sent.Header), "Link", "</a?"+sent.Query+">"))
		dry := r.Gateway.Call(t.Context(), &gateway.Call{Caller: access.Local(), Name: tool, DryRun: true})
		rig.Holds(t, r.Call(tool, "").Text+dry.Text+r.Log.String(), "GET "+r.API.URL+"/"+tool, "!r-1", "!ery-1", "!cookie-1", "!YW5u")
		r.API.Answer(rig.JSON(200, "{}"))
		r.API.Take()
	}
	r.Refused("a", `{"filter":{"K":"mine"}}`, "credential")
	rig.Holds(t, r.Sent("c", `{"theme":"x; sid=mine"}`).Header.Get("Cookie"), "sid=cookie-1; theme=x%3B%20sid%3Dmine")
}

func TestDryRunHidesTheCallsOwnSecrets(t *testing.T) {
	r := rig.New(t, tracker, all).Open()
	out := r.Gateway.Call(t.Context(), &gateway.Call{Caller: access.Local(), Name: "create_task", DryRun: true, Arguments: []byte(`{"title":"a","pin":"4471","extra":{"password":"hunter22"}}`)})
	if rig.Holds(t, out.Text, "POST ", "Content-Type: application/json", `"title":"a"`, "!4471", "!hunter22"); len(r.API.Take()) > 0 {
		t.Error("it was sent")
	}
}

func TestCallersOwnCredential(t *testing.T) {
	const settings = "  headers: {x-key: '${DIR}', x-org: acme}\n  caller_credential: {header: x-own, prefix: Bearer%s}\n" + all
	r := rig.New(t, tracker, fmt.Sprintf(settings, "")).Open()
	ann := caller("ann")
	rig.Holds(t, r.CallAs(ann, "list_tasks", "").Text, "x-own")
	ann.Header.Set("X-Own", "anns-own-1")
	r.API.Answer(rig.JSON(200, `{"echo":"anns-own-1"}`))
	rig.Holds(t, r.CallAs(ann, "list_tasks", "").Text, "echo", "!anns-own")
	if got := r.API.Take(); len(got) != 1 || got[0].Header.Get("Authorization") != "Bearer anns-own-1" || got[0].Header.Get("X-Key") != "" || got[0].Header.Get("X-Org") != "acme" {
		t.Errorf("the API got %v", got)
	}
	ann.Bearer, ann.IsOAuth = "anns-own-1", true
	rig.Holds(t, r.CallAs(ann, "list_tasks", "").Text, "Nothing was sent")

	r.SetProfile(fmt.Sprintf(settings, ", optional: true"))
	r.Open().Sent("list_tasks", "")
	stranger := caller("stranger")
	stranger.Unverified = true
	rig.Holds(t, r.CallAs(stranger, "list_tasks", "").Text, "Nothing was sent")
}

func TestOAuthTowardsTheAPI(t *testing.T) {
	issuer := rig.NewAPI(t)
	var issued atomic.Int32
	issuer.Answer(func(w http.ResponseWriter, r *http.Request) {
		rig.JSON(200, fmt.Sprintf(`{"access_token":"issued-%d-%x","token_type":"Bearer","expires_in":3600}`, issued.Add(1), r.FormValue("subject_token")))(w, r)
	})
	settings := "  oauth: {token_url: '" + issuer.URL + "', client_id: me, client_secret: s3cr3t-77, scopes: [read], audience: tasks, grant: %s}\n" + all
	r := rig.New(t, tracker, fmt.Sprintf(settings, "client_credentials")).Open()
	var group sync.WaitGroup
	for range 10 {
		group.Go(func() { r.Call("list_tasks", "") })
	}
	group.Wait()
	r.API.Answer(rig.JSON(401, `{"echo":"issued-1-"}`))
	rig.Holds(t, r.Call("list_tasks", "").Text, "401", "!issued-1")
	r.API.Answer(rig.JSON(200, "{}"))
	r.API.Take()
	rig.Holds(t, r.Sent("list_tasks", "").Header.Get("Authorization"), "Bearer issued-2-")
	rig.Holds(t, issuer.Take()[0].Body, "grant_type=client_credentials", "scope=read", "audience=tasks")

	r.SetProfile(fmt.Sprintf(settings, "token_exchange"))
	r.Open().Refused("list_tasks", "", "OAuth")
	for _, token := range []string{"ann-token", "bob-token", "ann-token"} {
		c := caller(token)
		c.Bearer, c.IsOAuth = token, true
		r.CallAs(c, "list_tasks", "")
		rig.Holds(t, fmt.Sprint(r.API.Take()), fmt.Sprintf("-%x]", token), "!"+token)
	}
	if exchanges := issuer.Take(); len(exchanges) != 2 || !strings.Contains(exchanges[0].Body, "token-exchange") {
		t.Errorf("the issuer got %v", exchanges)
	}
	issuer.Answer(rig.JSON(400, `{"error":"invalid_client","error_description":"s3cr3t-77"}`))
	r.SetProfile(fmt.Sprintf(settings, "client_credentials"))
	r.Open().Refused("list_tasks", "", "400 invalid_client; the operator")
}

func TestPrivateCAAndClientCertificate(t *testing.T) {
	api := httptest.NewUnstartedServer(rig.JSON(200, `"in"`))
	api.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	api.StartTLS()
	defer api.Close()
	r := rig.New(t, tracker, all)
	key, _ := x509.MarshalPKCS8PrivateKey(api.TLS.Certificates[0].PrivateKey)
	r.Write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	r.Write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: api.Certificate().Raw})))
	r.Env["API"] = api.URL
	for settings, want := range map[string]string{"{}": "certificate", "{ca: cert.pem}": "did not answer", "{ca: cert.pem, cert: cert.pem, key: key.pem}": `"in"`} {
		r.SetProfile("  tls: " + settings + "\n" + all)
		rig.Holds(t, r.Open().Call("list_tasks", "").Text, want)
	}
}

func TestAPersonIsShownWordsThatTheAgentWroteInEscapes(t *testing.T) {
	r := rig.New(t, tracker, "tools: [{operation: createTask, confirm: true, lenient: true}]").Open()
	const arguments = `{"title": "\u0070rod \u540d \u202e \"", "more": {"\u0066orce": 1.50}}`
	call := &gateway.Call{Caller: caller("ann"), Name: "create_task", Arguments: []byte(arguments), CanAsk: func() bool { return true }}
	asked := r.Gateway.Call(t.Context(), call)
	if asked.Question == nil {
		t.Fatalf("nobody was asked: %s", asked.Text)
	}
	rig.Holds(t, asked.Question.Message, `{"title":"prod 名 \u202e \"","more":{"force":1.50}}`)
}

func TestConfirmation(t *testing.T) {
	r := rig.New(t, tracker, "mode: search\ntools: [{operation: createTask, confirm: true}, {name: twin, operation: createTask, confirm: true}]").Open()
	call := func(who, tool, arguments string, answer *confirm.Answer) gateway.Result {
		return r.Gateway.Call(t.Context(), &gateway.Call{Caller: caller(who), Name: tool, Arguments: []byte(arguments), Answer: answer, CanAsk: func() bool { return true }})
	}
	const arguments = "{\"title\":\"a\u202eb\"}"
	yes := func() *confirm.Answer {
		return &confirm.Answer{State: call("ann", "create_task", arguments, nil).Question.State, Accepted: true}
	}
	rig.Holds(t, call("ann", "create_task", arguments, nil).Question.Message, "POST "+r.API.URL+"/tasks", `{"title":"a\u202eb"}`)
	r.Refused("create_task", arguments, "cannot ask")
	r.Refused("call_write_tool", `{"name":"create_task"}`, "cannot ask")
	if call("ann", "create_task", arguments, &confirm.Answer{Accepted: true}).Question == nil {
		t.Error("an answer on a first call counted")
	}
	declined, later := yes(), yes()
	declined.Accepted, later.State = false, "9"+later.State[1:]
	for name, out := range map[string]gateway.Result{
		"declined":          call("ann", "create_task", arguments, declined),
		"declined, then":    call("ann", "create_task", arguments, &confirm.Answer{State: declined.State, Accepted: true}),
		"changed arguments": call("ann", "create_task", `{"title":"c"}`, yes()),
		"another caller":    call("bob", "create_task", arguments, yes()),
		"another tool":      call("ann", "twin", arguments, yes()),
		"a later expiry":    call("ann", "create_task", arguments, later),
		"a made-up state":   call("ann", "create_task", arguments, &confirm.Answer{State: "x", Accepted: true}),
	} {
		if !out.IsError {
			t.Errorf("%s: %s", name, out.Text)
		}
	}
	if sent := r.API.Take(); len(sent) > 0 {
		t.Fatalf("the API got %v", sent)
	}
	answer := yes()
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() { call("ann", "create_task", arguments, answer) })
	}
	if group.Wait(); len(r.API.Take()) != 1 {
		t.Error("one answer did not send exactly one request")
	}
}

func readAudit(t *testing.T, r *rig.Rig) (entries []audit.Entry) {
	data, _ := os.ReadFile(filepath.Join(r.Dir, "audit.jsonl"))
	for line := range strings.Lines(strings.TrimPrefix(string(data), "{\"torn\n")) {
		var e audit.Entry
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Errorf("%q: %v", line, err)
		}
		entries = append(entries, e)
	}
	return entries
}

func TestRefusedCallsLeaveNoMarkedSecretInTheAudit(t *testing.T) {
	r := rig.New(t, tracker, "mode: search\nserver: {audit: audit.jsonl}\n"+all).Open()
	reader := &access.Caller{ID: "reader", Grants: []profile.Rights{{ReadOnly: true}}}
	r.CallAs(reader, "call_read_tool", `{"name":"create_task","arguments":{"title":"kept","pin":"4471"}}`)
	r.Call("call_write_tool", `{"name":"create_task","pin":"4471"}`)
	r.Call("call_write_tool", `{"name":"create","arguments":{"pin":"4471"}}`)
	r.Call("create_task", `{"title":"kept","Pin":"4471"}`)
	entries := readAudit(t, r)
	for i, want := range []string{"kept", "create_task", "create", "kept"} {
		rig.Holds(t, string(entries[i].Arguments), want, "!4471")
	}
}

func TestAudit(t *testing.T) {
	r := rig.New(t, tracker, "server: {audit: audit.jsonl}\ntools: [{operation: createTask, omit: [force]}, {operation: getTask}]")
	r.Write("audit.jsonl", `{"torn`)
	r.Open().API.Answer(func(w http.ResponseWriter, req *http.Request) {
		if entries := readAudit(t, r); req.Method == "POST" && (len(entries) != 1 || entries[0].Outcome != "sending") {
			t.Errorf("before the write, the log holds %v", entries)
		}
		rig.JSON(map[string]int{"POST": 201, "GET": 404}[req.Method], `{"id":1}`)(w, req)
	})
	r.Call("create_task", `{"title":"a\nb","pin":"4471","extra":{"token":"hunter22"}}`)
	r.Call("create_task", `{"force":true}`)
	r.Call("get_task", `{}`)
	r.Call("get_task", `{"id":"1"}`)
	r.Call("nope", `{}`)
	var outcomes []string
	entries := readAudit(t, r)
	for _, e := range entries {
		outcomes = append(outcomes, e.Tool+" "+string(e.Outcome))
	}
	rig.Holds(t, strings.Join(outcomes, ", "), "create_task sending, create_task ok, create_task refused, get_task invalid, get_task api_error, nope refused")
	done := entries[1]
	if rig.Holds(t, string(done.Arguments), `"a\nb"`, "!4471", "!hunter22"); done.ID != entries[0].ID || done.Caller != "local" || done.Route != "POST /tasks" || done.Status != 201 || done.ReplyBytes != 8 || done.RequestBytes == 0 {
		t.Errorf("the line is %+v", done)
	}
	r.API.Answer(rig.JSON(200, "{}"))
	r.API.Take()
	_ = r.Services.Audit.Close()
	r.Refused("create_task", "", "audit log")
	r.Sent("get_task", `{"id":"1"}`)
}
