package serve

import (
	"context"
	"errors"
	"io"
	"time"
)

const (
	// stdioGrace is how long the calls in flight get when the input or the context ends.
	stdioGrace = 5 * time.Second
	// shortGrace is how long they get when the context ends after the input. Clients close the input, send
	// SIGTERM, and kill the process two seconds later. A hung write must be on the record by then.
	shortGrace = time.Second
)

// Stdio serves one client until its input or the context ends. The calls in flight get a short while to finish.
// Any that do not are cancelled, and are answered and recorded as such.
func (s *Server) Stdio(ctx context.Context, in io.Reader, out io.Writer) error {
	conn := newStdioConn(in, out, s.config.Load().CallBytes(), s.services.Memory)
	defer func() { _ = conn.Close() }()
	calls := newCallGroup()
	// The SDK would drop the calls in flight when its context ends.
	lasting := context.WithoutCancel(ctx)
	client := sender{calls: calls, stdio: conn}
	if _, err := s.sdk.Connect(context.WithValue(lasting, stdioKey{}, client), conn, nil); err != nil {
		return err
	}

	var hurry <-chan struct{}
	select {
	case <-ctx.Done():
	case <-conn.client.Done():
		hurry = ctx.Done()
	}
	grace, endGrace := context.WithTimeout(lasting, stdioGrace)
	defer endGrace()
	go func() {
		select {
		case <-hurry:
			time.AfterFunc(shortGrace, endGrace)
		case <-grace.Done():
		}
	}()

	isAnswered := conn.awaitAnswers(grace)
	calls.stop(grace)
	if !isAnswered {
		lastAnswers, cancel := context.WithTimeout(lasting, shortGrace)
		defer cancel()
		conn.awaitAnswers(lastAnswers)
	}
	if err := context.Cause(conn.client); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}
