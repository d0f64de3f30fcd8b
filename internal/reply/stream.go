package reply

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/media"
	"github.com/toolgate-mcp/toolgate/internal/upstream"
)

// When to stop reading a stream.
const (
	streamTime  = 9 * time.Second
	streamQuiet = 2 * time.Second
	streamBytes = 1 << 20
	// streamCheck is how often the first two are looked at.
	streamCheck = 100 * time.Millisecond
)

const eventStreamType = "text/event-stream"

// A streamWatch hangs up on a body that may never end, such as events, a followed log or a watch.
//
// A slow reply looks much like a stream, so there are two grades. One that is announced, by its type
// or by the request, is stopped as soon as it is quiet or large. Any other gets the whole time, and is
// stopped only if it is a series of lines, of which a part makes sense. A nil watch does nothing.
type streamWatch struct {
	response    *upstream.Response
	mediaType   string
	isAnnounced bool
	// stopsEarly says that quiet or size ends the reading too, and not only timeLimit.
	stopsEarly bool
	timeLimit  time.Duration
	started    time.Time

	mu          sync.Mutex
	timer       *time.Timer
	data        []byte // what has arrived; the reader only ever adds to it
	lastArrival time.Time
	isOver      bool
	// reason is why the watch hung up, or "".
	reason string
}

// watchStream starts a watch if the response could be a stream, and otherwise returns nil.
func (rd *reading) watchStream(mediaType string) *streamWatch {
	if rd.response.Length >= 0 {
		return nil
	}
	t := rd.call.Tool
	w := &streamWatch{
		response:    rd.response,
		mediaType:   mediaType,
		isAnnounced: announcesStream(rd.response.Header.Get("Content-Type"), rd.call),
		timeLimit:   t.Entry.StreamFor,
		started:     time.Now(),
	}
	if !w.isAnnounced && rd.response.Header.Get("Content-Disposition") != "" {
		return nil // a download
	}
	// Hanging up may stop the work that a write began, so a write is not hurried. Unless it is
	// announced as a stream, it is read until the call's own time is up.
	if w.timeLimit == 0 && (t.Hints.ReadOnly || w.isAnnounced) {
		w.timeLimit = streamTime
		w.stopsEarly = t.Hints.ReadOnly && w.isAnnounced
	}
	if w.timeLimit > 0 {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.timer = time.AfterFunc(streamCheck, w.check)
	}
	return w
}

// announcesStream reports whether the response's type or the request says that the body has no end.
func announcesStream(contentType string, call *Call) bool {
	contentType = strings.ToLower(contentType)
	if strings.HasPrefix(contentType, eventStreamType) || strings.Contains(contentType, "stream=") {
		return true
	}
	query, _ := url.ParseQuery(strings.ToLower(call.Query)) // toolgate wrote it, so it is valid
	for _, name := range []string{"watch", "follow"} {
		if value := query.Get(name); value == "true" || value == "1" {
			return true
		}
	}
	return slices.Contains(strings.Split(call.Path, "/"), "watch")
}

// update tells the watch what has arrived so far.
func (w *streamWatch) update(data []byte) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(data) > len(w.data) {
		w.lastArrival = time.Now()
	}
	w.data = data
	isFull := int64(len(data)) >= min(streamBytes, w.response.Limit/2)
	if w.stopsEarly && isFull && w.reason == "" && w.looksLikeStream() {
		w.hangUp(fmt.Sprintf("after %d bytes", len(data)))
	}
}

func (w *streamWatch) check() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.isOver || w.reason != "" {
		return
	}
	isQuiet := len(w.data) > 0 && time.Since(w.lastArrival) >= streamQuiet
	switch {
	case w.stopsEarly && isQuiet && w.looksLikeStream():
		w.hangUp(fmt.Sprintf("after %s of quiet", streamQuiet))
	case time.Since(w.started) >= w.timeLimit && w.looksLikeStream():
		w.hangUp(fmt.Sprintf("after %s", w.timeLimit))
	default:
		w.timer.Reset(streamCheck)
	}
}

func (w *streamWatch) hangUp(reason string) {
	w.reason = reason
	w.response.HangUp()
}

// looksLikeStream reports whether what has arrived is a series of lines, and not the start of one document.
func (w *streamWatch) looksLikeStream() bool {
	if len(bytes.TrimSpace(w.data)) == 0 {
		return w.isAnnounced
	}
	if w.mediaType == eventStreamType || media.IsJSONLines(w.mediaType) {
		return true
	}
	if media.IsJSON(w.mediaType) {
		// One whole value, or one on a line of its own, is the first of a series.
		firstLine, _, _ := bytes.Cut(bytes.TrimSpace(w.data), []byte("\n"))
		return json.Valid(firstLine) || w.isAnnounced && bytes.Contains(w.data, []byte("\n}\n"))
	}
	isBinary := bytes.IndexByte(w.data[:min(len(w.data), startSize)], 0) >= 0
	return !isBinary && (w.isAnnounced || w.mediaType == media.PlainText)
}

// stop ends the watch.
func (w *streamWatch) stop() {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.isOver = true
	if w.timer != nil {
		w.timer.Stop()
	}
}

// endOfStream tells whether a failed read was only the end of a stream, whose data is worth having.
// It returns when the reading stopped, as in "after 9s", or "" for a real failure.
func (w *streamWatch) endOfStream(ctx context.Context) string {
	if w == nil {
		return ""
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.reason != "":
		return w.reason
	case !w.looksLikeStream():
		return ""
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "at the call's time limit (api.timeout)"
	case w.isAnnounced && len(w.data) > 0:
		return "when it broke off"
	}
	return ""
}

// endStream makes what has arrived of a stream the body, and says so.
func (rd *reading) endStream(b *body, when string) {
	b.isWhole = true
	rd.reply.Incomplete = true
	if len(b.data) == 0 {
		rd.warn("The reply is a stream, and nothing had arrived " + when + ".")
	} else {
		rd.warn("The reply is a stream. This is what had arrived " + when + "; more may follow.")
	}
	// Half a line could hold half a secret, which would not be recognised.
	lastLine := bytes.LastIndexByte(b.data, '\n') + 1
	if lastLine > 0 && lastLine < len(b.data) && !endsJSONValue(b.data[lastLine:]) {
		b.data = b.data[:lastLine]
		rd.warn("Its unfinished last line is left out.")
	}
	if !rd.call.Tool.Hints.ReadOnly && !rd.reply.Failed {
		rd.warn("The API accepted the call, but may not have finished the work. Check with a read before you repeat it.")
	}
}

func endsJSONValue(line []byte) bool {
	return line[0] == '{' && json.Valid(line)
}
