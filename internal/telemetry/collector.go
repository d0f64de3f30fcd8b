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
	for pair := range strings.SplitSeq(os.Getenv("OTEL_EXPORTER_OTLP_HEADERS"), ",") {
		if name, value, found := strings.Cut(pair, "="); found {
			value, _ = url.PathUnescape(strings.TrimSpace(value))
			request.Header.Set(strings.TrimSpace(name), value)
		}
	}
	request.Header.Set("Content-Type", "application/x-protobuf")
	reply, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return err
	} else if reply.StatusCode/100 != 2 {
		err = errors.New("the collector answered " + reply.Status)
	}
	return errors.Join(err, reply.Body.Close())
}
