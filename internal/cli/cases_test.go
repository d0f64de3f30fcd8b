package cli_test

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/cli"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// TestCases runs the black-box cases, whose format docs/testing.md gives.
func TestCases(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testkit.Root(t), "testdata", "cases", "*", "*.json"))
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path))+"/"+strings.TrimSuffix(filepath.Base(path), ".json"), func(t *testing.T) {
			t.Parallel()
			runCase(t, path)
		})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func runCase(t *testing.T, path string) {
	r, other := rig.New(t, "", ""), rig.NewAPI(t)
	dir := filepath.ToSlash(must(filepath.EvalSymlinks(r.Dir)))
	c := jsontree.MustParse(strings.NewReplacer("@API@", r.API.URL, "@OTHER@", other.URL, "@DIR@", dir).Replace(string(must(os.ReadFile(path)))))
	expect := c.Get("expect")
	r.API.Answer(caseReply(c.Get("reply")))
	other.Answer(caseReply(c.Get("other_reply")))
	for _, m := range c.Get("env").Fields() {
		r.Env[m.Key] = m.Value.Text()
	}
	args := layOut(t, r, c)
	client := rig.NewLines(t, func(in io.Reader, out io.Writer) error {
		cli.Run(context.Background(), args, cli.System{In: in, Out: out, Err: &r.Log, Env: r.LookUp})
		return nil
	})
	client.Initialize()
	listed := client.Ask("tools/list", "{}")
	if wanted := expect.Get("start_fails_with"); wanted != nil || listed.Get("result") == nil {
		if wanted == nil || listed.Get("result") != nil {
			t.Fatalf("the list is %.300s, and the log %s", listed, r.Log.String())
		}
		rig.Holds(t, listed.Get("error", "message").Text()+r.Log.String(), wanted.Texts()...)
		return
	}
	checkListing(t, listed.Get("result", "tools"), c.Get("call", "tool").Text(), expect)
	if call := c.Get("call"); call != nil {
		answer := client.Ask("tools/call", fmt.Sprintf(`{"name":%s,"arguments":%s}`, call.Get("tool"), cmp.Or(call.Get("arguments_text").Text(), call.Get("arguments").String())))
		checkResult(t, answer, expect)
		checkTraffic(t, r.API.Take(), other.Take(), expect)
	}
	rig.Holds(t, listed.String()+r.Log.String(), negated(expect.Get("never_shown"))...)
}

func negated(parts *jsontree.Node) (all []string) {
	for _, part := range parts.Texts() {
		all = append(all, "!"+part)
	}
	return all
}

func caseReply(reply *jsontree.Node) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = nil
		for _, m := range cmp.Or(reply.Get("headers"), jsontree.MustParse(`{"Content-Type":"application/json"}`)).Fields() {
			w.Header().Set(m.Key, m.Value.Text())
		}
		w.WriteHeader(must(strconv.Atoi(cmp.Or(reply.Get("status").Text(), "200"))))
		if reply == nil {
			_, _ = io.WriteString(w, "{}")
		}
		_, _ = w.Write(append(must(base64.StdEncoding.DecodeString(reply.Get("body_base64").Text())), reply.Get("body").Text()...))
	}
}

// layOut writes the case's files, and returns its command line.
func layOut(t *testing.T, r *rig.Rig, c *jsontree.Node) []string {
	spec := r.Write("openapi.json", c.Get("spec").String())
	if text := c.Get("spec_text"); text != nil {
		spec = r.Write("openapi.yaml", text.Text())
	}
	for _, m := range c.Get("files").Fields() {
		if path := r.Write(m.Key, m.Value.Text()); m.Value.IsContainer() {
			if err := cmp.Or(os.Remove(path), os.Symlink(m.Value.Get("link_to").Text(), path)); err != nil {
				t.Skip("no symbolic links here:", err)
			}
		}
	}
	args := c.Get("args").Texts()
	if i := slices.Index(args, filepath.Base(spec)); i >= 0 {
		args[i] = spec
	}
	if profile := c.Get("profile"); profile != nil {
		args = []string{"serve", r.Write("profile.yaml", profile.String())}
	}
	if args == nil {
		args = []string{"serve", "--spec", spec, "--base-url", r.API.URL + c.Get("base_path").Text(), "--all"}
	}
	return args
}

