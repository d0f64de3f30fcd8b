package upstream_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

func TestWhereARedirectTakesCredentials(t *testing.T) {
	const key = "s3cr3t-77"
	for _, tt := range []struct {
		name, tool, path string
		isListed         bool
		want             string
	}{
		{"a read goes without them", "list", "/tasks", false, "reached without"},
		{"a listed origin gets them", "list", "/tasks", true, "reached with"},
		{"a write stays home", "start", "/start", false, "not reached"},
		{"a URL that holds one is not followed", "list", "/tasks?k=" + key, false, "not reached"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			other := rig.NewAPI(t)
			settings := "  headers: {x-key: " + key + "}\n"
			if tt.isListed {
				settings += "  origins: ['" + other.URL + "']\n"
			}
			r := rig.New(t, tasks, settings+"files: {allow_ips: [127.0.0.1]}"+taskTools).Open()
			r.API.Answer(rig.JSON(http.StatusTemporaryRedirect, "{}", "Location", other.URL+tt.path))
			r.Call(tt.tool, "{}")
			got := "not reached"
			for _, request := range other.Take() {
				got = "reached without"
				if request.Header.Get("X-Key") != "" {
					got = "reached with"
				}
			}
			if got != tt.want {
				t.Errorf("the other origin was %s", got)
			}
		})
	}
}

// Whatever the API answers, a write arrives again only after a 307 or 308, which ask for that.
func TestNoRunOfRepliesRepeatsAWrite(t *testing.T) {
	const dropped = 0
	statuses := []int{dropped, 200, 301, 302, 303, 307, 308, 401, 403, 408, 429, 500, 503}
	random := rand.New(rand.NewPCG(1, 2))
	tokens := rig.NewAPI(t)
	tokens.Answer(rig.JSON(http.StatusOK, `{"access_token":"token-7731"}`))
	r := rig.New(t, tasks, fmt.Sprintf("  oauth: {token_url: %q, client_id: a}", tokens.URL)+taskTools)
	r.Quiet = true
	r.Open()
	for range 200 {
		replies := make([]int, 4)
		for i := range replies {
			replies[i] = statuses[random.IntN(len(statuses))]
		}
		var answered, arrived atomic.Int32
		r.API.Answer(func(w http.ResponseWriter, request *http.Request) {
			status := replies[min(int(answered.Add(1)), len(replies))-1]
			asksAgain := slices.Contains([]int{http.StatusTemporaryRedirect, http.StatusPermanentRedirect}, status)
			if request.Method == http.MethodDelete && !asksAgain {
				arrived.Add(1)
			}
			if status == dropped {
				panic(http.ErrAbortHandler)
			}
			rig.JSON(status, "{}", "Location", "/tasks", "Retry-After", "0")(w, request)
		})
		r.Call("clear", "{}")
		if arrived.Load() > 1 {
			t.Fatalf("with the replies %v, the write arrived %d times", replies, arrived.Load())
		}
	}
}
