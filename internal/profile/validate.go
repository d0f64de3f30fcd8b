package profile

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/origin"
	"github.com/toolgate-mcp/toolgate/internal/route"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

const (
	longestToolName = 64
	toolNameLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
	smallestResult  = 1000
)

// enforcedKeywords are the JSON Schema keywords that arguments takes.
const enforcedKeywords = `type nullable enum const description title default examples example deprecated format
	pattern minLength maxLength minimum maximum exclusiveMinimum exclusiveMaximum multipleOf
	items prefixItems minItems maxItems uniqueItems contains minContains maxContains
	properties patternProperties additionalProperties propertyNames required dependentRequired minProperties maxProperties
	allOf anyOf oneOf not if then else`

// IsToolName reports whether every client accepts the name.
func IsToolName(name string) bool {
	return name != "" && len(name) <= longestToolName && strings.Trim(name, toolNameLetters) == ""
}

func (d *decoder) refuse(at fmt.Stringer, format string, args ...any) {
	d.faults = append(d.faults, fmt.Errorf("%s: %s", at, fmt.Sprintf(format, args...)))
}

// validate finds the faults that need no document.
func (d *decoder) validate(source string) {
	p := d.profile
	at := Place{File: source}
	if p.Name == "" {
		d.refuse(at, "the profile has no name; add one, such as name: tracker")
	}
	if p.API.Spec == "" && p.API.SpecPath == "" && !p.UsesVariable("api.spec") {
		d.refuse(at, "api.spec is missing; give the OpenAPI document's file or URL")
	}
	if p.Prefix != "" && !IsToolName(p.Prefix) {
		d.refuse(at, "prefix: use letters, digits, _ and - only")
	}
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		if _, err := regexp.Compile(p.Env[name].Pattern); err != nil {
			d.refuse(at, "env.%s.pattern: %v", name, err)
		}
	}
	for _, status := range slices.Sorted(maps.Keys(p.Advice)) {
		if !isStatusOrClass(status) {
			d.refuse(at, "advice: %q is no status; write one such as 429, or a class such as 5xx", status)
		}
	}
	d.validateLimits(at)
	d.validateAPI(at)
	d.validateServer(at)
	d.validateTools()
	d.validateResources()
	d.validateBudgets()
	d.validatePrompts()
}

func isStatusOrClass(text string) bool {
	code, _ := strconv.Atoi(strings.Replace(text, "xx", "00", 1))
	return code >= 100 && code <= 599
}

func (d *decoder) validateLimits(at Place) {
	p := d.profile
	for _, limit := range []struct {
		key    string
		isZero bool
	}{
		{"limits.document_bytes", p.Limits.DocumentBytes == 0},
		{"limits.call_bytes", p.Limits.CallBytes == 0},
		{"limits.reply_bytes", p.Limits.ReplyBytes == 0},
		{"limits.nesting", p.Limits.Nesting == 0},
		{"limits.script_calls", p.Limits.ScriptCalls == 0},
		{"limits.script_time", p.Limits.ScriptTime == 0},
		{"limits.script_memory", p.Limits.ScriptMemory == 0},
		{"files.max_bytes", p.Files.MaxBytes == 0},
		{"api.timeout", p.API.Timeout == 0},
		{"server.in_flight", p.Server.InFlight == 0},
		{"server.kept_for", p.Server.KeptFor == 0},
	} {
		if limit.isZero {
			d.refuse(at, "%s is 0, which would allow nothing; raise it, or remove it for its default", p.Setting(limit.key))
		}
	}
	if p.Limits.ResultChars < smallestResult || p.Limits.Nesting > jsontree.MaxDepth {
		d.refuse(at, "limits: result_chars must be at least %d, and nesting at most %d", smallestResult, jsontree.MaxDepth)
	}
}

// needURL refuses a setting that is given and is no http or https URL.
func (d *decoder) needURL(at Place, key, text string) {
	if _, isURL := origin.Parse(text); text != "" && !isURL {
		d.refuse(at, "%s is not an http or https URL; write it as https://host/path", d.profile.Setting(key))
	}
}

