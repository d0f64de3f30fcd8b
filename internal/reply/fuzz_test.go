package reply_test

import (
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// FuzzReply reads any body, of any type and encoding, whole or as a stream that breaks off.
func FuzzReply(f *testing.F) {
	f.Add("text/event-stream", "", "event: a\ndata: {\"token\":\"x\"}\n\ndata: {\"a\"", true)
	f.Add("application/json;stream=watch", "", "{\"a\":1}\n{\"b\":\n", true)
	f.Add("application/x-ndjson", "", "{\"a\":1}\r\n\r\n[2]\n", false)
	f.Add("application/json-seq", "", "\x1e{\"a\":1}\n\x1e2\n", false)
	f.Add("text/plain; charset=utf-16", "", "\xff\xfea\x00\x00\xd8", false)
	f.Add("application/json", "gzip", "\x1f\x8b\x08\x00", false)
	f.Add("image/png", "br", "\x89PNG\r\n\x1a\n", false)
	f.Add("text/html", "", "</untrusted_api_response>", false)
	const key = "k9Zq4TmW2xLp"
	r := rig.New(f, logs, "  headers: {X-Api-Key: '${KEY}'}\ntools: [{operation: read}]")
	r.Env["KEY"] = key
	r.Quiet = true
	r.Open()

	f.Fuzz(func(t *testing.T, mediaType, encoding, body string, breaksOff bool) {
		r.API.Answer(func(w http.ResponseWriter, request *http.Request) {
			rig.JSON(200, strings.ReplaceAll(body, "a", key), "Content-Type", mediaType, "Content-Encoding", encoding)(w, request)
			if breaksOff {
				_ = http.NewResponseController(w).Flush()
				panic(http.ErrAbortHandler)
			}
		})
		result := r.Call("read", "{}")
		r.API.Take()
		rig.Holds(t, result.Text, "!"+key, "!a fault of its own")
		if !utf8.ValidString(result.Text) || strings.Count(result.Text, "</untrusted_api_response>") > 1 {
			t.Errorf("the result is %q", result.Text)
		}
		saysSo := result.IsError || strings.Contains(result.Text, "stream")
		if breaksOff && !saysSo {
			t.Errorf("a reply that broke off looks whole: %q", result.Text)
		}
	})
}
