package serve

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/origin"
	"github.com/toolgate-mcp/toolgate/internal/tuning"
)

// The bounds on a connection, so that a caller who stalls holds nothing for long.
const (
	headerTimeout = 10 * time.Second
	writeTimeout  = time.Minute
	idleTimeout   = 10 * time.Minute
	largestHeader = 64 << 10
)

// answerTime is what a draining server gives its calls beyond api.timeout.
const answerTime = 5 * time.Second

// Listener is a server's HTTP port.
type Listener struct {
	// URL is where clients connect.
	URL string

	handler  *httpHandler
	port     *net.TCPListener
	listener net.Listener // the port, with write deadlines and maybe TLS
	open     sync.WaitGroup
}

// Listen opens an address. A port alone, with or without its colon, is on loopback.
func (s *Server) Listen(address string) (*Listener, error) {
	if port := strings.TrimPrefix(address, ":"); !strings.Contains(port, ":") {
		address = "127.0.0.1:" + port
	}
	handler, err := s.newHTTPHandler(!origin.IsLoopback(address))
	if err != nil {
		return nil, err
	}
	port, err := tuning.Listen(address)
	if err != nil {
		return nil, fmt.Errorf("%w; give --http a free port, or HOST:PORT", err)
	}
	l := &Listener{handler: handler, port: port, listener: deadlineListener{port}}
	scheme := "http"
	if handler.policy.Load().certificate != nil {
		scheme = "https"
		latest := func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return handler.policy.Load().certificate, nil }
		l.listener = tls.NewListener(l.listener, &tls.Config{GetCertificate: latest})
	}
	own := scheme + "://" + port.Addr().String()
	l.URL = own + "/mcp"
	if !port.Addr().(*net.TCPAddr).IP.IsUnspecified() { // no link can lead to 0.0.0.0
		s.services.Origin.Store(&own)
	}
	return l, nil
}

// Serve answers until the context ends, and then lets the calls in flight finish.
func (l *Listener) Serve(ctx context.Context) error {
	h := l.handler
	server := &http.Server{
		Handler:           h,
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    largestHeader,
		ErrorLog:          slog.NewLogLogger(h.server.log.Handler(), slog.LevelDebug),
		ConnState:         l.countConnection,
	}
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(l.listener) }()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
	}

	h.server.log.Info("draining")
	h.isDraining.Store(true)
	time.Sleep(h.policy.Load().settings.DrainDelay)
	// Server.Shutdown is not used, since it drops a request that has been accepted but not yet read.
	tuning.EmptyBacklog(l.port)
	_ = l.listener.Close()
	<-stopped
	h.endStreams()

	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), l.longestCall()+answerTime)
	defer cancel()
	l.awaitConnections(grace, server)
	h.calls.stop(grace) // a call in a session may have outlived its connection
	_ = server.Close()  // its listener is closed already
	return nil
}

func (l *Listener) countConnection(_ net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		l.open.Add(1)
	case http.StateClosed:
		l.open.Done()
	}
}

func (l *Listener) longestCall() time.Duration {
	var longest time.Duration
	for _, p := range l.handler.server.config.Load().Profiles {
		longest = max(longest, p.API.Timeout)
	}
	return longest
}

// awaitConnections returns when every connection has closed, or the context has ended.
func (l *Listener) awaitConnections(ctx context.Context, server *http.Server) {
	// A busy connection gets this long for its next answer to say that it closes, before idle ones are cut.
	const interval = 100 * time.Millisecond
	closed := whenDone(&l.open)
	for {
		select {
		case <-closed:
			return
		case <-ctx.Done():
			return
		case <-time.After(interval):
			server.SetKeepAlivesEnabled(false) // this closes the idle ones
		}
	}
}

// deadlineListener gives each write a deadline of its own. The server's WriteTimeout would bound a whole answer,
// and so cut a long call or an event stream.
type deadlineListener struct{ *net.TCPListener }

func (l deadlineListener) Accept() (net.Conn, error) {
	conn, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	return deadlineConn{conn}, nil
}

type deadlineConn struct{ *net.TCPConn }

func (c deadlineConn) Write(p []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(writeTimeout)) // it fails only when the write will too
	return c.TCPConn.Write(p)
}
