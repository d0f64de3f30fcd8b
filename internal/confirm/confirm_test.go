package confirm_test

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/confirm"
	"github.com/toolgate-mcp/toolgate/internal/store"
)

func TestOnlyATimelyYesToThisRequestCounts(t *testing.T) {
	asked := confirm.Request{Caller: "ann", Tool: "delete_task", Exact: "DELETE /tasks/1", Shown: "DELETE /tasks/1"}
	otherPath, otherCaller := asked, asked
	otherPath.Exact = "DELETE /tasks/2"
	otherCaller.Caller = "bob"
	for _, tt := range []struct {
		name     string
		request  confirm.Request
		accepted bool
		after    time.Duration
		want     string
	}{
		{"a yes", asked, true, time.Minute, ""},
		{"a no", asked, false, 0, "did not confirm"},
		{"a late yes", asked, true, 11 * time.Minute, "expired"},
		{"another request", otherPath, true, 0, "not for this"},
		{"another caller", otherCaller, true, 0, "not for this"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client := confirm.Client{Tickets: &confirm.Tickets{Open: store.NewMemoryCache(1 << 20), Key: []byte("key")}}
				_, err := client.Ask(t.Context(), asked)
				question, isQuestion := errors.AsType[*confirm.Question](err)
				if !isQuestion || !strings.Contains(question.Message, asked.Shown) {
					t.Fatalf("the first round gave %+v", question)
				}
				time.Sleep(tt.after)
				client.Answer = &confirm.Answer{State: question.State, Accepted: tt.accepted}
				_, err = client.Ask(t.Context(), tt.request)
				if (err == nil) != (tt.want == "") || err != nil && !strings.Contains(err.Error(), tt.want) {
					t.Errorf("got %v, want %q", err, tt.want)
				}
				client.Answer.Accepted = true
				if _, err := client.Ask(t.Context(), tt.request); err == nil {
					t.Error("the state counted a second time")
				}
			})
		})
	}
}
