package approval

import (
	"testing"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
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

// FuzzChanges compares any edit with any target. A person is shown nothing invisible, and
// is told of no change only if a replacement is equal to its target.
func FuzzChanges(f *testing.F) {
	f.Add(`{"a":{"b":1},"c":[1]}`, `{"a":{"b":"\u202e"}}`, true)
	f.Add(`{"a":[1,{"b/c":2}]}`, `[{"op":"move","from":"/a/1/b~1c","path":""},{"op":"add","path":"/a/-"}]`, false)
	f.Fuzz(func(t *testing.T, targetText, bodyText string, replaces bool) {
		target, _ := jsontree.ParseUnique([]byte(targetText), jsontree.MaxDepth)
		body, _ := jsontree.ParseUnique([]byte(bodyText), jsontree.MaxDepth)
		changes := Changes(target, body, replaces)
		for _, change := range changes {
			if text := change.Field + change.Before + change.After; plain.Visible(text) != text {
				t.Errorf("a person is shown %q", text)
			}
		}
		areObjects := target.Kind() == jsontree.Object && body.Kind() == jsontree.Object
		if replaces && areObjects && jsontree.Equal(target, body) != (len(changes) == 0) {
			t.Errorf("the changes are %v", changes)
		}
	})
}
