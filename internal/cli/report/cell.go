package report

import (
	"strconv"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/redact"
)

// table is a section of the report, or the arguments of a tool.
type table struct {
	id    string
	title string
	lead  string
	head  []string
	rows  [][]cell
	// empty stands in for a table with no rows. Without it, such a table is left out.
	empty string
}

func (t *table) add(row ...cell) {
	t.rows = append(t.rows, row)
}

func (t *table) isShown() bool {
	return len(t.rows) > 0 || t.empty != ""
}

// A cell is spans in a row. It is empty when it has nothing to show.
type cell []span

// A span is a piece of one line, or the break between two.
type span struct {
	kind spanKind
	text string
}

type spanKind int

const (
	textSpan spanKind = iota
	codeSpan
	strongSpan
	lineBreak
)

// words returns a cell of text that is ours, or has been cleaned already.
func words(text string) cell {
	if text == "" {
		return nil
	}
	return cell{{kind: textSpan, text: text}}
}

// code and strong are like words.
func code(text string) cell   { return cell{{kind: codeSpan, text: text}} }
func strong(text string) cell { return cell{{kind: strongSpan, text: text}} }

// join puts a separator between the cells that are not empty.
func join(cells []cell, separator span) cell {
	var joined cell
	for _, c := range cells {
		if len(c) > 0 && len(joined) > 0 {
			joined = append(joined, separator)
		}
		joined = append(joined, c...)
	}
	return joined
}

// lines puts each cell that is not empty on a line of its own.
func lines(cells ...cell) cell {
	return join(cells, span{kind: lineBreak})
}

func commas(cells ...cell) cell {
	return join(cells, span{kind: textSpan, text: ", "})
}

// orElse returns a cell, or in place of an empty one some words.
func orElse(c cell, otherwise string) cell {
	if len(c) == 0 {
		return words(otherwise)
	}
	return c
}

// number writes a count with commas between its thousands.
func number(n int) string {
	const groupSize = 3
	digits := strconv.Itoa(n)
	for i := len(digits) - groupSize; i > 0; i -= groupSize {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// cleaner makes cells of the text of profiles and documents. All such text goes through it.
type cleaner struct {
	redactor *redact.Redactor
	// cleaned remembers what clean gave, since a large document repeats most of its text.
	cleaned map[string]string
}

func newCleaner(g *gateway.Gateway) *cleaner {
	var secrets []string
	for _, api := range g.APIs {
		secrets = append(secrets, api.Secrets()...)
	}
	return &cleaner{redactor: redact.New(redact.Rules{Values: secrets}), cleaned: map[string]string{}}
}

// clean returns text as one line without secrets, in which nothing is invisible.
func (c *cleaner) clean(text string) string {
	line, isKnown := c.cleaned[text]
	if !isKnown {
		line = plain.Visible(strings.Join(strings.Fields(c.redactor.Text(text)), " "))
		c.cleaned[text] = line
	}
	return line
}

func (c *cleaner) text(text string) cell {
	return words(c.clean(text))
}

// code returns the items that are not blank as code, between commas.
func (c *cleaner) code(items ...string) cell {
	var cells []cell
	for _, item := range items {
		if cleaned := c.clean(item); cleaned != "" {
			cells = append(cells, code(cleaned))
		}
	}
	return commas(cells...)
}

// labelled returns a label and its items as code, or an empty cell if there are none.
func (c *cleaner) labelled(label string, items ...string) cell {
	list := c.code(items...)
	if len(list) == 0 {
		return nil
	}
	return append(words(label+" "), list...)
}
