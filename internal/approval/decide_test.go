package approval

import (
	"strings"
	"testing"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/confirm"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/store"
)

func TestARequestOfALaterFormatCannotBeDecided(t *testing.T) {
	q := &Queue{Store: store.NewMemoryStore(), Settings: profile.Approvals{Open: 1, Expire: time.Hour}}
	item, _, err := q.open(t.Context(), confirm.Request{Tool: "refund", Credential: "key:agent"})
	if err != nil {
		t.Fatal(err)
	}
	if err := q.Store.Put(t.Context(), detailsBucket, item.ID, []byte(`{"v":2,"tool":"refund"}`), time.Hour); err != nil {
		t.Fatal(err)
	}
	_, err = q.Decide(t.Context(), item.ID, Approver{Credential: "key:ann"}, Decision{Approves: true})
	if err == nil || !strings.Contains(err.Error(), "later toolgate") {
		t.Errorf("deciding gave %v", err)
	}
}
