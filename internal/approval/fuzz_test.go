package approval

import (
	"testing"
	"time"
)

// FuzzLedger reads any stored list of approvals. Pruning one that is accepted loses no open request.
func FuzzLedger(f *testing.F) {
	f.Add(`{"v":1,"server":"a","entries":[{"id":"x","state":"open","expires":"2030-01-01T00:30:00Z"}]}`)
	f.Add(`{"v":1,"entries":[{"id":"x","state":"approved","spent":true,"decided":"2029-12-31T23:00:00Z"}]}`)
	f.Add(`{"v":1,"entries":[null]}`)
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

	f.Fuzz(func(t *testing.T, stored string) {
		l, err := parseLedger([]byte(stored))
		if err != nil {
			return
		}
		open := l.countOpen(now)
		l.prune(now)
		if left := l.countOpen(now); left != open {
			t.Errorf("%d of %d open requests are left", left, open)
		}
	})
}
