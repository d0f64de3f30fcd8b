package gateway

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/audit"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/media"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/reply"
	"github.com/toolgate-mcp/toolgate/internal/result"
	"github.com/toolgate-mcp/toolgate/internal/script"
)

// presentScript shows how a script ended. What the script itself says may hold an API's text,
// so it is cleaned, cut and fenced like a reply.
func (x *exchange) presentScript(ctx context.Context, ended *script.Result, host *scriptHost) Result {
	journal := host.journal
	shown := &reply.Reply{Failed: ended.Failure != nil}
	out := Result{Outcome: audit.OK}
	value := ended.Value
	switch {
	case ended.Failure != nil:
		headline := failureHeadline(ended.Failure, len(journal.writes))
		shown.Notes = []string{headline}
		value = failureDetails(ended.Failure, journal.writes)
		out = Result{Outcome: audit.ScriptError, Cause: errors.New(headline)}
	case value == nil && ended.Console == "":
		shown.Notes = []string{nothingReturned(len(journal.writes))}
	}
	shown.Notes = append(shown.Notes, ended.Warnings...)
	shown.Notes = append(shown.Notes, journal.notes()...)

	console := strings.TrimSuffix(ended.Console, "\n")
	shown.Data, shown.IsJSON = dataOf(value)
	for _, redactor := range x.scriptRedactors(journal) {
		console = redactor.Text(console)
		shown.Data = cleanData(redactor, shown)
	}
	presenter := result.Presenter{Budget: x.gateway.resultChars(), Kept: x.services.kept}
	options := x.resultOptions()
	options.Console = console
	out.Result = presenter.Present(ctx, shown, options)
	return out
}

// scriptRedactors returns what cleans a script's output: the redactors of the APIs that it called.
// The server's own is only for a script that called none, since it would remove what their profiles keep.
func (x *exchange) scriptRedactors(journal *scriptJournal) []*redact.Redactor {
	if len(journal.redactors) == 0 {
		return []*redact.Redactor{x.redactor}
	}
	return slices.Collect(maps.Values(journal.redactors))
}

// dataOf shows a string as the text that it holds, which spares its escapes.
func dataOf(value []byte) (data []byte, isJSON bool) {
	if len(value) > len(`""`) && value[0] == '"' {
		return []byte(jsontree.ParseValid(value, 1).Text()), false
	}
	return value, value != nil
}

func cleanData(redactor *redact.Redactor, r *reply.Reply) []byte {
	if !r.IsJSON {
		return []byte(redactor.Text(string(r.Data)))
	}
	clean, _ := redactor.Body(r.Data, media.JSON, nil)
	return clean
}

func nothingReturned(writes int) string {
	if writes > 0 {
		return "The script made " + plain.Counted(writes, "write") + ", and returned nothing."
	}
	return "The script returned nothing; end it with return."
}

// failureHeadline says in toolgate's own words where a script failed, and whether it had changed anything.
func failureHeadline(failure *script.Failure, writes int) string {
	headline := "The script failed"
	if failure.Line > 0 {
		headline += fmt.Sprintf(" at line %d", failure.Line)
	}
	if failure.IsLimit {
		headline = "The script was stopped: " + failure.Message
	}
	if writes == 0 {
		return headline + ". It made no write."
	}
	return headline + ". It had made " + plain.Counted(writes, "write") + ", listed below; do not repeat them."
}

// failureDetails returns the exception and the writes as a JSON object, or nil if there are neither.
func failureDetails(failure *script.Failure, writes []string) []byte {
	details := jsontree.NewObject()
	if !failure.IsLimit {
		details.Add("error", jsontree.NewString(failure.Message))
	}
	if len(writes) > 0 {
		details.Add("writes", jsontree.NewTexts(writes))
	}
	if body, err := jsontree.Parse(failure.Body, jsontree.MaxDepth-1); err == nil {
		details.Add("body", body)
	}
	if len(details.Members()) == 0 {
		return nil
	}
	return details.Append(nil)
}
