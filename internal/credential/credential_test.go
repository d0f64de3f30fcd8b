package credential_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/icholy/digest"

	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

const tasks = `
  /tasks:
    get:
      operationId: list
      parameters: [{name: key, in: query, schema: {type: string}}]
    post: {operationId: create}
`

func newRig(t *testing.T, api string) *rig.Rig {
	r := rig.New(t, tasks, api+"\ntools: [match: {}]")
	r.Env["XDG_STATE_HOME"] = t.TempDir()
	return r
}

// accepting returns an API that takes one value in a header, and echoes it.
func accepting(header, value string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		status := http.StatusOK
		if r.Header.Get(header) != value {
			status = http.StatusUnauthorized
		}
		words := strings.Fields("none " + r.Header.Get(header))
		rig.JSON(status, fmt.Sprintf(`{"seen":"got %s"}`, words[len(words)-1]))(w, r)
	}
}

// expect makes a call, and checks whether it fails, how many requests the API gets, and the result's words.
func expect(t *testing.T, r *rig.Rig, tool string, fails bool, requests int, parts ...string) []rig.Request {
	t.Helper()
	out := r.Call(tool, "{}")
	got := r.API.Take()
	if out.IsError != fails || len(got) != requests {
		t.Fatalf("%s made %d requests, want %d; the result is %q", tool, len(got), requests, out.Text)
	}
	rig.Holds(t, out.Text, parts...)
	return got
}

func TestWhichSettingsAreRemovedFromReplies(t *testing.T) {
	const value = "Hq4tW9bK2mZr"
	for settings, isRemoved := range map[string]bool{
		"  headers: {X-Auth: " + value + "}\ntools: [match: {}]":             true,
		"  headers: {Cookie: 'a=1; sid=" + value + "'}\ntools: [match: {}]":  true,
		"  headers: {X-Org: '${VALUE}'}\ntools: [match: {}]":                 true,
		"  headers: {X-Org: " + value + "}\ntools: [match: {}]":              false,
		"tools: [{operation: list, fixed: {key: " + value + "}}]":            true,
		"tools: [{operation: list, fixed: {key: '${VALUE}'}}]":               true,
		"tools: [{operation: list, fixed: {key: '${file:value.txt}'}}]":      true,
		"tools: [{operation: list, description: 'Uses ${WEATHER_API_KEY}'}]": true,

		"tools: [{operation: list, fixed: {key: '${VALUE}'}}]\nenv: {VALUE: {secret: false}}": false,
	} {
		r := rig.New(t, tasks, settings)
		r.Env["VALUE"], r.Env["WEATHER_API_KEY"] = value, value
		r.Write("value.txt", value)
		r.API.Answer(rig.JSON(http.StatusOK, `{"seen":"got `+value+`"}`))
		if text := r.Open().Call("list", "{}").Text; strings.Contains(text, value) == isRemoved {
			t.Errorf("%s: %s", settings, text)
		}
	}
}

func TestBlankCredentialStopsTheStart(t *testing.T) {
	for _, api := range []string{
		"  headers: {Authorization: 'Bearer ${BLANK}'}",
		"  headers: {Authorization: 'Bearer '}",
		"  headers: {X-Api-Key: ''}",
		"  headers: {X-Api-Key: '${file:empty.txt}'}",
		"  oauth: {token_url: '${API}', client_id: a, client_secret: '${BLANK}'}",
		"  oauth: {token_url: '${BLANK}', client_id: a}",
		"  session: {path: /login, json: {password: '${BLANK}'}}",
		"  caller_credential: {header: '${BLANK}'}",
	} {
		r := newRig(t, api)
		r.Env["BLANK"] = " "
		r.Write("empty.txt", "\r\n")
		if err := r.TryOpen(); err == nil || !strings.Contains(err.Error(), "api.") {
			t.Errorf("%s: got %v", api, err)
		}
	}
	optional := newRig(t, "  headers: {Authorization: 'Bearer ${KEY:-}'}").Open()
	if sent := optional.Sent("list", "{}"); sent.Header["Authorization"] != nil {
		t.Errorf("an optional key that is blank was sent: %v", sent.Header)
	}
}

func TestFileIsReadAgainAfterA401(t *testing.T) {
	r := newRig(t, "  headers: {Authorization: 'Bearer ${file:token}'}")
	r.Write("token", "first-7731\n")
	r.Open().API.Answer(accepting("Authorization", "Bearer second-7731"))
	expect(t, r, "list", true, 1) // The file is the same, so a repeat would not help.

	r.Write("token", "\uFEFFsecond-7731\r\n")
	expect(t, r, "list", false, 2, "!second-7731")
	expect(t, r, "list", false, 1, "!second-7731")

	r.Write("token", "third-7731")
	r.API.Answer(accepting("Authorization", "Bearer third-7731"))
	expect(t, r, "create", true, 1, "can be made again")
	expect(t, r, "create", false, 1, "!third-7731")
}

