package gitea

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"

	"github.com/toolgate-mcp/toolgate/dev/services/loopback"
)

// Account is one user of a running Gitea.
type Account struct {
	URL      string // such as http://127.0.0.1:3000; the API is under /api/v1
	User     string
	Password string
	Token    string // sent as "Authorization: token TOKEN"
}

// API calls the API directly, and fails the test unless the call succeeds. The
// path follows /api/v1. A body is sent as JSON and the reply is decoded into
// reply; either may be nil.
func (a Account) API(t testing.TB, method, path string, body, reply any) {
	t.Helper()
	status, data := a.Try(t, method, path, body)
	if status/100 != 2 {
		t.Fatalf("Gitea: %s %s: %d %s", method, path, status, data)
	}
	if reply == nil {
		return
	}
	if err := json.Unmarshal(data, reply); err != nil {
		t.Fatalf("Gitea: %s %s: %v in %s", method, path, err, data)
	}
}

// Try is like [Account.API], but returns the status and the reply whatever they are.
func (a Account) Try(t testing.TB, method, path string, body any) (status int, reply []byte) {
	t.Helper()
	status, reply, err := a.send(t.Context(), method, path, body)
	if err != nil {
		t.Fatalf("Gitea: %s %s: %v", method, path, err)
	}
	return status, reply
}

func (a Account) send(ctx context.Context, method, path string, body any) (status int, reply []byte, err error) {
	header := map[string]string{"Authorization": "token " + a.Token}
	request := loopback.Request{Method: method, URL: a.URL + "/api/v1" + path, Header: header, Body: body}
	return request.Send(ctx, http.DefaultClient)
}
