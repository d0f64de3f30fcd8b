package cli_test

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/cli"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// testCase is a file of testdata/cases. docs/testing.md says what each key means.
type testCase struct {
	About      string                     `json:"about"`
	Spec       json.RawMessage            `json:"spec"`
	SpecText   string                     `json:"spec_text"`
	Profile    json.RawMessage            `json:"profile"`
	Args       []string                   `json:"args"`
	Env        map[string]string          `json:"env"`
	Files      map[string]json.RawMessage `json:"files"`
	BasePath   string                     `json:"base_path"`
	Call       *caseCall                  `json:"call"`
	Reply      *caseReply                 `json:"reply"`
	OtherReply *caseReply                 `json:"other_reply"`
	Expect     caseExpectation            `json:"expect"`
}

type caseCall struct {
	Tool          string          `json:"tool"`
	Arguments     json.RawMessage `json:"arguments"`
	ArgumentsText string          `json:"arguments_text"`
}

type caseReply struct {
	Status     int               `json:"status"`
	Headers    map[string]string `json:"headers"`
	Body       string            `json:"body"`
	BodyBase64 string            `json:"body_base64"`
}

type caseExpectation struct {
	Request        expectedRequest `json:"request"`
	IsError        *bool           `json:"is_error"`
	TextContains   []string        `json:"text_contains"`
	TextLacks      []string        `json:"text_lacks"`
	ContentType    string          `json:"content_type"`
	ToolCount      *int            `json:"tool_count"`
	ToolNames      []string        `json:"tool_names"`
	HasArguments   []string        `json:"has_arguments"`
	LacksArguments []string        `json:"lacks_arguments"`
	Required       []string        `json:"required"`
	NotRequired    []string        `json:"not_required"`
	OtherRequests  *int            `json:"other_requests"`
	APINeverSees   []string        `json:"api_never_sees"`
	OtherNeverSees []string        `json:"other_never_sees"`
	NeverShown     []string        `json:"never_shown"`
	StartFailsWith []string        `json:"start_fails_with"`
}

// expectedRequest tells null, which means that nothing may be sent, from a key that is left out.
type expectedRequest struct {
	isGiven bool
	want    *caseRequest
}

func (e *expectedRequest) UnmarshalJSON(data []byte) error {
	e.isGiven = true
	return decodeStrictly(string(data), &e.want)
}

type caseRequest struct {
	Method           *string           `json:"method"`
	Path             *string           `json:"path"`
	Query            [][2]string       `json:"query"`
	Form             [][2]string       `json:"form"`
	RawQueryContains []string          `json:"raw_query_contains"`
	Headers          map[string]string `json:"headers"`
	NoHeaders        []string          `json:"no_headers"`
	ContentType      string            `json:"content_type"`
	JSON             json.RawMessage   `json:"json"`
	Body             *string           `json:"body"`
	BodyContains     []string          `json:"body_contains"`
}

// decodeStrictly refuses an unknown key, since a misspelt expectation would check nothing.
func decodeStrictly(text string, target any) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(target)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestCases(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testkit.Root(t), "testdata", "cases", "*", "*.json"))
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	for _, path := range paths {
		name := filepath.Base(filepath.Dir(path)) + "/" + strings.TrimSuffix(filepath.Base(path), ".json")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runCase(t, path)
		})
	}
}

