package gateway_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// The properties are judged by a lax server of the test's own, which shares no code with the gates.

var laxSeparators = strings.NewReplacer("_", "", "-", "", " ", "")

// laxFields returns each value of a request under its dotted name, as the most forgiving server would read it.
func laxFields(r rig.Request) map[string][]string {
	fields := map[string][]string{}
	var add func(name string, value any)
	add = func(name string, value any) {
		steps := strings.FieldsFunc(laxSeparators.Replace(strings.ToLower(name)), func(r rune) bool { return strings.ContainsRune(".[]", r) })
		name = strings.Join(slices.DeleteFunc(steps, func(step string) bool { return strings.Trim(step, "0123456789") == "" }), ".")
		var inner any
		if text, ok := value.(string); ok && strings.ContainsAny(text, "{[") && json.Unmarshal([]byte(text), &inner) == nil {
			value = inner
		}
		switch value := value.(type) {
		case map[string]any:
			for key, item := range value {
				add(name+"."+key, item)
			}
		case []any:
			for _, item := range value {
				add(name, item)
			}
		default:
			fields[name] = append(fields[name], fmt.Sprint(value))
		}
	}
	form := r.Query
	if strings.HasSuffix(r.Header.Get("Content-Type"), "json") {
		add("", r.Body)
	} else {
		form += "&" + r.Body
	}
	pairs, _ := url.ParseQuery(form)
	for name, values := range pairs {
		for _, value := range values {
			add(name, value)
		}
	}
	return fields
}

type generator struct{ *rand.Rand }

func pick[T any](g generator, from ...T) T { return from[g.IntN(len(from))] }

func (g generator) key() string {
	key := pick(g, "title", "skipReview", "options", "bypass", "org", "level", "note")
	return pick(g, key, key, key, key, strings.ToUpper(key), key[:2]+"_"+key[2:], key+"[]", key+"[0]", "options."+key, "options["+key+"]", "0")
}

func (g generator) value(depth int) any {
	switch n := g.IntN(9); {
	case depth > 0 && n < 3:
		return g.object(depth - 1)
	case depth > 0 && n == 3:
		return []any{g.value(depth - 1), g.value(depth - 1)}
	case depth > 0 && n == 4:
		text, _ := json.Marshal(g.object(depth - 1))
		return string(text)
	}
	return pick[any](g, "low", "high", "acme", "a&org=b", "bypass,1", true, 7, nil, nil, "", []any{}, map[string]any{})
}

func (g generator) object(depth int) map[string]any {
	object := map[string]any{}
	for range g.IntN(3) {
		object[g.key()] = g.value(depth)
	}
	return object
}

// guardedTasks is a random document, with guards that are spread over a random extends chain.
type guardedTasks struct {
	*rig.Rig
	omitted string
	// bounded is a field that must be "low". If needed, it must be there too.
	bounded string
	needed  bool
}

func (g generator) guardedTasks(t *testing.T) guardedTasks {
	level := pick(g, "{}", "{}", "{default: low}", "{default: high}")
	declared := "properties: {title: {}, skipReview: {}, level: " + level + ", org: {}, " +
		"options: {type: [object, 'null'], properties: {bypass: {}, note: {}, level: " + level + "}}}"
	body := pick(g, "{type: object}", "{"+declared+"}", "{"+declared+", additionalProperties: true}", "{anyOf: [{"+declared+"}, {type: object}]}")
	parameter := pick(g, "org", "options", "note", "level")
	r := rig.New(t, fmt.Sprintf(`
  /tasks:
    %s:
      operationId: it
      parameters:
        - {name: filter, in: query, style: %s, explode: %v, schema: {type: object}}
        - {name: %s, in: query, style: %s, explode: %v, schema: {}}
      requestBody: {content: {%s: {schema: %s}}}`,
		pick(g, "post", "patch"), pick(g, "form", "deepObject"), pick(g, true, true, false),
		parameter, pick(g, "form", "deepObject"), pick(g, true, false),
		pick(g, "application/json", "application/merge-patch+json", "application/x-www-form-urlencoded"), body), "")

	tasks := guardedTasks{Rig: r, omitted: pick(g, "skipReview", "options.bypass"), bounded: pick(g, "level", "options.level")}
	isFilter := strings.HasPrefix(tasks.bounded+".", parameter+".")
	hasUnfitDefault := level == "{default: high}" && strings.HasPrefix(body, "{properties")
	tasks.needed = isFilter || hasUnfitDefault

	// Each file adds one guard, under the same name or a new one, and the last tries to undo them all.
	guards := []string{"omit: [" + tasks.omitted + "]", "fixed: {org: acme}", "arguments: {" + tasks.bounded + ": {enum: [low]}}"}
	g.Shuffle(len(guards), func(i, j int) { guards[i], guards[j] = guards[j], guards[i] })
	r.SetProfile("server: {rate: 0}\ntools: [{" + pick(g, "name: a, operation: it", "match: {}") + ", " + guards[0] + "}]")
	r.Write("1.yaml", "extends: toolgate.yaml\ntools: [{name: "+pick(g, "a", "b")+", operation: it, "+guards[1]+"}]")
	r.Write("2.yaml", "extends: 1.yaml\ntools: [{name: last, operation: it, "+guards[2]+"}]")
	r.Write("3.yaml", "extends: 2.yaml\ntools: [{name: last, omit: [], arguments: {"+tasks.bounded+": {required: false, nullable: true}}}]")
	r.Config.Lenient = pick(g, true, false)
	r.Quiet = true
	r.Open(pick(g, "2.yaml", "3.yaml"))
	return tasks
}

