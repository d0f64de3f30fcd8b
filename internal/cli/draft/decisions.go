package draft

import (
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/route"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

const (
	// decisions are steps that people usually keep for themselves.
	decisions vocabulary = "approve approval approvals reject merge publish deploy promote rollback transfer " +
		"refund refunds payout payouts pay capture force bypass override impersonate impersonation sudo purge wipe"
	removals vocabulary = "delete destroy"
)

// endsInDecision reports whether a write's path ends in a decision, as in /pulls/{id}/merge or /jobs/{id}:approve.
func endsInDecision(op *openapi.Operation) bool {
	// A longer ending, such as required-reviews-for-merge, names a setting and not the step itself.
	const mostWords = 2
	last := ending(segmentsOf(op))
	return !op.IsRead() && len(last) <= mostWords && decisions.has(lastOf(last))
}

// IsLikelyDecision reports whether an operation looks like a decision for people, by its path or its id.
func IsLikelyDecision(op *openapi.Operation) bool {
	if op.IsRead() {
		return false
	}
	return endsInDecision(op) || decisions.has(verbOf(op))
}

// removes reports whether an operation deletes, by its method or as POST /runs/bulk_delete does.
func removes(op *openapi.Operation) bool {
	return op.Method == "DELETE" || removals.hasAny(lastFixed(segmentsOf(op)))
}

// neverRoute is a route that the draft puts under never.
type neverRoute struct {
	route   route.Route
	text    string
	summary string
}

// suggestNever returns the routes of the tools whose path ends in a decision.
func suggestNever(tools []*tool.Tool) []neverRoute {
	var never []neverRoute
	for _, t := range tools {
		op := t.Operation
		if endsInDecision(op) && canNameByRoute(op) && !isCovered(op, never) {
			never = append(never, neverRoute{route: op.Route, text: op.String(), summary: t.Summary()})
		}
	}
	return never
}

func isCovered(op *openapi.Operation, never []neverRoute) bool {
	return slices.ContainsFunc(never, func(r neverRoute) bool { return r.route.Covers(op.Route) })
}

// canNameByRoute reports whether a profile reads an operation's route as the document means it.
// A path with a * in it, for one, is a wildcard in a profile.
func canNameByRoute(op *openapi.Operation) bool {
	parsed, err := route.Parse(op.String())
	return err == nil && parsed.Key() == op.Route.Key()
}
