// Package draft writes a first profile for an API.
//
// The draft works as it is and only reads. A document's text stays text in it, and
// what may be a credential in the options is replaced by a variable.
package draft

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/route"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// Options are settings as a person typed them, with variables unexpanded and files relative to the draft.
type Options struct {
	Spec, URL string
	Headers   []Header
	Overlays  []string
}

// Header is a header for every call.
type Header struct{ Name, Value string }

// Draft is a profile's text, and what is in it.
type Draft struct {
	Text                 []byte
	Reads, Writes, Never int
	Variables            []Variable
	// URL is where calls go, as the draft says it.
	URL string

	name string
}

// New drafts a profile with these of a document's tools.
func New(document *openapi.Document, tools []*tool.Tool, options Options) *Draft {
	d := &Draft{name: nameOf(document.Title)}
	api := d.api(document, tools, options)
	var out bytes.Buffer
	fmt.Fprintf(&out, `# What an agent may do with %s.
# toolgate check finds this file's faults, toolgate docs reports on it, and toolgate serve runs it.
name: %s
# instructions: What the model should know about this server as a whole.
# lock: toolgate.lock  # serve only what was reviewed; toolgate check --update writes it
`, cmp.Or(strings.TrimRight(remark(document.Title), "."), "the API"), value(d.name))
	if d.Variables != nil {
		out.WriteString("\nenv:\n")
	}
	for _, v := range d.Variables {
		fmt.Fprintf(&out, "  %s:\n    description: %s\n", v.Name, value(v.Description))
		if v.isSecret {
			out.WriteString("    secret: true\n")
		}
		if v.Optional {
			out.WriteString("    default: \"\"  # calls go without it while it is unset; remove this line to require it\n")
		}
	}
	out.Write(api)
	never := neverRoutes(tools)
	d.tools(&out, tools, never)
	out.WriteString("\n# Routes that only people may use, whichever tool asks. ")
	if d.Never = len(never); never == nil {
		out.WriteString("No path looked like such a decision.\n# never:\n#   - POST /tasks/{id}/approve\n")
	} else {
		out.WriteString("These are guessed from their paths.\nnever:\n")
	}
	for _, r := range never {
		fmt.Fprintf(&out, "  - %s%s\n", value(r.Text), trailing(r.summary))
	}
	d.Text = out.Bytes()
	return d
}

// nameOf makes a short name of a title.
func nameOf(title string) string {
	const mostWords, longest = 2, 24
	title, _, _ = strings.Cut(title, "'s ")
	var parts []string
	for _, word := range strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }) {
		isFiller := slices.Contains([]string{"official", "specification", "the", "api", "apis", "rest", "http", "web", "openapi", "swagger", "for", "of"}, word)
		if isVersion := strings.Trim(word, "v0123456789") == ""; !isFiller && !isVersion && len(parts) < mostWords {
			parts = append(parts, word)
		}
	}
	name := strings.Join(parts, "-")
	if name == "" || name[0] <= '9' {
		name = "api-" + name
	}
	return strings.TrimSuffix(name[:min(len(name), longest)], "-")
}

func trailing(text string) string {
	if text = remark(text); text != "" {
		return "  # " + text
	}
	return ""
}

func (d *Draft) api(document *openapi.Document, tools []*tool.Tool, options Options) []byte {
	var out bytes.Buffer
	spec, isFetched := options.Spec, profile.Path(options.Spec).IsURL()
	if isFetched || strings.Contains(spec, ":-") {
		spec = d.address("document URL", spec)
	}
	fmt.Fprintf(&out, "\napi:\n  spec: %s\n", scalar(spec))
	if options.Overlays != nil {
		out.WriteString("  overlays:\n")
	}
	for _, overlay := range options.Overlays {
		fmt.Fprintf(&out, "    - %s\n", scalar(overlay))
	}
	switch own := server(document); {
	case options.URL != "":
		d.URL = d.address("base URL", options.URL)
		fmt.Fprintf(&out, "  url: %s\n", scalar(d.URL))
	case own == "":
		d.URL = d.declare("url", Variable{Description: "Where the API is, as in https://host" + remark(strings.TrimSuffix(document.Server().Path, "/"))})
		fmt.Fprintf(&out, "  url: %s  # the document does not say where the API is\n", scalar(d.URL))
	case isFetched:
		d.URL = d.address("base URL", own)
		fmt.Fprintf(&out, "  url: %s  # from the document; the credentials go here\n", scalar(d.URL))
	default:
		d.URL = own
		fmt.Fprintf(&out, "  # url: %s  # the document's own, which is used unless this is set\n", scalar(own))
	}
	headers := map[string]Header{} // the last of a name counts
	for _, h := range options.Headers {
		headers[strings.ToLower(h.Name)] = h
	}
	if len(headers) > 0 {
		out.WriteString("  headers:\n")
	}
	for _, key := range slices.Sorted(maps.Keys(headers)) {
		fmt.Fprintf(&out, "    %s: %s\n", scalar(headers[key].Name), scalar(d.header(headers[key].Name, headers[key].Value)))
	}
	d.credentials(&out, document.Schemes(), tools, options.Headers)
	return out.Bytes()
}

