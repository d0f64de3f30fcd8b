// Package telemetry holds the log, the metrics and the traces. None of them is given a secret:
// metrics and spans hold only tools' names, routes and outcomes, and the log is cleaned.
// They are for watching a server, and may lose entries. The record of calls is package audit's.
package telemetry

import (
	"context"
	"io"
	"log/slog"
)

// NewHandler returns a log handler in the format text or json, at a level such as info.
func NewHandler(w io.Writer, format, level string) slog.Handler {
	var least slog.Level
	_ = least.UnmarshalText([]byte(level)) // anything else is info
	if format == "json" {
		return slog.NewJSONHandler(w, &slog.HandlerOptions{Level: least})
	}
	return slog.NewTextHandler(w, &slog.HandlerOptions{Level: least})
}

// Cleaning returns a log whose messages and values go through clean.
func Cleaning(next slog.Handler, clean func(string) string) *slog.Logger {
	return slog.New(cleaner{next, clean})
}

// cleaner is a handler that cleans each record, and passes it on.
type cleaner struct {
	slog.Handler
	clean func(string) string
}

func (c cleaner) Handle(ctx context.Context, record slog.Record) error {
	cleaned := slog.NewRecord(record.Time, record.Level, c.clean(record.Message), record.PC)
	record.Attrs(func(a slog.Attr) bool {
		cleaned.AddAttrs(c.cleanAttr(a))
		return true
	})
	return c.Handler.Handle(ctx, cleaned)
}

// cleanAttr turns any value that could hold a text into a cleaned text.
func (c cleaner) cleanAttr(a slog.Attr) slog.Attr {
	switch a.Value.Kind() {
	case slog.KindBool, slog.KindDuration, slog.KindFloat64, slog.KindInt64, slog.KindTime, slog.KindUint64:
		return a
	default:
		return slog.String(a.Key, c.clean(a.Value.Resolve().String()))
	}
}

func (c cleaner) WithAttrs(attrs []slog.Attr) slog.Handler {
	cleaned := make([]slog.Attr, len(attrs))
	for i, a := range attrs {
		cleaned[i] = c.cleanAttr(a)
	}
	return cleaner{c.Handler.WithAttrs(cleaned), c.clean}
}

func (c cleaner) WithGroup(name string) slog.Handler {
	return cleaner{c.Handler.WithGroup(name), c.clean}
}
