package serve_test

import (
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/serve"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// inProcess returns a server whose API is a handler, so that it uses no network and can run on synctest's clock.
func inProcess(t *testing.T, r *rig.Rig, api http.HandlerFunc) (_ *serve.Server, reload func()) {
	config, err := r.Start()
	if err != nil {
		t.Fatal(err)
	}
	server := serve.New(config, r.Services)
	reload = func() {
		config, err := r.Load()
		if err != nil {
			t.Fatal(err)
		}
		config.Handler = api
		g, err := gateway.Open(t.Context(), config, r.Services)
		if err != nil {
			t.Fatal(err)
		}
		server.Use(g)
	}
	reload()
	return server, reload
}

// settle lets all that the server has begun or put off come to pass.
func settle() {
	time.Sleep(time.Second)
	synctest.Wait()
}

func TestAHungWriteIsOnTheRecordWhenStdioEnds(t *testing.T) {
	for name, tt := range map[string]struct {
		closesInput, isTerminated bool
		within                    time.Duration
	}{
		"by its input":      {closesInput: true, within: 5 * time.Second},
		"by SIGTERM":        {isTerminated: true, within: 5 * time.Second},
		"as clients end it": {closesInput: true, isTerminated: true, within: time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t, paths, "server: {audit: audit.jsonl}\n"+all)
			synctest.Test(t, func(t *testing.T) {
				server, _ := inProcess(t, r, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
				ctx, terminate := context.WithCancel(t.Context())
				defer terminate()
				client := rig.NewLines(t, func(in io.Reader, out io.Writer) error { return server.Stdio(ctx, in, out) })
				client.Initialize()
				client.Start("tools/call", `{"name":"create"}`)
				synctest.Wait()
				began := time.Now()
				if tt.closesInput {
					client.Close()
					synctest.Wait()
				}
				if tt.isTerminated {
					terminate()
				}
				if err := <-client.Ended; err != nil || time.Since(began) > tt.within {
					t.Errorf("it ended after %s with %v", time.Since(began), err)
				}
				lines, _ := os.ReadFile(filepath.Join(r.Dir, "audit.jsonl"))
				rig.Holds(t, string(lines), `"outcome":"sending"`, `"outcome":"unknown"`, "the server is stopping")
				rig.Holds(t, client.Next().String(), "outcome is unknown")
			})
		})
	}
}

func TestAReloadAnnouncesOnlyWhatChanged(t *testing.T) {
	const settings = `tools: [{operation: list}]
resources:
  - {uri: "tracker://tasks", operation: list, fixed: {who: me}}
  - {uri: "tracker://tasks/{id}", operation: get, name: task}
prompts: [{name: review, description: Reviews., text: Be kind.}]`
	r := rig.New(t, paths, settings)
	synctest.Test(t, func(t *testing.T) {
		echo := func(w http.ResponseWriter, r *http.Request) { rig.JSON(200, `"`+r.URL.RawQuery+`"`)(w, r) }
		server, reload := inProcess(t, r, echo)
		client := rig.NewLines(t, func(in io.Reader, out io.Writer) error { return server.Stdio(t.Context(), in, out) })
		client.Initialize()
		current := settings
		for _, tt := range []struct{ old, replacement, want string }{
			{"", "", ""},
			{"who: me", "who: you", ""},
			{"Be kind.", "Be brief.", ""},
			{"Reviews.", "Reviews a task.", "notifications/prompts/list_changed"},
			{"name: task}", "name: one-task}", "notifications/resources/list_changed"},
			{"[{operation: list}]", "[{operation: get}]", "notifications/tools/list_changed"},
		} {
			current = strings.Replace(current, tt.old, tt.replacement, 1)
			r.SetProfile(current)
			reload()
			settle()
			client.Start("ping", "{}")
			var announced string
			for message := client.Next(); message.Get("id") == nil; message = client.Next() {
				announced += message.Get("method").Text()
			}
			if announced != tt.want {
				t.Errorf("with %q, it announced %q; want %q", tt.replacement, announced, tt.want)
			}
		}
		rig.Holds(t, client.Ask("resources/read", `{"uri":"tracker://tasks"}`).String(), "who=you")
		rig.Holds(t, client.Ask("prompts/get", `{"name":"review"}`).String(), "Be brief.")
	})
}

func TestAReloadNamesTheSettingsThatNeedARestart(t *testing.T) {
	s := start(t, rig.New(t, paths, "server: {rate: 5}\n"+all))
	s.SetProfile("server: {rate: 6}\n" + all)
	s.reload()
	rig.Holds(t, s.Log.String(), "!restart")
	s.SetProfile("server: {rate: 6, audit: audit.jsonl, kept_for: 1m}\n" + all)
	s.reload()
	rig.Holds(t, s.Log.String(), "only after a restart", `settings="server.audit, server.kept_for"`)
}
