package budget

import (
	"math/big"
	"testing"
	"time"
)

// FuzzLedger reads any stored ledger. One that is accepted can be charged and read again, and gives no extra room.
func FuzzLedger(f *testing.F) {
	f.Add(`{"v":1,"budgets":{"a":[{"amount":"3/2","lapses":"2030-01-01T00:30:00Z"}]}}`)
	f.Add(`{"v":1,"budgets":{"a":[{"amount":"-9","lapses":"2030-01-01T00:30:00Z"}]}}`)
	f.Add(`{"v":1,"budgets":{"a":[{"lapses":"2030-01-01T00:30:00Z"}]}}`)
	f.Add(`{"v":1,"budgets":null}`)
	f.Add(`{"v":2}`)
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	cost := Cost{Budget: "a", Amount: big.NewRat(3, 1), Max: big.NewRat(5, 1), Per: time.Hour}

	f.Fuzz(func(t *testing.T, stored string) {
		l, err := readLedger([]byte(stored), now)
		if err != nil {
			return
		}
		l.add(cost, now)
		data, _, err := l.write(now)
		if err != nil {
			return
		}
		l, err = readLedger(data, now)
		if err != nil {
			t.Fatal(err)
		}
		if _, fits := l.room(cost); fits {
			t.Errorf("3 and 3 fit in 5, in %s", data)
		}
	})
}
