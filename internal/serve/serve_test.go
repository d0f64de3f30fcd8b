package serve_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/serve"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

const (
	modern = "2026-07-28"
	legacy = "2025-11-25"

	paths = `
  /tasks:
    get: {operationId: list, tags: [tasks], parameters: [{name: who, in: query, schema: {type: string}}]}
    post: {operationId: create, tags: [tasks], requestBody: {content: {application/json: {schema: {properties: {n: {}}}}}}}
  /tasks/{id}:
    get: {operationId: get, tags: [tasks]}
  /tasks/export:
    get: {operationId: export, tags: [admin]}
  /files:
    put: {operationId: upload, requestBody: {content: {application/octet-stream: {}}}}
`
	all = "tools: [{match: {}}]\n"
)

type running struct {
	*rig.Rig
	server *serve.Server
	t      *testing.T
	hangup chan os.Signal
	logged chan struct{}
	url    string
	// stop begins to drain, and stopped is closed when that is done.
	stop    context.CancelFunc
	stopped chan struct{}
}

func start(t *testing.T, r *rig.Rig) *running {
	config, err := r.Start()
	if err != nil {
		t.Fatal(err)
	}
	s := &running{Rig: r, t: t, hangup: make(chan os.Signal), logged: make(chan struct{}, 1)}
	r.Services.Log = slog.New(signalling{r.Services.Log.Handler(), s.logged})
	s.server = serve.New(config, r.Services)
	kept := make(chan error)
	go func() {
		kept <- s.server.Run(t.Context(), s.hangup, func() (gateway.Config, error) { return r.Load() })
	}()
	t.Cleanup(func() {
		if err := <-kept; err != nil {
			t.Error(err)
		}
	})
	return s
}

// reload returns when a reload has ended.
func (s *running) reload() {
	loads := func() int {
		return strings.Count(s.Log.String(), "msg=ready") + strings.Count(s.Log.String(), "reload failed")
	}
	s.awaitLog(func() bool { return loads() > 0 })
	before := loads()
	s.hangup <- syscall.SIGHUP
	s.awaitLog(func() bool { return loads() > before })
}

// awaitLog asks again after each entry in the log.
func (s *running) awaitLog(holds func() bool) {
	for !holds() {
		<-s.logged
	}
}

// signalling tells a channel of each entry in a log.
type signalling struct {
	slog.Handler
	logged chan struct{}
}

func (h signalling) Handle(ctx context.Context, record slog.Record) error {
	err := h.Handler.Handle(ctx, record)
	select {
	case h.logged <- struct{}{}:
	default:
	}
	return err
}

func (s *running) lines() *rig.Lines {
	return rig.NewLines(s.t, func(in io.Reader, out io.Writer) error { return s.server.Stdio(context.Background(), in, out) })
}

func (s *running) listen() *running {
	listener, err := s.server.Listen("0")
	if err != nil {
		s.t.Fatal(err)
	}
	ctx, stop := context.WithCancel(s.t.Context())
	s.url, s.stop, s.stopped = listener.URL, stop, make(chan struct{})
	go func() { _ = listener.Serve(ctx); close(s.stopped) }()
	s.t.Cleanup(func() { <-s.stopped })
	return s
}

type withHeaders []string

func (h withHeaders) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for i := 0; i < len(h); i += 2 {
		if r.Header.Set(h[i], h[i+1]); h[i] == "Host" {
			r.Host = h[i+1]
		}
	}
	return http.DefaultTransport.RoundTrip(r)
}

// connect returns a session of the official client, over HTTP if the server listens.
func (s *running) connect(version string, options *mcp.ClientOptions, header ...string) *mcp.ClientSession {
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: s.url, HTTPClient: &http.Client{Transport: withHeaders(header)}, MaxRetries: -1}
	if s.url == "" {
		serverIn, in := io.Pipe()
		out, serverOut := io.Pipe()
		go func() { _ = s.server.Stdio(context.Background(), serverIn, serverOut); _ = serverOut.Close() }()
		transport = &mcp.IOTransport{Reader: out, Writer: in}
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options).Connect(s.t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = session.Close() })
	return session
}

