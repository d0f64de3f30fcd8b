package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// What became of a call, in the audit log, the metrics and the traces.
const (
	outcomeOK       = "ok"
	outcomeAPIError = "api_error" // the API answered with an error, or with a reply that cannot be shown
	outcomeInvalid  = "invalid"   // the arguments do not fit the document
	outcomeRefused  = "refused"
	outcomeLimited  = "limited"
	outcomeAsked    = "asked"   // a person was asked to confirm
	outcomeSending  = "sending" // a write is about to leave
	outcomeFailed   = "failed"  // no reply, and nothing changed
	outcomeUnknown  = "unknown" // no reply to a write that may have been done
)

// announce puts a write on the disk before it leaves.
func (r *run) announce() error {
	if r.tool.Hints.ReadOnly && r.tool.Operation.IsRead() {
		return nil
	}
	r.entry.Outcome = outcomeSending
	if err := r.writeAudit(true); err != nil {
		r.entry.Outcome = outcomeRefused
		return errors.New("the audit log cannot be written, so no write is made; the operator should check its disk")
	}
	return nil
}

func (r *run) writeAudit(durable bool) error {
	if r.services.Audit == nil || r.DryRun {
		return nil
	}
	e := &r.entry
	if e.ID == "" {
		e.ID, e.Caller, e.Tool = rand.Text()[:16], r.Caller.ID, r.redactor.Text(plain.Clip(r.Name, 100))
		if r.tool != nil {
			e.Tool, e.Route = r.tool.Name, r.tool.route
		}
		e.Arguments = r.cleanArguments()
	}
	e.Time = time.Now().UTC()
	err := r.services.Audit.Write(e, durable)
	if err != nil {
		r.services.Log.Error("the audit log cannot be written", "error", err)
	}
	return err
}

// cleanArguments returns the arguments without their secrets, those that the document marks included.
func (r *run) cleanArguments() []byte {
	if r.arguments == nil {
		return nil
	}
	var hint redact.Hint
	if r.tool != nil {
		hint = r.tool.API.renderer.Hints.Of([]*schema.Schema{r.tool.argumentSchema()})
	}
	arguments := r.arguments
	if slices.ContainsFunc(arguments.Fields(), r.isStray) {
		members := slices.Clone(arguments.Fields())
		for i := range members {
			if r.isStray(members[i]) {
				members[i].Value = jsontree.NewString(redact.Marker)
			}
		}
		arguments = jsontree.NewObject(members...)
	}
	data, format := r.redactor.Body(arguments.Append(nil), openapi.JSONType, hint)
	if format != redact.JSON {
		return jsontree.AppendQuote(nil, string(data))
	}
	return data
}

// isStray reports whether an argument is one that no schema describes, and so may be a marked secret under a wrong name.
func (r *run) isStray(m jsontree.Member) bool {
	if r.tool == nil {
		return m.Key != "name" && (r.Name == tool.CallReadTool || r.Name == tool.CallWriteTool)
	}
	_, isKnown := r.tool.argumentSchema().Shape().Property(m.Key)
	return !isKnown && (!r.tool.Open || r.entry.Outcome == outcomeInvalid)
}

func argumentSchema(t *tool.Tool) *schema.Schema {
	var shape schema.Shape
	for _, a := range slices.Concat(t.Arguments, t.Hidden()) {
		shape.Properties = append(shape.Properties, schema.Property{Name: a.Name, Schema: a.Schema})
	}
	return schema.Of(shape)
}

// record tells the audit log, the metrics, the traces and the log how a call ended.
func (r *run) record(ctx context.Context, out *Outcome) {
	e, took := &r.entry, time.Since(r.started)
	e.Milliseconds, e.ResultBytes = float64(took.Microseconds())/1000, len(out.Text)+len(out.Image)
	_ = r.writeAudit(false) // it is logged, and the call has happened
	var name, route string
	if r.tool != nil {
		name, route = r.tool.Name, r.tool.route
	} else if r.byName[r.Name] != nil || tool.IsOwn(r.Name) {
		name = r.Name
	}
	r.services.Metrics.Load().Call(name, e.Outcome, took, e.ReplyBytes)
	r.services.traces.End(ctx, name, route, e.Outcome, e.Status, out.IsError)
	level := slog.LevelDebug
	if out.IsError && e.Outcome != outcomeLimited { // a flood must not fill the log too
		level = slog.LevelInfo
	}
	if log := r.services.Log; log.Enabled(ctx, level) {
		log.Log(ctx, level, "call", "caller", r.Caller.ID, "tool", name, "outcome", e.Outcome, "status", e.Status, "ms", e.Milliseconds)
	}
}
