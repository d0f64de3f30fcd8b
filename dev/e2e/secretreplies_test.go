//go:build e2e

package e2e

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
)

func TestGitHubExamplesLoseOnlySecrets(t *testing.T) {
	data, err := os.ReadFile(testkit.NPM(t, "@octokit/openapi/generated/api.github.com.json"))
	if err != nil {
		t.Fatal(err)
	}
	var replies []*jsontree.Node
	for _, example := range jsontree.MustParse(string(data)).Get("components", "examples").Fields() {
		replies = append(replies, example.Value.Get("value"))
	}
	// The addresses carry a token or a signature, and one payload quotes a secret.
	checkRemovedKeys(t, replies, `bundle_url client_secret current_user_actor_url current_user_organization_urls
		current_user_url hashed_token href payload pem secret temp_clone_token token webhook_secret`)
}

func TestEverWorksRepliesLoseOnlySecrets(t *testing.T) {
	data, err := os.ReadFile(testkit.Shared(t, "data/ever-works/recorded.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	var replies []*jsontree.Node
	for line := range strings.Lines(string(data)) {
		replies = append(replies, jsontree.MustParse(line).Get("response", "body"))
	}
	checkRemovedKeys(t, replies, "apiKey emailVerificationToken password")
}

// checkRemovedKeys holds the keys whose values change to a list that has been read through.
func checkRemovedKeys(t *testing.T, replies []*jsontree.Node, want string) {
	t.Helper()
	redactor := redact.New(redact.Rules{})
	removed := map[string]bool{}
	for _, reply := range replies {
		if reply.IsContainer() {
			cleaned, _ := redactor.Body(reply.Append(nil), "application/json", nil)
			noteChangedKeys(removed, "", reply, jsontree.MustParse(string(cleaned)))
		}
	}
	if got := slices.Sorted(maps.Keys(removed)); !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("in %d replies these lost something: %v\nwant: %v", len(replies), got, strings.Fields(want))
	}
}

func noteChangedKeys(changed map[string]bool, key string, before, after *jsontree.Node) {
	if before.Text() != after.Text() {
		changed[key] = true
	}
	for i, member := range before.Members() {
		if before.Kind() == jsontree.Object {
			key = member.Key
		}
		noteChangedKeys(changed, key, member.Value, after.Members()[i].Value)
	}
}