// everyWay runs a test on both transports and in both protocol generations.
func everyWay(t *testing.T, settings string, test func(t *testing.T, s *running, version string)) {
	for _, transport := range []string{"stdio", "http"} {
		for _, version := range []string{modern, legacy} {
			t.Run(transport+" "+version, func(t *testing.T) {
				t.Parallel()
				s := start(t, rig.New(t, paths, settings))
				if transport == "http" {
					s.listen()
				}
				test(t, s, version)
			})
		}
	}
}

func call(ctx context.Context, session *mcp.ClientSession, tool string, arguments map[string]any) string {
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return "error: " + err.Error()
	}
	return result.Content[0].(*mcp.TextContent).Text
}

func names(t *testing.T, session *mcp.ClientSession) (all string) {
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil {
			return err.Error()
		}
		all += tool.Name + " "
	}
	return all
}

func TestCallsAndCancellation(t *testing.T) {
	everyWay(t, "instructions: Be brief.\n"+all, func(t *testing.T, s *running, version string) {
		session := s.connect(version, nil)
		rig.Holds(t, names(t, session)+session.InitializeResult().Instructions, "list create get export upload run_read_script read_result Be brief.")
		rig.Holds(t, call(t.Context(), session, "lsit", nil), "error: ", `did you mean "list"`)
		ctx, cancel := context.WithCancel(t.Context())
		gone := make(chan struct{})
		s.API.Answer(func(_ http.ResponseWriter, r *http.Request) {
			s.API.Answer(rig.JSON(200, `"fine"`))
			rig.Holds(t, call(t.Context(), session, "list", nil), "fine") // while this one hangs
			cancel()
			<-r.Context().Done()
			close(gone)
		})
		rig.Holds(t, call(ctx, session, "list", nil), "canceled")
		select {
		case <-gone:
		case <-time.After(time.Minute):
			t.Fatal("the cancellation did not reach the API")
		}
	})
}

func TestConfirmation(t *testing.T) {
	everyWay(t, "tools: [{operation: create, confirm: true}]", func(t *testing.T, s *running, version string) {
		for action, want := range map[string]int{"accept": 1, "decline": 0, "cancel": 0} {
			asked := make(chan string, 2)
			session := s.connect(version, &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				asked <- r.Params.Message
				return &mcp.ElicitResult{Action: action, Content: map[string]any{"confirm": true}}, nil
			}})
			// The first call comes with an answer of its own, which must count for nothing.
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "create", Arguments: map[string]any{"n": 7},
				InputResponses: mcp.InputResponseMap{"confirm": &mcp.ElicitResult{Action: "accept"}}})
			if sent := len(s.API.Take()); err != nil || sent != want || result.IsError != (want == 0) || len(asked) != 1 {
				t.Fatalf("%s: %d sent after %d questions; %v %v", action, sent, len(asked), result, err)
			}
			rig.Holds(t, <-asked, "POST "+s.API.URL+"/tasks", `{"n":7}`)
		}
		if rig.Holds(t, call(t.Context(), s.connect(version, nil), "create", nil), "cannot ask"); len(s.API.Take()) > 0 {
			t.Error("a client that cannot ask sent the call")
		}
	})
}

func TestProgress(t *testing.T) {
	everyWay(t, "files: {dirs: [in], remote_callers: true}\n"+all, func(t *testing.T, s *running, version string) {
		heard := make(chan float64, 1000)
		session := s.connect(version, &mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			heard <- r.Params.Progress / r.Params.Total
		}})
		s.Write("in/big", strings.Repeat("x", 1<<20))
		s.reload() // the folder exists now
		params := &mcp.CallToolParams{Name: "upload", Arguments: map[string]any{"body": "big"}}
		params.SetProgressToken("p")
		if result, err := session.CallTool(t.Context(), params); err != nil || result.IsError {
			t.Fatal(result, err)
		}
		for last := 0.0; last < 1; {
			select {
			case share := <-heard:
				if share <= last {
					t.Fatalf("progress went from %v to %v", last, share)
				}
				last = share
			case <-time.After(time.Minute):
				t.Fatalf("progress stopped at %v", last)
			}
		}
	})
}

