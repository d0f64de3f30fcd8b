package toolgate_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/audit"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// readAudit reads a log's lines, every key of which must be known, without what differs from run to run.
func readAudit(t *testing.T, text string) []audit.Entry {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	var entries []audit.Entry
	for decoder.More() {
		var e audit.Entry
		if err := decoder.Decode(&e); err != nil {
			t.Fatal(err)
		}
		e.Time, e.ID, e.Milliseconds = time.Time{}, "", 0
		// The wording of results and reasons is not part of the format.
		e.Reason, e.ResultBytes = "", 0
		entries = append(entries, e)
	}
	return entries
}

// TestReleasedProfileAndAuditLog repeats the calls in the first release's audit log, with that release's profile.
// The log must keep its lines, and gain the same ones again.
func TestReleasedProfileAndAuditLog(t *testing.T) {
	term := newTerminal(t)
	term.env = append(term.env, "DEMO_KEY="+sampleKey, "API_URL=http://"+term.address)
	released := readFile(t, "testdata/released/audit.jsonl")
	term.save("audit.jsonl", released)
	term.save("toolgate.yaml", readFile(t, "testdata/released/toolgate.yaml"))
	rig.Holds(t, term.run("toolgate check toolgate.yaml"), "Tools: 6. Errors: 0.")

	want := readAudit(t, released)
	for _, e := range want {
		if e.Outcome != audit.Sending {
			term.run(fmt.Sprintf("toolgate call toolgate.yaml %s '%s'", e.Tool, e.Arguments))
		}
	}

	added, isKept := strings.CutPrefix(readFile(t, filepath.Join(term.dir, "audit.jsonl")), released)
	if !isKept {
		t.Fatal("the release's lines have changed")
	}
	isSame := func(a, b audit.Entry) bool { return fmt.Sprint(a) == fmt.Sprint(b) }
	if !slices.EqualFunc(readAudit(t, added), want, isSame) {
		t.Errorf("the release wrote:\n%s\nand the same calls now write:\n%s", released, added)
	}
}
