package files

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func loopbackGuard(t testing.TB, policy Policy) *Guard {
	policy.AllowIPs, policy.MaxRedirects = []string{"127.0.0.1"}, 2
	return newGuard(t, policy)
}

func redirectTo(target string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", target)
		w.WriteHeader(http.StatusFound)
	}
}

func unreachable(t *testing.T) http.HandlerFunc {
	return func(_ http.ResponseWriter, r *http.Request) { t.Errorf("a request arrived: %s", r.URL) }
}

func byName(url string) string { return strings.Replace(url, "127.0.0.1", "localhost", 1) }

func TestFetchNamesAndTypes(t *testing.T) {
	for _, tt := range []struct{ path, contentType, disposition, name, mediaType string }{
		{"/a/r%C3%A9sum%C3%A9.pdf?x=1", "binary/octet-stream", "", "résumé.pdf", "application/pdf"},
		{"/", "Text/Plain; charset=utf-8", "", "document", "text/plain"},
		{"/get", "nonsense", `attachment; filename="../b.png"`, "b.png", "image/png"},
		{"/a%22%0D%0Ab", "*/*", "", "a___b", "application/octet-stream"},
	} {
		url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", tt.contentType)
			w.Header().Set("Content-Disposition", tt.disposition)
			fmt.Fprint(w, "12345")
		})
		var done, total int64
		file, err := loopbackGuard(t, Policy{MaxBytes: 5}).Fetch(t.Context(), "HTTP"+url[4:]+tt.path, func(d, n int64) { done, total = d, n })
		must(t, err)
		if drain(t, file) != "12345" || file.Name != tt.name || file.MediaType != tt.mediaType || done != 5 || total != 5 {
			t.Errorf("%s: got %+v, progress %d of %d", tt.path, file, done, total)
		}
	}
}

func TestUnlistedLoopbackIsRefused(t *testing.T) {
	url := serve(t, unreachable(t))
	for _, ref := range []string{url, byName(url), strings.Replace(url, "127.0.0.1", "[::ffff:127.0.0.1]", 1)} {
		_, err := newGuard(t, Policy{}).Fetch(t.Context(), ref, nil)
		wantError(t, err, "files.allow_ips")
		if ref == byName(url) && (strings.Contains(err.Error(), "127.") || strings.Contains(err.Error(), "::1")) {
			t.Errorf("the refusal holds the address: %v", err)
		}
	}
}

func TestEachHopIsJudged(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.2:0")
	if err != nil {
		t.Skipf("there is no second loopback address: %v", err)
	}
	unlisted := &httptest.Server{Listener: listener, Config: &http.Server{Handler: unreachable(t)}}
	unlisted.Start()
	defer unlisted.Close()
	_, err = loopbackGuard(t, Policy{}).Fetch(t.Context(), serve(t, redirectTo(serve(t, redirectTo(unlisted.URL)))), nil)
	wantError(t, err, "files.allow_ips")
}

// The standard proxy function skips loopback targets, so a fetch alone could not show this.
func TestProxyVariablesAreIgnored(t *testing.T) {
	proxy := serve(t, unreachable(t))
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy"} {
		t.Setenv(name, proxy)
	}
	if newGuard(t, Policy{}).Transport().(*transport).next.Proxy != nil {
		t.Error("the transport would use a proxy")
	}
}

func TestNoCredentialsAreSent(t *testing.T) {
	var arrived atomic.Int32
	last := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		arrived.Add(1)
		if r.UserAgent() != "agent/1" || strings.Contains(fmt.Sprint(r.Header), "s3cret") {
			t.Errorf("headers: %v", r.Header)
		}
	})
	first := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "id=s3cret")
		redirectTo(last)(w, r)
	})
	guard := loopbackGuard(t, Policy{UserAgent: "agent/1"})
	file, err := guard.Fetch(t.Context(), first+"?signature=s3cret", nil)
	must(t, err)
	must(t, file.Close())

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, last, nil)
	must(t, err)
	request.Header = http.Header{"User-Agent": {"agent/1"}, "Authorization": {"s3cret"}, "Cookie": {"s3cret"}}
	response, err := guard.Transport().RoundTrip(request)
	must(t, err)
	must(t, response.Body.Close())

	withLogin := strings.Replace(last, "//", "//user:s3cret@", 1)
	for _, ref := range []string{withLogin, serve(t, redirectTo(withLogin))} {
		if _, err := guard.Fetch(t.Context(), ref, nil); !errors.Is(err, errUserinfo) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("got %v", err)
		}
	}
	if arrived.Load() != 2 {
		t.Errorf("%d requests arrived; want 2", arrived.Load())
	}
}