func (d *Draft) credentials(out *bytes.Buffer, schemes []openapi.Scheme, tools []*tool.Tool, headers []Header) {
	if schemes != nil {
		out.WriteString("  credentials:  # by the document's security schemes\n")
	} else if headers == nil {
		fmt.Fprintf(out, "  # The document names no security scheme. If the API wants a credential:\n  # headers:\n  #   Authorization: Bearer ${%s}\n", d.variableName("token"))
	}
	chosen := chooseSchemes(schemes, tools, headers)
	for _, s := range schemes {
		if purpose, description := describe(s); chosen[s.ID] {
			fmt.Fprintf(out, "    %s: %s\n", scalar(s.ID), d.declare(purpose, Variable{Description: description, Optional: true, isSecret: true}))
		}
	}
	for _, s := range schemes {
		if purpose, description := describe(s); !chosen[s.ID] {
			fmt.Fprintf(out, "    # %s: ${%s}%s\n", scalar(s.ID), d.variableName(purpose), trailing(description))
		}
	}
}

// suggestion is a route for never.
type suggestion struct {
	profile.Route
	summary string
}

// asWritten returns an operation's route if a profile can name it by that.
func asWritten(op *openapi.Operation) (route.Route, bool) {
	r, err := route.Parse(op.String())
	return r, err == nil && r.Key() == op.Route.Key()
}

func neverRoutes(tools []*tool.Tool) []suggestion {
	var never []suggestion
	seen := map[string]bool{}
	for _, t := range tools {
		if r, ok := asWritten(t.Operation); ok && endsInDecision(t.Operation) && !seen[r.Key()] {
			never, seen[r.Key()] = append(never, suggestion{profile.Route{Route: r, Text: t.Operation.String()}, t.Summary()}), true
		}
	}
	return never
}

func (d *Draft) tools(out *bytes.Buffer, tools []*tool.Tool, never []suggestion) {
	out.WriteString(`
# The allowlist. Reads are on; remove those that an agent does not need. To switch a write on,
# remove the # before its dash. omit keeps a field from the agent and confirm asks the person first;
# both are guessed from names. An entry also takes description, only, fixed, arguments and fields.
tools:
`)
	groups := map[string][]*tool.Tool{}
	for _, t := range tools {
		if !slices.ContainsFunc(never, func(s suggestion) bool { return s.Covers(t.Operation.Route) }) {
			groups[t.Group] = append(groups[t.Group], t)
		}
	}
	for i, group := range slices.Sorted(maps.Keys(groups)) {
		if i > 0 {
			out.WriteString("\n")
		}
		if group != "" {
			fmt.Fprintf(out, "  # Group: %s\n", remark(group))
		}
		var writes bytes.Buffer
		for _, t := range groups[group] {
			if t.Operation.IsRead() {
				fmt.Fprintf(out, "  - %s\n", entry(t))
				d.Reads++
			} else {
				fmt.Fprintf(&writes, "  # - %s\n", entry(t))
				d.Writes++
			}
		}
		out.Write(writes.Bytes())
	}
}

func entry(t *tool.Tool) string {
	op, summary := t.Operation, t.Summary()
	operation := op.String()
	if _, ok := asWritten(op); !ok {
		operation, summary = t.Name, operation+": "+summary
	}
	text := "{name: " + value(t.Name) + ", operation: " + value(operation)
	if names := LikelyBypasses(t); names != nil {
		for i, name := range names {
			names[i] = value(name)
		}
		text += ", omit: [" + strings.Join(names, ", ") + "]"
	}
	if op.Method == "DELETE" || IsLikelyGate(op) {
		text += ", confirm: true"
	}
	if op.Deprecated {
		summary = "Deprecated. " + summary
	}
	return text + "}" + trailing(summary)
}
