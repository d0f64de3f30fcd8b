// Package result turns a cleaned reply into what a model reads.
//
// [Presenter.Present] cuts a reply to the budget, keeps the rest for read_result, and marks
// what the API said as untrusted. Whatever it leaves out, it says so.
// The mark is advice to the model; it cannot stop prompt injection.
package result

import (
	"context"
	"fmt"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/reply"
	"github.com/toolgate-mcp/toolgate/internal/schema"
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

// Presenter holds one profile's settings for results.
type Presenter struct {
	// Budget is the most characters in a result.
	Budget int
	Kept   *Kept
}

// Options say how one reply is shown.
type Options struct {
	// Caller owns what is kept of the reply.
	Caller string
	// Fields are the only fields to show; none means all.
	Fields []string
	// Search, if set, shows only the lines or items that hold this text.
	Search string
	// Console is what a script printed, already cleaned.
	Console string
	// OutputSchema, if set, is the tool's, and asks for a structured value beside the text.
	OutputSchema *schema.Schema
}

// Present fits a reply into a result.
func (p Presenter) Present(ctx context.Context, r *reply.Reply, o Options) Result {
	const mostForAnError = 10000
	out := Result{IsError: r.Failed, Image: r.Image, ImageType: r.ImageType}
	c := &content{data: r.Data, isJSON: r.IsJSON}
	budget, fields := p.Budget, o.Fields
	if r.Failed {
		budget, fields = min(budget, mostForAnError), nil
	} else if r.SavedAs != "" {
		c.data, fields = jsontree.AppendQuote(nil, r.SavedAs), nil
	}
	var notes []string
	if r.Headers != nil {
		var note strings.Builder
		writeFenced(&note, headersTag, r.Headers.Append(nil), true)
		notes = append(notes, note.String())
	}
	if r.NextPage != nil {
		notes = append(notes, "For the next page, repeat the call with "+r.NextPage.String())
	}
	var shown []byte
	if len(c.data) > 0 {
		const forFenceAndBreaks = 80
		room := budget - forFenceAndBreaks - len(strings.Join(r.Notes, " ")) - len(strings.Join(notes, "\n"))
		var note string
		if shown, note = p.Kept.first(ctx, o.Caller, c, fields, room); note != "" {
			notes = append(notes, note)
		}
	}
	out.Text = assemble(r.Notes, shown, c.isJSON, notes)
	if o.OutputSchema != nil && !r.Failed {
		out.Structured = structured(o.OutputSchema, shown, c.isJSON)
	}
	return out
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

// structured returns structuredContent. A reply that differs from its schema is left to the
// text, because clients turn a mismatch into an error, even for a write that is done.
func structured(output *schema.Schema, shown []byte, isJSON bool) []byte {
	value := jsontree.NewString(string(shown))
	if isJSON {
		value, _ = jsontree.Parse(shown, jsontree.MaxDepth)
	}
	wrapped := jsontree.NewObject(jsontree.Member{Key: "result", Value: value})
	if value == nil || len(shown) == 0 {
		return []byte("{}")
	} else if _, faults := output.Fit("", wrapped, schema.Exact); faults != nil {
		return []byte("{}")
	}
	return wrapped.Append(nil)
}
