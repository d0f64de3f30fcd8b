package redact

import (
	"bytes"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/words"
)

// A role is what a key says about its value.
type role uint32

const (
	secret    role = 1 << iota
	total          // everything below goes, whatever its key
	plural         // may hold records that describe secrets
	namesList      // may hold the names of secrets
	counted        // a number here is a count
	memorized      // people choose these, so any word or number can be one
	header         // a secret as a header, but an ordinary word elsewhere
	loose          // an ordinary word when it holds an object or a list
	login          // a secret only when it holds a user and password in base64
	bareToken      // "token" alone, which inside paging is a page token
	complaint      // a sentence here says what is wrong with the secret
	kept

	naming      // names the value beside it
	valued      // the value beside a name
	payload     // what an object of a secret kind holds
	kindKey     // says what kind of object this is
	typeKey     // says what type of value this is
	secrecyFlag // when true, the value beside it is a secret
	identifier
	descriptive // says something about a secret without giving it away
	schemaWord  // occurs only in a definition
	nameKey
	pathKey
	webKeyType // makes its object a JSON Web Key
	webKeyPart // the private part of one
	paging
	errorsKey
	headersKey
	someKey     // ends in "key", and so may hold one
	secretsList // a kind such as SecretList

	suspect // the key's own text needs scanning
)

// keyRoles remembers roles, since replies repeat their keys.
type keyRoles struct {
	configured map[string]role
	known      map[string]*knownKey
	last       *knownKey
}

type knownKey struct {
	name string
	role role
	next *knownKey // came after this key last time; records repeat their order too
}

func newKeyRoles(configured map[string]role) keyRoles {
	return keyRoles{configured, map[string]*knownKey{}, &knownKey{}}
}

func (k *keyRoles) role(key []byte) role {
	const longestKey, mostKnown = 256, 8192
	if len(key) > longestKey {
		return k.role(key[len(key)-longestKey:]) | suspect
	}
	found := k.last.next
	if found == nil || found.name != string(key) {
		found = k.known[string(key)]
	}
	if found == nil {
		if len(k.known) >= mostKnown {
			*k = newKeyRoles(k.configured)
		}
		found = &knownKey{name: string(key), role: k.classify(key)}
		k.known[found.name] = found
	}
	k.last.next, k.last = found, found
	return found.role
}

func (k *keyRoles) classify(key []byte) role {
	var found role
	if signsIn(key) != 0 {
		found = suspect
		for _, escaping := range escapings() {
			if bytes.IndexByte(key, escaping.mark) >= 0 {
				key = escaping.decode(nil, key)
			}
		}
	}
	name := string(key)
	if name == "PASS" { // a verdict in test logs
		return found
	}
	parts := words.Split(name)
	if len(parts) == 0 {
		return found
	}
	folded := words.Fold(name)
	found |= structuralRole(folded, parts)
	if configured, ok := k.configured[folded]; ok {
		return found | configured
	}
	// In "user[password]", "db.password" and "ns:password" the last name is the key.
	if at := strings.LastIndexAny(name, "[.:/"); at >= 0 {
		if configured, ok := k.configured[words.Fold(name[at:])]; ok {
			return found | configured
		}
	}
	if list, ok := strings.CutSuffix(folded, "list"); ok && secretRole(list, parts)&secret != 0 {
		return found | secretsList
	}
	return found | secretRole(folded, parts)
}

// secretRole judges a key by its last word. It compares endings, so that keys in
// one letter case, such as "apikey", need no word boundaries.
func secretRole(folded string, parts []string) role {
	name := strings.TrimRight(folded, "0123456789")
	if trimmed, ok := cutEnding(folded, "base64", "b64", "sha1", "sha256", "md5"); ok {
		name = trimmed
	}
	switch {
	case endsIn(name, "emailverificationexpires", "passwordresetexpires", "lastloginip"):
		return secret | total
	case endsIn(name, "urlencrypted", "uriencrypted", "dsnencrypted"):
		// Nobody encrypts an address unless there is a password in it.
		return secret
	case endsIn(name, "secretsettings", "secretconfig", "secretdata", "secretenv", "secretvariables", "secretvalues"):
		return secret | plural | namesList
	case endsIn(name, "connectionstring", "secretstring", "secretbinary", "secretkeybase", "clientkeydata", "privatekeydata", "dockerconfigjson"):
		return secret
	}
	for trimmed := true; trimmed; {
		name, trimmed = cutEnding(name, "hash", "hashes", "hashed", "encrypted", "digest", "value", "plaintext", "pem", "confirmation")
	}
	found := secret
	if singular, ok := strings.CutSuffix(name, "s"); ok && !strings.HasSuffix(name, "ss") {
		name, found = singular, secret|plural
	}
	if hasCountingWord(parts) {
		found |= counted
	}
	switch {
	case strings.HasSuffix(name, "token"):
		return tokenRole(strings.TrimSuffix(name, "token"), found, parts)
	case strings.HasSuffix(name, "secret") && found&plural != 0:
		return found | namesList
	case endsIn(name, "password", "passwd", "passphrase", "passcode"), endsInWord(name, parts, "otp", "totp", "pwd"):
		return found | memorized
	case endsIn(name, "secret", "credential", "connectionstring", "backupcode", "recoverycode", "seedphrase", "recoveryphrase"),
		strings.HasSuffix(name, "pass") && endsIn(strings.TrimSuffix(name, "pass"),
			"db", "database", "sql", "redis", "smtp", "mail", "ftp", "proxy", "auth", "user", "admin", "root"),
		endsInWord(name, parts, "jwt", "salt"):
		return found
	case endsIn(name, "sshsigningkey", "commitsigningkey", "gpgsigningkey", "publicsigningkey"):
		return 0 // the public half
	case strings.HasSuffix(name, "key") && endsIn(strings.TrimSuffix(name, "key"),
		"api", "access", "private", "secret", "encrypted", "encryption", "signing", "master", "auth", "account", "shared", "subscription"):
		return found
	case folded == "pass":
		return found | loose | counted
	case folded == "auth":
		return found | loose | login
	case name == "cookie", endsIn(name, "setcookie", "httpcookie"),
		folded == "authorization", endsIn(name, "proxyauthorization", "httpauthorization", "xauthorization", "authorizationheader", "authheader"):
		return found | header
	}
	return 0
}

