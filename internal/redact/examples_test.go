package redact_test

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
)

// checkRemovedKeys holds the keys whose values change to a list that has been read through.
func checkRemovedKeys(t *testing.T, replies []reply, want string) {
	t.Helper()
	r := redact.New(redact.Rules{})
	removed := map[string]bool{}
	for _, example := range replies {
		removals(t, r, example, func(key string) { removed[key] = true })
	}
	if got := slices.Sorted(maps.Keys(removed)); !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("in %d replies these lost something: %v\nwant: %v", len(replies), got, strings.Fields(want))
	}
}

func TestGitHubExamples(t *testing.T) {
	// The addresses carry a token or a signature.
	checkRemovedKeys(t, replyExamples(readObject(t, testkit.NPM(t, gitHubDocument))), `bundle_url client_secret
		current_user_actor_url current_user_organization_urls current_user_url hashed_token href pem secret
		temp_clone_token token webhook_secret`)
}

func TestEverWorksReplies(t *testing.T) {
	data, err := os.ReadFile(testkit.Shared(t, "data/ever-works/recorded.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	var replies []reply
	for line := range strings.Lines(string(data)) {
		replies = append(replies, reply{value: dig[any](decode[any](t, line), "response", "body")})
	}
	checkRemovedKeys(t, replies, "apiKey emailVerificationToken password")
}
