package result

import (
	"context"
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/files"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/reply"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/upstream"
)

// This file goes once the gateway uses reply.Reader and Presenter.

const OutcomeUnknown = reply.OutcomeUnknown

func TakeETags(tools []*tool.Tool) bool { return reply.TakeETags(tools) }

type Shaper struct {
	shaper *reply.Shaper
	output func() *schema.Schema
}

func NewShaper(t *tool.Tool, style schema.Style) (*Shaper, error) {
	shaper, err := reply.NewShaper(t)
	return &Shaper{shaper, sync.OnceValue(func() *schema.Schema {
		return schema.Standalone(jsontree.MustParse(string(t.OutputSchema(style))))
	})}, err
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

type rendering struct {
	*Renderer
	*Call
	reply *upstream.Response
}

func (r *Renderer) Render(ctx context.Context, c *Call, response *upstream.Response) Result {
	w := rendering{r, c, response}
	reader := reply.Reader{Advice: r.Advice, Files: r.Files, DownloadSetting: r.DownloadSetting, ShowETags: r.TakesETags}
	read := reader.Read(ctx, &reply.Call{Tool: c.Tool, Shaper: c.Shaper.shaper, Redactor: c.Redactor, Hint: w.hint(), Arguments: c.Arguments,
		Path: c.Path, Query: c.Query, FileNames: c.FileNames, MaySave: c.MaySave, Progress: c.Progress}, response)
	options := Options{Caller: c.Caller, Fields: c.Fields}
	if c.Tool.Entry.OutputSchema {
		options.OutputSchema = c.Shaper.output()
	}
	return Presenter{r.Budget, r.Kept}.Present(ctx, read, options)
}
