//go:build e2e

package e2e

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/toolgate-mcp/toolgate/dev/services/loopback"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/store"
	"github.com/toolgate-mcp/toolgate/internal/store/storetest"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
)

const storeStateKey = "a-state-key-of-thirty-two-characters"

// storeServer is a real Redis or Valkey on loopback.
type storeServer struct {
	*daemon
	kind, port string
	// certificate is its own authority, and is "" without TLS.
	certificate string
}

// startStore starts a server of the kind redis or valkey. Unless certificate is "", it speaks only TLS.
func startStore(t *testing.T, kind, certificate string, options ...string) *storeServer {
	s := &storeServer{kind: kind, port: loopback.FreePort(t), certificate: certificate}
	args := []string{"--bind", "127.0.0.1", "--save", "", "--dir", t.TempDir(), "--port", s.port}
	if certificate != "" {
		args = append(args, "--port", "0", "--tls-port", s.port, "--tls-auth-clients", "no", "--tls-cluster", "yes",
			"--tls-replication", "yes", "--tls-cert-file", certificate, "--tls-key-file", certificate, "--tls-ca-cert-file", certificate)
	}
	s.daemon = startDaemon(t, nil, testkit.Program(t, kind+"-server"), append(args, options...)...)
	s.awaitLog(t, "Ready to accept connections")
	return s
}

// command runs the server's own client.
func (s *storeServer) command(t *testing.T, args ...string) string {
	t.Helper()
	all := []string{"-h", "127.0.0.1", "-p", s.port}
	if s.certificate != "" {
		all = append(all, "--tls", "--cacert", s.certificate)
	}
	output, err := exec.Command(testkit.Program(t, s.kind+"-cli"), append(all, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v: %s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (s *storeServer) url() string {
	if s.certificate != "" {
		return "rediss://localhost:" + s.port
	}
	return "redis://127.0.0.1:" + s.port
}

func (s *storeServer) open(t *testing.T) *store.Stores { return s.openWithKey(t, storeStateKey) }

func (s *storeServer) openWithKey(t *testing.T, stateKey string) *store.Stores {
	settings := &profile.Server{Store: s.url(), StoreCA: profile.Path(s.certificate), StateKey: stateKey, KeptBytes: 1 << 20}
	stores, err := store.Open(settings, slog.New(slog.NewTextHandler(t.Output(), nil)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = stores.Close() })
	return stores
}

// startStoreCluster returns three primaries that share the slots, and the further replicas asked for.
func startStoreCluster(t *testing.T, kind, certificate string, replicas int) []*storeServer {
	var nodes []*storeServer
	create := []string{"--cluster", "create"}
	for range 3 + 3*replicas {
		node := startStore(t, kind, certificate, "--cluster-enabled", "yes", "--cluster-port", loopback.FreePort(t),
			"--cluster-node-timeout", "2000", "--repl-diskless-sync-delay", "0")
		nodes = append(nodes, node)
		create = append(create, "127.0.0.1:"+node.port)
	}
	nodes[0].command(t, append(create, "--cluster-replicas", strconv.Itoa(replicas), "--cluster-yes")...)
	for _, node := range nodes {
		waitUntil(t, "the cluster is up", func() bool { return strings.Contains(node.command(t, "CLUSTER", "INFO"), "cluster_state:ok") })
	}
	return nodes
}

// privateCertificate returns a file with a key and a certificate for the name localhost alone.
func privateCertificate(t *testing.T) string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{DNSNames: []string{"localhost"}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	template.Subject.CommonName = "localhost"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	keyBytes, _ := x509.MarshalPKCS8PrivateKey(key)
	return saveInTemp(t, "store.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))+
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyBytes})))
}

