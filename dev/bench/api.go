package main

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// api is the loopback API behind every server.
type api struct {
	*httptest.Server
	replies sync.Map // name to *reply
	// unasked holds the serial numbers of the calls that have not yet arrived.
	unasked sync.Map
	serial  atomic.Int64
}

// reply is a body that carries each call's serial number, so that no answer can come from a cache
// or from another call.
type reply struct {
	name string
	// head and tail stand around the serial number.
	head string
	tail string
}

func (r *reply) body(serial int64) string { return r.head + strconv.FormatInt(serial, 10) + r.tail }

func newAPI() *api {
	a := new(api)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /repos/bench/{reply}/issues/{serial}", a.serveReply)
	routes.HandleFunc("POST /digests", serveDigest)
	a.Server = httptest.NewServer(routes)
	return a
}

// offer makes a reply that calls can ask for by its name.
func (a *api) offer(head, tail string) *reply {
	r := &reply{name: strings.ToLower(rand.Text()[:8]), head: head, tail: tail}
	a.replies.Store(r.name, r)
	return r
}

func (a *api) serveReply(w http.ResponseWriter, request *http.Request) {
	serial := request.PathValue("serial")
	known, isKnown := a.replies.Load(request.PathValue("reply"))
	_, isDue := a.unasked.LoadAndDelete(serial)
	if !isKnown || !isDue {
		http.Error(w, "no call asks for this, or it came twice", http.StatusNotFound)
		return
	}
	r := known.(*reply)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(r.head)+len(serial)+len(r.tail)))
	fmt.Fprint(w, r.head, serial)
	_, _ = io.WriteString(w, r.tail) // the caller checks what arrived
}

// fetch has a call ask for a reply, and fails unless it reached the API.
// It returns the call's text and the body that was sent.
func (a *api) fetch(r *reply, call func(arguments object) string) (text, sent string) {
	serial := a.serial.Add(1)
	key := strconv.FormatInt(serial, 10)
	a.unasked.Store(key, true)
	text = call(object{"owner": "bench", "repo": r.name, "issue_number": serial})
	if _, isUnasked := a.unasked.Load(key); isUnasked {
		failf("the call did not reach the API, and returned %.300q", text)
	}
	return text, r.body(serial)
}

// wantJSON fails unless a result is the JSON that was sent, or whole items from its start with a way to read on.
func wantJSON(text, sent string) {
	got := unfenced(text)
	if got == sent {
		return
	}
	isFirstPart := strings.HasPrefix(sent, strings.TrimSuffix(got, "]}")+",{")
	if isFirstPart && strings.Contains(text, "read_result") {
		return
	}
	// A peer may lay the JSON out anew.
	var compact bytes.Buffer
	err := json.Compact(&compact, []byte(got))
	if err != nil || compact.String() != sent {
		failf("the result is not the API's reply: got %.300q; want %.300q", text, sent)
	}
}

// digest names some bytes by their count and a checksum.
func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return fmt.Sprintf("%d bytes, sum %x", len(content), sum[:8])
}

func serveDigest(w http.ResponseWriter, r *http.Request) {
	content, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"received":%q}`, digest(content))
}
