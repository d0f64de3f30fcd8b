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
	calls      *prometheus.CounterVec
	denials    *prometheus.CounterVec
	replyBytes *prometheus.CounterVec
	durations  *prometheus.HistogramVec
	page       http.Handler
}

// NewMetrics returns empty metrics, with the process's own.
func NewMetrics() *Metrics {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	durations := prometheus.HistogramOpts{
		Name:    "toolgate_call_duration_seconds",
		Help:    "How long calls take.",
		Buckets: []float64{.005, .025, .1, .5, 2.5, 10, 60},
	}
	registry := prometheus.NewRegistry()
	m := &Metrics{
		calls:      counter("toolgate_calls_total", "Calls by tool and outcome.", "tool", "outcome"),
		denials:    counter("toolgate_http_denials_total", "HTTP requests turned away, by status.", "status"),
		replyBytes: counter("toolgate_reply_bytes_total", "Bytes of the API's replies, decompressed.", "tool"),
		durations:  prometheus.NewHistogramVec(durations, []string{"tool"}),
		page:       promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
	}
	registry.MustRegister(m.calls, m.denials, m.replyBytes, m.durations)
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// ServeHTTP shows the metrics. It does not ask who is calling.
func (m *Metrics) ServeHTTP(w http.ResponseWriter, r *http.Request) { m.page.ServeHTTP(w, r) }

// Call counts a finished call. The tool must be one of the server's or "", so that callers cannot mint series.
func (m *Metrics) Call(tool, outcome string, took time.Duration, replyBytes int64) {
	if m == nil {
		return
	}
	m.calls.WithLabelValues(tool, outcome).Inc()
	m.durations.WithLabelValues(tool).Observe(took.Seconds())
	m.replyBytes.WithLabelValues(tool).Add(float64(replyBytes))
}

// Denial counts an HTTP request that was turned away.
func (m *Metrics) Denial(status string) {
	if m == nil {
		return
	}
	m.denials.WithLabelValues(status).Inc()
}
