package redact_test

import (
	"encoding/base64"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/toolgate-mcp/toolgate/internal/redact"
)

const ownKey = "k3y-5f1c9a7e20d4"

// marked splits a sample into what an API sends and what a model should see.
// «x» is a secret, ‹1› a secret JSON number, and ¦ is dropped, so that secret
// scanners do not take our made-up tokens for real ones.
func marked(sample string) (sent, want string) {
	sample = strings.ReplaceAll(sample, "¦", "")
	want = regexp.MustCompile(`(?s)«.*?»`).ReplaceAllLiteralString(sample, redact.Marker)
	want = regexp.MustCompile(`‹.*?›`).ReplaceAllLiteralString(want, `"`+redact.Marker+`"`)
	return strings.NewReplacer("«", "", "»", "", "‹", "", "›", "").Replace(sample), want
}

// samples reads a file of marked samples: one a line, with ⏎ for a line break.
func samples(t testing.TB, name string) []string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name+".txt"))
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimRight(line, "\r\n"); line != "" && !strings.HasPrefix(line, "## ") {
			found = append(found, strings.ReplaceAll(line, "⏎", "\n"))
		}
	}
	return found
}

func check(t *testing.T, r *redact.Redactor, sample, mediaType string, hint redact.Hint) {
	t.Helper()
	sent, want := marked(sample)
	if got, _ := r.Body([]byte(sent), mediaType, hint); string(got) != want {
		t.Errorf("as %q:\nsent %q\n got %q", mediaType, sample, got)
	}
}

func TestJSON(t *testing.T) {
	r := redact.New(redact.Rules{Values: []string{ownKey}})
	for _, sample := range samples(t, "json") {
		check(t, r, sample, "application/json", nil)
		if !t.Failed() {
			check(t, r, sample, "text/html", nil)
		}
	}
}

// Text is cleaned alike as a reply, with CRLF, and inside a JSON string.
func TestText(t *testing.T) {
	r := redact.New(redact.Rules{Values: []string{ownKey}})
	for _, sample := range samples(t, "text") {
		check(t, r, sample, "text/plain", nil)
		sent, want := marked(sample)
		if got := r.Text(sent); got != want {
			t.Errorf("as text:\nsent %q\n got %q", sample, got)
		}
		check(t, r, strings.ReplaceAll(sample, "\n", "\r\n"), "", nil)
		got, _ := r.Body(encode(t, []string{sent}), "application/json", nil)
		if inner := decode[[]string](t, string(got))[0]; inner != want {
			t.Errorf("in a string:\nsent %q\n got %q", sample, inner)
		}
	}
}

