package toolgate_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

var (
	yamlBlock = regexp.MustCompile("(?ms)^ *```ya?ml\n(.*?)^ *```")
	// openAPIStart is how an overlay, a document or one of its paths starts. Any other block is a profile.
	openAPIStart = regexp.MustCompile(`^(overlay:|openapi:|/)`)
	onlyComments = regexp.MustCompile(`^(#.*\n)*$`)
	extendedFile = regexp.MustCompile(`(?m)^extends: ([\w-]+\.yaml)`)
)

// loadExample reads a profile, or some of its top-level keys, with no variable set.
// It supplies what an example may leave out: the name, the document and the file extended.
func loadExample(t *testing.T, block string) error {
	dir := t.TempDir()
	files := map[string]string{"example.yaml": block}
	if found := extendedFile.FindStringSubmatch(block); found != nil {
		files[found[1]] = "tools: [{name: create_task, operation: POST /tasks}]"
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	_, err := profile.Load(filepath.Join(dir, "example.yaml"), profile.Options{
		Env: func(string) (string, bool) { return "", false },
		Set: []string{"name=example", "api.spec=openapi.yaml"},
	})
	return err
}

func TestProfilesInTheDocsLoad(t *testing.T) {
	pages, _ := filepath.Glob("docs/*.md")
	loaded := 0
	for _, page := range append(pages, "README.md") {
		text := readFile(t, page)
		for _, found := range yamlBlock.FindAllStringSubmatchIndex(text, -1) {
			block := text[found[2]:found[3]]
			if openAPIStart.MatchString(block) || onlyComments.MatchString(block) {
				continue
			}
			loaded++
			if err := loadExample(t, block); err != nil {
				line := 1 + strings.Count(text[:found[0]], "\n")
				t.Errorf("%s:%d: the block is no sound profile; write it from its top-level keys down:\n%v", page, line, err)
			}
		}
	}
	if loaded == 0 {
		t.Error("the pages have no profile")
	}
}

func TestAFaultyExampleDoesNotLoad(t *testing.T) {
	for block, want := range map[string]string{
		"tools: [{operation: GET /tasks, omitt: [a]}]":                   `unknown key "omitt"`,
		"server: {rate: fast}":                                           "server.rate",
		"api: {headers: [a]}":                                            "api.headers",
		"switch: {MODE: {strict: {nevr: []}}}":                           `unknown key "nevr"`,
		"tools: [{operation: GET /tasks, arguments: {n: {maximun: 5}}}]": `"maximun"`,
		"tools: [{operation: GET /tasks/{id}}]":                          "needs quotes",
	} {
		rig.Holds(t, fmt.Sprint(loadExample(t, block)), want)
	}
}
