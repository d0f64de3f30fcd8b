package redact

import (
	"bytes"
	"encoding/base64"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

// isSecret judges a value that stands under a secret key.
func isSecret(value []byte, key role, written kind) bool {
	value = bytes.TrimSpace(value)
	switch {
	case len(value) == 0, string(value) == Marker, isReference(value):
		return false
	case key&total != 0:
		return written == quoted || !isOneOf(value, "true", "false", "null")
	case key&login != 0:
		return isLogin(value) || isRandom(value)
	case isNumber(value) && (written != quoted || key&(counted|namesList) != 0):
		return isSecretNumber(value, key, written)
	case isOneOf(value, "true", "false", "null", "none", "nil", "~", "yes", "no", "on", "off", "enabled", "disabled", "read", "write", "required", "optional", "inherit"):
		return false
	case len(bytes.Trim(value, "*•")) == 0, startsAt(value, 0, "http") && picture().Match(value):
		return false
	case key&complaint != 0 && bytes.IndexByte(value, ' ') > 0:
		return false
	case key&header != 0 && key&plural == 0 && objectID().Match(value):
		return false
	}
	return written != bare || !isCode(value)
}

func isLogin(value []byte) bool {
	pair, err := base64.StdEncoding.AppendDecode(nil, value)
	return err == nil && utf8.Valid(pair) && bytes.IndexByte(pair, ':') > 0
}

func isSecretNumber(value []byte, key role, written kind) bool {
	const shortestCode = 4
	switch {
	case key&counted != 0:
		return false
	case key&memorized != 0 && key&plural == 0:
		return len(value) > 1 // 0 and 1 are flags
	case written == bare && key&(plural|header) == 0 && len(value) > 1 && bytes.IndexByte(value, '.') < 0:
		return true // text does not tell a number from a string
	}
	return len(value) >= shortestCode && bytes.IndexByte(value, '.') < 0
}

func isNumber(value []byte) bool {
	const longestDigits = 40
	value = bytes.TrimPrefix(value, []byte("-"))
	return len(value) > 0 && len(value) < longestDigits && (numberEnd(value, 0) == len(value) || skip(value, 0, isDigit) == len(value))
}

// isReference reports whether a value only says where a secret is kept.
func isReference(value []byte) bool {
	const longestReference = 300
	return len(value) < longestReference && bytes.ContainsAny(value, "${%<:") && reference().Match(value)
}

// isCode reports whether an unquoted value is a type or an expression in source code.
func isCode(value []byte) bool {
	const longestLook = 200
	return bytes.ContainsAny(value, "(.,;`|= ") && expression().Match(value[:min(len(value), longestLook)]) ||
		isOneOf(value, "string", "str", "boolean", "undefined", "await", "new")
}

var (
	reference = pattern(`^((?i:bearer|basic|token) )?(\$\{[\w.:/]+\}|\$?\{\{[\w\s.|$-]+\}\}|\$\([A-Z_][A-Z0-9_]*\)|\$[A-Z]+(_[A-Z]+)+|\$(TOKEN|PASSWORD|SECRET)|%[A-Z_]{3,}%|<[A-Za-z _-]+>|arn:aws[\w:/+=.@-]+|op://[\w/ .-]+)$`)
	picture   = pattern(`^https?://[\w./-]+\.(png|svg|gif|jpe?g)(\?v\d+)?$`)
	// Some APIs have objects named authorization, and refer to them by id.
	objectID   = pattern(`^([a-z]{2,5}_[A-Za-z0-9]+|[a-z]+)$`)
	expression = pattern(`^(` +
		`(true|false|null|undefined|string|boolean)([,;\x60]| [|=])|` + // a flag or a type
		`(new |await )?([A-Za-z_]+\.)*[A-Za-z_]{3,}\(([A-Za-z_, .]*\)[,;]?$|["']|$|function)|` + // a call
		`[A-Za-z_]+(\.\w+)+\([A-Za-z_]|` + // a method call
		`[a-z]+(\.[A-Za-z]+|[A-Z][a-z]{2,})+[,;]$|` + // a variable in a list or statement
		`(process\.env|os\.environ|self|this|config|settings|secrets|var)(\.[A-Za-z_.]+|\[["'][A-Z_]+["']\])[,;]?$)`)
	secretName = pattern(`^([A-Z]+|[A-Z][A-Z0-9]*(_[A-Z0-9]+)+|[a-z]+([_./-][a-z]+)+|[a-z]+([A-Z][a-z]{2,})+)$`)
	publicKey  = pattern(`^(ssh-(rsa|dss|ed25519)|ecdsa-sha2-\w+) AAAA[\w+/=]+( [\w@.-]+)?$`)
	plainName  = pattern(`^[A-Za-z_./-]{1,24}$`)
)

func pattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

// isRandom reports whether a value reads like generated key material, not like words.
func isRandom(value []byte) bool {
	const shortest, fewestChanges = 16, 4
	if len(value) < shortest {
		return false
	}
	changes := 0
	for i, b := range value {
		if !isBase64(b) && b != '.' && b != '~' {
			return false
		}
		if i == 0 {
			continue
		}
		previous := value[i-1]
		// A capital counts only when no word follows it.
		capital := isUpper(b) && isLower(previous) && (i+2 >= len(value) || !isLower(value[i+1]) || !isLower(value[i+2]))
		if capital || isDigit(b) && isLetter(previous) || isLetter(b) && isDigit(previous) {
			changes++
		}
	}
	const longRun = 32
	return changes >= fewestChanges || len(value) >= longRun && skip(value, 0, isAlphanumeric) == len(value)
}

func isOneOf(value []byte, words ...string) bool {
	for _, word := range words {
		if len(value) == len(word) && strings.EqualFold(string(value), word) {
			return true
		}
	}
	return false
}
