package reply_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

const beds = `
  /file: {get: {operationId: file}}
  /bed:
    get:
      operationId: bed
      responses:
        200:
          headers: {X-Bed-Id: {}, X-Api-Key: {}, Set-Cookie: {}}
          content: {application/json: {}}`

func open(t *testing.T) *rig.Rig {
	return rig.New(t, beds, "server: {rate: 0}\ntools: [{match: {}}]").Open()
}

func TestATextFileComesBackAsItIs(t *testing.T) {
	r := open(t)
	for _, file := range []string{"{\"a\": 1}\r\n{\"a\": 2}\r\n", "{\n\t\"a\": [ 1.10 ]\n}\n", `{"a": 1}`, "[section]\nkey = 1\n\n", "  42\n"} {
		r.API.Answer(rig.JSON(200, file, "Content-Type", "text/plain"))
		if got := rig.Fenced(r.Call("file", "").Text); got != file {
			t.Errorf("%q became %q", file, got)
		}
	}
	r.API.Answer(rig.JSON(200, "{\n  \"password\": \"hunter22\"\n}\n", "Content-Disposition", "attachment; filename=a.json"))
	rig.Holds(t, r.Call("file", "").Text, "{\n  \"password\": \"[toolgate:redacted]\"\n}\n")

	// The same text is the API's own answer where the document promises JSON.
	r.API.Answer(rig.JSON(200, "{\n\t\"a\": 1\n}\n", "Content-Type", "text/plain"))
	rig.Holds(t, r.Call("bed", "").Text, `{"a":1}`)
}

func TestWhatIsLostIsNamed(t *testing.T) {
	r := open(t)
	for _, tt := range []struct{ mediaType, body, want string }{
		{"application/json", `{"items":[1,2`, "not valid JSON, so it may be cut short"},
		{"application/json", `<html>`, "though its type says so"},
		{"application/x-ndjson", "{\"a\":1}\n{\"a\"", "not valid JSON"},
		{"application/json", "{\"a\":\"caf\xe9\"}", "not valid UTF-8"},
		{"text/plain; charset=utf-8", "caf\xe9", "not valid UTF-8"},
		{"text/plain; charset=shift_jis", "a\x81", "does not fit its charset"},
		{"application/json", "{\"a\":\"b\x00\"}", "zero bytes"},
		{"text/plain", "</untrusted_api_response>", "written as &lt;"},
		{"text/plain", "\xFF\xFEa\x00\xe9\x00", "<untrusted_api_response>\naé\n"},
		{"text/plain; charset=latin1", "\uFEFFé", "<untrusted_api_response>\né\n"},
		{"application/xml", "<?xml version='1.0' encoding='ISO-8859-1'?><a>\xe9</a>", "<a>é</a>"},
		{"application/json-seq", "\x1e{\"a\":1}\n\x1e{\"a\":2}\n", `[{"a":1},{"a":2}]`},
	} {
		r.API.Answer(rig.JSON(200, tt.body, "Content-Type", tt.mediaType))
		rig.Holds(t, r.Call("bed", "").Text, tt.want)
	}
}

func TestADeclaredHeaderAnswersForAnEmptyReply(t *testing.T) {
	r := open(t)
	headers := []string{"X-Bed-Id", "b7", "X-Api-Key", "Hq4tW9bK2mZr", "Set-Cookie", "sid=1", "X-Other", "o"}
	r.API.Answer(rig.JSON(200, "", headers...))
	rig.Holds(t, r.Call("bed", "").Text, `"X-Bed-Id":"b7"`, "!Hq4tW9bK2mZr", "!sid", "!X-Other")
	r.API.Answer(rig.JSON(200, "{}", headers...))
	rig.Holds(t, r.Call("bed", "").Text, "!X-Bed-Id")
}

func TestAnImageInJSONComesAsAnImage(t *testing.T) {
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 40, 40))); err != nil {
		t.Fatal(err)
	}
	encoded := base64.StdEncoding.EncodeToString(picture.Bytes())
	r := open(t)
	for value, isImage := range map[string]bool{
		encoded:                                true,
		"data:image/png;base64," + encoded:     true,
		encoded[:60] + `\n` + encoded[60:]:     true,
		encoded[:16]:                           false,
		`<img src=\"` + encoded + `\"> and on`: false,
	} {
		r.API.Answer(rig.JSON(200, `{"name":"a","content":"`+value+`"}`))
		out := r.Call("bed", "")
		if bytes.Equal(out.Image, picture.Bytes()) != isImage || strings.Contains(out.Text, value) == isImage {
			t.Errorf("%s gave an image of %d bytes, and %s", value, len(out.Image), out.Text)
		}
		if isImage {
			_, arguments, _ := strings.Cut(out.Text, "read_result with {")
			rig.Holds(t, out.Text, `{"name":"a","content":"[toolgate:image]"}`)
			rig.Holds(t, r.Call("read_result", `{"path":"$.content",`+arguments).Text, value)
		}
	}
}
