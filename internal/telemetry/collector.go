package telemetry

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"strings"

	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// collector posts spans as OTLP/HTTP. The stock client links all of gRPC, which costs every start a third more memory.
type collector struct {
	endpoint string
	log      *slog.Logger
}

func (collector) Start(context.Context) error { return nil }
func (collector) Stop(context.Context) error  { return nil }

// UploadTraces logs a failure itself, since the SDK would write past our log.
func (c collector) UploadTraces(ctx context.Context, spans []*otlp.ResourceSpans) error {
	if err := c.post(ctx, spans); err != nil {
		c.log.Warn("some traces were not sent; check server.traces", "error", err)
	}
	return nil
}

func (c collector) post(ctx context.Context, spans []*otlp.ResourceSpans) error {
	body, err := proto.Marshal(&otlp.TracesData{ResourceSpans: spans}) // the same bytes as an ExportTraceServiceRequest
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = parseHeaders(os.Getenv("OTEL_EXPORTER_OTLP_HEADERS"))
	request.Header.Set("Content-Type", "application/x-protobuf")
	reply, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode/100 != 2 {
		return errors.New("the collector answered " + reply.Status)
	}
	return nil
}

// parseHeaders reads name=value pairs between commas. A value that is not percent-encoded is taken as it is.
func parseHeaders(list string) http.Header {
	header := http.Header{}
	for pair := range strings.SplitSeq(list, ",") {
		name, value, found := strings.Cut(pair, "=")
		if !found {
			continue
		}
		value = strings.TrimSpace(value)
		if decoded, err := url.PathUnescape(value); err == nil {
			value = decoded
		}
		header.Set(strings.TrimSpace(name), value)
	}
	return header
}
