package redact

import (
	"bytes"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/words"
)

// A role is a set of things that a name says about its value.
type role uint64

// These roles say whether a value is a secret, and which values are not.
const (
	secret     role = 1 << iota
	possible        // a secret only if the value looks generated
	onlyInText      // possible, but in data such a name is more often that of an id
	total           // everything below goes, whatever its name or look
	implied         // total only because of the kind of an object, which source code can seem to have too
	plural          // may hold records that describe secrets
	listsNames      // may hold the names of secrets
	counted         // a number here is a count
	memorized       // people choose these, so any word or number can be one
	spaced          // several words can be one
	ambiguous       // in source code and prose, the name often means something else
	tradable        // may hold a ticker symbol
	header          // a secret as a header, but an ordinary word elsewhere
	scalarOnly      // an ordinary word when it holds an object or a list
	login           // a secret when it holds user:password, as it is or in base64
	bareToken       // "token" alone, which inside a paging object is a page token
	uuidIsID        // a UUID here is the id of a record
	complaint       // a sentence here says what is wrong with the secret
	label           // written as in a sentence: "Password"
	announcer       // a quoted value that follows in a sentence is a secret
	kept            // no secret, whatever stands around it
	spared          // the profile keeps it, so its text is not searched for names either

	// These roles are the parts that a name plays among its siblings.

	naming      // names the value beside it
	valued      // the value beside a name
	payload     // what an object of a secret kind holds
	kindKey     // says what kind of object this is
	typeKey     // says what type of value this is
	secrecyFlag // when true, the value beside it is a secret
	identifier
	descriptive // says something about a secret without giving it away
	schemaWord  // occurs only in the definition of a setting
	displayName
	location
	pointer    // under a secret's name, a path or a name here says where the secret is kept
	webKeyType // makes its object a key, as "kty" makes a JSON Web Key
	webKeyPart // the private part of one
	paging
	errorsKey
	headersKey
	packagesKey     // its members are named after packages
	columnsKey      // names the columns of the rows beside it, or holds what does
	rowsKey         // holds the rows of a table, or the cells of a row
	secretFieldsKey // lists the fields of a payload that are secret
	keysList        // lists the names in a store of secrets
	someKey         // ends in "key", and so may hold one
	secretsList     // a kind such as SecretList

	endsPath   // the last step of a path in the rules, so the names above it decide
	suspicious // the name's own text needs scanning
)

// passwordRole is for a value that only its place shows to be a password, as in `mysql -pVALUE`.
const passwordRole = secret | memorized

// rolesByName has the roles that a vocabulary file can give.
func rolesByName() map[string]role {
	return map[string]role{
		"ordinary": 0, "secret": secret, "possible": possible, "plural": plural, "listsNames": listsNames,
		"counted": counted, "memorized": memorized, "spaced": spaced, "ambiguous": ambiguous, "tradable": tradable,
		"header": header, "scalarOnly": scalarOnly, "login": login, "bareToken": bareToken, "announcer": announcer,
		"naming": naming, "valued": valued, "payload": payload, "kindKey": kindKey, "typeKey": typeKey,
		"secrecyFlag": secrecyFlag, "identifier": identifier, "descriptive": descriptive, "schemaWord": schemaWord,
		"displayName": displayName, "location": location, "webKeyType": webKeyType, "webKeyPart": webKeyPart,
		"paging": paging, "errorsKey": errorsKey, "headersKey": headersKey, "columnsKey": columnsKey,
		"keysList": keysList, "someKey": someKey, "packagesKey": packagesKey, "rowsKey": rowsKey,
		"secretFieldsKey": secretFieldsKey, "pointer": pointer,
	}
}

// has reports whether r has any of the roles.
func (r role) has(roles role) bool { return r&roles != 0 }

// ifSecret returns r if its value may be a secret, and otherwise no role.
func (r role) ifSecret() role {
	if r.has(secret | possible) {
		return r
	}
	return 0
}

// classify works out the roles of a name as it is written, which may be with escapes.
func classify(written []byte, rules *RuleSet) role {
	var found role
	if signsIn(written) != 0 {
		found = suspicious
		written = withoutEscapes(written)
	}
	name := string(written)
	parts := words.Split(name)
	if len(parts) == 0 {
		return found
	}
	folded := words.Fold(name)
	if pattern, ok := structureNames().find(folded, parts); ok {
		found |= pattern.role
	}
	found |= rules.roleOf(name)
	if found.has(total | kept) {
		return found
	}
	found |= builtInRole(name, folded, parts)
	if rules.uuidTokensAreIDs && found.has(bareToken|tradable) && !vocabulary().access.hasAny(parts) {
		found |= uuidIsID
	}
	return found
}

