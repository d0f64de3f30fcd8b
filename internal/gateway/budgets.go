package gateway

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/budget"
	"github.com/toolgate-mcp/toolgate/internal/policy"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// credentialOf names the key or token that a caller came with. What they send beside it is
// theirs to vary, so it earns no second budget, and does not make them someone else.
func credentialOf(c *access.Caller) string {
	if c.BaseID == "" || c.Unverified {
		return c.ID
	}
	return c.BaseID
}

func (x *exchange) budgetAccount() budget.Account {
	name := fmt.Sprintf("%q %q", x.tool.API.Profile.Name, credentialOf(x.call.Caller))
	return budget.Account{Store: x.services.Stores.State, Name: name}
}

// checkBudgets makes a ruling as strict as the budgets without room say. It charges nothing.
func (x *exchange) checkBudgets(ctx context.Context, ruled *ruling) error {
	if len(ruled.Costs) == 0 || ruled.Action == policy.Refuse {
		return nil
	}
	shortfalls, err := x.budgetAccount().Check(ctx, costsOf(ruled, policy.Allow))
	ruled.addShortfalls(shortfalls)
	return err
}

// charge takes a call's costs from its budgets. If one has no room, and what a person granted
// does not cover that, it takes nothing and makes the ruling stricter.
func (x *exchange) charge(ctx context.Context, ruled *ruling, granted policy.Action) (*budget.Receipt, error) {
	if len(ruled.Costs) == 0 {
		return nil, nil
	}
	receipt, shortfalls, err := x.budgetAccount().Charge(ctx, costsOf(ruled, granted))
	ruled.addShortfalls(shortfalls)
	return receipt, err
}

func costsOf(ruled *ruling, granted policy.Action) []budget.Cost {
	costs := make([]budget.Cost, len(ruled.Costs))
	for i, cost := range ruled.Costs {
		b := cost.Budget
		most, _ := new(big.Rat).SetString(b.Max.Text()) // the profile has checked it
		costs[i] = budget.Cost{
			// Its limit is no part of its name, so changing that forgets no spending.
			Budget:    fmt.Sprintf("%q %q %s", slices.Sorted(slices.Values(b.Tools)), b.Sum, b.Per),
			Amount:    cost.Amount,
			Max:       most,
			Per:       b.Per,
			MayExceed: covers(granted, cost.Else),
		}
	}
	return costs
}

func (r *ruling) addShortfalls(shortfalls []budget.Shortfall) {
	for _, shortfall := range shortfalls {
		cost := r.Costs[shortfall.Index]
		r.Action = policy.Strictest(r.Action, cost.Else)
		r.Reasons = append(r.Reasons, overBudget(cost.Budget, shortfall.RoomAt))
		r.Rules = append(r.Rules, "the budget at "+cost.Budget.At.String())
	}
}

func overBudget(b *profile.Budget, roomAt time.Time) string {
	measure := b.Max.Text() + " calls"
	if b.Sum != "" {
		measure = b.Max.Text() + " in " + b.Sum
	}
	reason := fmt.Sprintf("This is over the budget of %s per %s for %s", measure, brief(b.Per), strings.Join(b.Tools, ", "))
	if roomAt.IsZero() {
		return reason + " all by itself."
	}
	roomAt = roomAt.Truncate(time.Second).Add(time.Second)
	return fmt.Sprintf("%s. There is room again in %s, at %s.",
		reason, brief(time.Until(roomAt).Round(time.Second)), roomAt.UTC().Format(time.RFC3339))
}

// brief writes 1h for 1h0m0s.
func brief(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
