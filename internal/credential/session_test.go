package credential_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// withLogin returns an API that answers /login with one handler, and all else with another.
func withLogin(login, rest http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/login" {
			login(w, r)
			return
		}
		rest(w, r)
	}
}

func issuing(token string) http.HandlerFunc {
	return withLogin(rig.JSON(http.StatusOK, `{"auth":{"token":"`+token+`"}}`), accepting("X-Token", token))
}

func TestSessionWithAToken(t *testing.T) {
	r := newRig(t, `  session:
    path: /login
    json: {user: "${ROLE}", secret_id: "${file:secret}", remember: true}
    token: .auth.token
    header: X-Token`)
	r.Env["ROLE"] = "reader"
	r.Write("secret", `pa"ss-1`)
	r.Open().API.Answer(issuing("first-7731"))
	login := expect(t, r, "list", false, 2, "!first-7731")[0]
	if login.Method != http.MethodPost || login.Body != `{"user":"reader","secret_id":"pa\"ss-1","remember":true}` {
		t.Errorf("the login was %+v", login)
	}
	expect(t, r, "list", false, 1)

	r.Write("secret", "pass-2")
	r.API.Answer(issuing("second-7731"))
	rig.Holds(t, expect(t, r, "list", false, 3, "!second-7731")[1].Body, "pass-2")

	r.API.Answer(issuing("third-7731"))
	expect(t, r, "create", true, 2, "can be made again")
	expect(t, r, "create", false, 1)

	r.API.Answer(rig.JSON(http.StatusOK, `{"seen":"a reader with pass-2"}`))
	expect(t, r, "list", false, 1, "reader", "!pass-2")
}

func TestSessionWithCookiesAndACSRFToken(t *testing.T) {
	r := newRig(t, `  session: {path: /login, form: {user: a, password: "b&c"}, token: $cookies.csrf, header: X-CSRF}`).Open()
	login := func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Set-Cookie"] = []string{"sid=session-7731; HttpOnly", "csrf=csrf-7731", "old=; Max-Age=0"}
		w.Header().Set("Location", "/home")
		w.WriteHeader(http.StatusFound)
	}
	r.API.Answer(withLogin(login, func(w http.ResponseWriter, request *http.Request) {
		w.Header()["Set-Cookie"] = []string{"sid=rotated-7731", "planted=1"}
		rig.JSON(http.StatusOK, `{"seen":"session-7731 csrf-7731 rotated-7731"}`)(w, request)
	}))
	requests := expect(t, r, "create", false, 2, "!7731")
	next := expect(t, r, "list", false, 1)[0]
	got := fmt.Sprintln(requests[0].Body, requests[1].Header["Cookie"], requests[1].Header["X-Csrf"], next.Header["Cookie"])
	want := "password=b%26c&user=a [sid=session-7731; csrf=csrf-7731] [csrf-7731] [sid=rotated-7731; csrf=csrf-7731]\n"
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestOnlyAnOlderSessionIsRenewedAfterA403(t *testing.T) {
	r := newRig(t, "  session: {path: /login, token: .auth.token}").Open()
	r.API.Answer(withLogin(issuing("first-7731"), rig.JSON(http.StatusForbidden, "{}")))
	rig.Holds(t, expect(t, r, "list", true, 2)[1].Header.Get("Authorization"), "Bearer first-7731")
	expect(t, r, "list", true, 3)
}

func TestSessionEndsWhenItsReplySays(t *testing.T) {
	r := newRig(t, "  session: {path: /login, token: .token, expires: .life}").Open()
	r.API.Answer(rig.JSON(http.StatusOK, `{"token":"first-7731","life":0.000000001}`))
	expect(t, r, "create", false, 2)
	r.API.Answer(rig.JSON(http.StatusOK, `{"token":"second-7731","life":"3600"}`))
	expect(t, r, "create", false, 2)
	expect(t, r, "create", false, 1)
}

func TestFailedLoginSendsNoCallAndQuotesNoReply(t *testing.T) {
	for _, tt := range []struct {
		settings string
		status   int
		want     string
	}{
		{"{path: /login}", http.StatusBadRequest, "answered 400"},
		{"{path: /login}", http.StatusOK, "set no cookie"},
		{"{path: /login, token: .token}", http.StatusOK, "finds no token"},
	} {
		r := newRig(t, "  session: "+tt.settings).Open()
		r.API.Answer(rig.JSON(tt.status, `{"echo":"of-the-password"}`))
		expect(t, r, "create", true, 1, "api.session", tt.want, "!of-the-password")
	}
}

func TestSignInSettingsAreCheckedAtTheStart(t *testing.T) {
	for api, want := range map[string]string{
		"  session: {path: 'https://other.test/login'}":                                 "below api.url",
		"  session: {path: /a, json: {a: b}, form: {a: b}}":                             "keep one",
		"  session: {path: /a, token: '.['}":                                            "api.session.token",
		"  session: {path: /a, header: X-Token}":                                        "api.session.token is missing",
		"  session: {path: /a}\n  command: {run: [a]}":                                  "keep one",
		"  command: {header: X-Token}":                                                  "api.command.run is missing",
		"  oauth: {grant: refresh_token, token_url: '${API}'}":                          "go together",
		"  oauth: {grant: device_code, token_url: '${API}', client_id: a}":              "device_url is missing",
		"  oauth: {grant: authorization_code, issuer: '${API}'}":                        "client_id is missing",
		"  oauth: {issuer: '${API}', client_id: a, redirect_url: 'http://other.test/'}": "on this machine",
	} {
		rig.Holds(t, fmt.Sprint(newRig(t, api).TryOpen()), want)
	}
}
