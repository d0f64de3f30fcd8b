package redact_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/redact"
)

// issueList is a tracker's reply of at least this size, with a secret in each record.
func issueList(size int) []byte {
	const record = `{"id":%[1]d,"node_id":"MDU6SXNzdWU%[1]d","url":"https://api.tracker.example/repos/acme/shop/issues/%[1]d",` +
		`"title":"Checkout fails for order %[1]d","state":"open","locked":false,"assignee":null,"comments":3,"score":0.75,` +
		`"body":"The basket is empty after signing in.\nIt began with the \"spring\" release, and only on small screens.",` +
		`"user":{"login":"user%[1]d","id":%[1]d,"email":"user%[1]d@tracker.example","type":"User","site_admin":false,` +
		`"avatar_url":"https://avatars.tracker.example/u/%[1]d?v=4","resetToken":"c0ffee%[1]d"},` +
		`"labels":[{"id":1,"name":"bug","color":"f29513","default":true},{"id":2,"name":"checkout","color":"a2eeef","default":false}],` +
		`"sha":"6dcb09b5b57875f334f61aebed695e2e4193db5e","created_at":"2031-04-22T13:33:48Z","updated_at":"2031-04-23T08:01:12Z"},`
	list := []byte("[")
	for id := 1000; len(list) < size; id++ {
		list = fmt.Appendf(list, record, id)
	}
	list[len(list)-1] = ']'
	return list
}

func BenchmarkJSON(b *testing.B) {
	b.Run("2KB", func(b *testing.B) { besideRoundTrip(b, issueList(2<<10)) })
	b.Run("1MB", func(b *testing.B) { besideRoundTrip(b, issueList(1<<20)) })
}

// besideRoundTrip takes turns between redacting a body and decoding and encoding
// it, so that a busy machine slows both alike.
func besideRoundTrip(b *testing.B, body []byte) {
	r := redact.New(redact.Rules{Values: []string{ownKey}})
	var redacting, roundTrip time.Duration
	for b.Loop() {
		start := time.Now()
		if _, format := r.Body(body, "application/json", nil); format != redact.JSON {
			b.Fatal("not read as JSON")
		}
		middle := time.Now()
		var value any
		if err := json.Unmarshal(body, &value); err != nil {
			b.Fatal(err)
		}
		if _, err := json.Marshal(value); err != nil {
			b.Fatal(err)
		}
		redacting += middle.Sub(start)
		roundTrip += time.Since(middle)
	}
	b.ReportMetric(float64(redacting.Nanoseconds())/float64(b.N), "ns/op")
	b.ReportMetric(float64(len(body)*b.N)/1e6/redacting.Seconds(), "MB/s")
	b.ReportMetric(float64(roundTrip)/float64(redacting), "x-round-trip")
}

func BenchmarkWith(b *testing.B) {
	r := redact.New(redact.Rules{Values: []string{ownKey}})
	b.ReportAllocs()
	for b.Loop() {
		r.With("Bearer c4ller-0d2e7a9c1f5b83e6")
	}
}

// BenchmarkHostile reports how the time for one byte grows from 64 KB to 1 MB.
// Linear time gives about 1, and quadratic time 16.
func BenchmarkHostile(b *testing.B) {
	r := redact.New(redact.Rules{Values: []string{ownKey}})
	for _, unit := range hostileUnits {
		b.Run(fmt.Sprintf("%q", unit), func(b *testing.B) {
			perByte := func(size int) float64 {
				text := strings.Repeat(unit, size/len(unit))
				start := time.Now()
				for _, lead := range hostileLeads {
					r.Body([]byte(lead+text), "", nil)
				}
				r.Body([]byte(text), "text/csv", nil)
				r.Body([]byte(text), "application/x-www-form-urlencoded", nil)
				r.Body(encode(b, []string{text}), "application/json", nil)
				return float64(time.Since(start)) / float64(len(text)*(len(hostileLeads)+3))
			}
			var small, large float64
			for b.Loop() {
				small, large = small+perByte(64<<10), large+perByte(1<<20)
			}
			b.ReportMetric(large/float64(b.N), "ns/byte")
			b.ReportMetric(large/small, "growth")
		})
	}
}

var (
	hostileLeads = []string{"", "password=", "password: ", `{"secrets":[`}
	hostileUnits = []string{
		"[", `{"a":`, `["`, `{"token":`, `{"token":1},`, `"`, `'`, `\`, `\"`, "%25", "%", "&amp;", "&", "=", ":", "a", "a=", " ", ")", "\n",
		"token=", "token= ", "token: ", "token:[", `token="`, `"token":"a`, "token={{", "token=a&", "a token: b ", "?key=", " --token", " --token a", "cookie:",
		"- ", "a:\n", " a: |\n", "token: '\n", "a: [\n", "a: &b ", "<", "<a>", "</a>", "<a b='", "<a ", "<token>", "<![CDATA[", "<!--",
		"a:a@tcp(", "a: form-data; name=", "a: form-data; name=token\n\n", "://", "://a:b/", "a://a:a@", "-----BEGIN PRIVATE KEY-----", "-----BEGIN ", "sk-", "eyJ.", "Bearer ", ",", "token ", "token(", "password == '", "token: a b\n", "token = a.b\n", "|token|\n|--|\n", "| ", "\x1b[0m", "curl -u ", `token="""`, "QUFB", "-----BEGIN PRIVATE KEY-----A ", "token<a>", "Cookie: a ",
		"TOKEN  A\n", "a,token\n", "token\ta\n", "(token) VALUES ", "(token) VALUES ('a'),", "(token) FROM stdin;\n", "login(", "<tr><td>", "<tr><th>token", "│token", "token:\n", "token = \"", `{"schema":`,
		"echo ", "echo a | login ", "echo a |", "echo ' ", "login <<A\n", "login <<A; ", "<<", "htpasswd -b ", `"-p",`, "# token:\n", "# - ", "a {\n", "token=The ", "token or '", "token or 'a' ", "auth=(a,'",
		"token,", ownKey, redact.Marker,
	}
)