func withScheme(t *testing.T, scheme, value string) *rig.Rig {
	r := newRig(t, "  credentials: {key: '"+value+"'}")
	r.SetDocument(tasks + "components: {securitySchemes: {key: {type: http, scheme: " + scheme + "}}}")
	return r
}

func TestHTTPSchemeKeepsItsName(t *testing.T) {
	for _, tt := range []struct{ scheme, value, want string }{
		{"bearer", "abc123", "Bearer abc123"},
		{"bearer", "Bearer abc123", "Bearer abc123"},
		{"Token", "abc123", "Token abc123"},
		{"basic", "a:b", "Basic YTpi"},
	} {
		if got := withScheme(t, tt.scheme, tt.value).Open().Sent("list", "{}").Header.Get("Authorization"); got != tt.want {
			t.Errorf("%s: got %q", tt.scheme, got)
		}
	}
}

func TestDigestAnswersAChallenge(t *testing.T) {
	const password = "v4lue-1"
	challenging := func(nonce string) http.HandlerFunc {
		challenge := &digest.Challenge{Realm: "tasks", Nonce: nonce, Algorithm: "SHA-256", QOP: []string{"auth"}}
		var counts sync.Map
		return func(w http.ResponseWriter, r *http.Request) {
			if got, err := digest.ParseCredentials(r.Header.Get("Authorization")); err == nil {
				want, _ := digest.Digest(challenge, digest.Options{
					Method: r.Method, URI: r.RequestURI, Username: "rowan", Password: password, Count: got.Nc, Cnonce: got.Cnonce,
				})
				if want.Response == got.Response {
					if _, isReplay := counts.LoadOrStore(got.Nc, true); !isReplay {
						return
					}
				}
			}
			rig.JSON(http.StatusUnauthorized, "{}", "WWW-Authenticate", challenge.String())(w, r)
		}
	}
	r := withScheme(t, "digest", "rowan:"+password).Open()
	r.API.Answer(challenging("one"))
	rig.Holds(t, fmt.Sprint(expect(t, r, "create", false, 2)), "!"+password)
	expect(t, r, "create", false, 1)

	r.API.Answer(challenging("two"))
	expect(t, r, "create", true, 1, "can be made again")
	expect(t, r, "create", false, 1)

	r.API.Answer(rig.JSON(http.StatusUnauthorized, "{}", "WWW-Authenticate", `Basic realm="tasks"`))
	rig.Holds(t, fmt.Sprint(expect(t, r, "list", true, 1)), "!Basic")
	rig.Holds(t, fmt.Sprint(withScheme(t, "digest", "bare").TryOpen()), "user:password")
}

// TestMain lets the test binary stand in for a command that prints a token: the content of a file.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "print-token" {
		token, err := os.ReadFile(os.Args[2])
		if err != nil {
			fmt.Fprintln(os.Stderr, "secret-in-stderr")
			os.Exit(3)
		}
		fmt.Println(string(token))
		return
	}
	os.Exit(m.Run())
}

func TestCommandGivesTheToken(t *testing.T) {
	r := newRig(t, "  command: {run: ['${PROGRAM}', print-token, 'a $b; c'], header: X-Token, prefix: Key}")
	r.Env["PROGRAM"], _ = os.Executable()
	r.Open()
	expect(t, r, "list", true, 0, "api.command", "exit status 3", "!secret-in-stderr")

	r.Write("a $b; c", "one\ntwo")
	expect(t, r, "list", true, 0, "on one line")

	r.Write("a $b; c", "first-7731")
	r.API.Answer(accepting("X-Token", "Key first-7731"))
	expect(t, r, "list", false, 1, "!first-7731")
	r.Write("a $b; c", "second-7731")
	expect(t, r, "list", false, 1) // The first is kept.

	r.API.Answer(accepting("X-Token", "Key second-7731"))
	expect(t, r, "list", false, 2, "!second-7731")
}

func TestCommandLineIsReplacedWholeAndKeepsItsCommas(t *testing.T) {
	r := newRig(t, "  command: {run: [another, program]}")
	r.Write("child.yaml", "extends: toolgate.yaml\napi: {command: {run: ['${PROGRAM}', print-token, '${NAME}']}}")
	r.Env["PROGRAM"], _ = os.Executable()
	r.Env["NAME"] = "a,b"
	r.Write("a,b", "first-7731")
	rig.Holds(t, r.Open("child.yaml").Sent("list", "{}").Header.Get("Authorization"), "Bearer first-7731")
}
