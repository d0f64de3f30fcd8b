package telemetry

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Metrics counts calls for Prometheus. A nil one counts nothing.
type Metrics struct {
	http.Handler
	calls, denials *prometheus.CounterVec
	seconds        *prometheus.HistogramVec
	bytes          *prometheus.CounterVec
}

// NewMetrics returns empty metrics, with the process's own.
func NewMetrics() *Metrics {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m := &Metrics{
		calls:   counter("toolgate_calls_total", "Calls by tool and outcome.", "tool", "outcome"),
		denials: counter("toolgate_http_denials_total", "HTTP requests turned away, by status.", "status"),
		bytes:   counter("toolgate_reply_bytes_total", "Bytes of the API's replies, decompressed.", "tool"),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: "toolgate_call_duration_seconds", Help: "How long calls take.",
			Buckets: []float64{.005, .025, .1, .5, 2.5, 10, 60}}, []string{"tool"}),
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.calls, m.denials, m.bytes, m.seconds, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.Handler = promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	return m
}

// Call counts a finished call. The tool must be one of the server's or "", so that callers cannot mint series.
func (m *Metrics) Call(tool, outcome string, took time.Duration, replyBytes int64) {
	if m != nil {
		m.calls.WithLabelValues(tool, outcome).Inc()
		m.seconds.WithLabelValues(tool).Observe(took.Seconds())
		m.bytes.WithLabelValues(tool).Add(float64(replyBytes))
	}
}

// Denial counts an HTTP request that was turned away.
func (m *Metrics) Denial(status string) {
	if m != nil {
		m.denials.WithLabelValues(status).Inc()
	}
}
