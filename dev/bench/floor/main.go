// Command floor is the least that a proxy in Go can do for a call: decode one message,
// make one request and encode one answer. It has no SDK and no guard, and is not for use.
//
//	floor API-URL [LISTEN-ADDRESS]
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
)

type message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Arguments struct {
			Owner, Repo string
			Number      int64 `json:"issue_number"`
		}
	}
}

type block struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type answer struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  struct {
		Content []block `json:"content"`
	} `json:"result"`
}

type proxy struct {
	api    string
	client *http.Client
}

func (p proxy) answer(data []byte, out io.Writer) error {
	var m message
	if err := json.Unmarshal(data, &m); err != nil {
		return err
	}
	if m.ID == nil {
		return nil // A notification gets no answer.
	}
	a := answer{Version: "2.0", ID: m.ID}
	if m.Method == "tools/call" {
		given := m.Params.Arguments
		reply, err := p.client.Get(fmt.Sprintf("%s/repos/%s/%s/issues/%d", p.api, given.Owner, given.Repo, given.Number))
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		body, err := io.ReadAll(reply.Body)
		if err != nil {
			return err
		}
		a.Result.Content = []block{{"text", string(body)}}
	}
	return json.NewEncoder(out).Encode(a)
}

func (p proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	data, err := io.ReadAll(r.Body)
	if err == nil {
		err = p.answer(data, w)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
}

func main() {
	p := proxy{os.Args[1], &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}}
	if len(os.Args) > 2 {
		log.Fatal(http.ListenAndServe(os.Args[2], p))
	}
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		if err := p.answer(lines.Bytes(), os.Stdout); err != nil {
			log.Fatal(err)
		}
	}
}
