package files

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"syscall"
)

var (
	errNotPublic = errors.New("it is not a public address")
	errUserinfo  = errors.New("a URL with a user name or password is not fetched; give one that needs no login")
)

// Transport returns a transport that connects only to public or listed
// addresses, never through a proxy. It sends no Authorization, Cookie or
// Referer, and its errors hold no resolved address.
func (g *Guard) Transport() http.RoundTripper { return g.transport }

type transport struct {
	next       *http.Transport
	ipsSetting string
}

func newTransport(rule addressRule, ipsSetting string) *transport {
	// Control sees the very address being dialled, so a second DNS answer changes nothing.
	control := func(_, address string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(address)
		if err != nil || !rule.allows(target.Addr()) {
			return errNotPublic
		}
		return nil
	}
	dialer := &net.Dialer{Control: control}
	return &transport{
		ipsSetting: ipsSetting,
		next: &http.Transport{
			DialContext:            dialer.DialContext,
			DisableKeepAlives:      true,
			MaxResponseHeaderBytes: 1 << 20,
		},
	}
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := checkURL(request); err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, err
	}
	request = request.Clone(request.Context())
	for _, name := range []string{"Authorization", "Proxy-Authorization", "Cookie", "Referer"} {
		request.Header.Del(name)
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, t.explain(request, err)
	}
	// http.Client would quote a bad Location, which may be signed, in its error.
	if hasMalformedRedirect(response) {
		_ = response.Body.Close() // Only read from.
		return nil, fmt.Errorf("%.100q answered with a malformed redirect", request.URL.Host)
	}
	response.Body = &explainedBody{ReadCloser: response.Body, transport: t, request: request}
	return response, nil
}

func hasMalformedRedirect(response *http.Response) bool {
	if response.StatusCode < http.StatusMultipleChoices || response.StatusCode >= http.StatusBadRequest {
		return false
	}
	_, err := response.Location()
	return err != nil && !errors.Is(err, http.ErrNoLocation)
}

func checkURL(request *http.Request) error {
	switch target := request.URL; {
	case target.Scheme != "http" && target.Scheme != "https":
		return fmt.Errorf("a %.20q URL is not fetched; only http and https are", target.Scheme)
	case target.User != nil:
		return errUserinfo
	case target.Hostname() == "":
		return errors.New("the URL has no host; write one like https://example.com/report.pdf")
	}
	return nil
}

// explain restates a network error in our own words: the standard ones hold
// the addresses of the host and the resolver, and text that the server chose.
func (t *transport) explain(request *http.Request, err error) error {
	var cause error
	errno, isErrno := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, errNotPublic):
		cause = fmt.Errorf("%w; use a public URL, or the operator can list the address in %s", errNotPublic, t.ipsSetting)
	case request.Context().Err() != nil:
		cause = request.Context().Err()
	case errors.Is(err, context.DeadlineExceeded):
		cause = context.DeadlineExceeded
	case errors.As(err, new(*net.DNSError)):
		cause = errors.New("the name could not be resolved; check the URL")
	case errors.As(err, new(*tls.CertificateVerificationError)):
		cause = errors.New("its TLS certificate is expired, untrusted or for another name")
	case isErrno:
		cause = errno
	default:
		cause = errors.New("its reply was cut short or malformed; check the URL and try again")
	}
	return fmt.Errorf("cannot fetch from %.100q: %w", request.URL.Host, cause)
}

// explainedBody restates the errors of a reply's body as [transport.explain] does.
type explainedBody struct {
	io.ReadCloser
	transport *transport
	request   *http.Request
}

func (b *explainedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.transport.explain(b.request, err)
	}
	return n, err
}
