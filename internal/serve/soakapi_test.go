package serve_test

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// tally stands for any number of writes in constant memory. Unlike a count alone, it also tells
// one write lost and another repeated from both arriving once.
type tally struct{ count, digests atomic.Uint64 }

func (t *tally) add(mark string) {
	digest := fnv.New64a()
	_, _ = io.WriteString(digest, mark)
	t.count.Add(1)
	t.digests.Add(digest.Sum64())
}

func (t *tally) String() string {
	return fmt.Sprintf("%d writes with the digest %x", t.count.Load(), t.digests.Load())
}

// soakAPI echoes each call's mark, after the fault that the mark asks for. It needs a login.
type soakAPI struct {
	// session is the number of the only session that is open.
	session atomic.Int64
	logins  atomic.Int64
	writes  tally
}

func (a *soakAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	token := fmt.Sprint("session-token-", a.session.Load())
	if r.URL.Path == "/login" {
		a.logins.Add(1)
		rig.JSON(200, `{"token":"`+token+`"}`)(w, r)
		return
	}
	if r.Header.Get("Authorization") != "Bearer "+token {
		rig.JSON(401, `{}`)(w, r)
		return
	}
	mark := r.URL.Query().Get("who")
	if r.Method == http.MethodPost {
		var body struct{ N string }
		_ = json.NewDecoder(r.Body).Decode(&body)
		mark = body.N
		a.writes.add(mark)
	}
	switch kind, _, _ := strings.Cut(mark, "-"); kind {
	case "reset":
		panic(http.ErrAbortHandler)
	case "torn":
		w.Header().Set("Content-Length", "99")
		_, _ = io.WriteString(w, "{")
	case "loop":
		http.Redirect(w, r, r.RequestURI, http.StatusFound)
	case "error":
		rig.JSON(500, `"`+mark+`"`)(w, r)
	case "large":
		rig.JSON(200, "["+strings.Repeat(`"`+mark+`",`, 600)+"0]")(w, r)
	default:
		rig.JSON(200, `{"mark":"`+mark+`","token":"hunter22","note":"`+token+`"}`)(w, r)
	}
}
