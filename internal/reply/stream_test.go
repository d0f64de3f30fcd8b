package reply_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

const logs = `
  /log:
    get:
      operationId: read
      parameters: [{name: follow, in: query, schema: {type: boolean}}]
    post: {operationId: write}`

// A trickle is a reply that comes in parts, with a pause after each.
type trickle struct {
	mediaType string
	parts     []string
	pause     time.Duration
	// then is what follows the parts: "end", "repeat", "break" or, by default, silence.
	then string
}

func (s trickle) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", s.mediaType)
	w.WriteHeader(http.StatusOK)
	for i := 0; i < len(s.parts) || s.then == "repeat"; i++ {
		if _, err := io.WriteString(w, s.parts[i%len(s.parts)]); err != nil {
			return
		}
		select {
		case <-time.After(s.pause):
		case <-r.Context().Done():
			return
		}
	}
	switch s.then {
	case "break":
		panic(http.ErrAbortHandler)
	case "":
		<-r.Context().Done()
	}
}

func TestStreams(t *testing.T) {
	const (
		events, text, json = "text/event-stream", "text/plain", "application/json"
		second, follow     = time.Second, `{"follow":true}`
	)
	for _, tt := range []struct {
		name, tool, arguments, entry string
		reply                        trickle
		took                         time.Duration
		want                         []string
	}{
		{"events that go quiet", "read", "", "", trickle{events, []string{"data: {\"token\":\"hunter22\",\"n\":1}\n\n"}, 0, ""},
			2 * second, []string{"after 2s of quiet", `"n":1`, "!hunter22"}},
		{"events that go on", "read", "", "", trickle{events, []string{": ping\n"}, second, "repeat"},
			9 * second, []string{"had arrived after 9s", ": ping"}},
		{"a flood", "read", "", "", trickle{events, []string{strings.Repeat("data: 1\n\n", 9000)}, 0, "repeat"},
			0, []string{"had arrived after 10", "read_result"}},
		{"events that end", "read", "", "", trickle{events, []string{"data: 1\n\n", "data: 2\n\n"}, second, "end"},
			2 * second, []string{"data: 2", "!stream"}},
		{"events that break off", "read", "", "", trickle{events, []string{"data: 1\n\n"}, 0, "break"},
			0, []string{"when it broke off", "data: 1"}},
		{"a watch with half an event", "read", follow, "", trickle{json, []string{"{\"n\":1}\n{\"token\":\"hunt"}, 0, ""},
			2 * second, []string{"\n[{\"n\":1}]\n", "unfinished last line", "!hunt"}},
		{"a watch with nothing", "read", follow, "", trickle{json, nil, 0, ""},
			9 * second, []string{"nothing had arrived after 9s", "!empty"}},
		{"a log that nothing announces", "read", "", "", trickle{text, []string{"started\n"}, 0, ""},
			9 * second, []string{"is a stream", "started"}},
		{"slow text", "read", "", "", trickle{text, []string{"one\n", "two\n"}, 4 * second, "end"},
			8 * second, []string{"one\ntwo", "!stream"}},
		{"slow JSON", "read", follow, "", trickle{json, []string{"[\n1,\n", "2]"}, 20 * second, "end"},
			40 * second, []string{"[1,2]"}},
		{"a slow export", "read", "", "", trickle{"text/csv", []string{"a\n", "b\n"}, 20 * second, "end"},
			40 * second, []string{"a\nb", "!stream"}},
		{"the profile's time", "read", "", ", stream_for: 30s", trickle{events, []string{"data: 1\n\n", "data: 2\n\n"}, 20 * second, ""},
			30 * second, []string{"after 30s", "data: 2"}},
		{"a write's events", "write", "", "", trickle{events, []string{"data: 1\n\n"}, 0, ""},
			9 * second, []string{"data: 1", "may not have finished"}},
		{"a write's progress", "write", "", "", trickle{json, []string{"{\"n\":1}\n", "{\"n\":2}\n"}, 20 * second, "end"},
			40 * second, []string{`[{"n":1},{"n":2}]`, "!stream"}},
		{"a write's progress without end", "write", "", "", trickle{json, []string{"{\"n\":1}\n"}, 0, ""},
			120 * second, []string{`{"n":1}`, "api.timeout", "may not have finished"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r := rig.New(t, logs, "tools: [{operation: "+tt.tool+tt.entry+"}]")
			r.Config.Handler = tt.reply
			r.Open()
			synctest.Test(t, func(t *testing.T) {
				started := time.Now()
				out := r.Call(tt.tool, tt.arguments)
				took := time.Since(started)
				if out.IsError || took < tt.took || took > tt.took+second/5 {
					t.Errorf("it took %s; want %s and no error: %.300s", took, tt.took, out.Text)
				}
				rig.Holds(t, out.Text, tt.want...)
			})
		})
	}
}

// A real connection must let go too, and a compressed stream has a header to wait for.
func TestHangingUpEndsAConnection(t *testing.T) {
	r := rig.New(t, logs, "tools: [{operation: read, stream_for: 100ms}]").Open()
	for coding, want := range map[string]string{"identity": "data: 1", "gzip": "nothing had arrived"} {
		gone := make(chan struct{})
		r.API.Answer(func(w http.ResponseWriter, request *http.Request) {
			defer close(gone)
			w.Header().Set("Content-Type", "text/event-stream")
			w.Header().Set("Content-Encoding", coding)
			if coding == "identity" {
				_, _ = io.WriteString(w, "data: 1\n\n")
			}
			_ = http.NewResponseController(w).Flush()
			<-request.Context().Done()
		})
		rig.Holds(t, r.Call("read", "").Text, want)
		<-gone
	}
}
