package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/policy"
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/tool/tooltest"
)

const shop = `
  /orders/{id}:
    get:
      operationId: getOrder
      parameters: [{name: region, in: query}, {name: fields, in: query}]
    delete: {operationId: deleteOrder, tags: [orders]}
  /orders/{order}/refund:
    post:
      operationId: refund
      tags: [orders]
      parameters:
        - {name: region, in: query, schema: {type: string}}
        - {name: fields, in: query, schema: {type: string}}
        - {name: tags, in: query, explode: false, schema: {type: array, items: {type: string}}}
        - {name: more, in: query, schema: {type: object}}
        - {name: X-Team, in: header, schema: {type: string}}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: true
              properties:
                id: {type: string}
                amount: {type: number}
                lines: {type: array, items: {type: object, properties: {price: {type: number}}}}
                extra: {type: object}
  /scale:
    patch:
      operationId: scale
      requestBody: {content: {application/merge-patch+json: {schema: {type: object}}}}
  /customers/{customer}:
    get: {operationId: getCustomer}
  /notes:
    post:
      operationId: addNote
      requestBody: {content: {text/plain: {schema: {type: string}}}}
`

type subject struct {
	tool   *tool.Tool
	policy *policy.Policy
}

func compile(t testing.TB, profiles ...string) subject {
	t.Helper()
	it := tooltest.New(t, shop, profiles...).Tool(t, "it")
	compiled, err := policy.New(it)
	if err != nil {
		t.Fatal(err)
	}
	return subject{it, compiled}
}

func refund(settings string) string {
	return "tools: [{name: it, operation: refund, " + settings + "}]\n"
}

