package gateway_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// These tests are about what a person's answer covers when things change around it.

const (
	inProduction  = `{"name":"nightly","owner":"data","stage":"prod"}`
	inDevelopment = `{"name":"nightly","owner":"data","stage":"dev"}`
	resize        = `{"id":"1","size":3}`
)

// withTools replaces the office's tools, and opens the gateway again on the same services, as a reload does.
func (o *office) withTools(tools string) {
	o.t.Helper()
	o.SetProfile("scripts: write\n" + tools + "server:\n  keys: [{name: ann, key: ann-key-0002, approves: true}]\n" + noWait)
	config, err := o.Load()
	if err != nil {
		o.t.Fatal(err)
	}
	o.Gateway, err = gateway.Open(o.t.Context(), config, o.Services)
	if err != nil {
		o.t.Fatal(err)
	}
}

func TestNoHoldsThoughTheRuleNoLongerAsks(t *testing.T) {
	o := openOffice(t, noWait, "")
	o.call("edit_job", resize)
	o.decideOnly(`{"decision":"reject","note":"No."}`)
	o.job.Store(inDevelopment)
	rig.Holds(t, o.call("edit_job", resize).Text, "rejected")
	o.wantWrites(0)

	o.withTools(`tools:
  - {operation: editJob, lookup: {target: {operation: getJob}}, rules: [{require: '$target.stage != "prod"', else: confirm}]}
`)
	o.job.Store(inProduction)
	out := o.Gateway.CallAsking(t.Context(), gateway.Call{Caller: o.agent, Name: "edit_job", Arguments: []byte(resize)}, func(string) bool {
		o.job.Store(inDevelopment)
		return false
	})
	rig.Holds(t, out.Text, "did not confirm")
	o.wantWrites(0)
}

func TestRequestThatNeedsNobodyAnyMoreLeavesNoApprovalBehind(t *testing.T) {
	for _, isApproved := range []bool{true, false} {
		o := openOffice(t, noWait, "")
		o.call("edit_job", resize)
		if isApproved {
			o.decideOnly(approve)
		}
		o.job.Store(inDevelopment)
		o.call("edit_job", resize)
		o.wantWrites(1)
		if len(o.waiting()) > 0 {
			t.Error("the request still waits")
		}
		o.job.Store(inProduction)
		o.call("edit_job", resize)
		o.wantWrites(0)
	}
}

func TestYesCoversOnlyTheRulesThatWereShown(t *testing.T) {
	o := openOffice(t, noWait, "")
	o.withTools(`tools:
  - operation: deleteJob
    lookup: {target: {operation: getJob}}
    rules:
      - {require: "false", else: approve, reason: It deletes.}
      - {require: '$target.stage != "prod"', else: approve, reason: It is in production.}
`)
	o.job.Store(inDevelopment)
	o.call("delete_job", `{"id":"1"}`)
	o.job.Store(inProduction)
	o.call("delete_job", `{"id":"1"}`)
	rig.Holds(t, fmt.Sprint(o.decideOnly(approve).Reasons), "!production")
	rig.Holds(t, o.call("delete_job", `{"id":"1"}`).Text, "have changed")
	o.call("delete_job", `{"id":"1"}`)
	o.wantWrites(0)
	rig.Holds(t, fmt.Sprint(o.decideOnly(approve).Reasons), "production")
	o.call("delete_job", `{"id":"1"}`)
	o.wantWrites(1)
}