func (d *decoder) validateTools() {
	named := map[string]Place{}
	for i := range d.profile.Tools {
		t := &d.profile.Tools[i]
		d.validateTool(t)
		if t.Name == "" || t.Dropped {
			continue
		}
		if earlier, repeated := named[t.Name]; repeated {
			d.refuse(t.At, "the tool name %q is also at %s; rename one", t.Name, earlier)
			continue
		}
		named[t.Name] = t.At
	}
}

func (d *decoder) validateResources() {
	withoutBraces := strings.NewReplacer("{", "", "}", "")
	for i := range d.profile.Resources {
		r := &d.profile.Resources[i]
		d.validateTool(&r.Tool)
		uri, err := url.Parse(withoutBraces.Replace(r.URI))
		hasURI := err == nil && uri.Scheme != ""
		if !hasURI || r.Match != nil || r.Confirm || r.Approve {
			d.refuse(r.At, "a resource needs a uri such as tracker://tasks/{id} and an operation, "+
				"and takes no match, confirm or approve")
		}
	}
}

func (d *decoder) validateTool(t *Tool) {
	isMatch := t.Match != nil
	switch {
	case isMatch == (t.Operation != ""):
		d.refuse(t.At, "a tool needs either operation or match; write operation: GET /tasks, or an operationId")
	case isMatch && (t.Name != "" || t.Title != "" || t.Description != ""):
		d.refuse(t.At, "match makes many tools, so it takes no name, title or description; use operation for one tool")
	case t.Name != "" && !IsToolName(d.profile.Prefix+t.Name):
		d.refuse(t.At, "the tool name %q must be at most 64 letters, digits, _ and -, its prefix included", t.Name)
	case (t.Paging.Cursor == "") != (t.Paging.Argument == ""):
		d.refuse(t.At, "paging needs both cursor and argument")
	}
	if r, err := route.Parse(t.Operation); err == nil && !t.Dropped {
		if never := d.profile.Never.Covering(r); never != nil {
			d.faults = append(d.faults, t.OnNever(never))
		}
	}
	for _, argument := range t.Arguments.Fields() {
		d.validateKeywords(t.At, "arguments."+argument.Key, argument.Value)
	}
	d.validateRules(t)
	for _, name := range t.Requires {
		variable := use{name: name, hasDefault: true}
		d.lookUp(&variable)
		if variable.value == "" {
			t.Lacks = append(t.Lacks, name)
		}
	}
}

func (d *decoder) validateKeywords(at Place, name string, keywords *jsontree.Node) {
	if keywords.Kind() != jsontree.Object {
		d.refuse(at, "%s must hold JSON Schema keywords, such as {enum: [a, b]}; use fixed for a value", name)
	}
	known := strings.Fields(enforcedKeywords)
	for _, m := range keywords.Fields() {
		switch {
		case !slices.Contains(known, m.Key):
			d.refuse(at, "%s: %q is not a JSON Schema keyword that toolgate enforces%s",
				name, m.Key, words.Suggest(m.Key, known))
		case m.Key == "required" && m.Value.Kind() != jsontree.Bool && m.Value.Kind() != jsontree.Array:
			d.refuse(at, "%s.required must be true, false, or a list of the object's fields", name)
		case m.Key == "pattern" && d.profile.AsWritten(m.Value).Text() == "":
			d.refuse(at, "%s.pattern is blank, which would allow any text; give it a value, or remove it", name)
		}
	}
}

// OnNever is the fault of listing a tool on a never route.
func (t *Tool) OnNever(never *Route) error {
	return fmt.Errorf("%s: %s is on the never route %s (%s); remove the tool", t.At, t.Operation, never.Text, never.At)
}

func (d *decoder) validatePrompts() {
	named := map[string]bool{}
	for _, prompt := range d.profile.Prompts {
		if !IsToolName(prompt.Name) || prompt.Text == "" || named[prompt.Name] {
			d.refuse(prompt.At, "a prompt needs a text, and a name of its own in letters, digits, _ and -")
		}
		named[prompt.Name] = true
		for _, placeholder := range placeholderPattern().FindAllString(prompt.Text, -1) {
			isNamed := func(a PromptArgument) bool { return a.Name == placeholderName(placeholder) }
			if !slices.ContainsFunc(prompt.Arguments, isNamed) {
				d.refuse(prompt.At, "the prompt %q uses %s; add it to its arguments", prompt.Name, placeholder)
			}
		}
	}
}
