// Package signature writes tools in TypeScript's notation, which tells a model how to call
// one in a fraction of the tokens that its JSON Schema takes.
//
//	list_issues({owner,repo,state?:"open"|"closed",…}):{number,title,user:{login,…},…}[] // List issues
//
// A name without a type is a string, or a number or a flag whose name says so. Arguments are
// read from the tool's input schema, so a signature never shows one that a guard has hidden.
// What does not fit the budget is left out, the least useful first, and "…" marks each cut.
// A signature is a guide: a call is still checked against the whole schema.
package signature

import (
	"net/http"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// The sizes of a signature's parts, in bytes.
const (
	// BriefBudget holds the arguments and the reply of a search's best hit.
	BriefBudget = 440
	// leastReplyBudget is kept for the reply, however many arguments there are.
	leastReplyBudget = 120
	// writeReplyBudget is small because the caller of a write mostly wants the new thing's id.
	writeReplyBudget = 50

	fullReplyBudget = 1500
	// schemaBudget bounds the input schema that arguments are read from.
	schemaBudget = 64 << 10
)

// The lengths of descriptions, in characters.
const (
	lineSummary         = 48
	briefSummary        = 80
	longestRoute        = 200
	fullDescription     = 4000
	argumentDescription = 600
)

// Line returns a tool's name, its required arguments and a few words about it.
func Line(t *tool.Tool) string {
	var names []string
	for i := range t.Arguments {
		if argument := &t.Arguments[i]; t.IsNeeded(argument) {
			names = append(names, fieldName(argument.Name))
		}
	}
	if len(names) < len(t.Arguments) {
		names = append(names, cutMark)
	}
	return call(t, "{"+strings.Join(names, ",")+"}") + comment(t, lineSummary)
}

// Brief returns one line with a tool's arguments and the fields of its reply, which together
// take at most budget bytes. Only required arguments can exceed it, since they are always shown.
// The fields that query names are the last to be left out.
func Brief(t *tool.Tool, query string, budget int) string {
	asked := askedWords(query)
	arguments := argumentsOf(t, &reader{asked: asked})
	reply := replyOf(t, &reader{asked: asked, isReply: true})

	argumentBudget := budget
	if reply != nil {
		argumentBudget -= min(leastReplyBudget, budget/2)
	}
	fit(arguments, argumentBudget, mostBriefRank)
	argumentText := arguments.String()
	text := call(t, argumentText)
	if reply != nil {
		replyBudget := budget - len(argumentText)
		if !t.Hints.ReadOnly {
			replyBudget = min(replyBudget, writeReplyBudget)
		}
		fit(reply, replyBudget, mostBriefRank)
		text += ":" + reply.String()
	}
	return text + comment(t, briefSummary)
}

// Full returns a tool's route and description, then each argument on a line of its own with its
// type, description and bounds, then the fields of its reply. Past budget bytes the arguments
// lose their deepest parts, but every top-level one stays.
func Full(t *tool.Tool, budget int) string {
	arguments := argumentsOf(t, &reader{isFull: true})
	fit(arguments, budget, anyRank)
	signature := call(t, arguments.lines())
	if reply := replyOf(t, &reader{isReply: true, isFull: true}); reply != nil {
		fit(reply, min(budget, fullReplyBudget), anyRank)
		signature += ":" + reply.String()
	}
	heading := "// " + route(t)
	if !t.Hints.ReadOnly {
		heading += " " + writeMark
	}
	return heading + "\n// " + t.Description(fullDescription) + "\n" + signature
}

func call(t *tool.Tool, arguments string) string {
	if arguments == "{}" {
		return t.Name + "()"
	}
	return t.Name + "(" + arguments + ")"
}

// writeMark tells a model that a tool is out of reach of the tools that only read.
const writeMark = "[write]"

// comment returns what follows a signature on its line.
func comment(t *tool.Tool, length int) string {
	var parts []string
	if !t.Hints.ReadOnly {
		parts = append(parts, writeMark)
	}
	if t.Operation.Deprecated {
		parts = append(parts, "[deprecated]")
	}
	summary := firstSentence(t.Summary())
	switch {
	case summary == "":
		parts = append(parts, plain.Clip(route(t), length))
	case !repeatsName(summary, t.Name):
		parts = append(parts, plain.Clip(summary, length))
	}
	if len(parts) == 0 {
		return ""
	}
	return " // " + strings.Join(parts, " ")
}

func firstSentence(text string) string {
	sentence, _, _ := strings.Cut(text, ". ")
	return strings.TrimSuffix(sentence, ".")
}

func route(t *tool.Tool) string {
	return plain.Clip(plain.Line(t.Operation.String()), longestRoute)
}

// argumentsOf reads a tool's arguments from the schema that a client would be shown.
func argumentsOf(t *tool.Tool, r *reader) *value {
	advertised := t.InputSchema(schema.Style{Budget: schemaBudget, Description: argumentDescription})
	arguments := r.value(schema.Standalone(jsontree.MustParse(string(advertised))), nil)
	for _, f := range arguments.fields {
		f.isKept = f.isRequired || r.isFull
		if argument := t.Argument(f.name); argument != nil {
			f.wireName = foreignName(argument)
		}
	}
	return arguments
}

// foreignName returns the API's name for an argument if that is in another script, and else "".
// Clients take ASCII names only, so such an argument's own name says nothing.
func foreignName(argument *tool.Argument) string {
	isForeign := strings.ContainsFunc(argument.Key, func(r rune) bool { return r > '~' })
	if !isForeign {
		return ""
	}
	return plain.Clip(plain.Line(argument.Key), longestName)
}

// replyOf reads what a tool returns on success, or returns nil if that is not known.
func replyOf(t *tool.Tool, r *reader) *value {
	if t.Entry.Result.JQ != "" {
		return nil // The profile's program decides what the reply looks like.
	}
	for _, status := range []int{http.StatusOK, http.StatusCreated, http.StatusAccepted} {
		for _, declared := range t.Replies().Schemas(status) {
			if reply := r.value(declared, nil); reply.String() != anyType {
				return reply
			}
		}
	}
	return nil
}
