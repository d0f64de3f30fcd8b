// Package draft writes a first profile for an API.
//
// The draft works as it is. It switches on only operations that read, and none that looks as if it hands
// out secrets or opens a way into another system. A document's text stays text in it, and whatever may be
// a credential in the options is replaced by a variable.
//
// All that it knows about an operation is guessed from English names, so a person has to read the draft.
package draft

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// Options are what a person asked for.
type Options struct {
	// Settings are profile keys in the order typed, with variables unexpanded and files relative to the draft.
	Settings []Setting
	// Complete lists every tool, however many there are. Otherwise a large API gets its main resources only.
	Complete bool
}

// Setting is a profile's dotted key, such as api.tls.ca, and its value.
type Setting struct {
	Key   string
	Value string
}

// Draft is a profile's text, and what is in it.
type Draft struct {
	Text []byte
	// Reads counts the entries that are switched on.
	Reads int
	// Writes and HeldReads count the entries that are there to be switched on.
	Writes    int
	HeldReads int
	// LeftOut counts the operations that were dropped to keep the draft short.
	LeftOut int
	// Never counts the never routes.
	Never     int
	Variables []Variable
	// URL is where calls go, as the draft says it.
	URL   string
	Login Login
}

// New drafts a profile with these of a document's tools.
func New(document *openapi.Document, tools []*tool.Tool, options Options) *Draft {
	name := profileName(document.Title)
	never := suggestNever(tools)
	entries := entriesFor(document, tools, never)
	d := &Draft{Never: len(never)}
	if !options.Complete {
		short := shorten(entries)
		d.LeftOut = len(entries) - len(short)
		entries = short
	}
	nameEntries(entries, NameRoom(name))
	d.count(entries)

	// The api section comes after env in the file, but it is what declares the variables.
	api := newAPISection(name, document, options.Settings)
	api.write(entries)
	d.URL = api.baseURL
	d.Login = api.login
	d.Variables = api.variables.declared

	var out bytes.Buffer
	writeHead(&out, document.Title, name)
	writeVariables(&out, d.Variables)
	out.Write(api.out.Bytes())
	writeTools(&out, entries, d.LeftOut)
	writeNever(&out, never)
	d.Text = out.Bytes()
	return d
}

func (d *Draft) count(entries []*entry) {
	for _, e := range entries {
		switch {
		case e.isOn():
			d.Reads++
		case e.reads:
			d.HeldReads++
		default:
			d.Writes++
		}
	}
}

func writeHead(out *bytes.Buffer, title, name string) {
	subject := strings.TrimRight(comment(title), ".")
	if subject == "" {
		subject = "the API"
	}
	fmt.Fprintf(out, `# What an agent may do with %s.
# toolgate check finds this file's faults, toolgate docs reports on it, and toolgate serve runs it.
name: %s
# instructions: What the model should know about this server as a whole.
# mode: search  # the model looks tools up, which costs less context than a long list
# lock: toolgate.lock  # serve only what was reviewed; toolgate check --update writes it
`, subject, literal(name))
}

func writeTools(out *bytes.Buffer, entries []*entry, leftOut int) {
	out.WriteString(`
# The allowlist. Reads are on; remove those that an agent does not need. To switch another entry on,
# remove the # before its dash. omit keeps a field from the agent and confirm asks the person first;
# both are guessed from names. An entry also takes description, only, fixed, arguments and fields.
`)
	if leftOut > 0 {
		fmt.Fprintf(out, "# These are the API's main resources. For its other %d operations, "+
			"run init with --search, --tag or --all.\n", leftOut)
	}
	out.WriteString("tools:\n")

	groups := map[string][]*entry{}
	for _, e := range entries {
		groups[e.tool.Group] = append(groups[e.tool.Group], e)
	}
	for i, group := range slices.Sorted(maps.Keys(groups)) {
		if i > 0 {
			out.WriteString("\n")
		}
		writeGroup(out, group, groups[group])
	}
}

// writeGroup writes the entries that are on, and then those that are off.
func writeGroup(out *bytes.Buffer, group string, entries []*entry) {
	if group != "" {
		fmt.Fprintf(out, "  # Group: %s\n", comment(group))
	}
	for _, e := range entries {
		if e.isOn() {
			fmt.Fprintf(out, "  - %s\n", e.line())
		}
	}
	for _, e := range entries {
		if !e.isOn() {
			fmt.Fprintf(out, "  # - %s\n", e.line())
		}
	}
}

func writeNever(out *bytes.Buffer, never []neverRoute) {
	out.WriteString("\n# Routes that only people may use, whichever tool asks. ")
	if len(never) == 0 {
		out.WriteString("No path looked like such a decision.\n# never:\n#   - POST /tasks/{id}/approve\n")
		return
	}
	out.WriteString("These are guessed from their paths.\nnever:\n")
	for _, r := range never {
		fmt.Fprintf(out, "  - %s%s\n", literal(r.text), trailingComment(r.summary))
	}
}
