// Package kubernetes runs etcd and a real kube-apiserver on loopback for tests.
//
// Both end with the test that started them. The cluster has no controllers and no
// nodes, so it validates and stores objects but never runs a pod. Starting it takes
// several seconds, so subtests should share one.
package kubernetes

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/toolgate-mcp/toolgate/dev/services/loopback"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
)

const startTimeout = 3 * time.Minute

// Cluster is a running API server.
type Cluster struct {
	URL    string // such as https://127.0.0.1:6443
	Token  string // an administrator's, sent as "Authorization: Bearer TOKEN"
	CAFile string // the certificates that a client must trust, in PEM

	client *http.Client
}

// Spec returns the URL of the cluster's own Swagger 2.0 document.
func (c *Cluster) Spec() string { return c.URL + "/openapi/v2" }

// Start returns a cluster that is ready and has its default namespace.
func Start(t testing.TB) *Cluster {
	t.Helper()
	etcd := testkit.Program(t, "etcd")
	apiServer := testkit.Program(t, "kube-apiserver")
	dir := t.TempDir()
	ports := loopback.FreePorts(t, 3)
	etcdURL := "http://127.0.0.1:" + ports[0]
	cluster := &Cluster{
		URL:    "https://127.0.0.1:" + ports[2],
		Token:  rand.Text(),
		CAFile: filepath.Join(dir, "certs", "apiserver.crt"),
	}
	writeFile(t, dir, "accounts.key", newSigningKey(t))
	writeFile(t, dir, "tokens.csv", []byte(cluster.Token+",admin,1,system:masters\n"))

	storage := loopback.Start(t, dir, exec.Command(etcd,
		"--data-dir=etcd",
		"--unsafe-no-fsync",
		"--listen-client-urls="+etcdURL,
		"--advertise-client-urls="+etcdURL,
		"--listen-peer-urls=http://127.0.0.1:"+ports[1],
	))
	server := loopback.Start(t, dir, exec.Command(apiServer,
		"--etcd-servers="+etcdURL,
		"--cert-dir=certs",
		"--bind-address=127.0.0.1",
		"--advertise-address=127.0.0.1",
		"--endpoint-reconciler-type=none",
		"--secure-port="+ports[2],
		"--token-auth-file=tokens.csv",
		"--authorization-mode=RBAC",
		"--service-account-key-file=accounts.key",
		"--service-account-signing-key-file=accounts.key",
		"--service-account-issuer="+cluster.URL,
		"--service-cluster-ip-range=10.0.0.0/24",
		"--disable-admission-plugins=ServiceAccount",
	))
	server.Await(t, startTimeout, cluster.isReady, storage)
	t.Cleanup(cluster.client.CloseIdleConnections)
	return cluster
}

// isReady reports whether the server has written its certificate and answers.
func (c *Cluster) isReady(ctx context.Context) bool {
	if err := c.trustCertificate(); err != nil {
		return false
	}
	for _, path := range []string{"/readyz", "/api/v1/namespaces/default"} {
		status, _, err := c.send(ctx, http.MethodGet, path, nil)
		if err != nil || status != http.StatusOK {
			return false
		}
	}
	return true
}

// newSigningKey returns the key for service accounts, without which the server does not start.
func newSigningKey(t testing.TB) []byte {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	encoded, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		t.Fatal(err)
	}
	return pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: encoded})
}

func writeFile(t testing.TB, dir, name string, content []byte) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
		t.Fatal(err)
	}
}
