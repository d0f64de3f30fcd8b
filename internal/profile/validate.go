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
	"github.com/toolgate-mcp/toolgate/internal/route"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// IsToolName reports whether every client accepts the name.
func IsToolName(name string) bool {
	return name != "" && len(name) <= 64 && !strings.ContainsFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
	})
}

func (d *decoder) refuse(at fmt.Stringer, format string, args ...any) {
	d.faults = append(d.faults, fmt.Errorf("%s: %s", at, fmt.Sprintf(format, args...)))
}

// validate finds the faults that need no document.
func (d *decoder) validate(source string) {
	p, at := d.profile, Place{File: source}
	if p.Name == "" {
		d.refuse(at, "the profile has no name; add one, such as name: tracker")
	}
	if p.API.Spec == "" && p.API.SpecPath == "" && p.uses["api.spec"] == nil {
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
	for status := range p.Advice {
		if code, _ := strconv.Atoi(strings.Replace(status, "xx", "00", 1)); code < 100 || code > 599 {
			d.refuse(at, "advice: %q is no status; write one such as 429, or a class such as 5xx", status)
		}
	}
	l := p.Limits
	const smallestResult = 1000
	if min(l.DocumentBytes, l.CallBytes, l.ReplyBytes, p.Files.MaxBytes, int64(l.Nesting), int64(p.API.Timeout), int64(p.Server.InFlight), int64(p.Server.KeptFor)) == 0 {
		d.refuse(at, "a size, count or time limit is 0, which would allow nothing; raise it, or remove it for its default")
	}
	if l.ResultChars < smallestResult || l.Nesting > jsontree.MaxDepth {
		d.refuse(at, "limits: result_chars must be at least %d, and nesting at most %d", smallestResult, jsontree.MaxDepth)
	}
	d.validateAPI(at)
	d.validateServer(at)
	d.validateTools()
	d.validatePrompts()
}

func (d *decoder) needURL(at Place, key, text string) {
	u, err := url.Parse(text)
	if text != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		d.refuse(at, "%s is not an http or https URL; write it as https://host/path", d.profile.Setting(key))
	}
}

func (d *decoder) validateTools() {
	p := d.profile
	named := map[string]Place{}
	for i := range p.Tools {
		t := &p.Tools[i]
		d.validateTool(t)
		if earlier, repeated := named[t.Name]; repeated && !t.Dropped {
			d.refuse(t.At, "the tool name %q is also at %s; rename one", t.Name, earlier)
		} else if t.Name != "" && !t.Dropped {
			named[t.Name] = t.At
		}
	}
	for i := range p.Resources {
		r := &p.Resources[i]
		d.validateTool(&r.Tool)
		if u, err := url.Parse(strings.NewReplacer("{", "", "}", "").Replace(r.URI)); err != nil || u.Scheme == "" || r.Match != nil || r.Confirm {
			d.refuse(r.At, "a resource needs a uri such as tracker://tasks/{id} and an operation, and takes no match or confirm")
		}
	}
}

func (d *decoder) validateTool(t *Tool) {
	switch {
	case (t.Operation == "") == (t.Match == nil):
		d.refuse(t.At, "a tool needs either operation or match; write operation: GET /tasks, or an operationId")
	case t.Match != nil && (t.Name != "" || t.Title != "" || t.Description != ""):
		d.refuse(t.At, "match makes many tools, so it takes no name, title or description; use operation for one tool")
	case t.Name != "" && !IsToolName(d.profile.Prefix+t.Name):
		d.refuse(t.At, "the tool name %q must be at most 64 letters, digits, _ and -, its prefix included", t.Name)
	case (t.Paging.Cursor == "") != (t.Paging.Argument == ""):
		d.refuse(t.At, "paging needs both cursor and argument")
	}
	if r, err := route.Parse(t.Operation); err == nil && !t.Dropped {
		if never := d.profile.Forbids(r); never != nil {
			d.faults = append(d.faults, t.OnNever(never))
		}
	}
	const enforced = `type nullable enum const description title default examples example deprecated format pattern minLength maxLength
		minimum maximum exclusiveMinimum exclusiveMaximum multipleOf items prefixItems minItems maxItems uniqueItems contains minContains maxContains
		properties patternProperties additionalProperties propertyNames required dependentRequired minProperties maxProperties allOf anyOf oneOf not if then else`
	for _, argument := range t.Arguments.Fields() {
		keywords := strings.Fields(enforced)
		if argument.Value.Kind() != jsontree.Object {
			d.refuse(t.At, "arguments.%s must hold JSON Schema keywords, such as {enum: [a, b]}; use fixed for a value", argument.Key)
		}
		for _, m := range argument.Value.Fields() {
			if !slices.Contains(keywords, m.Key) {
				d.refuse(t.At, "arguments.%s: %q is not a JSON Schema keyword that toolgate enforces%s", argument.Key, m.Key, words.Suggest(m.Key, keywords))
			}
		}
	}
	for _, name := range t.Requires {
		if value, _ := d.lookup(name, true); value == "" {
			t.Lacks = append(t.Lacks, name)
		}
	}
}

// Forbids returns the never route that covers a route, or nil.
func (p *Profile) Forbids(r route.Route) *Route {
	if i := slices.IndexFunc(p.Never, func(never Route) bool { return never.Covers(r) }); i >= 0 {
		return &p.Never[i]
	}
	return nil
}

// OnNever is the fault of listing a tool on a never route.
func (t *Tool) OnNever(never *Route) error {
	return fmt.Errorf("%s: %s is on the never route %s (%s); remove the tool", t.At, t.Operation, never.Text, never.At)
}

func (d *decoder) validatePrompts() {
	for i, prompt := range d.profile.Prompts {
		if !IsToolName(prompt.Name) || prompt.Text == "" || slices.ContainsFunc(d.profile.Prompts[:i], func(p Prompt) bool { return p.Name == prompt.Name }) {
			d.refuse(prompt.At, "a prompt needs a text, and a name of its own in letters, digits, _ and -")
		}
		for _, blank := range blanks().FindAllStringSubmatch(prompt.Text, -1) {
			if !slices.ContainsFunc(prompt.Arguments, func(a PromptArgument) bool { return a.Name == blank[1] }) {
				d.refuse(prompt.At, "the prompt %q uses %s; add it to its arguments", prompt.Name, blank[0])
			}
		}
	}
}
