// Package reply reads an API's response, removes its secrets and shapes it as the profile says.
//
// Every response, failed or not, goes through [Reader.Read], and secrets are removed before a
// program, a script or a model sees any of it. Whatever was lost on the way is named in the
// reply's notes. A [Reply] is still the API's untrusted text, of any size: package result cuts
// and fences it for a model.
package reply

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/files"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/memory"
	"github.com/toolgate-mcp/toolgate/internal/paging"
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
	// Tree is Data parsed, if it had to be parsed anyway, and otherwise nil. It only saves doing that again.
	Tree *jsontree.Node
	// Incomplete says that Data is not all that the API had to say, as when a stream was cut. Notes say why.
	Incomplete bool
	// Image is a picture that a model can look at, and ImageType its media type.
	Image     []byte
	ImageType string
	// ImageSource is the JSON string in Data that the image was decoded from, or nil if the body was the image.
	ImageSource []byte
	// SavedAs is the path of the file that a binary body was saved in. The API chose its name.
	SavedAs string
	// Headers is an object of the headers that a model needs, or nil.
	Headers *jsontree.Node
	// Notes are sentences about the reply. They are toolgate's or the operator's own words, never the API's.
	Notes []string
	// NextPage holds the arguments to change for the next page, or nil if none is known.
	NextPage *jsontree.Node
	// CursorKey is the key of the field that the profile declares as the cursor, or "".
	CursorKey string

	// page is all that paging needs, except the trees, which are parsed only for a walk.
	page paging.Page
	// original is the cleaned body, if the profile's program has replaced it.
	original *content
	isBinary bool
	caveats  []string
}

// Value returns the data as a tree: JSON as it is, text as a string, and nil if there is no data.
func (r *Reply) Value() *jsontree.Node {
	return content{data: r.Data, isJSON: r.IsJSON}.value()
}

// Caveats returns those of the notes which say that data was lost, cut, changed or not shown.
func (r *Reply) Caveats() []string { return r.caveats }

// Page returns the reply as a page of a list, for a [paging.Walk].
func (r *Reply) Page() paging.Page {
	page := r.page
	page.Incomplete = r.Incomplete || r.isBinary
	page.Body = r.Value()
	if r.original != nil {
		page.Reshaped = page.Body
		page.Body = r.original.value()
	}
	return page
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
	// Lease is charged for the memory that the reply takes. It may be nil.
	Lease *memory.Lease
}

// A reading is one response on its way to a reply.
type reading struct {
	settings *Reader
	call     *Call
	response *upstream.Response
	reply    *Reply
}

// Read reads a response to its end. What goes wrong is told in the reply, since a write may be done all the same.
func (r *Reader) Read(ctx context.Context, call *Call, response *upstream.Response) *Reply {
	succeeded := isSuccess(response.Status, call.Tool)
	reply := &Reply{Status: response.Status, Failed: !succeeded}
	rd := reading{settings: r, call: call, response: response, reply: reply}
	err := rd.readData(ctx)
	if err != nil {
		rd.noteUnreadable(err)
	}
	isEmpty := len(reply.Data) == 0
	if isEmpty && succeeded && !reply.isBinary && !reply.Incomplete {
		rd.note("The reply is empty.")
	}
	rd.noteAdvice()
	isPlainSuccess := response.Status == http.StatusOK || response.Status == http.StatusCreated
	if !isPlainSuccess || isEmpty {
		rd.noteFirst(statusLine(response.Status))
	}
	if response.FollowsWrite && !succeeded {
		reply.Failed = false
		reply.Incomplete = true
		rd.noteFirst("The write was done, so do not repeat it. Reading what it redirected to gave:")
		reply.caveats = append(reply.caveats, "The write was done, but what it redirected to could not be read.")
	}
	return reply
}

func isSuccess(status int, t *tool.Tool) bool {
	if status == http.StatusSeeOther {
		return !t.Hints.ReadOnly // the write is done, and the API points to its outcome
	}
	return status/100 == 2 || status == http.StatusNotModified
}

// readData takes the body through its stages: read, clean, find the next page, shape. Only the
// first sees a secret. On an error the reply gets no data, since a stage that failed may be there to hide some.
func (rd *reading) readData(ctx context.Context) error {
	cleaned, err := rd.readAndClean(ctx)
	rd.readHeaders(len(cleaned.data) == 0)
	if err != nil {
		return err
	}
	if !rd.reply.Failed {
		rd.findNextPage(cleaned)
	}
	if len(cleaned.data) == 0 {
		return nil
	}
	shaped, err := rd.shape(ctx, cleaned)
	if err != nil {
		return err
	}
	rd.reply.Data = shaped.data
	rd.reply.IsJSON = shaped.isJSON
	if shaped.isJSON && !rd.reply.Failed {
		rd.findEncodedImage()
	}
	return nil
}

func (rd *reading) note(sentence string) {
	rd.reply.Notes = append(rd.reply.Notes, sentence)
}

// warn adds a note that is also a caveat.
func (rd *reading) warn(sentence string) {
	rd.note(sentence)
	rd.reply.caveats = append(rd.reply.caveats, sentence)
}

func (rd *reading) noteFirst(sentence string) {
	rd.reply.Notes = append([]string{sentence}, rd.reply.Notes...)
}

// noteUnreadable says why there is no data. A write that succeeded stays a success, or a model would repeat it.
func (rd *reading) noteUnreadable(err error) {
	reason := rd.call.Redactor.Message(err.Error())
	rd.reply.Incomplete = true
	if !rd.reply.Failed && !rd.call.Tool.Hints.ReadOnly {
		rd.warn("The call succeeded, so do not repeat it, but its reply cannot be shown: " + reason + ".")
		return
	}
	rd.reply.Failed = true
	rd.warn("The reply cannot be shown: " + reason + ".")
}

// noteAdvice adds what toolgate and the operator have to say about the status.
func (rd *reading) noteAdvice() {
	response := rd.response
	if response.Unfollowed != nil {
		rd.warn("The redirect was not followed: " + rd.call.Redactor.Message(response.Unfollowed.Error()) + ".")
	}
	if !rd.reply.Failed {
		return
	}
	isFromGateway := response.Status == http.StatusBadGateway || response.Status == http.StatusGatewayTimeout
	if isFromGateway && !rd.call.Tool.Hints.ReadOnly && !response.FollowsWrite {
		rd.note(OutcomeUnknown)
	}
	if response.Advice != "" {
		rd.warn(rd.call.Redactor.Message(response.Advice))
	}
	if advice := rd.settings.adviceFor(response.Status); advice != "" {
		rd.note(strings.TrimSpace(advice))
	}
}

func (r *Reader) adviceFor(status int) string {
	if advice := r.Advice[strconv.Itoa(status)]; advice != "" {
		return advice
	}
	return r.Advice[strconv.Itoa(status/100)+"xx"]
}

func statusLine(status int) string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, http.StatusText(status))) + "."
}
