// Package telemetry holds the log, the metrics and the traces. None of them is given a secret:
// metrics and spans hold only tools' names, routes and outcomes, and the log is cleaned.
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

type cleaner struct {
	slog.Handler
	clean func(string) string
}

func (c cleaner) Handle(ctx context.Context, record slog.Record) error {
	cleaned := slog.NewRecord(record.Time, record.Level, c.clean(record.Message), record.PC)
	record.Attrs(func(a slog.Attr) bool {
		cleaned.AddAttrs(c.attr(a))
		return true
	})
	return c.Handler.Handle(ctx, cleaned)
}

func (c cleaner) attr(a slog.Attr) slog.Attr {
	if kind := a.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
		return slog.String(a.Key, c.clean(a.Value.String()))
	}
	return a
}

func (c cleaner) WithAttrs(attrs []slog.Attr) slog.Handler {
	for i := range attrs {
		attrs[i] = c.attr(attrs[i])
	}
	return cleaner{c.Handler.WithAttrs(attrs), c.clean}
}

func (c cleaner) WithGroup(name string) slog.Handler {
	return cleaner{c.Handler.WithGroup(name), c.clean}
}
