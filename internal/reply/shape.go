package reply

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/itchyny/gojq"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/screen"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// Elided stands where the screen took a string out.
const Elided = "[toolgate:elided]"

// Shaper is what a profile's author does to one tool's replies. A nil one does nothing.
type Shaper struct {
	program, summary *gojq.Code
	screen           bool
	cursor           *jsontree.Path
}

// NewShaper compiles a tool's settings for results. It returns nil if there are none.
func NewShaper(t *tool.Tool) (*Shaper, error) {
	e := t.Entry
	if e.Result.JQ == "" && e.Result.Summary == "" && !e.Result.Screen && e.Paging.Cursor == "" {
		return nil, nil
	}
	s := &Shaper{screen: e.Result.Screen}
	var err error
	if s.program, err = compile(e.Result.JQ); err != nil {
		return nil, fmt.Errorf("%s: result.jq: %w; correct the program", e.At, err)
	}
	if s.summary, err = compile(e.Result.Summary); err != nil {
		return nil, fmt.Errorf("%s: result.summary: %w; it is a jq program, so put plain text in double quotes", e.At, err)
	}
	if e.Paging.Cursor != "" {
		if s.cursor, err = jsontree.ParsePath(e.Paging.Cursor); err != nil {
			return nil, fmt.Errorf("%s: paging.cursor: %w; write it as $.next", e.At, err)
		}
	}
	return s, nil
}

// compile gives a program no way to the environment, to files or to further input.
func compile(program string) (*gojq.Code, error) {
	if program == "" {
		return nil, nil
	}
	query, err := gojq.Parse(program)
	if err != nil {
		return nil, err
	}
	return gojq.Compile(query, gojq.WithVariables([]string{"$arguments", "$files"}), gojq.WithFunction("addressed", 0, 0, func(value any, _ []any) any {
		text, isText := value.(string)
		return isText && screen.Addressed(text)
	}))
}

// shape changes the content and returns its summary line. If the program fails nothing is shown, since it may be there to hide something.
func (s *Shaper) shape(ctx context.Context, c *content, call *Call, succeeded bool) (string, error) {
	if s.program != nil && succeeded {
		output, err := run(ctx, s.program, c, call)
		if err != nil {
			return "", err
		}
		data, _ := gojq.Marshal(output) // never fails for a program's output
		*c = content{data: data, isJSON: true}
	}
	if s.screen {
		if err := c.screen(); err != nil {
			return "", err
		}
	}
	if s.summary == nil || !succeeded {
		return "", nil
	}
	const longest = 600
	output, _ := run(ctx, s.summary, c, call) // the result stands without its summary
	if line, _ := output.(string); !screen.Addressed(line) {
		return plain.Clip(plain.Line(call.Redactor.Message(line)), longest), nil
	}
	return "", nil
}

// run returns a program's one output, or an array of several. Its errors quote nothing of the reply.
func run(ctx context.Context, program *gojq.Code, c *content, call *Call) (any, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	var input any = string(c.data)
	if tree, err := c.whole(); err != nil {
		return nil, err
	} else if tree != nil {
		input = tree.Any()
	}
	files := make([]any, len(call.FileNames))
	for i, name := range call.FileNames {
		files[i] = name
	}
	outputs := []any{}
	for results := program.RunWithContext(ctx, input, call.Arguments.Any(), files); ; {
		output, more := results.Next()
		if _, failed := output.(error); failed || len(outputs) > len(c.data) {
			return nil, errors.New("the profile's result.jq does not fit it; the operator should compare the program with the API's reply")
		} else if !more {
			break
		}
		outputs = append(outputs, output)
	}
	if len(outputs) == 1 {
		return outputs[0], nil
	}
	return outputs, nil
}

func (s *Shaper) screens(text string) bool { return s != nil && s.screen && screen.Addressed(text) }

func (c *content) screen() error {
	tree, err := c.whole()
	if tree != nil {
		*c = content{data: screened(tree).Append(nil), isJSON: true}
	} else if err == nil {
		c.data = screenedText(c.data)
	}
	return err
}

func screened(n *jsontree.Node) *jsontree.Node {
	if n.Kind() == jsontree.String && screen.Addressed(n.Text()) {
		return jsontree.NewString(Elided)
	} else if !n.IsContainer() {
		return n
	}
	members := make([]jsontree.Member, len(n.Members()))
	for i, m := range n.Members() {
		if members[i] = (jsontree.Member{Key: m.Key, Value: screened(m.Value)}); screen.Addressed(m.Key) {
			members[i].Key = Elided
		}
	}
	return jsontree.NewContainer(n.Kind(), members)
}

// screenedText elides by the paragraph.
func screenedText(text []byte) []byte {
	paragraphs := bytes.Split(text, []byte("\n\n"))
	for i, paragraph := range paragraphs {
		if screen.Addressed(string(paragraph)) {
			paragraphs[i] = []byte(Elided)
		}
	}
	return bytes.Join(paragraphs, []byte("\n\n"))
}

func (s *Shaper) nextCursor(c *content) *jsontree.Node {
	if s == nil || s.cursor == nil {
		return nil
	}
	tree, _ := c.whole() // a nil tree matches nothing
	if matches, _ := s.cursor.Select(tree, len(c.data)); len(matches) > 0 {
		return matches[len(matches)-1].Value
	}
	return nil
}