func TestRedirectLimit(t *testing.T) {
	guard := loopbackGuard(t, Policy{})
	twice := serve(t, redirectTo(serve(t, redirectTo(serve(t, func(http.ResponseWriter, *http.Request) {})))))
	file, err := guard.Fetch(t.Context(), twice, nil)
	must(t, err)
	must(t, file.Close())
	_, err = guard.Fetch(t.Context(), serve(t, redirectTo(twice)), nil)
	wantError(t, err, "limit of 2")
}

func TestFailedFetchesLeaveNothing(t *testing.T) {
	const limit = 1 << 16
	reply := func(status int, header, value string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set(header, value)
			w.WriteHeader(status)
			fmt.Fprint(w, "s3cret")
		}
	}
	for _, tt := range []struct {
		name, want string
		handler    http.HandlerFunc
	}{
		{"not found", "404", reply(404, "Age", "0")},
		{"part of a file", "206", reply(206, "Age", "0")},
		{"declared too large", "files.max_bytes", reply(200, "Content-Length", strconv.Itoa(limit+1))},
		{"cut short", "cut short", reply(200, "Content-Length", "100")},
		{"broken gzip", "malformed", reply(200, "Content-Encoding", "gzip")},
		{"unasked encoding", `"br"`, reply(200, "Content-Encoding", "br")},
		{"redirect to a file", "only http and https", redirectTo("file:///none")},
		{"malformed redirect", "redirect", redirectTo("/%zz?s3cret")},
		{"endless", "files.max_bytes", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.Copy(w, zeros{}) }},
		{"compression bomb", "files.max_bytes", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			packer := gzip.NewWriter(w)
			_, _ = io.CopyN(packer, zeros{}, 100*limit)
			_ = packer.Close()
		}},
		{"reset", "cannot fetch", func(w http.ResponseWriter, _ *http.Request) {
			connection, _, _ := http.NewResponseController(w).Hijack()
			_ = connection.(*net.TCPConn).SetLinger(0)
			_ = connection.Close()
		}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			spool := t.TempDir()
			t.Setenv("TMPDIR", spool)
			_, err := loopbackGuard(t, Policy{MaxBytes: limit}).Fetch(t.Context(), byName(serve(t, tt.handler)), nil)
			wantError(t, err, tt.want)
			if strings.Contains(err.Error(), "s3cret") || strings.Contains(err.Error(), "127.") {
				t.Errorf("the error tells too much: %v", err)
			}
			wantEmpty(t, spool)
		})
	}
}

func TestUntrustedCertificateIsRefused(t *testing.T) {
	server := httptest.NewUnstartedServer(unreachable(t))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	_, err := loopbackGuard(t, Policy{}).Fetch(t.Context(), server.URL, nil)
	wantError(t, err, "TLS certificate")
}

func TestStalledFetchEnds(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "start")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	_, err := loopbackGuard(t, Policy{Timeout: 50 * time.Millisecond}).Fetch(t.Context(), url, nil)
	wantError(t, err, "files.timeout")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := loopbackGuard(t, Policy{}).Fetch(ctx, url, func(_, _ int64) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: got %v", err)
	}
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

// B/op shows that a file passes through without being held in memory.
func BenchmarkFetchAndSave200MB(b *testing.B) {
	url := serve(b, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.CopyN(w, zeros{}, 200<<20) })
	guard := loopbackGuard(b, Policy{DownloadDir: b.TempDir()})
	b.ReportAllocs()
	for b.Loop() {
		file, err := guard.Fetch(b.Context(), url, nil)
		must(b, err)
		saved, err := guard.Save(file.Name, file.MediaType, file.Reader())
		must(b, errors.Join(err, file.Close()))
		b.SetBytes(saved.Size)
	}
}
