package upstream

import (
	"bytes"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/origin"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

const (
	connectTimeout = 15 * time.Second
	// idleTimeout is below the 5 s after which Node and Apache close a connection.
	// A write that meets such a close has an unknown outcome.
	idleTimeout       = 4 * time.Second
	mostIdlePerHost   = 256
	longestHeaderSize = 1 << 20
)

// Network is the transport for the origins that a profile names, with its TLS settings.
type Network struct {
	general *http.Transport
	// named is for namedOrigin alone, the one that api.tls.server_name and pin are about. It is nil without them.
	named       *http.Transport
	namedOrigin origin.Origin
}

// NewNetwork reads the files of api.tls. No setting makes it accept any certificate.
func NewNetwork(api *profile.API) (*Network, error) {
	config, err := tlsConfig(api.TLS)
	if err != nil {
		return nil, fmt.Errorf("api.tls: %w; give PEM files that can be read", err)
	}
	n := &Network{general: newTransport(config)}
	base, hasBase := origin.Parse(api.URL)
	if !hasBase || (api.TLS.ServerName == "" && api.TLS.Pin == "") {
		return n, nil
	}
	config = config.Clone()
	config.ServerName = api.TLS.ServerName
	if api.TLS.Pin != "" {
		pin, err := parsePin(api.TLS.Pin)
		if err != nil {
			return nil, err
		}
		config.VerifyConnection = pin.verify
		// The pin takes the place of a CA and a name, which an appliance's own certificate lacks.
		// Where the profile gives a CA too, both must hold.
		config.InsecureSkipVerify = api.TLS.CA == ""
	}
	n.named = newTransport(config)
	n.namedOrigin = origin.Of(base)
	return n, nil
}

func newTransport(config *tls.Config) *http.Transport {
	dialer := &net.Dialer{Timeout: connectTimeout}
	return &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            dialer.DialContext,
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    connectTimeout,
		ForceAttemptHTTP2:      true,
		DisableCompression:     true, // Response decompresses, within the reply limit.
		MaxIdleConnsPerHost:    mostIdlePerHost,
		MaxResponseHeaderBytes: longestHeaderSize,
		IdleConnTimeout:        idleTimeout,
	}
}

func tlsConfig(files profile.ClientTLS) (*tls.Config, error) {
	config := &tls.Config{}
	if files.CA != "" {
		roots, err := systemRootsWith(files.CA)
		if err != nil {
			return nil, err
		}
		config.RootCAs = roots
	}
	if files.Cert != "" {
		pair, err := tls.LoadX509KeyPair(string(files.Cert), string(files.Key))
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func systemRootsWith(file profile.Path) (*x509.CertPool, error) {
	pem, err := file.Read()
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !roots.AppendCertsFromPEM(bytes.TrimPrefix(pem, []byte("\uFEFF"))) {
		return nil, fmt.Errorf("%s holds no certificate", file)
	}
	return roots, nil
}

// RoundTrip implements [http.RoundTripper]. The error for a refused certificate names the setting that would accept it.
func (n *Network) RoundTrip(r *http.Request) (*http.Response, error) {
	transport := n.general
	if n.named != nil && origin.Of(r.URL) == n.namedOrigin {
		transport = n.named
	}
	reply, err := transport.RoundTrip(r)
	if err == nil {
		return reply, nil
	}
	if errors.As(err, new(x509.HostnameError)) {
		return nil, fmt.Errorf("%w (the operator can give the certificate's name in api.tls.server_name, "+
			"and a private CA in api.tls.ca)", err)
	}
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return nil, fmt.Errorf("%w (the operator can trust a private CA with api.tls.ca, "+
			"or this one certificate with api.tls.pin)", err)
	}
	return nil, err
}

// CloseIdleConnections closes the connections that carry no request.
func (n *Network) CloseIdleConnections() {
	n.general.CloseIdleConnections()
	if n.named != nil {
		n.named.CloseIdleConnections()
	}
}

// pin is the SHA-256 digest of a certificate, or of its public key.
type pin [sha256.Size]byte

// parsePin reads a digest in hex, as openssl and browsers show it, or in base64, as curl takes it.
func parsePin(text string) (pin, error) {
	algorithm, digits, _ := strings.Cut(strings.TrimSpace(text), ":")
	digest, err := hex.DecodeString(strings.NewReplacer(":", "", " ", "").Replace(digits))
	if err != nil {
		digest, err = base64.StdEncoding.DecodeString(digits)
	}
	if err != nil || len(digest) != sha256.Size || !strings.EqualFold(algorithm, "sha256") {
		return pin{}, errors.New("api.tls.pin is not a SHA-256 digest; " +
			"write sha256: and then its 64 hex digits, or its base64")
	}
	return pin(digest), nil
}

// verify looks at the server's own certificate only. The handshake proves nothing about the others that it sends.
func (p pin) verify(state tls.ConnectionState) error {
	own := state.PeerCertificates[0]
	if p == sha256.Sum256(own.Raw) || p == sha256.Sum256(own.RawSubjectPublicKeyInfo) {
		return nil
	}
	return errors.New("its certificate is not the one in api.tls.pin, so it was replaced or this is another server")
}
