package script_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/script"
)

func TestSlotsAreSharedAmongAccounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slots := script.NewSlots(4)
		gets := func(account string) bool {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			return slots.Take(ctx, account) == nil
		}
		for i, step := range []struct {
			account string
			want    bool
		}{{"ann", true}, {"ann", true}, {"ann", false}, {"bob", true}, {"cy", true}, {"di", false}} {
			if got := gets(step.account); got != step.want {
				t.Errorf("step %d: %s got a slot: %t", i, step.account, got)
			}
		}
		time.AfterFunc(time.Second, func() { slots.Release("ann") })
		if !gets("di") {
			t.Error("a freed slot did not go to who was waiting")
		}
	})
}
