//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/toolgate-mcp/toolgate/dev/services/loopback"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
)

const (
	firstTeamKey  = "first-key-for-the-cluster-test"
	secondTeamKey = "second-key-for-the-cluster-test"
)

// cluster is three replicas behind a real nginx that runs deploy/nginx.conf, with a real Redis.
type cluster struct {
	api      *notesAPI
	replicas [3]httpGateway
	redis    *daemon
	nginx    *daemon
	// isSticky switches on the line that deploy/nginx.conf offers for older clients.
	isSticky bool

	profile, nginxDir        string
	redisAddress, nginxFront string
}

func freeLoopbackAddress(t *testing.T) string { return "127.0.0.1:" + loopback.FreePort(t) }

func acceptsConnections(address string) bool {
	conn, err := net.Dial("tcp", address)
	return err == nil && conn.Close() == nil
}

// startCluster starts it with a rate limit for each caller; 0 is none.
func startCluster(t *testing.T, rate int) *cluster {
	c := &cluster{api: startNotesAPI(t), nginxDir: t.TempDir(), redisAddress: freeLoopbackAddress(t)}
	c.startRedis(t)
	c.profile = c.api.profile(t, fmt.Sprintf(`  headers: {x-replica: "${REPLICA}"}
env: {REPLICA: {secret: false}}
server:
  keys: [{name: first, key: %s}, {name: second, key: %s}]
  store: redis://%s
  state_key: a-state-key-of-thirty-two-characters
  rate: %d
  drain_delay: 200ms
`, firstTeamKey, secondTeamKey, c.redisAddress, rate))
	for i := range c.replicas {
		c.startReplica(t, i)
	}
	c.nginxFront = freeLoopbackAddress(t)
	c.configureNginx(t, noReplica)
	c.nginx = startDaemon(t, nil, testkit.Program(t, "nginx"), "-e", "stderr", "-p", c.nginxDir, "-c", "nginx.conf")
	c.nginx.awaitLog(t, "start worker process ")
	return c
}

func (c *cluster) startRedis(t *testing.T) {
	host, port, _ := net.SplitHostPort(c.redisAddress)
	c.redis = startDaemon(t, nil, testkit.Program(t, "redis-server"), "--bind", host, "--port", port, "--save", "", "--dir", t.TempDir())
	c.redis.awaitLog(t, "Ready to accept connections")
}

func (c *cluster) startReplica(t *testing.T, i int) {
	c.replicas[i] = startHTTPGateway(t, []string{"REPLICA=" + strconv.Itoa(i)}, c.profile)
}

func (g httpGateway) address() string {
	return strings.TrimSuffix(strings.TrimPrefix(g.url, "http://"), "/mcp")
}

// caller calls through nginx.
func (c *cluster) caller(key string) rawCaller {
	return rawCaller{"http://" + c.nginxFront + "/mcp", key}
}

// replica returns the address of the one that answered.
func (a toolAnswer) replica() string { return a.header.Get("Answered-By") }

const noReplica = -1

// configureNginx writes its settings, with one replica marked as down.
func (c *cluster) configureNginx(t *testing.T, down int) {
	shipped, err := os.ReadFile(filepath.Join(testkit.Root(t), "deploy", "nginx.conf"))
	if err != nil {
		t.Fatal(err)
	}
	settings := string(shipped)
	replace := func(old, with string) {
		if !strings.Contains(settings, old) {
			t.Fatalf("deploy/nginx.conf no longer has %q", old)
		}
		settings = strings.Replace(settings, old, with, 1)
	}
	replace("127.0.0.1:8000", c.nginxFront)
	for i, replica := range c.replicas {
		address := replica.address()
		if i == down {
			address += " down"
		}
		replace(fmt.Sprintf("10.0.0.%d:8080", i+1), address)
	}
	if c.isSticky {
		replace("# hash ", "hash ")
	}
	settings = `daemon off; pid nginx.pid; error_log stderr notice; events {}
http {
access_log off; add_header Answered-By $upstream_addr always;
client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
` + settings + "}\n"
	if err := os.WriteFile(filepath.Join(c.nginxDir, "nginx.conf"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
}

// reloadNginx returns once the worker with the old settings takes no more connections.
func (c *cluster) reloadNginx(t *testing.T, down int) {
	c.configureNginx(t, down)
	retired := func() int { return strings.Count(c.nginx.log(), "gracefully shutting down") }
	before := retired()
	if err := c.nginx.cmd.Process.Signal(syscall.SIGHUP); err != nil {
		t.Fatal(err)
	}
	waitUntil(t, "nginx has reloaded", func() bool { return retired() > before })
}
