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
)

// Listener is a server's HTTP port.
type Listener struct {
	// URL is where clients connect.
	URL string

	web      *web
	listener net.Listener
	tcp      *net.TCPListener
}

// Listen opens an address. A port alone, with or without its colon, is on loopback.
func (s *Server) Listen(address string) (*Listener, error) {
	if !strings.Contains(strings.TrimPrefix(address, ":"), ":") {
		address = "127.0.0.1:" + strings.TrimPrefix(address, ":")
	}
	w, err := s.newWeb(!isLoopback(address))
	if err != nil {
		return nil, err
	}
	var plainTCP net.ListenConfig
	plainTCP.SetMultipathTCP(false) // such a socket takes no filter; see emptyBacklog
	tcp, err := plainTCP.Listen(context.Background(), "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; give --http a free port, or HOST:PORT", err)
	}
	l := &Listener{URL: "http://" + tcp.Addr().String() + "/mcp", web: w, listener: impatient{tcp}, tcp: tcp.(*net.TCPListener)}
	if w.policy.Load().certificate != nil {
		l.URL = "https" + strings.TrimPrefix(l.URL, "http")
		l.listener = tls.NewListener(l.listener, &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			return w.policy.Load().certificate, nil
		}})
	}
	return l, nil
}

// Serve answers until the context ends, and then lets the calls in flight finish.
func (l *Listener) Serve(ctx context.Context) error {
	w := l.web
	var open sync.WaitGroup
	server := &http.Server{Handler: w, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 10 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(w.log.Handler(), slog.LevelDebug),
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				open.Add(1)
			case http.StateClosed:
				open.Done()
			}
		}}
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(l.listener) }()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
	}
	w.log.Info("draining")
	w.draining.Store(true)
	time.Sleep(w.policy.Load().server.DrainDelay)
	emptyBacklog(l.tcp)
	// Server.Shutdown would drop a request that has been accepted but not yet read.
	_ = l.listener.Close()
	<-stopped
	w.endStreams()
	drained := make(chan struct{})
	go func() { open.Wait(); close(drained) }()
	const grace = 5 * time.Second
	var longest time.Duration
	for _, p := range w.config.Load().Profiles {
		longest = max(longest, p.API.Timeout)
	}
	for deadline := time.After(longest + grace); ; {
		select {
		case <-time.After(100 * time.Millisecond): // time for each busy connection's next answer to say that it closes
			server.SetKeepAlivesEnabled(false)
			continue
		case <-drained:
		case <-deadline:
		}
		_ = server.Close() // its listener is closed already
		return nil
	}
}

// impatient gives each write a deadline, so that a caller who stops reading holds nothing for long.
type impatient struct{ net.Listener }

func (l impatient) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return impatientConn{conn.(*net.TCPConn)}, nil
}

type impatientConn struct{ *net.TCPConn }

func (c impatientConn) Write(p []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(time.Minute)) // fails only when the write will too
	return c.TCPConn.Write(p)
}
