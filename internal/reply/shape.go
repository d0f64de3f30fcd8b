package reply

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/toolgate-mcp/toolgate/internal/jq"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/screen"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// Elided stands where the screen took a string out.
const Elided = "[toolgate:elided]"

// maxSummary is the most characters in a summary line.
const maxSummary = 600

// Shaper is what a profile's author does to one tool's replies. A nil one does nothing.
type Shaper struct {
	program, summary *jq.Program
	screens          bool
	cursor           *jsontree.Path
}

// NewShaper compiles a tool's settings for replies. It returns nil if there are none.
func NewShaper(t *tool.Tool) (*Shaper, error) {
	entry := t.Entry
	s := Shaper{screens: entry.Result.Screen}
	var err error
	s.program, err = compile(entry.Result.JQ)
	if err != nil {
		return nil, fmt.Errorf("%s: result.jq: %w; correct the program", entry.At, err)
	}
	s.summary, err = compile(entry.Result.Summary)
	if err != nil {
		const advice = "it is a jq program, so put plain text in double quotes"
		return nil, fmt.Errorf("%s: result.summary: %w; %s", entry.At, err, advice)
	}
	if entry.Paging.Cursor != "" {
		s.cursor, err = jsontree.ParsePath(entry.Paging.Cursor)
		if err != nil {
			return nil, fmt.Errorf("%s: paging.cursor: %w; write it as $.next", entry.At, err)
		}
	}
	if s == (Shaper{}) {
		return nil, nil
	}
	return &s, nil
}

func compile(source string) (*jq.Program, error) {
	if source == "" {
		return nil, nil
	}
	return jq.Compile(source, jq.Options{
		Variables: []string{"arguments", "files"},
		Tests:     map[string]func(string) bool{"addressed": screen.Addressed},
	})
}

// shape runs the profile's program, screen and summary. Of these, a failed call gets only the screen.
func (rd *reading) shape(ctx context.Context, c content) (content, error) {
	s := rd.call.Shaper
	if s == nil {
		return c, nil
	}
	rd.reply.Tree = nil // the data may change
	// A stream may have used up the call's time, and a program has a limit of its own.
	if rd.reply.Incomplete {
		ctx = context.WithoutCancel(ctx)
	}
	if s.program != nil && !rd.reply.Failed {
		output, err := rd.run(ctx, s.program, c)
		if err != nil {
			return content{}, err
		}
		original := c
		rd.reply.original = &original
		c = content{data: output.Append(nil), isJSON: true}
	}
	if s.screens {
		screened, err := rd.screen(c)
		if err != nil {
			return content{}, err
		}
		c = screened
	}
	if s.summary != nil && !rd.reply.Failed {
		rd.summarise(ctx, c)
	}
	return c, nil
}

func (rd *reading) run(ctx context.Context, program *jq.Program, c content) (*jsontree.Node, error) {
	input, err := c.open(rd.call.Lease)
	if err != nil {
		return nil, err
	}
	variables := jq.Variables{"arguments": rd.call.Arguments, "files": jsontree.NewTexts(rd.call.FileNames)}
	output, err := program.Run(ctx, input, variables)
	if errors.Is(err, jq.ErrMismatch) {
		return nil, errors.New("the profile's result.jq does not fit it; " +
			"the operator should compare the program with the API's reply")
	}
	if err != nil {
		return nil, fmt.Errorf("the profile's result.jq was stopped: %w", err)
	}
	return output, nil
}

// summarise adds the profile's summary line. The reply stands without it, so a failure only leaves it out.
func (rd *reading) summarise(ctx context.Context, c content) {
	output, err := rd.run(ctx, rd.call.Shaper.summary, c)
	if err != nil || output.Kind() != jsontree.String || screen.Addressed(output.Text()) {
		return
	}
	if line := plain.Line(rd.call.Redactor.Message(output.Text())); line != "" {
		rd.note(plain.Clip(line, maxSummary))
	}
}

// screensOut reports whether the tool's screen would take a text out.
func (s *Shaper) screensOut(text string) bool {
	return s != nil && s.screens && screen.Addressed(text)
}

func (rd *reading) screen(c content) (content, error) {
	if !c.isJSON {
		return content{data: screenText(c.data)}, nil
	}
	tree, err := c.open(rd.call.Lease)
	if err != nil {
		return content{}, err
	}
	return content{data: screenTree(tree).Append(nil), isJSON: true}, nil
}

func screenTree(n *jsontree.Node) *jsontree.Node {
	if n.Kind() == jsontree.String && screen.Addressed(n.Text()) {
		return jsontree.NewString(Elided)
	}
	if !n.IsContainer() {
		return n
	}
	members := make([]jsontree.Member, len(n.Members()))
	for i, m := range n.Members() {
		members[i] = jsontree.Member{Key: m.Key, Value: screenTree(m.Value)}
		if screen.Addressed(m.Key) {
			members[i].Key = Elided
		}
	}
	return jsontree.NewContainer(n.Kind(), members)
}

// screenText elides by the paragraph.
func screenText(text []byte) []byte {
	paragraphs := bytes.Split(text, []byte("\n\n"))
	for i, paragraph := range paragraphs {
		if screen.Addressed(string(paragraph)) {
			paragraphs[i] = []byte(Elided)
		}
	}
	return bytes.Join(paragraphs, []byte("\n\n"))
}

func (s *Shaper) declaresCursor() bool { return s != nil && s.cursor != nil }

// cursorIn returns the last value at the profile's path for the cursor, and its key; or nil and "".
func (s *Shaper) cursorIn(body *jsontree.Node) (cursor *jsontree.Node, key string) {
	if !s.declaresCursor() || body.HasMoreThan(maxValues) {
		return nil, ""
	}
	matches, err := s.cursor.Select(body, len(body.Source()))
	if err != nil || len(matches) == 0 {
		return nil, ""
	}
	last := matches[len(matches)-1]
	for _, m := range last.Parent.Fields() {
		if m.Value == last.Value {
			key = m.Key
		}
	}
	return last.Value, key
}
