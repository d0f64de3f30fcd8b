// Package result turns an API's reply into what the model reads.
//
// Every reply, failed or not, goes through [Renderer.Render], which removes secrets,
// shapes it, trims it to the budget and marks it as untrusted, in that order.
// The mark is advice to the model; it cannot stop prompt injection.
package result

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/files"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/upstream"
)

// Result is what a call returns to the model.
type Result struct {
	Text    string
	IsError bool
	// Image is a picture that goes beside the text.
	Image     []byte
	ImageType string
	// Structured is the structuredContent of a tool with an output schema.
	Structured []byte
}

// Renderer holds one profile's settings for results.
type Renderer struct {
	// Budget is the most characters in a result.
	Budget int
	Advice map[string]string
	Files  *files.Guard
	// DownloadSetting names the setting that lets binary replies be saved.
	DownloadSetting string
	Kept            *Kept
	Hints           Hints
	// TakesETags says that some tool can use an ETag, which is then shown.
	TakesETags bool
}

// Call is what a reply answers.
type Call struct {
	Tool    *tool.Tool
	Shaper  *Shaper // nil for none
	Reached []*tool.Tool
	// Caller owns what is kept of the reply.
	Caller    string
	Redactor  *redact.Redactor
	Arguments *jsontree.Node
	// Path and Query are the request's, escaped.
	Path, Query string
	// Fields are those that the call or the profile picks.
	Fields []string
	// FileNames are those of the files sent.
	FileNames []string
	MaySave   bool
	Progress  func(done, total int64)
}

// rendering is one reply on its way to a result.
type rendering struct {
	*Renderer
	*Call
	reply *upstream.Response
	// lead stands before the fence and notes after it. Both are toolgate's or the operator's own words.
	lead, notes []string
	// savedAs is a download's path. The API chose its name, so it goes inside the fence.
	savedAs string
	result  Result
}

// Render reads a reply and returns the result.
func (r *Renderer) Render(ctx context.Context, call *Call, reply *upstream.Response) Result {
	w := rendering{Renderer: r, Call: call, reply: reply}
	status := reply.Status
	succeeded := status/100 == 2 || status == http.StatusNotModified || status == http.StatusSeeOther && !call.Tool.Hints.ReadOnly
	w.result.IsError = !succeeded
	body, err := w.read()
	var content content
	if err == nil && len(body.text) > 0 {
		content, err = w.clean(ctx, body)
	}
	if status != http.StatusOK && status != http.StatusCreated || len(content.data) == 0 {
		w.lead = append([]string{statusLine(status)}, w.lead...)
	}
	switch {
	case err != nil && succeeded && !call.Tool.Hints.ReadOnly:
		w.lead = append(w.lead, "The call succeeded, so do not repeat it, but its reply cannot be shown: "+call.Redactor.Message(err.Error())+".")
	case err != nil:
		w.result.IsError = true
		w.lead = append(w.lead, "The reply cannot be shown: "+call.Redactor.Message(err.Error())+".")
	case len(content.data) == 0 && !body.binary && succeeded:
		w.lead = append(w.lead, "The reply is empty.")
	}
	w.explain()
	w.addHeaders()
	if succeeded {
		w.addNextPage(&content)
	}
	if reply.FollowsWrite && !succeeded {
		w.lead, w.result.IsError = append([]string{"The write was done, so do not repeat it. Reading what it redirected to gave:"}, w.lead...), false
	}
	if w.savedAs != "" {
		content.data = jsontree.AppendQuote(nil, w.savedAs)
	}
	w.compose(ctx, &content)
	return w.result
}

func statusLine(status int) string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, http.StatusText(status))) + "."
}

func (w *rendering) explain() {
	status := w.reply.Status
	if w.reply.Unfollowed != nil {
		w.lead = append(w.lead, "The redirect was not followed: "+w.Redactor.Message(w.reply.Unfollowed.Error())+".")
	}
	if (status == http.StatusBadGateway || status == http.StatusGatewayTimeout) && !w.Tool.Hints.ReadOnly && !w.reply.FollowsWrite {
		w.lead = append(w.lead, OutcomeUnknown)
	}
	code := strconv.Itoa(status)
	if advice := cmp.Or(w.Advice[code], w.Advice[code[:1]+"xx"]); advice != "" && w.result.IsError {
		w.lead = append(w.lead, strings.TrimSpace(advice))
	}
}

// OutcomeUnknown is what a model is told of a write that may or may not have been done.
const OutcomeUnknown = "The outcome is unknown: the API may have done this. Check with a read before you repeat it."

// content is a cleaned reply: compact JSON, or text.
type content struct {
	data   []byte
	isJSON bool
	tree   *jsontree.Node
}

// parsed returns the JSON as a tree, or nil for text and for JSON too deep to page by its structure.
func (c *content) parsed() *jsontree.Node {
	const deepest = 100
	if c.isJSON && c.tree == nil {
		c.tree = jsontree.ParseValid(c.data, deepest)
		c.isJSON = c.tree != nil
	}
	return c.tree
}

// mostOpened bounds the memory of work on a whole tree, in which a value takes some 100 bytes.
const mostOpened = 5_000_000

var errTooManyValues = fmt.Errorf("it has over %d values, too many to pick from or reshape; ask the API for less", mostOpened)

// whole is parsed for work that may open every value.
func (c *content) whole() (*jsontree.Node, error) {
	if c.parsed().HasMoreThan(mostOpened) {
		return nil, errTooManyValues
	}
	return c.tree, nil
}

func (w *rendering) clean(ctx context.Context, b body) (content, error) {
	data, format := w.Redactor.Body(b.text, b.mediaType, w.hint())
	if format == redact.JSONLines {
		data = append(append([]byte{'['}, bytes.ReplaceAll(bytes.TrimSpace(data), []byte("\n"), []byte(","))...), ']')
	}
	c := content{data: data, isJSON: format != redact.Text}
	if w.Shaper != nil {
		summary, err := w.Shaper.shape(ctx, &c, w.Call, !w.result.IsError)
		if err != nil {
			return content{}, err
		} else if summary != "" {
			w.lead = append(w.lead, summary)
		}
	}
	return c, nil
}

// compose fits the content between the lead and the notes.
func (w *rendering) compose(ctx context.Context, c *content) {
	const mostForAnError = 10000
	budget, fields := w.Budget, w.Fields
	if w.result.IsError {
		budget, fields = min(budget, mostForAnError), nil
	} else if w.savedAs != "" {
		fields = nil
	}
	var shown []byte
	if len(c.data) > 0 {
		const forFenceAndBreaks = 80
		room := budget - forFenceAndBreaks - len(strings.Join(w.lead, " ")) - len(strings.Join(w.notes, "\n"))
		var note string
		if shown, note = w.Kept.first(ctx, w.Caller, c, fields, room); note != "" {
			w.notes = append(w.notes, note)
		}
	}
	w.result.Text = assemble(w.lead, shown, c.isJSON, w.notes)
	if w.Tool.Entry.OutputSchema && !w.result.IsError {
		w.result.Structured = w.Shaper.structured(shown, c.isJSON)
	}
}