func (s subject) build(t testing.TB, arguments string) *request.Request {
	t.Helper()
	values := jsontree.MustParse(arguments)
	if s.tool.Argument("order") != nil && values.Get("order") == nil {
		values.Set("order", jsontree.NewString("7"))
	}
	r, err := request.Build(s.tool, values, true)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func (s subject) judge(t testing.TB, arguments, target string) policy.Verdict {
	t.Helper()
	replies := map[string]*jsontree.Node{}
	if target != "" {
		replies["target"] = jsontree.MustParse(target)
	}
	return s.policy.Judge(t.Context(), s.build(t, arguments), policy.Caller{ID: "key:ada", Name: "ada"}, replies)
}

func TestARulePassesOnlyOnTrue(t *testing.T) {
	for program, want := range map[string]policy.Action{
		`true`:                       policy.Allow,
		`.body.amount == 5`:          policy.Allow,
		`.path.order == "7"`:         policy.Allow,
		`.query.region == "eu"`:      policy.Allow,
		`.headers["x-team"] == "a"`:  policy.Allow,
		`.headers["X-Team"] == "a"`:  policy.Allow,
		`.caller.name == "ada"`:      policy.Allow,
		`false`:                      policy.Confirm,
		`1`:                          policy.Confirm,
		`"true"`:                     policy.Confirm,
		`[true]`:                     policy.Confirm,
		`true, true`:                 policy.Confirm,
		`empty`:                      policy.Confirm,
		`error("x")`:                 policy.Refuse,
		`.body.amount.cents == null`: policy.Refuse,
	} {
		s := compile(t, refund("rules: [{require: '"+program+"', else: confirm}]"))
		if got := s.judge(t, `{"amount":"5","region":"eu","X-Team":"a"}`, "").Action; got != want {
			t.Errorf("%s: got %v; want %v", program, got, want)
		}
	}
}

func TestTheStrictestOutcomeWins(t *testing.T) {
	s := compile(t, refund(`confirm: true, rules: [
  {require: .body.amount <= 100, else: approve, reason: Large.},
  {require: .body.amount <= 1000, reason: Too large.},
  {require: .body.amount <= 10, else: confirm, reason: Not small.}]`))
	for amount, want := range map[string]string{
		"1":    "confirm []",
		"500":  "approve [Large.]",
		"5000": "refuse [Too large.]",
	} {
		v := s.judge(t, `{"amount":`+amount+`}`, "")
		if got := fmt.Sprint(v.Action, " ", v.Reasons); got != want {
			t.Errorf("%s: got %s; want %s", amount, got, want)
		}
	}
	rig.Holds(t, fmt.Sprint(s.judge(t, `{"amount":500}`, "").Rules), "profile0.yaml:5: .body.amount <= 100")
}

func TestAToolWithNoRulesHasNoPolicy(t *testing.T) {
	s := compile(t, refund("omit: [amount]"))
	if s.policy != nil || s.policy.Lookups() != nil || s.judge(t, "{}", "").Action != policy.Allow {
		t.Errorf("got the policy %v", s.policy)
	}
}

func TestAnotherSpellingIsRefused(t *testing.T) {
	s := compile(t, refund(`rules: [
  {require: '(.body.amount // 0) < 10 and .body.extra.env != "prod"'},
  {require: 'all(.body.lines[]?; .gift != true)'},
  {require: '.query.region != "us" and (.query.tags // [] | index("all")) == null'}]`))
	for _, arguments := range []string{
		`{"Amount":99}`, `{"amount[]":99}`, `{"amount":1,"AMOUNT":99}`, `{"extra.env":"prod"}`, `{"extra":{"ENV":"prod"}}`,
		`{"extra":{"[]":{"env":"prod"}}}`, `{"lines":[{"Gift":true}]}`, `{"lines":[{"PRICE":1}]}`, `{"more":{"amount":99}}`,
		`{"more":{"region":"us"}}`, `{"more":{"Region[]":"us"}}`, `{"tags":["a,all"]}`, `{"Region":"us"}`,
	} {
		if v := s.judge(t, arguments, ""); v.Action != policy.Refuse {
			t.Errorf("%s: got %v", arguments, v.Action)
		}
	}
	for _, arguments := range []string{
		`{}`, `{"amount":9,"note":"a","extra":{"env":"dev","Other":1}}`, `{"lines":[{"price":1,"gift":false}]}`,
		`{"more":{"page":2},"tags":["a","b"],"region":"eu"}`,
	} {
		if v := s.judge(t, arguments, ""); v.Action != policy.Allow {
			t.Errorf("%s: got %v: %q", arguments, v.Action, v.Reasons)
		}
	}
}

func TestARuleOnAFieldRefusesAnOpaqueBody(t *testing.T) {
	s := compile(t, `tools: [{name: it, operation: addNote, rules: [{require: '.body.env != "prod"'}]}]`)
	if v := s.judge(t, `{"body":"env: prod"}`, ""); v.Action != policy.Refuse {
		t.Errorf("got %v", v.Action)
	}
}

func TestAPatchCannotRemoveWhatARuleJudges(t *testing.T) {
	s := compile(t, `tools: [{name: it, operation: scale, rules: [
  {require: '(.body.spec.replicas // 1) >= 1'},
  {require: '(.body | has("owner") | not) or .body.owner == "me"', else: confirm}]}]`)
	for body, want := range map[string]policy.Action{
		`{"spec":{"paused":null}}`:     policy.Allow,
		`{"owner":null}`:               policy.Confirm,
		`{"spec":null}`:                policy.Refuse,
		`{"spec":{"replicas":null}}`:   policy.Refuse,
		`{"spec":{"$patch":"delete"}}`: policy.Refuse,
		`{"$retainKeys":[]}`:           policy.Refuse,
	} {
		if v := s.judge(t, `{"body":`+body+`}`, ""); v.Action != want {
			t.Errorf("%s: got %v %q; want %v", body, v.Action, v.Reasons, want)
		}
	}
}

func TestALookupGetsTheValuesThatLeave(t *testing.T) {
	for _, tt := range []struct{ name, settings, arguments, want string }{
		{"by position, not from a decoy in the body", "lookup: {target: {operation: getOrder}}",
			`{"id":"decoy","region":"eu","fields":"id"}`, `{"id":"7","region":"eu"}`},
		{"fixed and renamed values", "fixed: {region: eu}, rename: {order: number}, lookup: {target: {operation: getOrder}}",
			`{"number":"8"}`, `{"id":"8","region":"eu"}`},
		{"by a program", "lookup: {target: {operation: getCustomer, arguments: {customer: .body.extra.owner}}}",
			`{"extra":{"owner":"ada"}}`, `{"customer":"ada"}`},
	} {
		s := compile(t, refund("rules: [{require: $target.open}], "+tt.settings))
		got, err := s.policy.Lookups()[0].Arguments(s.build(t, tt.arguments), policy.Caller{})
		if err != nil || got.String() != tt.want {
			t.Errorf("%s: got %s, %v; want %s", tt.name, got, err, tt.want)
		}
	}
}

func TestWhatALookupReadIsForThePersonOnly(t *testing.T) {
	s := compile(t, refund(`lookup: {target: {operation: getOrder}}, ask: '"Refund \($target.name)"',
  rules: [{require: '$target.tier.name == "free"', else: approve}]`))
	for target, want := range map[string]string{
		`{"name":"zebra","tier":{"name":"free"}}`: "allow ",
		`{"name":"zebra","tier":{"name":"gold"}}`: "approve Refund zebra",
		`{"name":"zebra","tier":"zebra"}`:         "refuse ",
		``:                                        "refuse ",
	} {
		v := s.judge(t, "{}", target)
		if got := fmt.Sprint(v.Action, " ", v.Summary); got != want {
			t.Errorf("%s: got %q; want %q", target, got, want)
		}
		rig.Holds(t, fmt.Sprint(v.Reasons, v.Rules), "!zebra", "!gold")
	}
}

func TestAnAskThatFailsRefuses(t *testing.T) {
	if v := compile(t, refund(`approve: true, ask: 'error("x")'`)).judge(t, "{}", ""); v.Action != policy.Refuse {
		t.Errorf("got %v", v.Action)
	}
}

func TestCosts(t *testing.T) {
	s := compile(t, refund("title: Refund")+`budgets:
  - {tools: [writes], max: 5, per: 1h}
  - {tools: [it], sum: .body.extra.amount, max: 99.50, per: 24h, else: approve}`)
	for amount, want := range map[string]string{
		"0.1":                  "refuse 1, approve 1/10",
		"0":                    "refuse 1, approve 0",
		"12345678901234567891": "refuse 1, approve 12345678901234567891",
		"-1":                   "",
		`"5"`:                  "",
		"null":                 "",
		"1e999999999":          "",
		"1e-999999999":         "",
	} {
		v := s.judge(t, `{"extra":{"amount":`+amount+`}}`, "")
		var costs []string
		for _, cost := range v.Costs {
			costs = append(costs, fmt.Sprint(cost.Else, " ", cost.Amount.RatString()))
		}
		if got := strings.Join(costs, ", "); got != want || (v.Action == policy.Refuse) != (want == "") {
			t.Errorf("%s: got %v, %q; want %q", amount, v.Action, got, want)
		}
	}
}

func TestRulesAndBudgetsOutlastExtends(t *testing.T) {
	const base = `tools:
  - {match: {tags: [orders]}, rules: [{require: .body.amount < 100}]}
  - {name: first, operation: refund, group: money, approve: true}
budgets: [{tools: [first], max: 1, per: 1h}, {tools: [money], max: 2, per: 1h}, {tools: [writes], max: 3, per: 1h}]`
	s := compile(t, base, "drop: [first]\n"+refund("group: free, hints: {read_only: true}, approve: false, rules: []"))
	if v := s.judge(t, `{"amount":1}`, ""); v.Action != policy.Approve || len(v.Costs) != 3 {
		t.Errorf("got %v with %d costs", v.Action, len(v.Costs))
	}
	if v := s.judge(t, `{"amount":100}`, ""); v.Action != policy.Refuse {
		t.Errorf("got %v", v.Action)
	}
}

func TestUnsoundLookupsWithholdTheirTool(t *testing.T) {
	for settings, want := range map[string]string{
		refund("lookup: {a: {operation: deleteOrder}}"):                              "is no read",
		refund("lookup: {a: {operation: nothing}}"):                                  "0 operations",
		refund("lookup: {a: {operation: getCustomer}}"):                              "needs customer",
		refund("lookup: {a: {operation: getOrder, arguments: {regoin: '1'}}}"):       `did you mean "region"`,
		refund("lookup: {a: {operation: getOrder}}") + "never: ['GET /orders/{id}']": "never route",
		"tools:\n- {match: {ids: [refund]}, lookup: {a: {operation: getOrder}}}\n" + //
			"- {operation: refund, lookup: {a: {operation: getOrder, arguments: {id: '1'}}}}": "rename it",
	} {
		set := tooltest.New(t, shop, settings).Set
		rig.Holds(t, fmt.Sprint(len(set.Tools), set.Faults), "0 [", "withheld", want)
	}
}

func TestFaultsThatStopTheServer(t *testing.T) {
	for settings, want := range map[string]string{
		refund("rules: [{require: '.a =='}]"):                              "profile0.yaml:4: rules.require of the tool it",
		refund("rules: [{require: $target.open}]"):                         "$target",
		refund("rules: [{else: confirm}]"):                                 "needs require",
		refund("rules: [{require: 'true', else: allow}]"):                  "one of refuse, confirm, approve",
		refund("approve: '${ASK_UNSET:-}'"):                                "blank",
		refund("lookup: {a-b: {operation: getOrder}}"):                     "jq variable",
		refund("title: a") + "budgets: [{tools: [ti], max: 1, per: 1h}]":   `no tool or group "ti"`,
		refund("title: a") + "budgets: [{tools: [it], max: 1}]":            "needs tools, max and per",
		refund("title: a") + "budgets: [{tools: [it], max: 1.5, per: 1h}]": "whole number",
		refund("title: a") + "budgets: [{tools: [it], max: -1, per: 1h}]":  "must be a number",
	} {
		api, err := tooltest.Load(tooltest.Write(t, shop, settings))
		if err == nil {
			_, err = policy.New(api.Tool(t, "it"))
		}
		rig.Holds(t, fmt.Sprint(err), want)
	}
}

func TestWarningsNameFieldsThatTheOperationLacks(t *testing.T) {
	s := compile(t, refund(`rules: [{require: '.body.amuont < 1 and .path.id == 1 and .query.regoin == 1 and .body.lines[].cost == 1'},
  {require: '.body.lines[0].price < 1 and .body.extra.any == 1 and .headers["x-team"] == 1 and .path.order == 1'}]`))
	warnings := s.policy.Warnings()
	rig.Holds(t, fmt.Sprint(len(warnings), warnings), "4 [", `did you mean "amount"`, ".path.id", `did you mean "region"`, `"cost"`)
}

func BenchmarkTwoRules(b *testing.B) {
	s := compile(b, refund(`rules: [{require: .body.amount < 100}, {require: '.query.region == "eu"'}]`))
	r := s.build(b, `{"amount":5,"region":"eu","lines":[{"price":1}]}`)
	for b.Loop() {
		if s.policy.Judge(b.Context(), r, policy.Caller{}, nil).Action != policy.Allow {
			b.Fatal("refused")
		}
	}
}