func TestCaseWithAnUnknownKeyIsRefused(t *testing.T) {
	for _, text := range []string{
		`{"typo": 1}`,
		`{"call": {"typo": 1}}`,
		`{"reply": {"typo": 1}}`,
		`{"expect": {"typo": 1}}`,
		`{"expect": {"request": {"typo": 1}}}`,
	} {
		if err := decodeStrictly(text, &testCase{}); err == nil || !strings.Contains(err.Error(), "typo") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func runCase(t *testing.T, path string) {
	r := rig.New(t, "", "")
	other := rig.NewAPI(t)
	marks := strings.NewReplacer(
		"@API@", r.API.URL,
		"@OTHER@", other.URL,
		"@DIR@", filepath.ToSlash(must(filepath.EvalSymlinks(r.Dir))),
		"@SHARED@", filepath.ToSlash(filepath.Join(testkit.Root(t), "testdata")),
	)
	var c testCase
	if err := decodeStrictly(marks.Replace(string(must(os.ReadFile(path)))), &c); err != nil {
		t.Fatal(err)
	}
	r.API.Answer(c.Reply.answer)
	other.Answer(c.OtherReply.answer)
	for name, value := range c.Env {
		r.Env[name] = value
	}
	args := c.layOut(t, r)
	client := rig.NewLines(t, func(in io.Reader, out io.Writer) error {
		cli.Run(context.Background(), args, cli.System{In: in, Out: out, Err: &r.Log, Env: r.LookUp})
		return nil
	})
	client.Initialize()
	listed := client.Ask("tools/list", "{}")

	hasStarted := listed.Get("result") != nil
	if hasStarted != (c.Expect.StartFailsWith == nil) {
		t.Fatalf("the list is %.300s, and the log %s", listed, r.Log.String())
	}
	if !hasStarted {
		wantText(t, listed.Get("error", "message").Text()+r.Log.String(), c.Expect.StartFailsWith, c.Expect.NeverShown)
		return
	}
	c.checkListing(t, listed.Get("result", "tools"))
	if c.Call != nil {
		arguments := cmp.Or(c.Call.ArgumentsText, jsontree.MustParse(cmp.Or(string(c.Call.Arguments), "{}")).String())
		answer := client.Ask("tools/call", fmt.Sprintf(`{"name":%s,"arguments":%s}`, jsontree.NewString(c.Call.Tool), arguments))
		c.Expect.checkResult(t, answer)
		c.Expect.checkTraffic(t, r.API.Take(), other.Take())
	}
	wantText(t, listed.String()+r.Log.String(), nil, c.Expect.NeverShown)
}

func wantText(t *testing.T, text string, present, absent []string) {
	t.Helper()
	for _, part := range present {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from %.2000s", part, text)
		}
	}
	for _, part := range absent {
		if strings.Contains(text, part) {
			t.Errorf("%q is in %.2000s", part, text)
		}
	}
}

func (reply *caseReply) answer(w http.ResponseWriter, _ *http.Request) {
	if reply == nil {
		reply = &caseReply{Body: "{}"}
	}
	headers := reply.Headers
	if headers == nil {
		headers = map[string]string{"Content-Type": "application/json"}
	}
	w.Header()["Content-Type"] = nil // Or net/http would guess one.
	for name, value := range headers {
		w.Header().Set(name, value)
	}
	w.WriteHeader(cmp.Or(reply.Status, http.StatusOK))
	_, _ = w.Write(must(base64.StdEncoding.DecodeString(reply.BodyBase64)))
	_, _ = io.WriteString(w, reply.Body)
}

// layOut writes the case's files, and returns its command line.
func (c *testCase) layOut(t *testing.T, r *rig.Rig) []string {
	spec := r.Write("openapi.json", string(c.Spec))
	if c.SpecText != "" {
		spec = r.Write("openapi.yaml", c.SpecText)
	}
	args := []string{"serve", "--spec", spec, "--base-url", r.API.URL + c.BasePath, "--all"}
	if c.Profile != nil {
		args = []string{"serve", r.Write("profile.yaml", jsontree.MustParse(string(c.Profile)).String())}
	}
	for name, content := range c.Files {
		writeCaseFile(t, r, name, content)
	}
	if c.Args == nil {
		return args
	}
	// The cases share one process, so none can have its folder as the working folder.
	args = slices.Clone(c.Args)
	for i, arg := range args {
		path := filepath.Join(r.Dir, arg)
		if _, err := os.Lstat(path); err == nil && filepath.IsLocal(arg) {
			args[i] = path
		}
	}
	return args
}

func writeCaseFile(t *testing.T, r *rig.Rig, name string, content json.RawMessage) {
	var text string
	if json.Unmarshal(content, &text) == nil {
		r.Write(name, text)
		return
	}
	var link struct {
		To string `json:"link_to"`
	}
	if err := decodeStrictly(string(content), &link); err != nil {
		t.Fatal(err)
	}
	path := r.Write(name, "") // This makes its folder.
	if err := errors.Join(os.Remove(path), os.Symlink(link.To, path)); err != nil {
		t.Skip("no symbolic links here:", err)
	}
}

func (c *testCase) checkListing(t *testing.T, tools *jsontree.Node) {
	ownTools := []string{"read_result", "describe_tool", "run_read_script", "run_write_script"}
	var names []string
	var schema *jsontree.Node // That of the tool which is called, or else of the first.
	for _, item := range tools.Items() {
		name := item.Value.Get("name").Text()
		if !regexp.MustCompile(`^[\w-]{1,64}$`).MatchString(name) || slices.Contains(names, name) {
			t.Errorf("the tool name %q is illegal or repeated", name)
		}
		checkSchemaRoot(t, name, item.Value.Get("inputSchema"))
		if slices.Contains(ownTools, name) {
			continue
		}
		names = append(names, name)
		if schema == nil && (c.Call == nil || c.Call.Tool == name) {
			schema = item.Value.Get("inputSchema")
		}
	}
	slices.Sort(names)
	if want := c.Expect.ToolCount; want != nil && *want != len(names) {
		t.Errorf("the tools are %v; want %d", names, *want)
	}
	if want := c.Expect.ToolNames; want != nil && !slices.Equal(names, slices.Sorted(slices.Values(want))) {
		t.Errorf("the tools are %v; want %v", names, want)
	}
	c.Expect.checkArguments(t, schema)
}

// checkSchemaRoot checks what the APIs of models demand of every tool.
func checkSchemaRoot(t *testing.T, tool string, schema *jsontree.Node) {
	combinator := cmp.Or(schema.Get("anyOf"), schema.Get("oneOf"), schema.Get("allOf"))
	if schema.Get("type").Text() != "object" || combinator != nil {
		t.Errorf("%s: clients refuse the root of %s", tool, schema)
	}
	for _, property := range schema.Get("properties").Fields() {
		if !regexp.MustCompile(`^[\w.-]{1,64}$`).MatchString(property.Key) {
			t.Errorf("%s: the argument name %q is illegal", tool, property.Key)
		}
	}
}

func (e *caseExpectation) checkArguments(t *testing.T, schema *jsontree.Node) {
	isOffered := func(name string) bool { return schema.Get("properties", name) != nil }
	isRequired := func(name string) bool { return slices.Contains(schema.Get("required").Texts(), name) }
	check := func(key string, names []string, test func(string) bool, want bool) {
		for _, name := range names {
			if schema == nil || test(name) != want {
				t.Errorf("%s %s: the schema is %s", key, name, schema)
			}
		}
	}
	check("has_arguments", e.HasArguments, isOffered, true)
	check("lacks_arguments", e.LacksArguments, isOffered, false)
	check("required", e.Required, isRequired, true)
	check("not_required", e.NotRequired, isRequired, false)
}

func (e *caseExpectation) checkResult(t *testing.T, answer *jsontree.Node) {
	text := answer.Get("error", "message").Text()
	var types []string
	for _, block := range answer.Get("result", "content").Items() {
		text += block.Value.Get("text").Text()
		types = append(types, block.Value.Get("type").Text())
	}
	hasFailed := answer.Get("result") == nil || answer.Get("result", "isError").IsTrue()
	if e.IsError != nil && *e.IsError != hasFailed {
		t.Errorf("is_error is not %v: %.500s", *e.IsError, answer)
	}
	if e.ContentType != "" && !slices.Contains(types, e.ContentType) {
		t.Errorf("there is no %s content: %.500s", e.ContentType, answer)
	}
	wantText(t, text, e.TextContains, nil)
	wantText(t, text+answer.String(), nil, e.TextLacks)
}

func (e *caseExpectation) checkTraffic(t *testing.T, api, other []rig.Request) {
	wantText(t, allSeen(api), nil, e.APINeverSees)
	wantText(t, allSeen(other), nil, e.OtherNeverSees)
	if e.OtherRequests != nil && *e.OtherRequests != len(other) {
		t.Errorf("the other origin got %v", other)
	}
	if !e.Request.isGiven {
		return
	}
	wantCount := 1
	if e.Request.want == nil {
		wantCount = 0
	}
	if len(api) != wantCount {
		t.Fatalf("the API got %v", api)
	}
	for _, got := range api {
		e.Request.want.check(t, got)
	}
}

// allSeen returns requests as text, both as they were sent and decoded.
func allSeen(requests []rig.Request) string {
	sent := fmt.Sprint(requests)
	decoded := regexp.MustCompile(`%[0-9A-Fa-f]{2}`).ReplaceAllStringFunc(sent, func(escape string) string {
		return must(url.PathUnescape(escape))
	})
	return sent + decoded
}

func (want *caseRequest) check(t *testing.T, got rig.Request) {
	checkPart(t, "method", got.Method, want.Method)
	checkPart(t, "path", got.Path, want.Path)
	checkPart(t, "body", got.Body, want.Body)
	checkPairs(t, "query", got.Query, want.Query)
	checkPairs(t, "form", got.Body, want.Form)
	for name, value := range want.Headers {
		if values := got.Header.Values(name); !slices.Equal(values, []string{value}) {
			t.Errorf("the header %s is %q; want %q", name, values, value)
		}
	}
	for _, name := range want.NoHeaders {
		if got.Header.Values(name) != nil {
			t.Errorf("the header %s was sent", name)
		}
	}
	if contentType := got.Header.Get("Content-Type"); !strings.HasPrefix(contentType, want.ContentType) {
		t.Errorf("the content type is %q; want %q", contentType, want.ContentType)
	}
	sent, _ := jsontree.Parse([]byte(got.Body), jsontree.MaxDepth)
	if want.JSON != nil && !jsontree.Equal(sent, jsontree.MustParse(string(want.JSON))) {
		t.Errorf("the body is %s; want %s", got.Body, want.JSON)
	}
	wantText(t, got.Query, want.RawQueryContains, nil)
	wantText(t, got.Body, want.BodyContains, nil)
}

func checkPart(t *testing.T, part, got string, want *string) {
	if want != nil && got != *want {
		t.Errorf("the %s is %q; want %q", part, got, *want)
	}
}

// checkPairs lets keys come in any order, but not the values of one key.
func checkPairs(t *testing.T, part, got string, want [][2]string) {
	if want == nil {
		return
	}
	wanted := url.Values{}
	for _, pair := range want {
		wanted.Add(pair[0], pair[1])
	}
	if must(url.ParseQuery(got)).Encode() != wanted.Encode() {
		t.Errorf("the %s is %q; want %q", part, got, want)
	}
}
