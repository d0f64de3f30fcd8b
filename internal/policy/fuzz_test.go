package policy_test

import (
	"math/big"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/policy"
	"github.com/toolgate-mcp/toolgate/internal/request"
)

// FuzzJudge judges any arguments. A call that is allowed has one amount, which meets the rule and is charged.
func FuzzJudge(f *testing.F) {
	f.Add(`{"order":"7","amount":5,"region":"eu","tags":["a,b"],"more":{"x":1}}`)
	f.Add(`{"order":"7","amount":1e1,"Amount":500,"lines":[{"price":1}]}`)
	f.Add(`{"order":"7","amount":0.5,"amount":11,"more":{"amount":[99]}}`)
	s := compile(f, refund(`rules: [{require: '.body.amount | type == "number" and . <= 10'}]`)+
		"budgets: [{tools: [it], sum: .body.amount, max: 100, per: 1h}]")

	f.Fuzz(func(t *testing.T, text string) {
		arguments, err := jsontree.Parse([]byte(text), 100)
		if err != nil {
			return
		}
		r, err := request.Build(s.tool, arguments, true)
		if err != nil {
			return
		}
		verdict := s.policy.Judge(t.Context(), r, policy.Caller{}, nil)
		if verdict.Action != policy.Allow {
			return
		}
		charged := verdict.Costs[0].Amount
		if charged.Sign() < 0 || charged.Cmp(big.NewRat(10, 1)) > 0 {
			t.Errorf("the call was allowed with the amount %s", charged.FloatString(30))
		}
		for _, field := range r.Body.Fields() {
			sent, isNumber := new(big.Rat).SetString(field.Value.String())
			if strings.EqualFold(field.Key, "amount") && (!isNumber || sent.Cmp(charged) != 0) {
				t.Errorf("%s is sent as %s, and %s is charged", field.Key, field.Value, charged)
			}
		}
	})
}