func builtInRole(name, folded string, parts []string) role {
	if name == "PASS" { // This is a verdict in the logs of tests.
		return 0
	}
	if isScopedType([]byte(name)) {
		return 0
	}
	if listed, ok := strings.CutSuffix(folded, "list"); ok {
		if r, _ := roleByEnding(listed, parts); r.has(secret) {
			return secretsList
		}
	}
	found, ok := roleByEnding(folded, parts)
	if !ok {
		return roleByInnerWord(name, parts)
	}
	if vocabulary().counting.hasAny(parts) {
		if found.has(plural) && found.has(tradable|bareToken) {
			return 0 // This is a number of tokens, such as max_tokens.
		}
		found |= counted
	}
	if name[0] == '/' { // A route is no secret's name, but a path in a store of settings can be.
		found |= scalarOnly
	}
	if found.has(secret) && isLabel(name) {
		found |= label
	}
	return found
}

// isScopedType tells the type Cloud::Users::AccessKey from the setting mysql::root_password.
func isScopedType(name []byte) bool {
	scope := bytes.LastIndex(name, []byte("::"))
	if scope < 0 {
		return false
	}
	last := name[scope+len("::"):]
	return isUpper(byteAt(last, 0)) && some(last, isLower)
}

// roleByEnding looks a name up, and then again without each ending that does not change its meaning.
func roleByEnding(folded string, parts []string) (role, bool) {
	for name := folded; name != ""; {
		if found, ok := lookUp(strings.TrimRight(name, "0123456789"), parts); ok {
			return found, true
		}
		ending, ok := vocabulary().endings.find(name, parts)
		if !ok {
			break
		}
		name = strings.TrimSuffix(name, ending.text)
	}
	return 0, false
}

// lookUp finds a name or its singular among the secret names.
func lookUp(name string, parts []string) (role, bool) {
	if pattern, ok := secretNames().find(name, parts); ok {
		return pattern.role, true
	}
	singular, isPlural := strings.CutSuffix(name, "s")
	if !isPlural {
		return 0, false
	}
	pattern, ok := secretNames().find(singular, parts)
	switch {
	case !ok, pattern.role.has(header) && !strings.HasSuffix(singular, "cookie"), pattern.role.has(scalarOnly):
		return 0, false // A list of "authorizations" or "auths" holds records.
	case pattern.role.has(tradable | bareToken):
		return pattern.role | plural | counted, true
	case pattern.role.has(secret):
		return pattern.role | plural, true
	}
	return pattern.role, true
}

// roleByInnerWord judges a name whose ending says nothing, such as DB_PASSWORD_EU or MAILER_KEY.
func roleByInnerWord(name string, parts []string) role {
	v := vocabulary()
	if len(parts) < 2 || v.facts.hasAny(parts) {
		return 0
	}
	isVariable := isVariableName([]byte(name))
	if isVariable && slices.Contains(parts, "password") {
		return possible | memorized
	}
	if v.inner.hasAny(parts) || isVariable && v.innerInVariables.hasAny(parts) {
		return possible
	}
	if parts[len(parts)-1] == "key" {
		return possible | onlyInText
	}
	return 0
}

// isLabel reports whether a name is capitalised as in a sentence, or has several words with spaces between.
func isLabel(name string) bool {
	isCapitalised := isUpper(name[0]) && all([]byte(name[1:]), isLower)
	return isCapitalised || strings.Contains(name, " ")
}

// isVariableName reports whether a name is written like an environment variable.
func isVariableName(name []byte) bool {
	return isUpper(byteAt(name, 0)) && all(name, func(b byte) bool { return isUpper(b) || isDigit(b) || b == '_' })
}

func withoutEscapes(name []byte) []byte {
	for _, e := range escapings() {
		if bytes.IndexByte(name, e.mark) >= 0 {
			name = e.decode(nil, name)
		}
	}
	return name
}

// GrantsAccess reports whether a name is about signing in or being let in, as "refresh_token" and "invitations" are.
func GrantsAccess(name string) bool {
	return vocabulary().access.hasAny(words.Split(name))
}

// NamesContent reports whether a name stands for what a record holds, as "data" and "value" do.
func NamesContent(name string) bool {
	pattern, _ := structureNames().find(words.Fold(name), words.Split(name))
	return pattern.role.has(payload)
}

// NamesSecretStore reports whether a segment of a route names a collection of secrets.
func NamesSecretStore(segment string) bool {
	parts := words.Split(segment)
	return len(parts) > 0 && vocabulary().stores[parts[len(parts)-1]]
}
