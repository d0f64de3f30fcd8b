package access_test

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

func newAuthenticator(t *testing.T, server profile.Server, api *profile.Profile) *access.Authenticator {
	t.Helper()
	a, err := access.NewAuthenticator(&server, []*profile.Profile{api}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func request(authorization string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/mcp", nil)
	r.Header.Set("Authorization", authorization)
	return r
}

// verdict returns the caller's ID, or the denial's status.
func verdict(a *access.Authenticator, r *http.Request) string {
	caller, denial := a.Authenticate(r)
	if denial != nil {
		return strconv.Itoa(denial.Status)
	}
	return caller.ID
}

func TestWhoIsLetIn(t *testing.T) {
	keys := []profile.Key{{Name: "ann", Key: "anns-key"}}
	plain, own := &profile.Profile{}, &profile.Profile{}
	own.API.CallerCredential.Header = "X-Own"
	for _, tt := range []struct {
		name                      string
		server                    profile.Server
		api                       *profile.Profile
		authorization, credential string
		want                      string // without the credential's digest
	}{
		{"anyone, with no callers named", profile.Server{}, plain, "", "", "anonymous"},
		{"a key", profile.Server{Keys: keys}, plain, "Bearer anns-key", "", "key:ann"},
		{"a key, in any case and spacing", profile.Server{Keys: keys}, plain, "bearer   anns-key ", "", "key:ann"},
		{"no key", profile.Server{Keys: keys}, plain, "", "", "401"},
		{"a wrong key", profile.Server{Keys: keys}, plain, "Bearer anns-ke", "", "401"},
		{"a key under another scheme", profile.Server{Keys: keys}, plain, "Basic anns-key", "", "401"},
		{"a key without the credential that the API needs", profile.Server{Keys: keys}, own, "Bearer anns-key", "", "401"},
		{"a key with it", profile.Server{Keys: keys}, own, "Bearer anns-key", "x", "key:ann+"},
		{"a credential alone", profile.Server{Keys: keys}, own, "", "x", "401"},
		{"a credential alone, where admitted", profile.Server{AdmitCredential: true}, own, "", "x", "credential+"},
		{"a blank credential", profile.Server{AdmitCredential: true}, own, "", " ", "401"},
		{"a credential beside a wrong key", profile.Server{Keys: keys, AdmitCredential: true}, own, "Bearer no", "x", "401"},
	} {
		r := request(tt.authorization)
		r.Header.Set("X-Own", tt.credential)
		got := verdict(newAuthenticator(t, tt.server, tt.api), r)
		if strings.SplitAfter(got, "+")[0] != tt.want {
			t.Errorf("%s: got %s; want %s", tt.name, got, tt.want)
		}
	}
}

func TestAnEmptyKeyIsRefusedAtTheStart(t *testing.T) {
	if _, err := access.NewAuthenticator(&profile.Server{Keys: []profile.Key{{Name: "ann"}}}, nil, nil); err == nil {
		t.Error("a request with no key would have matched it")
	}
}

func TestRights(t *testing.T) {
	readTasks := profile.Rights{Groups: []string{"Task Lists"}, ReadOnly: true}
	for _, tt := range []struct {
		name           string
		grants         []profile.Rights
		group          string
		readOnly, want bool
	}{
		{"no grant allows nothing", nil, "tasks", true, false},
		{"an empty grant allows everything", []profile.Rights{{}}, "tasks", false, true},
		{"an empty list of groups allows nothing", []profile.Rights{{Groups: []string{}}}, "", true, false},
		{"a group in another spelling", []profile.Rights{readTasks}, "task_lists", true, true},
		{"a write under read_only", []profile.Rights{readTasks}, "task_lists", false, false},
		{"two grants do not combine", []profile.Rights{readTasks, {Groups: []string{"admin"}}}, "task_lists", false, false},
	} {
		if got := (&access.Caller{Grants: tt.grants}).May(tt.group, tt.readOnly); got != tt.want {
			t.Errorf("%s: got %v", tt.name, got)
		}
	}
}