func storeMustWork(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// useCachesAndRates writes through one client and reads through another, with keys all over a cluster.
func useCachesAndRates(t *testing.T, writer, reader *store.Stores) {
	for i := range 40 {
		key := rand.Text()
		storeMustWork(t, writer.Tickets.Put(t.Context(), "ann", key, []byte("in the clear"), time.Minute))
		value, err := reader.Tickets.Get(t.Context(), key)
		storeMustWork(t, err)
		first, _ := reader.Tickets.Take(t.Context(), key)
		second, _ := writer.Tickets.Take(t.Context(), key)
		if string(value) != "in the clear" || !first || second {
			t.Fatalf("ticket %d held %q, and was taken: %v, %v", i, value, first, second)
		}
		if writer.Rates.Admit(t.Context(), key, 1) != 0 || reader.Rates.Admit(t.Context(), key, 1) == 0 {
			t.Fatalf("rate %d is not shared", i)
		}
	}
}

// crowdReplies has one caller keep ten times what fits, through one client, beside a modest caller on another.
func crowdReplies(t *testing.T, one, other *store.Stores) {
	const kb = 1 << 10
	holds := func(key string) bool {
		value, err := other.Replies.Get(t.Context(), key)
		storeMustWork(t, err)
		return value != nil
	}
	storeMustWork(t, one.Replies.Put(t.Context(), "bob", "bob's", make([]byte, 200*kb), time.Hour))
	for i := range 100 {
		storeMustWork(t, one.Replies.Put(t.Context(), "ann", strconv.Itoa(i), make([]byte, 100*kb), time.Hour))
	}
	for i := range 100 {
		if isAmongTheLatest := i >= 92; holds(strconv.Itoa(i)) != isAmongTheLatest {
			t.Fatalf("ann's reply %d is kept: %v", i, !isAmongTheLatest)
		}
	}
	storeMustWork(t, one.Replies.Put(t.Context(), "cy", "cy's", make([]byte, 300*kb), time.Hour))
	if !holds("bob's") || !holds("cy's") || !holds("99") || holds("94") {
		t.Error("a newcomer's room did not come from the caller who keeps most")
	}
}

func TestExpiredRepliesGiveTheirRoomBack(t *testing.T) {
	server := startStore(t, "redis", "")
	one, other := server.open(t).Replies, server.open(t).Replies
	isShared := func(key string) bool {
		value, _ := other.Get(t.Context(), key)
		return value != nil
	}
	storeMustWork(t, one.Put(t.Context(), "cy", "lasting", []byte{1}, time.Hour))
	storeMustWork(t, one.Put(t.Context(), "ann", "brief", make([]byte, 400<<10), time.Millisecond))
	waitUntil(t, "the reply expires", func() bool { return !isShared("brief") })
	storeMustWork(t, one.Put(t.Context(), "bob", "large", make([]byte, 900<<10), time.Hour))
	if !isShared("large") || !isShared("lasting") {
		t.Error("the expired reply still takes room")
	}
}

func TestAnotherServerInTheSameStoreTakesNoRoom(t *testing.T) {
	server := startStore(t, "redis", "")
	ours, theirs := server.open(t).Replies, server.openWithKey(t, "another "+storeStateKey).Replies
	storeMustWork(t, ours.Put(t.Context(), "ann", "ours", make([]byte, 900<<10), time.Hour))
	storeMustWork(t, theirs.Put(t.Context(), "ann", "theirs", make([]byte, 900<<10), time.Hour))
	if value, err := ours.Get(t.Context(), "ours"); value == nil {
		t.Errorf("our reply is gone: %v", err)
	}
}

func TestSharedStoresKeepTheContract(t *testing.T) {
	for _, kind := range []string{"redis", "valkey"} {
		for shape, start := range map[string]func(*testing.T) *storeServer{
			"alone":                       func(t *testing.T) *storeServer { return startStore(t, kind, "") },
			"a cluster":                   func(t *testing.T) *storeServer { return startStoreCluster(t, kind, "", 0)[0] },
			"a cluster with a private CA": func(t *testing.T) *storeServer { return startStoreCluster(t, kind, privateCertificate(t), 0)[0] },
		} {
			t.Run(kind+" "+shape, func(t *testing.T) {
				t.Parallel()
				server := start(t)
				storeMustWork(t, server.open(t).Check(t.Context()))
				useCachesAndRates(t, server.open(t), server.open(t))
				crowdReplies(t, server.open(t), server.open(t))
				storetest.Run(t, func() store.Store { return server.open(t).State })
			})
		}
	}
}

func TestTheSharedStoreSeesNoKeyOrValue(t *testing.T) {
	server := startStore(t, "valkey", "")
	stores := server.open(t)
	storeMustWork(t, stores.State.Put(t.Context(), "telltale", "telltale", []byte("telltale"), time.Minute))
	storeMustWork(t, stores.Replies.Put(t.Context(), "telltale", "telltale", []byte("telltale"), time.Minute))
	keys := strings.Fields(server.command(t, "KEYS", "*"))
	for _, key := range keys {
		if content := key + server.command(t, "DUMP", key); strings.Contains(content, "telltale") || strings.Contains(content, "dGVsbHRhbG") {
			t.Errorf("the store holds %q", content)
		}
		if server.command(t, "TTL", key) == "-1" {
			t.Errorf("%s never expires", key)
		}
	}
	if len(keys) != 6 {
		t.Errorf("the keys are %q; want a value, its bucket, a reply and the three that count shares", keys)
	}
}

func TestAFullStoreRefusesWritesAndServesReads(t *testing.T) {
	server := startStore(t, "valkey", "")
	state := server.open(t).State
	storeMustWork(t, state.Put(t.Context(), "b", "k", []byte("1"), time.Minute))
	server.command(t, "CONFIG", "SET", "maxmemory", "1")
	if err := state.Update(t.Context(), "b", "k", storetest.Increment); !errors.Is(err, store.ErrFull) {
		t.Errorf("the update gave %v", err)
	}
	if value, err := state.Get(t.Context(), "b", "k"); string(value) != "1" {
		t.Errorf("the read gave %q, %v", value, err)
	}
}

func TestTheStoreFollowsAClusterThatChanges(t *testing.T) {
	nodes := startStoreCluster(t, "valkey", "", 1)
	stores := nodes[0].open(t)
	useCachesAndRates(t, stores, stores)

	// While a slot moves, its old node answers ASK for the keys that it does not have.
	storeMustWork(t, stores.Tickets.Put(t.Context(), "ann", "moving", []byte("1"), time.Hour))
	var from, to *storeServer
	var slot string
	for i, node := range nodes[:3] {
		for _, key := range strings.Fields(node.command(t, "KEYS", "*")) {
			life, _ := strconv.Atoi(node.command(t, "TTL", key))
			if life > 60 && node.command(t, "TYPE", key) == "string" {
				from, to, slot = node, nodes[(i+1)%3], node.command(t, "CLUSTER", "KEYSLOT", key)
			}
		}
	}
	_, _ = stores.Tickets.Take(t.Context(), "moving")
	to.command(t, "CLUSTER", "SETSLOT", slot, "IMPORTING", from.command(t, "CLUSTER", "MYID"))
	from.command(t, "CLUSTER", "SETSLOT", slot, "MIGRATING", to.command(t, "CLUSTER", "MYID"))
	storeMustWork(t, stores.Tickets.Put(t.Context(), "ann", "moving", []byte("2"), time.Hour))
	value, err := stores.Tickets.Get(t.Context(), "moving")
	if held := to.command(t, "CLUSTER", "COUNTKEYSINSLOT", slot); string(value) != "2" || held != "1" {
		t.Errorf("during the move, got %q, %v, and the new node holds %s keys of the slot", value, err, held)
	}

	// The node of the configured URL dies, and its replica takes over.
	for _, replica := range nodes[3:] {
		waitUntil(t, "a replica is in step", func() bool {
			return strings.Contains(replica.command(t, "INFO", "replication"), "master_link_status:up")
		})
	}
	_ = nodes[0].cmd.Process.Kill()
	waitUntil(t, "every key can be written again", func() bool {
		for range 40 {
			if err := stores.Tickets.Put(t.Context(), "ann", rand.Text(), []byte("1"), time.Minute); err != nil {
				return false
			}
		}
		return true
	})
}

// documentedCommands returns the commands that docs/team.md tells an operator to allow.
func documentedCommands(t *testing.T) string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(testkit.Root(t), "docs", "team.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, rest, found := strings.Cut(string(page), "~toolgate:* ")
	if !found {
		t.Fatal("docs/team.md has no ACL line")
	}
	commands, _, _ := strings.Cut(rest, "\n")
	return commands
}

func TestAStoreThatRefusesIsNamedAtTheStart(t *testing.T) {
	api := startNotesAPI(t)
	documented := documentedCommands(t)
	server, private := startStore(t, "valkey", ""), startStore(t, "redis", privateCertificate(t))
	for user, rules := range map[string]string{"least": documented, "no-scripts": "+@all -eval", "no-clock": "+@all -time", "no-shares": "+@all -zrangebylex"} {
		server.command(t, append([]string{"ACL", "SETUSER", user, "on", ">the-stores-password", "~toolgate:*"}, strings.Fields(rules)...)...)
	}
	as := func(user string) string { return "redis://" + user + ":the-stores-password@127.0.0.1:" + server.port }
	replica := startStore(t, "redis", "", "--replicaof", "127.0.0.1", loopback.FreePort(t))
	for _, tt := range []struct{ name, url, more, want string }{
		{"the least rights", as("least"), "", ""},
		{"a private CA", private.url(), "store_ca: " + private.certificate, ""},
		{"a store that is only down", "redis://" + freeLoopbackAddress(t), "", ""},
		{"no scripts", as("no-scripts"), "", "'eval'"},
		{"no clock in scripts", as("no-clock"), "", "refuses toolgate"},
		{"no way to make room", as("no-shares"), "", "refuses toolgate"},
		{"a wrong user", as("nobody"), "", "WRONGPASS"},
		{"a database that is not there", server.url() + "/99", "", "DB index"},
		{"a replica", replica.url(), "", "READONLY"},
		{"an unknown CA", private.url(), "", "server.store_ca"},
	} {
		settings := api.profile(t, fmt.Sprintf("server:\n  store: %s\n  state_key: %s\n  %s\n", tt.url, storeStateKey, tt.more))
		output, err := exec.Command(testkit.Binary(t), "serve", settings).CombinedOutput()
		isNamed := bytes.Contains(output, []byte(tt.want)) && !bytes.Contains(output, []byte("the-stores-password"))
		hasWarned := bytes.Contains(output, []byte("store failed")) && tt.want == ""
		if (err == nil) != (tt.want == "") || !isNamed || hasWarned != strings.HasSuffix(tt.name, "down") {
			t.Errorf("%s: got %v and %s", tt.name, err, output)
		}
	}
}
