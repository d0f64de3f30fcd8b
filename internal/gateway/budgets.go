package gateway

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/budget"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/policy"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// credentialOf names the key or token that a caller came with. What they send beside it is
// theirs to vary, so it earns no second budget, and does not make them someone else.
func credentialOf(c *access.Caller) string {
	if c.IsSession {
		return "anonymous" // a new session must not bring a new budget
	}
	if c.BaseID == "" || c.Unverified {
		return c.ID
	}
	return c.BaseID
}

func (x *exchange) budgetAccount() budget.Account {
	name := strconv.Quote(x.tool.API.Profile.Name) + " " + strconv.Quote(credentialOf(x.call.Caller))
	return budget.Account{Store: x.services.Stores.State, Name: name}
}

// checkBudgets returns the budgets that have no room for some costs. It charges nothing.
func checkBudgets(ctx context.Context, account budget.Account, costs []policy.Cost) ([]budget.Shortfall, error) {
	if len(costs) == 0 {
		return nil, nil
	}
	return account.Check(ctx, ledgerCosts(costs, grant{}))
}

// charge takes a call's costs from its budgets. If one has no room, and a person has not
// allowed going over it, it takes nothing and returns those budgets.
func (x *exchange) charge(ctx context.Context, costs []policy.Cost, granted grant) (*budget.Receipt, []budget.Shortfall, error) {
	if len(costs) == 0 {
		return nil, nil, nil
	}
	return x.budgetAccount().Charge(ctx, ledgerCosts(costs, granted))
}

func ledgerCosts(costs []policy.Cost, granted grant) []budget.Cost {
	converted := make([]budget.Cost, len(costs))
	for i, cost := range costs {
		most, _ := new(big.Rat).SetString(cost.Budget.Max.Text()) // the profile has checked it
		converted[i] = budget.Cost{
			Budget:    budgetName(cost.Budget),
			Amount:    cost.Amount,
			Max:       most,
			Per:       cost.Budget.Per,
			MayExceed: granted.covers(cost.Else, budgetGround(cost.Budget)),
		}
	}
	return converted
}

// budgetName leaves the limit out, so that changing that forgets no spending.
func budgetName(b *profile.Budget) string {
	return fmt.Sprintf("%q %q %s", slices.Sorted(slices.Values(b.Tools)), b.Sum, b.Per)
}

func budgetGround(b *profile.Budget) string { return budgetName(b) + " " + b.Max.Text() }

// addShortfalls makes a ruling as strict as the budgets without room say.
func (r *ruling) addShortfalls(shortfalls []budget.Shortfall) {
	for _, shortfall := range shortfalls {
		cost := r.Costs[shortfall.Index]
		r.Action = policy.Strictest(r.Action, cost.Else)
		r.Reasons = append(r.Reasons, overBudget(cost.Budget, shortfall.RoomAt))
		r.Rules = append(r.Rules, "the budget at "+cost.Budget.At.String())
		r.Grounds = append(r.Grounds, budgetGround(cost.Budget))
	}
}

func overBudget(b *profile.Budget, roomAt time.Time) string {
	reason := "This is over " + describeBudget(b)
	if roomAt.IsZero() {
		return reason + " all by itself."
	}
	roomAt = roomAt.Truncate(time.Second).Add(time.Second)
	return fmt.Sprintf("%s. There is room again in %s, at %s.",
		reason, plain.Duration(time.Until(roomAt).Round(time.Second)), roomAt.UTC().Format(time.RFC3339))
}

func describeBudget(b *profile.Budget) string {
	measure := b.Max.Text() + " calls"
	switch {
	case b.Sum != "":
		measure = b.Max.Text() + " in " + b.Sum
	case b.Max.Text() == "1":
		measure = "1 call"
	}
	return fmt.Sprintf("the budget of %s per %s for %s", measure, plain.Duration(b.Per), strings.Join(b.Tools, ", "))
}
