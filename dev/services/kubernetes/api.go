package kubernetes

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"testing"

	"github.com/toolgate-mcp/toolgate/dev/services/loopback"
)

// API calls the cluster directly, and fails the test unless the call succeeds. The
// path starts at the root, as in /api/v1/namespaces. A body is sent as JSON, or for
// PATCH as a merge patch, and the reply is decoded into reply. Either may be nil.
// Use [json.RawMessage] for a body that is already JSON.
func (c *Cluster) API(t testing.TB, method, path string, body, reply any) {
	t.Helper()
	status, data := c.Try(t, method, path, body)
	if status/100 != 2 {
		t.Fatalf("Kubernetes: %s %s: %d %s", method, path, status, data)
	}
	if reply == nil {
		return
	}
	if err := json.Unmarshal(data, reply); err != nil {
		t.Fatalf("Kubernetes: %s %s: %v in %s", method, path, err, data)
	}
}

// Try is like [Cluster.API], but returns the status and the reply whatever they are.
func (c *Cluster) Try(t testing.TB, method, path string, body any) (status int, reply []byte) {
	t.Helper()
	status, reply, err := c.send(t.Context(), method, path, body)
	if err != nil {
		t.Fatalf("Kubernetes: %s %s: %v", method, path, err)
	}
	return status, reply
}

// AddNamespace creates a namespace.
func (c *Cluster) AddNamespace(t testing.TB, name string) {
	t.Helper()
	namespace := map[string]any{"metadata": map[string]any{"name": name}}
	c.API(t, http.MethodPost, "/api/v1/namespaces", namespace, nil)
}

// trustCertificate makes the client, from the certificate that the server has signed for itself.
func (c *Cluster) trustCertificate() error {
	certificates, err := os.ReadFile(c.CAFile)
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(certificates) {
		return errors.New("the server has not written its certificate yet")
	}
	c.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	return nil
}

func (c *Cluster) send(ctx context.Context, method, path string, body any) (status int, reply []byte, err error) {
	header := map[string]string{"Authorization": "Bearer " + c.Token}
	if method == http.MethodPatch {
		header["Content-Type"] = "application/merge-patch+json"
	}
	request := loopback.Request{Method: method, URL: c.URL + path, Header: header, Body: body}
	return request.Send(ctx, c.client)
}
