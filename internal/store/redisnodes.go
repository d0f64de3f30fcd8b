package store

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// redisNodes sends each command to the server that holds its key. A single server holds them all. A node
// of a cluster answers MOVED or ASK for a key of another node, without running the command, and is followed.
type redisNodes struct {
	url   *url.URL       // as configured; its host is the first node
	roots *x509.CertPool // nil for the system's

	mu    sync.Mutex
	pools map[string]*redis.Pool // by host and port
	// order has the known nodes, with those that failed last. The first is asked about a new shard.
	order   []string
	byShard map[byte]string
}

func newRedisNodes(server *profile.Server) (*redisNodes, error) {
	address, err := url.Parse(server.Store)
	if err != nil {
		return nil, errors.New("server.store is not a URL") // the parser's words would quote the password
	}
	nodes := &redisNodes{
		url:     address,
		pools:   map[string]*redis.Pool{},
		order:   []string{address.Host},
		byShard: map[byte]string{},
	}
	if server.StoreCA == "" {
		return nodes, nil
	}
	certificates, err := server.StoreCA.Read()
	if err != nil {
		return nil, fmt.Errorf("server.store_ca: %w", err)
	}
	nodes.roots = x509.NewCertPool()
	if !nodes.roots.AppendCertsFromPEM([]byte(strings.TrimPrefix(string(certificates), "\uFEFF"))) {
		return nil, fmt.Errorf("server.store_ca: %s holds no certificate; give a PEM file", server.StoreCA)
	}
	return nodes, nil
}

// do runs a command whose keys all lie in one shard. It never repeats a command that a node may have run.
func (n *redisNodes) do(ctx context.Context, shard byte, command string, arguments []any) (any, error) {
	const mostRedirects = 5
	target := redirect{node: n.nodeOf(shard)}
	for range mostRedirects {
		reply, err := n.send(ctx, target, command, arguments)
		if err == nil {
			return reply, nil
		}
		refusal, hasAnswered := errors.AsType[redis.Error](err)
		if !hasAnswered {
			n.noteFailure(target.node)
			return nil, err
		}
		next, isRedirect := parseRedirect(refusal, target.node)
		if !isRedirect {
			return nil, err
		}
		target = next
		if !target.isTemporary {
			n.noteOwner(shard, target.node)
		}
	}
	return nil, errors.New("the cluster's nodes do not agree on which of them holds a key")
}

// redirect is a node's word on where a key is.
type redirect struct {
	node string
	// isTemporary says that the key's slot is being moved there, and that only this command should follow.
	isTemporary bool
}

// parseRedirect reads "MOVED slot host:port" or "ASK slot host:port". No host means that of the node that answered.
func parseRedirect(refusal redis.Error, from string) (redirect, bool) {
	fields := strings.Fields(string(refusal))
	if len(fields) != 3 || fields[0] != "MOVED" && fields[0] != "ASK" {
		return redirect{}, false
	}
	// An IPv6 address comes without brackets, so the port is what follows the last colon.
	colon := strings.LastIndexByte(fields[2], ':')
	if colon < 0 {
		return redirect{}, false
	}
	host, port := fields[2][:colon], fields[2][colon+1:]
	if host == "" {
		host = hostOf(from)
	}
	return redirect{node: net.JoinHostPort(host, port), isTemporary: fields[0] == "ASK"}, true
}

func hostOf(node string) string { return (&url.URL{Host: node}).Hostname() }

func (n *redisNodes) send(ctx context.Context, target redirect, command string, arguments []any) (any, error) {
	conn, err := n.poolOf(target.node).GetContext(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }() // it only goes back to the pool
	if target.isTemporary {
		if _, err := redis.DoContext(conn, ctx, "ASKING"); err != nil {
			return nil, err
		}
	}
	return redis.DoContext(conn, ctx, command, arguments...)
}

func (n *redisNodes) nodeOf(shard byte) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if node, ok := n.byShard[shard]; ok {
		return node
	}
	return n.order[0]
}

func (n *redisNodes) noteOwner(shard byte, node string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.byShard[shard] = node
	if !slices.Contains(n.order, node) {
		n.order = append(n.order, node)
	}
}

// noteFailure makes the next commands ask another node, which knows who has taken over.
func (n *redisNodes) noteFailure(node string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	clear(n.byShard)
	n.order = slices.DeleteFunc(n.order, func(other string) bool { return other == node })
	n.order = append(n.order, node)
}

func (n *redisNodes) poolOf(node string) *redis.Pool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.pools[node] == nil {
		n.pools[node] = &redis.Pool{
			MaxIdle:             32,
			MaxActive:           256,
			Wait:                true,
			IdleTimeout:         time.Minute,
			DialContext:         func(ctx context.Context) (redis.Conn, error) { return n.dial(ctx, node) },
			TestOnBorrowContext: pingIfIdle,
		}
	}
	return n.pools[node]
}

// dial connects to a node with the configured URL's scheme, user, password and database.
func (n *redisNodes) dial(ctx context.Context, node string) (redis.Conn, error) {
	address := *n.url
	address.Host = node
	settings := &tls.Config{RootCAs: n.roots, ServerName: n.certificateName(node)}
	return redis.DialURLContext(ctx, address.String(), redis.DialTLSConfig(settings))
}

// certificateName returns the name that a node's certificate must have. A cluster that is configured by
// name often announces its nodes by address, while their certificates have only that name.
func (n *redisNodes) certificateName(node string) string {
	isAddress := func(host string) bool { return net.ParseIP(host) != nil }
	if isAddress(hostOf(node)) && !isAddress(n.url.Hostname()) {
		return n.url.Hostname()
	}
	return hostOf(node)
}

// pingIfIdle finds a connection that a restart has cut before a command is lost on it.
func pingIfIdle(ctx context.Context, conn redis.Conn, lastUsed time.Time) error {
	if time.Since(lastUsed) <= time.Second {
		return nil
	}
	_, err := redis.DoContext(conn, ctx, "PING")
	return err
}

func (n *redisNodes) close() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	var errs []error
	for _, pool := range n.pools {
		errs = append(errs, pool.Close())
	}
	return errors.Join(errs...)
}
