//go:build e2e && linux

package clients

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// Step decides the model's next call, from the results that it has been shown. Its arguments are JSON.
type Step func(results []string) (tool, arguments string)

// Call is the step that makes one fixed call.
func Call(tool, arguments string) Step {
	return func([]string) (string, string) { return tool, arguments }
}

// offer is a tool as a client presents it to the model.
type offer struct {
	namespace string
	name      string
}

// toolCall is what the model asks for.
type toolCall struct {
	offer
	id        string
	arguments string
}

// dialect is one vendor's API for its models.
type dialect struct {
	// read returns the tools and the tool results that a request holds.
	read func(request *jsontree.Node) (tools []offer, results []string)
	// write streams an answer: the call, or if that is nil a last word.
	write func(w io.Writer, call *toolCall)
}

// model stands in for a model's API. It takes the steps in order, one for each turn.
type model struct {
	t       *testing.T
	dialect dialect
	steps   []Step

	mu      sync.Mutex
	results []string
}

func (m *model) start() (url string) {
	server := httptest.NewServer(m)
	m.t.Cleanup(server.Close)
	return server.URL
}

func (m *model) shown() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.results
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	request, err := jsontree.Parse(body, jsontree.MaxDepth)
	isTurn := request.Get("stream").IsTrue() || strings.HasSuffix(r.URL.Path, ":streamGenerateContent")
	if err != nil || !isTurn {
		// Clients also list models and count tokens, and do without.
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	m.dialect.write(w, m.next(m.dialect.read(request)))
}

// next returns the call for this turn, or nil when there is none to make.
func (m *model) next(tools []offer, results []string) *toolCall {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(tools) == 0 {
		return nil // The client asks something on the side, such as a title for the conversation.
	}
	// A client may shorten earlier results, so each is kept as it was first shown.
	for i := len(m.results); i < len(results); i++ {
		m.results = append(m.results, results[i])
	}
	turn := len(m.results)
	if turn >= len(m.steps) {
		return nil
	}
	name, arguments := m.steps[turn](m.results)
	for _, tool := range tools {
		if strings.HasSuffix(tool.name, name) {
			return &toolCall{offer: tool, id: fmt.Sprint("call_", turn), arguments: arguments}
		}
	}
	m.t.Errorf("the client does not offer %s, but only %v", name, tools)
	return nil
}

// textOf returns a result that is a string, or a list of blocks with text.
func textOf(content *jsontree.Node) string {
	if content.Kind() == jsontree.String {
		return content.Text()
	}
	var texts []string
	for _, block := range content.Items() {
		texts = append(texts, block.Value.Get("text").Text())
	}
	return strings.Join(texts, "\n")
}

// event writes a server-sent event that is named after its type.
func event(w io.Writer, format string, args ...any) {
	data := jsontree.MustParse(fmt.Sprintf(format, args...))
	if name := data.Get("type").Text(); name != "" {
		fmt.Fprintf(w, "event: %s\n", name)
	}
	fmt.Fprintf(w, "data: %s\n\n", data)
}
