package secrecy

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/route"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// bareToken is the name that many APIs give both to credentials and to the ids of records.
const bareToken = "token"

// tokenIDs are the ids that a document names like tokens, as in /cards/{card_token}.
type tokenIDs struct {
	names []string // folded, and without bareToken
	// collections are the path segments that such an id follows, such as "cards".
	collections []string
}

func findTokenIDs(operations []*openapi.Operation) tokenIDs {
	var found tokenIDs
	for _, operation := range operations {
		previous := ""
		for _, segment := range segmentsOf(operation.Path) {
			name := words.Fold(segment)
			isToken := isPlaceholder(segment) && strings.HasSuffix(name, bareToken)
			if isToken && isRecordID(previous, segment) {
				found.collections = append(found.collections, previous)
				found.names = append(found.names, name)
			}
			previous = segment
		}
	}
	found.names = slices.DeleteFunc(found.names, func(name string) bool { return name == bareToken })
	slices.Sort(found.names)
	found.names = slices.Compact(found.names)
	return found
}

// isRecordID tells /cards/{card_token} from /password-reset/{token} and /users/{access_token}.
func isRecordID(collection, placeholder string) bool {
	if collection == "" || isPlaceholder(collection) {
		return false
	}
	isTokenStore := strings.HasSuffix(strings.TrimSuffix(words.Fold(collection), "s"), bareToken)
	return !isTokenStore && !redact.GrantsAccess(collection) && !redact.GrantsAccess(placeholder)
}

// of returns the keys that are ids in the replies of a route, and whether any other token that is a UUID is one too.
func (ids tokenIDs) of(path string) (names []string, uuidsToo bool) {
	if len(ids.collections) == 0 {
		return nil, false
	}
	literals := slices.DeleteFunc(segmentsOf(path), isPlaceholder)
	if len(literals) == 0 {
		return ids.names, false
	}
	last := literals[len(literals)-1]
	if slices.Contains(ids.collections, last) {
		return append(slices.Clone(ids.names), bareToken), true
	}
	issuesTokens := slices.ContainsFunc(literals, redact.GrantsAccess) || strings.Contains(words.Fold(last), bareToken)
	return ids.names, !issuesTokens
}

// routeNamesSecret reports whether a route says that it gives a secret, as /secrets/{name}
// and /secret/data/{path} do. A route such as /secrets/{name}/versions gives something else.
func routeNamesSecret(path string) bool {
	literals := slices.DeleteFunc(segmentsOf(path), isPlaceholder)
	for _, literal := range slices.Backward(literals) {
		if !redact.NamesContent(literal) {
			return redact.NamesSecretStore(literal)
		}
	}
	return false
}

func segmentsOf(template string) []string {
	path, _ := route.Split(template)
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

func isPlaceholder(segment string) bool {
	return strings.HasPrefix(segment, "{") || strings.HasPrefix(segment, ":")
}
