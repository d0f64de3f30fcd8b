package store

import (
	"encoding/json"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gomodule/redigo/redis"
)

// FuzzStateFile reads any content of a value's file. It is a value or an error that names the file, and a write mends it.
func FuzzStateFile(f *testing.F) {
	f.Add(`{"v":1,"key":"aw==","value":"MQ==","expires":"2999-01-01T00:00:00Z"}`)
	f.Add(`{"v":2}`)
	f.Add("")
	state := NewFileStore(f.TempDir())
	path := state.pathOf("b", "k")
	f.Fuzz(func(t *testing.T, content string) {
		if err := state.Put(t.Context(), "b", "k", []byte("1"), time.Hour); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, getErr := state.Get(t.Context(), "b", "k")
		_, listErr := state.List(t.Context(), "b")
		if (getErr == nil) != (listErr == nil) || (getErr != nil && !strings.Contains(getErr.Error(), path)) {
			t.Errorf("Get gave %v, and List %v", getErr, listErr)
		}
		if getErr == nil && !json.Valid([]byte(content)) {
			t.Error("a damaged file passes for no value")
		}
	})
}

// FuzzRedirect reads any error of a cluster's node. A redirect names the port that the node gave.
func FuzzRedirect(f *testing.F) {
	for _, seed := range []string{"MOVED 1 127.0.0.1:7000", "ASK 2 ::1:7001", "MOVED 3 :7002", "ERR MOVED a:1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		target, isRedirect := parseRedirect(redis.Error(text), "node:6379")
		if !isRedirect {
			return
		}
		host, port, err := net.SplitHostPort(target.node)
		if err == nil && (host == "" || !strings.HasSuffix(strings.TrimSpace(text), ":"+port)) {
			t.Errorf("it leads to %q", target.node)
		}
	})
}