func tokenRole(before string, found role, parts []string) role {
	switch {
	case endsIn(before, "page", "paging", "pagination", "cursor", "continuation", "continue", "next", "nextsync", "idempotency"),
		endsInWord(before, parts, "sync", "prev", "previous", "resume", "resumption", "delta", "skip", "scroll", "forward", "backward",
			"marker", "offset", "start", "starting", "after", "before", "bos", "eos", "pad", "unk", "stop"):
		return paging
	case found&plural != 0 && found&counted != 0:
		return 0
	case found&plural != 0:
		return found | counted
	case before == "":
		return found | bareToken
	}
	return found
}

func hasCountingWord(parts []string) bool {
	return slices.ContainsFunc(parts, func(word string) bool {
		switch word {
		case "max", "min", "total", "num", "count", "per", "input", "output", "prompt", "completion", "context",
			"reasoning", "remaining", "limit", "ratelimit":
			return true
		}
		return false
	})
}

// structuralRole gives the part that a key plays among its siblings.
func structuralRole(folded string, parts []string) role {
	switch folded {
	case "name", "secretname", "displayname", "label":
		return naming | descriptive | nameKey
	case "key":
		return naming | payload
	case "path":
		return naming | descriptive | pathKey
	case "field", "param", "parameter", "header", "variable", "setting", "property", "option", "loc":
		return naming
	case "value", "values", "val", "content":
		return valued | payload
	case "data", "stringdata", "binarydata", "plaintext", "text", "code":
		return payload
	case "default", "current", "const":
		return valued
	case "kty":
		return webKeyType
	case "d", "p", "q", "dp", "dq", "qi", "k":
		return webKeyPart
	case "at": // alone it can be short for access token
		return 0
	case "kind":
		return kindKey | descriptive
	case "type":
		return typeKey | descriptive
	case "secret", "issecret", "xsecret", "sensitive", "issensitive", "secured", "masked":
		return secrecyFlag
	case "ref", "oneof", "anyof", "allof", "minlength", "maxlength", "writeonly":
		return schemaWord | descriptive
	case "title", "description", "format", "pattern", "enum", "required", "placeholder", "example", "examples", "widget", "envvar",
		"namespace", "metadata", "apiversion", "status", "state", "scope", "scopes", "permissions", "visibility", "provider",
		"audience", "mode", "defaultmode", "tokentype", "expires", "expiresin", "expiry", "expiration", "expirationseconds",
		"created", "updated", "count", "totalcount", "xmlns", "secretkeyref", "secretref", "valuefrom":
		return descriptive
	case "pagination", "paging", "page", "pageinfo", "cursor", "next", "nextpage", "continuation":
		return paging
	case "errors", "fielderrors", "validationerrors":
		return errorsKey
	}
	switch parts[len(parts)-1] {
	case "name":
		return naming
	case "key":
		if endsIn(folded, "publickey", "pubkey", "idempotencykey") {
			return naming
		}
		return naming | someKey
	case "value":
		return valued
	case "id", "uid", "uuid", "guid":
		return identifier
	case "at":
		return descriptive
	case "cursor":
		return paging
	case "headers":
		return headersKey
	}
	return 0
}

func cutEnding(name string, endings ...string) (string, bool) {
	for _, ending := range endings {
		if before, ok := strings.CutSuffix(name, ending); ok {
			return before, true
		}
	}
	return name, false
}

func endsIn(name string, endings ...string) bool {
	_, ok := cutEnding(name, endings...)
	return ok
}

// endsInWord is endsIn for endings that must begin a word: "basalt" is no salt.
func endsInWord(name string, parts []string, endings ...string) bool {
	before, ok := cutEnding(name, endings...)
	length := len(before)
	for _, part := range parts {
		if length <= 0 {
			break
		}
		length -= len(part)
	}
	return ok && length == 0
}
