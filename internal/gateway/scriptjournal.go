package gateway

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/audit"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/redact"
)

// scriptJournal collects what the model must hear about a script's calls, whatever the script
// itself returns. It is safe for concurrent use.
type scriptJournal struct {
	mu sync.Mutex
	// writes are those that were or may have been done, in the order in which they ended.
	writes []string
	// unsure counts the writes among them whose outcome is not known.
	unsure int
	// caveats are what direct calls would have said about dropped or changed data.
	caveats []string
	// hasMorePages says of each tool whether the last plain call to it left pages unread.
	hasMorePages map[string]bool
	// redactors clean the script's own output: one for each API that it called.
	redactors map[*API]*redact.Redactor
}

func newScriptJournal() *scriptJournal {
	return &scriptJournal{hasMorePages: map[string]bool{}, redactors: map[*API]*redact.Redactor{}}
}

// noteEnd records a call that has ended.
func (j *scriptJournal) noteEnd(x *exchange, out Result) {
	if x.tool == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.redactors[x.tool.API] = x.redactor
	if x.tool.Hints.ReadOnly || !mayHaveChangedData(out) {
		return
	}
	const longestArguments = 160
	write := x.tool.Name + " " + plain.Clip(string(x.cleanArguments(out.Outcome)), longestArguments)
	if out.Outcome != audit.OK {
		write += " (outcome unknown)"
		j.unsure++
	}
	j.writes = append(j.writes, write)
}

// noteCaveats keeps what a successful call says beside its data, once.
func (j *scriptJournal) noteCaveats(toolName string, invocation Invocation) {
	if invocation.Reply.Failed {
		return
	}
	sentences := slices.Concat(invocation.Notes, invocation.Reply.Caveats())
	if len(sentences) == 0 {
		return
	}
	caveat := toolName + ": " + strings.Join(sentences, " ")
	j.mu.Lock()
	defer j.mu.Unlock()
	if !slices.Contains(j.caveats, caveat) {
		j.caveats = append(j.caveats, caveat)
	}
}

func (j *scriptJournal) noteMorePages(toolName string, hasMore bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.hasMorePages[toolName] = hasMore
}

func (j *scriptJournal) writeCount() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.writes)
}

// notes returns the sentences for the model. No call may be in flight.
func (j *scriptJournal) notes() []string {
	const mostCaveats = 5
	var notes []string
	if j.unsure > 0 {
		notes = append(notes, fmt.Sprintf("The outcome of %s is unknown: the API may have done it. "+
			"Check with a read before you repeat it.", plain.Counted(j.unsure, "write")))
	}
	notes = append(notes, j.caveats[:min(len(j.caveats), mostCaveats)]...)
	if more := len(j.caveats) - mostCaveats; more > 0 {
		notes = append(notes, fmt.Sprintf("There were %s of this kind.", plain.Counted(more, "more note")))
	}
	for _, name := range slices.Sorted(maps.Keys(j.hasMorePages)) {
		if j.hasMorePages[name] {
			notes = append(notes, fmt.Sprintf("%s has more pages; .all() reads them.", name))
		}
	}
	return notes
}
