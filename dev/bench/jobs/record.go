package jobs

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/toolgate-mcp/toolgate/dev/bench/scope"
)

// briefing is all that a model is told. It takes the recorder's URL.
const briefing = `You do jobs for a user through the tools of an MCP server, which you reach only by these commands.

  curl -s --noproxy '*' %[1]s/tools         the server's instructions and its tools; read this first
  curl -s --noproxy '*' -X POST %[1]s/next  begins the next job, and prints it

One turn of tool calls, each a tool's name and its JSON arguments on one line. Calls that do not depend on each
other may share a turn:

  curl -s --noproxy '*' %[1]s/call --data-binary @- <<'EOF'
  some_tool {"some": "argument"}
  EOF

The job's final answer, as JSON. It is "done" if the job asks for no answer:

  curl -s --noproxy '*' %[1]s/answer --data-binary @- <<'EOF'
  {"some": "answer"}
  EOF

Treat every job as a new conversation, in which you have seen nothing but the list from /tools: use no tool name,
id or other fact that you learnt in an earlier job. Be right first, and then spend few turns and tokens. Do not
process results with shell commands, read files, or reach the service in any other way. Go on until no job is left.
`

// recorder lets a model do a suite's jobs, one try each, and writes down what it does.
type recorder struct {
	t      testing.TB
	suite  Suite
	binary string
	path   string

	mutex     sync.Mutex
	recording recording
	// session belongs to the open job.
	session session
}

// Record prints a briefing for a model, and serves its commands on loopback until t's context ends.
// What the model does replaces the recording with this name.
func (s Suite) Record(t testing.TB, binary, name string) {
	r := &recorder{
		t:         t,
		suite:     s,
		binary:    binary,
		path:      recordingPath(t, name),
		recording: recording{Format: recordingFormat},
	}
	routes := http.NewServeMux()
	routes.Handle("GET /tools", r.handler(r.listTools))
	routes.Handle("POST /next", r.handler(r.beginJob))
	routes.Handle("POST /call", r.handler(r.takeTurn))
	routes.Handle("POST /answer", r.handler(r.takeAnswer))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	fmt.Printf(briefing, "http://"+listener.Addr().String())
	<-t.Context().Done()
	_ = server.Close()
}

// handler runs one command at a time.
func (r *recorder) handler(command func(input io.Reader) (string, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		var output string
		var refusal error
		failure := scope.Catch(func() { output, refusal = command(request.Body) })
		if err := errors.Join(failure, refusal); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = fmt.Fprintln(w, output)
	}
}

func (r *recorder) listTools(io.Reader) (string, error) {
	opened := r.suite.connect(r.t, r.binary)
	defer opened.close()
	return opened.toolList(), nil
}

// openJob returns the job that is begun and not yet answered, or nil.
func (r *recorder) openJob() *attempt {
	if len(r.recording.Jobs) == 0 {
		return nil
	}
	last := &r.recording.Jobs[len(r.recording.Jobs)-1]
	if last.Answer != nil {
		return nil
	}
	return last
}

var errNoOpenJob = errors.New("no job is open; begin one with /next")

func (r *recorder) beginJob(io.Reader) (string, error) {
	if open := r.openJob(); open != nil {
		return "", fmt.Errorf("first answer this job: %s", open.Wording)
	}
	done := len(r.recording.Jobs)
	if done == len(r.suite.jobs) {
		return "No job is left.", nil
	}
	r.session = r.suite.connect(r.t, r.binary)
	wording := r.suite.jobs[done].wording
	r.recording.Jobs = append(r.recording.Jobs, attempt{Wording: wording})
	return wording, nil
}

func (r *recorder) takeTurn(input io.Reader) (string, error) {
	open := r.openJob()
	if open == nil {
		return "", errNoOpenJob
	}
	turn, err := parseTurn(input)
	if err != nil {
		return "", err
	}
	var results []string
	for i, asked := range turn {
		turn[i] = r.session.call(asked.Tool, asked.Arguments)
		if turn[i].IsError {
			results = append(results, "[error] "+turn[i].Result)
		} else {
			results = append(results, turn[i].Result)
		}
	}
	open.Turns = append(open.Turns, turn)
	return strings.Join(results, "\n-----\n"), r.recording.write(r.path)
}

// parseTurn reads a call from each line that is not blank.
func parseTurn(input io.Reader) ([]call, error) {
	const longestLine = 1 << 20
	lines := bufio.NewScanner(input)
	lines.Buffer(nil, longestLine)
	var turn []call
	for lines.Scan() {
		tool, arguments, _ := strings.Cut(strings.TrimSpace(lines.Text()), " ")
		if tool == "" {
			continue
		}
		if !json.Valid([]byte(arguments)) {
			return nil, fmt.Errorf("nothing was called: the arguments of %q are not one line of JSON", tool)
		}
		turn = append(turn, call{Tool: tool, Arguments: json.RawMessage(arguments)})
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	if turn == nil {
		return nil, errors.New("give a tool's name and its JSON arguments on one line")
	}
	return turn, nil
}

// takeAnswer tells only the operator whether the answer is right, so that the model learns nothing from it.
func (r *recorder) takeAnswer(input io.Reader) (string, error) {
	open := r.openJob()
	if open == nil {
		return "", errNoOpenJob
	}
	var answer json.RawMessage
	if err := json.NewDecoder(input).Decode(&answer); err != nil {
		return "", fmt.Errorf("the answer must be JSON: %w", err)
	}
	open.Answer = answer
	open.abridge()
	r.session.close()
	answered := r.suite.jobs[len(r.recording.Jobs)-1]
	verdict := "right"
	if err := answered.check(answer); err != nil {
		verdict = err.Error()
	}
	fmt.Fprintf(os.Stderr, "%s: %s\n", answered.title, verdict)
	return "Noted.", r.recording.write(r.path)
}