func TestPersonIsToldOfABudgetThatCallsExceedTogether(t *testing.T) {
	const tools = `tools: [{operation: refund, rules: [{require: .body.amount < 100, else: approve, reason: Large.}]}]
budgets: [{tools: [refund], sum: .body.amount, max: 500, per: 1h, else: approve}]
`
	o := openOffice(t, noWait, "")
	o.withTools(tools)
	code := asCode(`await Promise.all([400, 401, 402].map(amount => tools.refund({amount})))`)
	o.call("run_write_script", code)
	rig.Holds(t, fmt.Sprint(o.decideOnly(approve).Reasons), "Together, these are over the budget of 500")
	o.call("run_write_script", code)
	o.wantWrites(3)

	// Approved one by one, each while the budget had room, they do not add up to more.
	o = openOffice(t, noWait, "")
	o.withTools(tools)
	amounts := []string{`{"amount":400}`, `{"amount":401}`}
	for _, arguments := range amounts {
		o.call("refund", arguments)
		o.decideOnly(approve)
	}
	for _, arguments := range amounts {
		o.call("refund", arguments)
	}
	o.wantWrites(1)
}

func TestLookupKnowsTheCaller(t *testing.T) {
	o := openOffice(t, noWait, "")
	o.withTools(`tools:
  - {operation: refund, lookup: {own: {operation: getJob, arguments: {id: .caller.name}}}, rules: [require: '$own.owner == "data"']}
`)
	o.call("refund", `{"amount":1}`)
	if requests := o.API.Take(); len(requests) != 2 || requests[0].Path != "/jobs/agent" {
		t.Errorf("the API got %v", requests)
	}
}

const refundThenDelete = `await tools.refund({amount: 1}); await tools.delete_job({id: 1}); await tools.refund({amount: 2})`

func TestScriptIsKeptWhenItsClientGivesUp(t *testing.T) {
	asked := make(chan struct{})
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { close(asked) }))
	defer hook.Close()
	o := openOffice(t, "  approvals: {wait: 1m, notify: '"+hook.URL+"'}\n", "")
	ctx, giveUp := context.WithCancel(t.Context())
	ended := make(chan gateway.Result)
	go func() {
		ended <- o.Gateway.Call(ctx, &gateway.Call{Caller: o.agent, Name: "run_write_script", Arguments: []byte(asCode(refundThenDelete))})
	}()
	<-asked
	rig.Holds(t, o.call("run_write_script", asCode(refundThenDelete)).Text, "not started over")
	giveUp()
	<-ended
	o.decideOnly(approve)
	o.call("run_write_script", asCode(refundThenDelete))
	o.wantWrites(3)
}

func TestWaitingScriptGoesOnUnderTheReloadedProfile(t *testing.T) {
	for _, tt := range []struct {
		name, tools string
		writes      int
	}{
		{"unchanged", "tools: [{operation: refund}, {operation: deleteJob, approve: true}]\n", 2},
		{"a new rule", "tools: [{operation: refund}, {operation: deleteJob, approve: true, rules: [require: 'false']}]\n", 0},
		{"a tool gone", "tools: [{operation: deleteJob, approve: true}]\n", 1},
	} {
		t.Run(tt.name, func(t *testing.T) {
			o := openOffice(t, noWait, "")
			o.call("run_write_script", asCode(refundThenDelete))
			o.wantWrites(1)
			o.decideOnly(approve)
			o.withTools(tt.tools)
			o.call("run_write_script", asCode(refundThenDelete))
			o.wantWrites(tt.writes)
		})
	}
}

func TestWaitingScriptsKeepNoOtherFromRunning(t *testing.T) {
	o := openOffice(t, noWait, "limits: {script_time: 20s}\n")
	for id := range 3 {
		rig.Holds(t, o.call("run_write_script", asCode(fmt.Sprintf(`await tools.delete_job({id: %d})`, id))).Text, "is waiting")
	}
	if out := o.call("run_read_script", asCode("return 1")); out.IsError {
		t.Error(out.Text)
	}
}

func TestNewSessionBringsNoNewBudget(t *testing.T) {
	o := openOffice(t, noWait, "budgets: [{tools: [refund], max: 1, per: 1h}]\n")
	for _, id := range []string{"session:a", "session:b"} {
		o.CallAs(&access.Caller{ID: id, IsSession: true, Remote: true, Grants: []profile.Rights{{}}}, "refund", `{"amount":1}`)
	}
	o.wantWrites(1)
}