func TestResourcesAndPrompts(t *testing.T) {
	const settings = `tools: []
resources:
  - {uri: "tracker://tasks", operation: list, fixed: {who: me}}
  - {uri: "tracker://tasks/{id}", operation: get, name: task}
prompts:
  - {name: review, arguments: [{name: id, required: true}, {name: tone, default: kind}], text: "Review {{id}}, be {{ tone }}."}`
	everyWay(t, settings, func(t *testing.T, s *running, version string) {
		session := s.connect(version, nil)
		s.API.Answer(rig.JSON(200, `{"id":7,"password":"hunter22"}`))
		read := func(uri string) string {
			result, err := session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
			if err != nil {
				return err.Error()
			}
			return result.Contents[0].Text
		}
		rig.Holds(t, read("tracker://tasks")+read("tracker://tasks/a%20b"), "<untrusted_api_response>", `"id":7`, "!hunter22")
		rig.Holds(t, read("tracker://tasks/export")+read("tracker://tasks/%2E%2E"), "/tasks/export", ". or ..")
		if sent := s.API.Take(); len(sent) != 2 || sent[0].Query != "who=me" || sent[1].Path != "/tasks/a%20b" {
			t.Errorf("the API got %v", sent)
		}
		if templates, err := session.ListResourceTemplates(t.Context(), nil); err != nil || len(templates.ResourceTemplates) != 1 {
			t.Error(templates, err)
		}
		prompt, err := session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "review", Arguments: map[string]string{"id": "{{tone}}"}})
		if err != nil || prompt.Messages[0].Content.(*mcp.TextContent).Text != "Review {{tone}}, be kind." {
			t.Error(prompt, err)
		}
		if _, err := session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "review"}); err == nil {
			t.Error("a prompt came without its required argument")
		}
	})
}

func TestReload(t *testing.T) {
	everyWay(t, "tools: [{operation: list}]", func(t *testing.T, s *running, version string) {
		changed := make(chan struct{}, 100)
		session := s.connect(version, &mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} }})
		rig.Holds(t, names(t, session), "list run_read_script read_result")
		for _, spoil := range []func(){func() { s.SetProfile("tools: [{operatoin: get}]") }, func() { s.SetProfile(all); s.SetDocument("") }, func() { s.Write("openapi.yaml", "{") }} {
			spoil()
			s.reload()
			rig.Holds(t, call(t.Context(), session, "list", nil), "{}")
		}
		for len(changed) > 0 {
			<-changed
		}
		s.SetDocument(paths)
		s.SetProfile("tools: [{operation: get}]")
		s.reload()
		if s.url == "" || version == modern { // an older client without a session has no stream to be told on
			select {
			case <-changed:
			case <-time.After(time.Minute):
				t.Fatal("the client was not told")
			}
		}
		rig.Holds(t, names(t, session)+call(t.Context(), session, "list", nil), "get run_read_script read_result", "no tool")
	})
}

func TestSlowAndLateDocument(t *testing.T) {
	t.Parallel()
	r := rig.New(t, paths, "")
	r.Write("toolgate.yaml", "name: late\napi: {url: '${API}', spec_path: /doc}\n"+all)
	release := make(chan struct{})
	r.API.Answer(func(w http.ResponseWriter, _ *http.Request) { <-release; w.WriteHeader(http.StatusBadGateway) })
	client := start(t, r).lines()
	rig.Holds(t, client.Initialize().String(), `"late"`)
	close(release)
	rig.Holds(t, client.Ask("tools/list", "{}").String(), "502", "api.spec")
	r.API.Answer(rig.JSON(200, `{"openapi":"3.0.3","paths":{"/a":{"get":{}}}}`))
	for !strings.Contains(client.Ask("tools/list", "{}").String(), "get_a") {
		runtime.Gosched() // a request is told of a fresh failure without a new attempt
	}
}
