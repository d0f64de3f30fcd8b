package draft

import (
	"net/http"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// Concern returns why a person should look at an operation that only reads, such as "may give secrets", or "".
func Concern(t *tool.Tool) string {
	segments := segmentsOf(t.Operation)
	switch {
	case opensTunnel(t.Operation, segments):
		return "may reach into another system"
	case givesSecrets(t, segments):
		return mayGiveSecrets
	case signsIn(segments):
		return "is a step of signing in"
	case dumpsInternals(segments):
		return "may give the server's memory or storage"
	case lastOf(ending(segments)) == "generate":
		return mayWrite
	}
	return ""
}

const (
	mayGiveSecrets = "may give secrets"
	mayWrite       = "may do more than read"
)

// opensTunnel reports whether an operation runs a command, opens a session or passes a request on.
func opensTunnel(op *openapi.Operation, segments []segment) bool {
	const (
		anywhere vocabulary = "exec proxy portforward port_forward tunnel"
		atTheEnd vocabulary = "attach connect shell console terminal tty ssh vnc ws websocket forward eval execute"
	)
	for _, s := range segments {
		if !s.isPlaceholder && anywhere.has(s.text()) {
			return true
		}
	}
	return atTheEnd.has(strings.Join(ending(segments), "_")) || verbOf(op) == "connect"
}

const (
	// secretNouns name a secret wherever they stand.
	secretNouns vocabulary = "secret secrets password passwords passphrase credential credentials creds " +
		"apikey apikeys kubeconfig keytab"
	// A key is a secret only after one of secretKeyKinds. Most keys are names, or public.
	keyNouns       vocabulary = "key keys"
	secretKeyKinds vocabulary = "api access private signing encryption recovery backup master account"
	// tokenNouns name a secret in a path. In a sentence they mostly say what the call itself needs.
	tokenNouns vocabulary = "token tokens"
	// aboutSecrets end the paths that describe secrets without giving them.
	aboutSecrets vocabulary = "metadata subkeys count"
)

// namesSecret reports whether some of the words, in their order, name a secret.
func namesSecret(list []string) bool {
	for i, word := range list {
		if secretNouns.has(word) {
			return true
		}
		if i > 0 && keyNouns.has(word) && secretKeyKinds.has(list[i-1]) {
			return true
		}
	}
	return false
}

// givesSecrets reports whether secrets are what an operation is for. Replies are cleaned in any case, but
// a store of secrets keeps them under names of its users' choosing, which no rule can know.
func givesSecrets(t *tool.Tool, segments []segment) bool {
	if aboutSecrets.has(lastOf(lastFixed(segments))) {
		return false
	}
	path := fixedWords(segments)
	if namesSecret(path) || tokenNouns.hasAny(path) {
		return true
	}
	return namesSecret(words.Split(t.Group)) || namesSecret(subjectOf(t))
}

// subjectOf returns the opening words of a summary, which say what the operation gives.
func subjectOf(t *tool.Tool) []string {
	const mostWords = 6
	opening := words.Split(t.Summary())
	if len(opening) > mostWords {
		return opening[:mostWords]
	}
	return opening
}

// signsIn reports whether a path is one that a browser visits on its way in or out.
func signsIn(segments []segment) bool {
	const steps vocabulary = "login logout signin signout sign_in sign_out authorize callback"
	return steps.has(strings.Join(ending(segments), "_"))
}

// dumpsInternals reports whether a path gives what the server holds, past the API's own rules of access.
func dumpsInternals(segments []segment) bool {
	const (
		debugging   vocabulary = "pprof debug heapdump"
		wholeCopies vocabulary = "dump backup snapshot"
		systemAreas vocabulary = "sys system admin internal storage"
	)
	path := fixedWords(segments)
	if debugging.hasAny(path) || wholeCopies.has(lastOf(ending(segments))) {
		return true
	}
	return systemAreas.hasAny(path) && lastOf(path) == "raw"
}

// isDeprecated reports whether the document marks an operation as deprecated, or says so in its text.
func isDeprecated(op *openapi.Operation) bool {
	if op.Deprecated {
		return true
	}
	text := strings.ToLower(op.Description())
	return strings.HasPrefix(text, "deprecated") || strings.Contains(text, ". deprecated:")
}

// A POST may be a read whose question is too large for a URL. These say how sure the draft is of that.
type certainty int

const (
	notARead certainty = iota
	perhapsARead
	surelyARead
)

// readsByPost judges a POST. It is surely a read only when its path and the document's own words for it agree,
// and none of those words names a change: POST /search may as well save a search.
func readsByPost(t *tool.Tool) certainty {
	const (
		searches  vocabulary = "filter search count paginate list find lookup"
		readVerbs vocabulary = "read get list describe fetch retrieve find filter search count paginate lookup " +
			"reads gets lists fetches retrieves finds filters searches counts returns"
		changes vocabulary = "create creates add adds new save saves set sets update updates delete deletes " +
			"remove removes replace replaces start starts submit submits apply applies and"
	)
	op := t.Operation
	id := words.Split(op.ID)
	summary := words.Split(t.Summary())
	if op.Method != http.MethodPost || changes.hasAny(id) || changes.has(firstOf(summary)) {
		return notARead
	}
	end := strings.Join(ending(segmentsOf(op)), "_")
	saysRead := readVerbs.has(firstOf(id)) || readVerbs.has(firstOf(summary))
	switch {
	case searches.has(end) && saysRead && !changes.hasAny(summary):
		return surelyARead
	case searches.has(end), readVerbs.has(firstOf(id)):
		return perhapsARead
	case end == "query":
		// A query can be in a language that writes, as SQL and GraphQL are, whatever the document calls it.
		return perhapsARead
	}
	return notARead
}