func TestFormats(t *testing.T) {
	wide := []byte{0xFF, 0xFE}
	for _, unit := range utf16.Encode([]rune(`{"name":"Zoë","token":"v4lue"}`)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, tt := range []struct {
		name, body, mediaType, want string
		format                      redact.Format
	}{
		{"empty", "", "application/json", "", redact.Text},
		{"compacted with order and digits", " {\"b\" : 1.10 ,\r\n\t\"a\":[ 12345678901234567890123, -0e+1 ,null] } ", "", `{"b":1.10,"a":[12345678901234567890123,-0e+1,null]}`, redact.JSON},
		{"needless escapes", `{"pass\u0077ord":"v4lue","a":"\/\u00e9\u0001\ud800"}`, "", "{\"password\":\"«»\",\"a\":\"/é\\u0001\uFFFD\"}", redact.JSON},
		{"byte order mark", "\uFEFF{\"token\":\"v4lue\"}", "", `{"token":"«»"}`, redact.JSON},
		{"UTF-16", string(wide), "application/json", `{"name":"Zoë","token":"«»"}`, redact.JSON},
		{"UTF-16 with no mark", "t\x00o\x00k\x00e\x00n\x00=\x00v\x004\x00", "text/plain", `token=«»`, redact.Text},
		{"invalid UTF-8", "{\"a\":\"\xff\",\"token\":\"\xff\"}", "", "{\"a\":\"\uFFFD\",\"token\":\"«»\"}", redact.JSON},
		{"scalar", `"hello"`, "application/json", `"hello"`, redact.JSON},
		{"lines", "{\"token\":\"v4lue\"}\r\n\r\n{ }\r\n", "", "{\"token\":\"«»\"}\n{}", redact.JSONLines},
		{"one line", "{}\n", "application/x-ndjson", "{}", redact.JSONLines},
		{"brackets in prose", "[1] [2]", "text/plain", "[1] [2]", redact.Text},
		{"form", "a=1&user%5Bpassword%5D=v4+lue&b=2", "application/x-www-form-urlencoded", "a=1&user%5Bpassword%5D=«»&b=2", redact.Text},
		{"table", "name,api key,city\r\nAda,\"v4,lue\",Oslo\r\nBo,v4lue,\r\n", "text/csv", "name,api key,city\r\nAda,\"«»\",Oslo\r\nBo,«»,\r\n", redact.Text},
	} {
		_, want := marked(tt.want)
		if got, format := redact.New(redact.Rules{}).Body([]byte(tt.body), tt.mediaType, nil); string(got) != want || format != tt.format {
			t.Errorf("%s: got %q in format %d; want %q in format %d", tt.name, got, format, want, tt.format)
		}
	}
}

func TestDepth(t *testing.T) {
	r := redact.New(redact.Rules{})
	check(t, r, strings.Repeat(`{"a":[`, 4000)+`{"name":"Ada","token":"«v4lue»"}`+strings.Repeat("]}", 4000), "", nil)
	for _, opening := range []string{"[", `{"a":`, "<a>", "- "} {
		got, _ := r.Body([]byte(strings.Repeat(opening, 100_000)+`{"name":"token","value":"v4lue"}`), "", nil)
		if strings.Contains(string(got), "v4lue") {
			t.Errorf("a secret deep in %q stayed", opening)
		}
	}
}

func TestRules(t *testing.T) {
	r := redact.New(redact.Rules{Keys: []string{"homeAddress", "pin"}, Keep: []string{"Token", "data"}, Values: []string{ownKey}})
	for _, sample := range []string{
		`{"HOME_ADDRESS":{"name":"«Elm»","floor":‹2›},"pin":‹7›,"spin":1}`,
		`{"token":"GOLD","accessToken":"«v4lue»"}`,
		`{"token":"«` + ownKey + `»"}`,
		`{"kind":"Secret","data":{"a":"b"}}`,
		`[{"name":"pin","value":"«7»"},{"name":"token","value":"GOLD"}]`,
		`<u><home-address>«1 Elm Street»</home-address><token>GOLD</token></u>`,
		"home_address: «1 Elm Street»\ntoken: GOLD",
		`token=GOLD&user[pin]=«12»`,
	} {
		check(t, r, sample, "", nil)
	}
}

func TestHints(t *testing.T) {
	const sha = "9c1185a5c5e9fc54612808977ee8f548b2258d31"
	document := decode[object](t, `{"s":{
		"AccessToken":{}, "Commit":{}, "v1.Secret":{}, "ApiKey":{}, "ssh-signing-key":{}, "PageToken":{},
		"Tokens":{"items":{"$ref":"#/s/AccessToken"}},
		"Code":{"format":"password"},
		"Door":{"properties":{"code":{"format":"password"},"keys":{"writeOnly":true},"doors":{"items":{"$ref":"#/s/Door"}}}}}}`)
	for _, tt := range []struct{ schema, mediaType, sample string }{
		{"AccessToken", "", `{"id":1,"name":"x","sha1":"«` + sha + `»","token_last_eight":"b2258d31","scopes":["write:repository"]}`},
		{"Tokens", "", `[{"id":"` + sha + `","name":"x","sha1":"«` + sha + `»"},{"sha1":""}]`},
		{"Tokens", "application/x-ndjson", `{"sha1":"«` + sha + `»"}`},
		{"Commit", "", `{"sha":"` + sha + `","sha1":"` + sha + `","data":"a"}`},
		{"v1.Secret", "", `{"metadata":{"name":"db","uid":"6f1c9a7e-20d4-4c1b-9a7e-5f1c9a7e20d4"},"data":{"dsn":"«eA==»"},"type":"Opaque"}`},
		{"ApiKey", "", `{"name":"ci","key":"«v4lue»","created_at":"2031-04-01T10:00:00Z"}`},
		{"ssh-signing-key", "", `{"key":"ssh-ed25519 AAAAC3Nza"}`},
		{"PageToken", "", `{"value":"` + sha + `"}`},
		{"Code", "application/json", `"«v4lue»"`},
		{"Code", "text/plain", `«v4lue»`},
		{"Door", "", `{"code":‹7›,"keys":{"name":"«a»"},"doors":[{"code":"«b»","name":"c"},{"code":null}]}`},
		{"Door", "", `{"name":"c","code":"«v4l»`},
		{"Door", "application/x-www-form-urlencoded", `name=c&code=«v4lue»`},
		{"Door", "application/xml", `<door code="«a»"><name>c</name><keys>«b»</keys></door>`},
		{"Door", "application/yaml", "name: c\ndoors:\n- code: «v4lue»\n"},
		{"Door", "text/event-stream", "data: {\"code\":\"«v4lue»\"}\n\n"},
		{"Tokens", "text/csv", "name,sha1\nx,«" + sha + "»\n"},
	} {
		check(t, redact.New(redact.Rules{}), tt.sample, tt.mediaType, hintFor(document, object{"$ref": "#/s/" + tt.schema}))
	}
}

func TestOwnCredentials(t *testing.T) {
	const value = `s3 "cr/t+&<é>?~x`
	base := redact.New(redact.Rules{})
	r := base.With("Bearer "+value, "")
	inJSON := string(encode(t, value))
	for _, echo := range []string{
		value, inJSON[1 : len(inJSON)-1], url.QueryEscape(value), url.PathEscape(value), url.QueryEscape(url.QueryEscape(value)),
		`s3 &quot;cr/t+&amp;&lt;&#233;&gt;?~x`,
		base64.StdEncoding.EncodeToString([]byte(value)),
		base64.StdEncoding.EncodeToString([]byte("ada:" + value)),
		base64.RawURLEncoding.EncodeToString([]byte("user:" + value + "!")),
	} {
		check(t, r, "got «"+echo+"» here", "", nil)
		if got, _ := r.Body(encode(t, []string{"got " + echo + " here"}), "", nil); string(got) != `["got `+redact.Marker+` here"]` {
			t.Errorf("%q in JSON: got %s", echo, got)
		}
	}
	check(t, base, value, "", nil)
	check(t, base.With("Basic "+base64.StdEncoding.EncodeToString([]byte("ada:hunter-22"))), "ada gave «hunter-22»", "", nil)
	check(t, base.With("abc"), `{"a":"«abc»","b":"abcdef"}`, "", nil)
	check(t, base.With("20310422"), `{"a":‹20310422›}`, "", nil)
	if !r.Leaks([]byte("\x89PNG"+value)) || r.Leaks([]byte("\x89PNG")) || base.Leaks([]byte(value)) {
		t.Error("Leaks must report a Redactor's own credentials, and only those")
	}
}

func TestField(t *testing.T) {
	r := redact.New(redact.Rules{Values: []string{ownKey}})
	for _, tt := range []struct {
		name, sample string
		secretKey    bool
	}{
		{"Authorization", "«Bearer abc»", true},
		{"Set-Cookie", "«sid=1; Path=/»", true},
		{"X-Api-Key", "«abc»", true},
		{"X-Api-Key", "«12»", true},
		{"X-Auth-Token", "«abc»", true},
		{"X-Next-Page-Token", "abc", false},
		{"X-RateLimit-Remaining-Tokens", "14000", false},
		{"X-Request-Id", "9c1185a5c5e9fc54612808977ee8f548", false},
		{"X-Echo", "«" + ownKey + "»", false},
		{"WWW-Authenticate", `Bearer realm="api", error="invalid_token"`, false},
		{"Location", "https://a.example/cb#access_token=«abc»&state=1", false},
		{"Link", `<https://a.example/?page_token=2&api_key=«abc»>; rel="next"`, false},
	} {
		sent, want := marked(tt.sample)
		if got := r.Field(tt.name, sent); got != want || r.SecretKey(tt.name) != tt.secretKey {
			t.Errorf("%s: %s: got %q, secret key %v", tt.name, tt.sample, got, r.SecretKey(tt.name))
		}
	}
}

func TestKeys(t *testing.T) {
	r := redact.New(redact.Rules{})
	for _, name := range strings.Fields(secretKeys) {
		for _, spelling := range []string{name, strings.ToUpper(name), strings.ToLower(name)} {
			check(t, r, `{"`+spelling+`":"«v4lue»"}`, "", nil)
		}
	}
	for _, name := range strings.Fields(ordinaryKeys) {
		check(t, r, `{"`+name+`":"v4lue"}`, "", nil)
	}
}

const (
	secretKeys = `accessToken apiKey apiToken authToken backupCodes bearerToken clientSecret
		emailVerificationToken encryptedKey encryptedSecret hashedPassword idToken jwt jwtToken oauthToken otp
		password passwordHash passwordResetToken privateKey refreshToken salt secret sessionToken token
		totpSecret twoFactorBackupCodes twoFactorSecret verificationToken magicLinkToken platformSyncSecretEncrypted
		webhookSecretEncrypted deployAuthSecretEncrypted deployCookieSecretEncrypted secretKey accessKey secretAccessKey
		customConnectionString passphrase credentials db.password x-api-key password2 client-key-data private_key_pem
		api_key_hash password_salt authorization_header sync_secret smtp_pass startup_token quickstart_token autostart_password
		calendarAsyncToken homepageAccessToken`
	ordinaryKeys = `secretName token_url passwordChangedAt nextPageToken next_token continuationToken nextSyncToken
		maxSkillContextTokens tokenCount token_type secretary key publicKey sortKey idempotency_key tokenizer basalt
		bypass compass sha hash commit_hash secret_type private_key_id passwordless token_last_eight hasPasswordPolicy
		commit_signing_keys ssh_signing_key authorizations author`
)