func checkListing(t *testing.T, tools *jsontree.Node, called string, expect *jsontree.Node) {
	var names []string
	var schema *jsontree.Node
	for _, item := range tools.Items() {
		name, input := item.Value.Get("name").Text(), item.Value.Get("inputSchema")
		if !regexp.MustCompile(`^[\w-]{1,64}$`).MatchString(name) || slices.Contains(names, name) {
			t.Errorf("the tool name %q is illegal or repeated", name)
		}
		if input.Get("type").Text() != "object" || cmp.Or(input.Get("anyOf"), input.Get("oneOf"), input.Get("allOf")) != nil {
			t.Errorf("%s: clients refuse the root of %s", name, input)
		}
		for _, m := range input.Get("properties").Fields() {
			if !regexp.MustCompile(`^[\w.-]{1,64}$`).MatchString(m.Key) {
				t.Errorf("%s: the argument name %q is illegal", name, m.Key)
			}
		}
		if name != "read_result" {
			if names = append(names, name); schema == nil && (called == "" || called == name) {
				schema = input
			}
		}
	}
	if want := expect.Get("tool_count"); want != nil && want.Text() != strconv.Itoa(len(names)) {
		t.Errorf("the tools are %v; want %s", names, want)
	}
	if want := expect.Get("tool_names"); want != nil && !slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(want.Texts()))) {
		t.Errorf("the tools are %v; want %s", names, want)
	}
	isOffered := func(name string) bool { return schema.Get("properties", name) != nil }
	isRequired := func(name string) bool { return slices.Contains(schema.Get("required").Texts(), name) }
	for key, holds := range map[string]func(string) bool{
		"has_arguments": isOffered, "lacks_arguments": func(name string) bool { return schema != nil && !isOffered(name) },
		"required": isRequired, "not_required": func(name string) bool { return schema != nil && !isRequired(name) },
	} {
		for _, name := range expect.Get(key).Texts() {
			if !holds(name) {
				t.Errorf("%s %s: the schema is %s", key, name, schema)
			}
		}
	}
}

func checkResult(t *testing.T, answer, expect *jsontree.Node) {
	text, types := answer.Get("error", "message").Text(), []string{""}
	for _, block := range answer.Get("result", "content").Items() {
		text, types = text+block.Value.Get("text").Text(), append(types, block.Value.Get("type").Text())
	}
	failed := answer.Get("result") == nil || answer.Get("result", "isError").IsTrue()
	if want := expect.Get("is_error"); want != nil && want.IsTrue() != failed || !slices.Contains(types, expect.Get("content_type").Text()) {
		t.Errorf("the answer is %.500s", answer)
	}
	rig.Holds(t, text, expect.Get("text_contains").Texts()...)
	rig.Holds(t, text+answer.String(), negated(expect.Get("text_lacks"))...)
}

func checkTraffic(t *testing.T, api, other []rig.Request, expect *jsontree.Node) {
	for key, requests := range map[string][]rig.Request{"api_never_sees": api, "other_never_sees": other} {
		seen := fmt.Sprint(requests)
		decoded, _ := url.PathUnescape(seen)
		rig.Holds(t, seen+decoded, negated(expect.Get(key))...)
	}
	if want := expect.Get("other_requests"); want != nil && want.Text() != strconv.Itoa(len(other)) {
		t.Errorf("the other origin got %v", other)
	}
	switch want := expect.Get("request"); {
	case want.Kind() == jsontree.Null && len(api) != 0, want.Kind() == jsontree.Object && len(api) != 1:
		t.Errorf("the API got %v", api)
	case want.Kind() == jsontree.Object:
		checkRequest(t, api[0], want)
	}
}

func checkRequest(t *testing.T, got rig.Request, want *jsontree.Node) {
	for key, text := range map[string]string{"method": got.Method, "path": got.Path, "body": got.Body} {
		if want.Get(key) != nil && want.Get(key).Text() != text {
			t.Errorf("the %s is %q; want %s", key, text, want.Get(key))
		}
	}
	for key, text := range map[string]string{"query": got.Query, "form": got.Body} {
		wanted := url.Values{}
		for _, pair := range want.Get(key).Items() {
			wanted.Add(pair.Value.Texts()[0], pair.Value.Texts()[1])
		}
		if want.Get(key) != nil && must(url.ParseQuery(text)).Encode() != wanted.Encode() {
			t.Errorf("the %s is %q; want %s", key, text, want.Get(key))
		}
	}
	for _, m := range want.Get("headers").Fields() {
		if values := got.Header.Values(m.Key); !slices.Equal(values, []string{m.Value.Text()}) {
			t.Errorf("the header %s is %q; want %s", m.Key, values, m.Value)
		}
	}
	for _, name := range want.Get("no_headers").Texts() {
		if got.Header.Values(name) != nil {
			t.Errorf("the header %s was sent", name)
		}
	}
	if sent, _ := jsontree.Parse([]byte(got.Body), jsontree.MaxDepth); want.Get("json") != nil && !jsontree.Equal(sent, want.Get("json")) {
		t.Errorf("the body is %s; want %s", got.Body, want.Get("json"))
	}
	rig.Holds(t, "^"+got.Header.Get("Content-Type"), "^"+want.Get("content_type").Text())
	rig.Holds(t, got.Query, want.Get("raw_query_contains").Texts()...)
	rig.Holds(t, got.Body, want.Get("body_contains").Texts()...)
}
