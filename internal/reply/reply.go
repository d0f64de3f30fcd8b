// Package reply reads an API's response, removes its secrets and shapes it as the profile says.
//
// Every response, failed or not, goes through [Reader.Read], and secrets are removed before a
// program, a script or a model sees any of it. Whatever was lost on the way is named in the
// reply's notes. A [Reply] is still the API's untrusted text, of any size: package result cuts
// and fences it for a model.
package reply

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

// OutcomeUnknown is what a model is told of a write that may or may not have been done.
const OutcomeUnknown = "The outcome is unknown: the API may have done this. Check with a read before you repeat it."

// Reply is what an API answered, with its secrets removed.
type Reply struct {
	// Status is the HTTP status, or 0 for data that came from no request.
	Status int
	// Failed says that the call did not do its job: the API refused it, or a read's reply could not be read.
	Failed bool
	// Data is the body in UTF-8: compact JSON if IsJSON, and otherwise text. It is empty for a binary body.
	Data   []byte
	IsJSON bool
	// Incomplete says that Data is not all that the API had to say, as when a stream was cut. Notes say why.
	Incomplete bool
	// Image is a picture that a model can look at, and ImageType its media type.
	Image     []byte
	ImageType string
	// SavedAs is the path of the file that a binary body was saved in. The API chose its name.
	SavedAs string
	// Headers is an object of the headers that a model needs, or nil.
	Headers *jsontree.Node
	// Notes are sentences about the reply. They are toolgate's or the operator's own words, never the API's.
	Notes []string
	// NextPage holds the arguments to change for the next page, or nil if none is known.
	NextPage *jsontree.Node
}

// Value returns the data as a tree: JSON as it is, text as a string, and nil if there is no data.
func (r *Reply) Value() *jsontree.Node {
	if len(r.Data) == 0 {
		return nil
	}
	if r.IsJSON {
		if tree := jsontree.ParseValid(r.Data, jsontree.MaxDepth); tree != nil {
			return tree
		}
	}
	return jsontree.NewString(string(r.Data))
}

// Reader holds one profile's settings for replies.
type Reader struct {
	// Advice is the operator's text for a status such as 429, or a class such as 5xx.
	Advice map[string]string
	Files  *files.Guard
	// DownloadSetting names the setting that lets binary replies be saved.
	DownloadSetting string
	// ShowETags says that some tool can send an entity tag back; see [TakeETags].
	ShowETags bool
}

// Call is what a response answers.
type Call struct {
	Tool *tool.Tool
	// Shaper is the tool's, or nil to leave the cleaned data as it is.
	Shaper   *Shaper
	Redactor *redact.Redactor
	// Hint is what the document says about the secrets in a reply with this status, or nil.
	Hint      redact.Hint
	Arguments *jsontree.Node
	// Path and Query are the request's, escaped.
	Path, Query string
	// FileNames are the names of the files that were sent.
	FileNames []string
	// MaySave says that this caller may have a binary reply saved on the server's disk.
	MaySave bool
	// Progress, if set, hears how many bytes of a download are done.
	Progress func(done, total int64)
}

type rendering struct {
	*Reader
	*Call
	reply  *upstream.Response
	result Reply
}

// Read reads a response to its end. What goes wrong is told in the reply, since a write may be done all the same.
func (r *Reader) Read(ctx context.Context, call *Call, reply *upstream.Response) *Reply {
	w := rendering{Reader: r, Call: call, reply: reply}
	status := reply.Status
	succeeded := status/100 == 2 || status == http.StatusNotModified || status == http.StatusSeeOther && !call.Tool.Hints.ReadOnly
	w.result.Failed, w.result.Status = !succeeded, status
	body, err := w.read()
	var content content
	if err == nil && len(body.text) > 0 {
		content, err = w.clean(ctx, body)
	}
	if status != http.StatusOK && status != http.StatusCreated || len(content.data) == 0 {
		w.result.Notes = append([]string{statusLine(status)}, w.result.Notes...)
	}
	w.result.Incomplete = err != nil
	switch {
	case err != nil && succeeded && !call.Tool.Hints.ReadOnly:
		w.result.Notes = append(w.result.Notes, "The call succeeded, so do not repeat it, but its reply cannot be shown: "+call.Redactor.Message(err.Error())+".")
	case err != nil:
		w.result.Failed = true
		w.result.Notes = append(w.result.Notes, "The reply cannot be shown: "+call.Redactor.Message(err.Error())+".")
	case len(content.data) == 0 && !body.binary && succeeded:
		w.result.Notes = append(w.result.Notes, "The reply is empty.")
	}
	w.explain()
	w.addHeaders()
	if succeeded {
		w.addNextPage(&content)
	}
	if reply.FollowsWrite && !succeeded {
		w.result.Notes, w.result.Failed = append([]string{"The write was done, so do not repeat it. Reading what it redirected to gave:"}, w.result.Notes...), false
	}
	w.result.Data, w.result.IsJSON = content.data, content.isJSON
	return &w.result
}

func statusLine(status int) string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, http.StatusText(status))) + "."
}

func (w *rendering) explain() {
	status := w.reply.Status
	if w.reply.Unfollowed != nil {
		w.result.Notes = append(w.result.Notes, "The redirect was not followed: "+w.Redactor.Message(w.reply.Unfollowed.Error())+".")
	}
	if (status == http.StatusBadGateway || status == http.StatusGatewayTimeout) && !w.Tool.Hints.ReadOnly && !w.reply.FollowsWrite {
		w.result.Notes = append(w.result.Notes, OutcomeUnknown)
	}
	code := strconv.Itoa(status)
	if advice := cmp.Or(w.Advice[code], w.Advice[code[:1]+"xx"]); advice != "" && w.result.Failed {
		w.result.Notes = append(w.result.Notes, strings.TrimSpace(advice))
	}
}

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
	data, format := w.Redactor.Body(b.text, b.mediaType, w.Hint)
	if format == redact.JSONLines {
		data = append(append([]byte{'['}, bytes.ReplaceAll(bytes.TrimSpace(data), []byte("\n"), []byte(","))...), ']')
	}
	c := content{data: data, isJSON: format != redact.Text}
	if w.Shaper != nil {
		summary, err := w.Shaper.shape(ctx, &c, w.Call, !w.result.Failed)
		if err != nil {
			return content{}, err
		} else if summary != "" {
			w.result.Notes = append(w.result.Notes, summary)
		}
	}
	return c, nil
}
