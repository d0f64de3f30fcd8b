package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/audit"
	"github.com/toolgate-mcp/toolgate/internal/plain"
)

// record collects what the audit log, the metrics and the traces are told about a call.
type record struct {
	started time.Time
	// script is the id of the script that made the call, and parent that of the call that needed this read.
	script, parent string
	// confirmed says that a person accepted the request.
	confirmed bool
	// decidedBy names the approver who accepted or rejected it.
	decidedBy string
	// writeAnnounced says that a write was about to leave, and so may have.
	writeAnnounced bool

	requestBytes, replyBytes int64

	// These are made at their first use: most servers keep no audit log.
	lazyID         string
	cleanArguments []byte
}

func (r *record) id() string {
	const length = 16
	if r.lazyID == "" {
		r.lazyID = rand.Text()[:length]
	}
	return r.lazyID
}

// announceWrite puts a write on the disk before it leaves. For a read it does nothing.
func (x *exchange) announceWrite() error {
	if x.tool.Hints.ReadOnly && x.tool.Operation.IsRead() {
		return nil
	}
	return x.announce(audit.Sending)
}

// announce writes a call's first audit line, and waits for the disk, since the line must outlive a crash.
func (x *exchange) announce(outcome audit.Outcome) error {
	const durable = true
	if x.isAudited() {
		if err := x.writeAudit(x.auditEntry(outcome), durable); err != nil {
			return errors.New("the audit log cannot be written, so no write is made; the operator should check its disk")
		}
	}
	x.record.writeAnnounced = true
	return nil
}

// recordEnd tells the audit log, the metrics, the traces and the log how a call ended.
func (x *exchange) recordEnd(ctx context.Context, out *Result) {
	took := time.Since(x.record.started)
	milliseconds := float64(took.Microseconds()) / 1000
	if x.isAudited() {
		entry := x.auditEntry(out.Outcome)
		entry.Status = out.Status
		entry.Milliseconds = milliseconds
		entry.ResultBytes = len(out.Text) + len(out.Image)
		if out.Cause != nil {
			entry.Reason = x.redactor.Message(out.Cause.Error())
		}
		_ = x.writeAudit(entry, false) // a failure is logged, and the call has happened
	}

	name, route := x.labels()
	outcome := string(out.Outcome)
	x.services.Metrics.Load().Call(name, outcome, took, x.record.replyBytes)
	x.services.traces.End(ctx, name, route, outcome, out.Status, out.IsError)

	level := slog.LevelDebug
	if out.IsError && out.Outcome != audit.Limited { // a flood must not fill the log too
		level = slog.LevelInfo
	}
	log := x.services.Log
	if log.Enabled(ctx, level) {
		log.Log(ctx, level, "call",
			"caller", x.call.Caller.ID, "tool", name, "outcome", outcome, "status", out.Status, "ms", milliseconds)
	}
}

// labels returns the call's tool and route. A name that a caller made up is left out, so
// that it cannot grow the metrics without bound.
func (x *exchange) labels() (name, route string) {
	if x.tool != nil {
		return x.tool.Name, x.tool.route
	}
	if x.gateway.byName[x.call.Name] != nil || x.gateway.findOwn(x.call.Name) != nil {
		return x.call.Name, ""
	}
	return "", ""
}

func (x *exchange) isAudited() bool { return x.services.Audit != nil && !x.call.DryRun }

func (x *exchange) auditEntry(outcome audit.Outcome) *audit.Entry {
	const longestName = 100
	name, route := x.labels()
	if name == "" {
		name = x.redactor.Text(plain.Clip(x.call.Name, longestName))
	}
	if x.record.cleanArguments == nil {
		x.record.cleanArguments = x.cleanArguments(outcome)
	}
	return &audit.Entry{
		Time:         time.Now().UTC(),
		ID:           x.record.id(),
		Script:       x.record.script,
		Parent:       x.record.parent,
		Caller:       x.call.Caller.ID,
		Tool:         name,
		Route:        route,
		Arguments:    x.record.cleanArguments,
		Outcome:      outcome,
		Confirmed:    x.record.confirmed,
		DecidedBy:    x.record.decidedBy,
		RequestBytes: x.record.requestBytes,
		ReplyBytes:   x.record.replyBytes,
	}
}

func (x *exchange) writeAudit(entry *audit.Entry, durable bool) error {
	err := x.services.Audit.Write(entry, durable)
	if err != nil {
		x.services.Log.Error("the audit log cannot be written", "error", err)
	}
	return err
}