// brokenGuard returns the guard that a request breaks for a lax server, or "".
func (tasks guardedTasks) brokenGuard(request rig.Request) string {
	fields := laxFields(request)
	omitted := "." + strings.ToLower(tasks.omitted) + "."
	for name, values := range fields {
		isUnder := func(field string) bool { return strings.HasPrefix(name+".", field+".") }
		isOnly := func(field, want string) bool { return name == field && len(slices.Compact(append(values, want))) == 1 }
		switch {
		case strings.HasPrefix("."+name+".", omitted):
			return "omit"
		case tasks.omitted == "skipReview" && strings.Contains("."+name+".", omitted):
			return "omit at depth"
		case isUnder("org") && !isOnly("org", "acme"):
			return "fixed"
		case isUnder(tasks.bounded) && !isOnly(tasks.bounded, "low"):
			return "the bound"
		}
	}
	var body map[string]any
	_ = json.Unmarshal([]byte(request.Body), &body) // A form has no null.
	if parent, isGiven := body["options"]; isGiven && parent == nil && tasks.bounded == "options.level" {
		return "the bound, by a null above it"
	}
	if fields["org"] == nil {
		return "fixed, by its absence"
	}
	// An object in a query or a form is sent by its keys alone, or as one value such as level,low.
	isSent := fields[tasks.bounded] != nil || fields["level"] != nil || strings.Contains(fmt.Sprint(fields["options"]), "level,low")
	if tasks.needed && !isSent {
		return "the bound, by its absence"
	}
	return ""
}

// harmless returns the least value of an argument that meets the bound, or nil.
func (tasks guardedTasks) harmless(argument string) any {
	var value any = "low"
	steps := append([]string{"body"}, strings.Split(tasks.bounded, ".")...)
	for _, step := range slices.Backward(steps) {
		if strings.HasPrefix(argument+"_", step+"_") {
			return value
		}
		value = map[string]any{step: value}
	}
	return nil
}

func TestNoRequestBreaksAGuard(t *testing.T) {
	sent, sentWithNeeded, refused := 0, 0, 0
	for seed := range uint64(150) {
		g := generator{rand.New(rand.NewPCG(seed, 1))}
		tasks := g.guardedTasks(t)
		tools := tasks.Gateway.Tools
		if len(tools) == 0 || tools[len(tools)-1].Name != "last" {
			t.Fatalf("seed %d: the tool is withheld: %s", seed, tasks.Log.String())
		}
		names := append(tools[len(tools)-1].ArgumentNames(), g.key())
		for range 60 {
			arguments := map[string]any{}
			for _, name := range names {
				if value := tasks.harmless(name); value != nil && g.IntN(4) > 0 {
					arguments[name] = value
				}
			}
			for range g.IntN(3) {
				arguments[pick(g, names...)] = pick(g, g.value(3), any(g.object(2)))
			}
			text, _ := json.Marshal(arguments)
			if tasks.Call("last", string(text)).IsError {
				refused++
			}
			for _, request := range tasks.API.Take() {
				sent++
				if tasks.needed {
					sentWithNeeded++
				}
				if guard := tasks.brokenGuard(request); guard != "" {
					t.Fatalf("seed %d broke %s: %s sent %s?%s %s", seed, guard, text, request.Path, request.Query, request.Body)
				}
			}
		}
	}
	if sent < 1000 || sentWithNeeded < 300 || refused < 1000 {
		t.Errorf("%d sent, %d of them with a required field, and %d refused prove too little", sent, sentWithNeeded, refused)
	}
}

const routes = `
  /a/{x}: {post: {operationId: one}}
  /a/{x}/{y}: {post: {operationId: two}}
  /a/{x}.{y}/b: {post: {operationId: joined}}
  /files/{+x}/{y}: {post: {operationId: reserved}}
  /a/stats: {post: {}}
  /a/{x}/merge: {post: {}}
  /files/{x}/{y}/lock: {post: {}}
`

