package telemetry

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/toolgate-mcp/toolgate/internal/origin"
)

// Traces exports a span for each call. A nil one exports nothing.
type Traces struct {
	provider *sdktrace.TracerProvider
	tracer   trace.Tracer
}

// NewTraces returns traces that go to an OTLP/HTTP endpoint. One without a path gets the standard one.
func NewTraces(endpoint, service string, log *slog.Logger) (*Traces, error) {
	if u, ok := origin.Parse(endpoint); ok && strings.Trim(u.Path, "/") == "" {
		endpoint = u.JoinPath("v1/traces").String()
	}
	exporter, err := otlptrace.New(context.Background(), collector{endpoint: endpoint, log: log})
	if err != nil {
		return nil, fmt.Errorf("server.traces: %w", err)
	}
	named := resource.NewSchemaless(attribute.String("service.name", service))
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(named))
	return &Traces{provider: provider, tracer: provider.Tracer("toolgate")}, nil
}

// Close sends the spans that are left.
func (t *Traces) Close(ctx context.Context) error {
	if t == nil {
		return nil
	}
	return t.provider.Shutdown(ctx)
}

// Start begins a call's span.
func (t *Traces) Start(ctx context.Context) context.Context {
	if t == nil {
		return ctx
	}
	ctx, _ = t.tracer.Start(ctx, "tools/call", trace.WithSpanKind(trace.SpanKindServer))
	return ctx
}

// End finishes the span that [Traces.Start] began.
func (t *Traces) End(ctx context.Context, tool, route, outcome string, status int, failed bool) {
	if t == nil {
		return
	}
	span := trace.SpanFromContext(ctx)
	span.SetName(strings.TrimSpace("tools/call " + tool))
	span.SetAttributes(
		attribute.String("mcp.method.name", "tools/call"),
		attribute.String("gen_ai.tool.name", tool),
		attribute.String("toolgate.route", route),
		attribute.String("toolgate.outcome", outcome),
		attribute.Int("http.response.status_code", status),
	)
	if failed {
		span.SetStatus(codes.Error, outcome)
	}
	span.End()
}

// WithParent continues a caller's W3C trace context, if it is valid.
func WithParent(ctx context.Context, traceparent, tracestate string) context.Context {
	if traceparent == "" {
		return ctx
	}
	fields := propagation.MapCarrier{"traceparent": traceparent, "tracestate": tracestate}
	return propagation.TraceContext{}.Extract(ctx, fields)
}

// Propagate passes the trace context on in a request's header.
func Propagate(ctx context.Context, header http.Header) {
	propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(header))
}
