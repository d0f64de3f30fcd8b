package check_test

import (
	"fmt"
	"log/slog"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/cli/check"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

func TestCheckFindsALoginThatStopsTheStart(t *testing.T) {
	const (
		paths    = "\n  /tasks:\n    get: {operationId: listTasks, summary: Lists the open tasks}\n"
		tools    = "tools: [operation: listTasks]\n"
		asPerson = "  oauth: {grant: login}\n"
	)
	login := func(issuer, more string) string {
		return tools + "server: {oauth: {resource: 'https://mcp.example/mcp', " +
			"login: {issuer: '" + issuer + "', client_id: toolgate" + more + "}}}"
	}
	for _, tt := range []struct{ name, settings, want string }{
		{"a shared credential for anyone", login("http://127.0.0.1:1", ""), "login.users"},
		{"the login grant with no provider", asPerson + tools, "login.issuer"},
		{"listed users", login("http://127.0.0.1:1", ", users: [subject: ann]"), ""},
		{"each as themselves", asPerson + login("http://127.0.0.1:1", ""), ""},
		{"an issuer that awaits its variable", asPerson + login("${ISSUER}", ""), ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r := rig.New(t, paths, tt.settings)
			var config gateway.Config
			if err := config.Load([]string{r.Profile()}, profile.Options{Env: r.LookUp}, gateway.ForListing); err != nil {
				t.Fatal(err)
			}
			services, err := gateway.NewServices(config.Server(), slog.DiscardHandler)
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = services.Close() }()
			g, err := gateway.Open(t.Context(), config, services)
			if err != nil {
				t.Fatal(err)
			}
			defer g.Close()
			outcome := check.Run(g, false)
			if outcome.Passes(false) != (tt.want == "") {
				t.Errorf("got %+v", outcome.Findings)
			}
			rig.Holds(t, fmt.Sprint(outcome.Findings), tt.want)
		})
	}
}