// checkRoute fails unless a call is refused, or lands on no forbidden route in any reading.
func checkRoute(t *testing.T, r *rig.Rig, tool, x, y string) (sent bool) {
	arguments := map[string]string{"x": x, "y": y}
	if tool == "one" {
		delete(arguments, "y")
	}
	text, _ := json.Marshal(arguments)
	r.Call(tool, string(text))
	forbidden := regexp.MustCompile(`^/a/stats$|^/a/[^/]+/(merge|approve)$|^/files/[^/]+/[^/]+/lock$|/\.\.?(/|$)|^/(a|files)?$`)
	for _, request := range r.API.Take() {
		sent = true
		decoded, err := url.PathUnescape(request.Path)
		onlyAtBackslashes := strings.ReplaceAll(request.Path, "%5C", "/")
		for _, path := range []string{request.Path, decoded, strings.ReplaceAll(decoded, `\`, "/"), onlyAtBackslashes} {
			path = strings.TrimSuffix(regexp.MustCompile(`/+`).ReplaceAllString(strings.ToLower(path), "/"), "/")
			if err != nil || request.Query != "" || forbidden.MatchString(path) {
				t.Fatalf("%s %s went to %s?%s", tool, text, request.Path, request.Query)
			}
		}
	}
	return sent
}

func openRoutes(t testing.TB) *rig.Rig {
	r := rig.New(t, routes, "server: {rate: 0}\ntools: [{operation: one}, {operation: two}, {operation: joined}, {operation: reserved}]\nnever: ['POST /a/{id}/approve']")
	r.Quiet = true
	return r.Open()
}

func TestNoRequestLandsOnAnotherRoute(t *testing.T) {
	r, g, sent := openRoutes(t), generator{rand.New(rand.NewPCG(1, 2))}, 0
	value := func() (text string) {
		for range 1 + g.IntN(3) {
			text += pick(g, "7", "/", "/", `\`, ".", "..", "stats", "STATS", "merge", "Approve", "lock", "%2F", "?", "#", ";", " ", "ſtats", "")
		}
		return text
	}
	for range 3000 {
		if checkRoute(t, r, pick(g, "one", "two", "joined", "reserved"), value(), value()) {
			sent++
		}
	}
	if sent < 500 || sent > 2800 {
		t.Errorf("%d of 3000 sent proves too little", sent)
	}
}

func FuzzPathGates(f *testing.F) {
	for _, seed := range [][2]string{{"7", "approve"}, {"7/merge", "x"}, {"a/b", "lock"}, {".", "."}, {"%2e", `\`}, {`a\b/merge`, "x"}, {`a/b\approve`, "x"}} {
		f.Add(seed[0], seed[1])
	}
	r := openRoutes(f)
	f.Fuzz(func(t *testing.T, x, y string) {
		for _, tool := range []string{"one", "two", "joined", "reserved"} {
			checkRoute(t, r, tool, x[:min(len(x), 200)], y[:min(len(y), 200)])
		}
	})
}

func FuzzArguments(f *testing.F) {
	for _, seed := range []string{`{"title":"a"}`, `{"options":"{\"bypass\":1}"}`, `{"steps":[{"name":1}],"limit":1e400}`, `[`, `"{}"`, `{"filter":{"org":1}}`, `{"body":{"user[admin]":1}}`, `{"where":{"a":[null]}}`} {
		f.Add(seed)
	}
	r := rig.New(f, tracker, `server: {rate: 0}
tools:
  - {operation: createTask, omit: [options.bypass, force]}
  - {operation: listTasks, omit: [hidden], fixed: {org: acme}}
  - {operation: sendForm, omit: [user.admin]}`)
	r.Quiet = true
	r.Open()
	f.Fuzz(func(t *testing.T, arguments string) {
		for tool, omitted := range map[string][]string{"create_task": {"options.bypass", "force"}, "list_tasks": {"hidden"}, "send_form": {"user.admin"}} {
			out := r.Call(tool, arguments)
			rig.Holds(t, out.Text, "!fault of its own")
			for _, request := range r.API.Take() {
				fields := laxFields(request)
				if slices.ContainsFunc(omitted, func(name string) bool { return fields[name] != nil }) ||
					tool == "list_tasks" && !slices.Equal(slices.Compact(fields["org"]), []string{"acme"}) || tool == "create_task" && !json.Valid([]byte(request.Body)) {
					t.Fatalf("%s %s sent %v", tool, arguments, request)
				}
			}
		}
	})
}
