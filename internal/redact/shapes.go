package redact

import (
	"bytes"
	"encoding/base64"
	"strings"
	"sync"
)

// A shape is a kind of token that its issuer made recognisable.
type shape struct {
	prefix   string
	shortest int // bytes after the prefix
	alphabet func(byte) bool
	// Some prefixes also begin ordinary names, so what follows has to look generated.
	random bool
	// keepsPrefix is for a prefix that only announces the token.
	keepsPrefix bool
}

const shortestShape = 15

var shapes = sync.OnceValue(func() []shape {
	var all []shape
	add := func(like shape, prefixes string) {
		for prefix := range strings.SplitSeq(prefixes, ",") {
			like.prefix = prefix
			all = append(all, like)
		}
	}
	isDotted := func(b byte) bool { return isBase64(b) || b == '.' || b == '~' }
	add(shape{shortest: 20, alphabet: isTokenByte}, "ghp_,gho_,ghu_,ghs_,ghr_,github_pat_,glpat-,glrt-,gldt-,glptt-,sk-ant-,sk-proj-,"+
		"shpat_,shpss_,shpca_,dop_v1_,doo_v1_,pypi-AgE,GOCSPX-,lin_api_,dckr_pat_,glsa_,AGE-SECRET-KEY-")
	add(shape{shortest: 10, alphabet: isTokenByte}, "sk_live_,sk_test_,rk_live_,rk_test_,whsec_,xoxb-,xoxp-,xoxa-,xoxr-,xoxs-,xapp-1-")
	add(shape{shortest: 30, alphabet: isAlphanumeric}, "npm_,hf_,gsk_,sk-")
	add(shape{shortest: 30, alphabet: isTokenByte, random: true}, "sk-")
	add(shape{shortest: 35, alphabet: isTokenByte}, "AIza")
	add(shape{shortest: 16, alphabet: func(b byte) bool { return isUpper(b) || isDigit(b) }}, "AKIA,ASIA")
	add(shape{shortest: 20, alphabet: isKeyByte, random: true}, "SG.,hvs.,ya29.")
	add(shape{shortest: 20, alphabet: isKeyByte}, jwtPrefix)
	add(shape{shortest: 16, alphabet: isDotted, random: true, keepsPrefix: true}, "Bearer ,bearer ,Basic ")
	add(shape{shortest: 20, alphabet: isBase64, keepsPrefix: true}, "hooks.slack.com/services/,discord.com/api/webhooks/")
	for _, label := range []string{"", "RSA ", "EC ", "OPENSSH "} {
		armor := "-----BEGIN " + label + "PRIVATE KEY"
		add(shape{shortest: 20, alphabet: isBase64}, base64.StdEncoding.EncodeToString([]byte(armor[:len(armor)/3*3])))
	}
	return all
})

// jwtPrefix is `{"` in base64, which also begins many page cursors.
const jwtPrefix = "eyJ"

// sign returns the pair of bytes in the prefix that ordinary text has least often.
func (s shape) sign() (first, second byte) {
	best := -1
	for i := 1; i < len(s.prefix); i++ {
		if score := rarity(s.prefix[i-1]) + rarity(s.prefix[i]); score > best {
			best, first, second = score, s.prefix[i-1], s.prefix[i]
		}
	}
	return first, second
}

// shapesByStart sorts the shapes into buckets by their first two bytes.
var shapesByStart = sync.OnceValue(func() *[256][]shape {
	index := new([256][]shape)
	for _, known := range shapes() {
		at := bucket(known.prefix[0], known.prefix[1])
		index[at] = append(index[at], known)
	}
	return index
})

func bucket(first, second byte) byte { return first*31 + second }

func (c *cleaner) findShapes(text []byte) {
	// A run that fails is looked at again from each word in it, so looks are kept short.
	const longestLook = 2048
	index := shapesByStart()
	misses := 0
	for at := 0; at+shortestShape <= len(text); at++ {
		candidates := index[bucket(text[at], text[at+1])]
		for i := range candidates {
			known := &candidates[i]
			if !startsAt(text, at, known.prefix) {
				continue
			}
			body := at + len(known.prefix)
			end := skip(text, body, known.alphabet)
			end = skipBack(text, body, end, func(b byte) bool { return b == '.' })
			if known.matches(text[body:end]) {
				if known.keepsPrefix {
					at = body
				}
				c.cut(at, end)
				at = end - 1
				break
			}
			if misses += end - body; misses > 4*len(text)+longestLook {
				c.cut(at, len(text))
				return
			}
		}
		at = skip(text, at, isAlphanumeric)
	}
}

func (s shape) matches(body []byte) bool {
	switch {
	case len(body) < s.shortest:
		return false
	case s.prefix == jwtPrefix:
		header, _, _ := bytes.Cut(body, []byte("."))
		return len(header) >= 10 && bytes.Count(body, []byte(".")) >= 2
	}
	return !s.random || isRandom(body)
}

// findPrivateKeys cuts PEM and PGP private keys, whole or truncated.
func (c *cleaner) findPrivateKeys(text []byte) {
	const begin, longestLabel = "-----BEGIN ", 40
	for from := 0; ; {
		i := bytes.Index(text[from:], []byte(begin))
		if i < 0 {
			return
		}
		at := from + i
		from = at + len(begin)
		label, _, closed := bytes.Cut(text[from:min(len(text), from+longestLabel)], []byte("-----"))
		if !closed || !bytes.Contains(label, []byte("PRIVATE KEY")) {
			continue
		}
		body := from + len(label) + len("-----")
		// Stopping at a quote or a tag spares the text around a key that has no last line.
		end := skip(text, body, func(b byte) bool { return b != '"' && b != '<' && b != '`' && b != '-' })
		for byteAt(text, end) == '-' && !startsAt(text, end, "-----") {
			end = skip(text, end+1, func(b byte) bool { return b != '"' && b != '<' && b != '`' && b != '-' })
		}
		if last := "-----END " + string(label) + "-----"; startsAt(text, end, last) {
			end += len(last)
		} else {
			end = skipBack(text, body, end, func(b byte) bool { return b == '\\' || isSpace(b) })
		}
		if end > body {
			c.cut(at, end)
		}
		from = end
	}
}

// findURLPasswords cuts the password in scheme://user:password@host.
func (c *cleaner) findURLPasswords(text []byte) {
	for from := 0; ; {
		i := bytes.Index(text[from:], []byte("://"))
		if i < 0 {
			return
		}
		start := from + i + len("://")
		from = skip(text, start, func(b byte) bool { return !endsURL(b) && b != '/' && b != '?' && b != '#' })
		colon := bytes.IndexByte(text[start:from], ':')
		at := bytes.LastIndexByte(text[start:from], '@')
		if at < 0 && colon >= 0 && !isPort(text[start:from]) {
			// People leave "/", "?" and "#" in passwords unescaped.
			rest := skip(text, from, func(b byte) bool { return !endsURL(b) && b != '@' && b != ':' })
			if byteAt(text, rest) == '@' {
				at = rest - start
			}
		}
		switch {
		case at < 0:
		case colon >= 0 && colon < at && !startsAt(text, start, Marker+"@"):
			if password := text[start+colon+1 : start+at]; isSecret(password, secret|total, quoted) && len(bytes.Trim(password, "*")) > 0 {
				c.cut(start+colon+1, start+at)
			}
		case isRandom(text[start : start+at]): // a token in the place of the user
			c.cut(start, start+at)
		}
	}
}

// findDSNPasswords cuts the password in MySQL's user:password@tcp(host), which has no scheme.
func (c *cleaner) findDSNPasswords(text []byte) {
	if bytes.IndexByte(text, '(') < 0 {
		return
	}
	for floor, at := 0, indexFrom(text, 0, "@"); at < len(text); at = indexFrom(text, at+1, "@") {
		if !startsAt(text, at, "@tcp(") && !startsAt(text, at, "@unix(") {
			continue
		}
		login := skipBack(text, floor, at, func(b byte) bool { return !endsURL(b) })
		if scheme := indexFrom(text[:at], login, "://"); scheme < at {
			login = scheme + len("://")
		}
		if password := indexFrom(text[:at], login, ":") + 1; password < at && !startsAt(text, login, Marker) && isSecret(text[password:at], secret, quoted) {
			c.cut(password, at)
		}
		floor = at
	}
}

func endsURL(b byte) bool { return isSpace(b) || b == '"' || b == '<' || b == '>' }

func isPort(authority []byte) bool {
	port := authority[bytes.LastIndexByte(authority, ':')+1:]
	return authority[0] == '[' || skip(port, 0, isDigit) == len(port) || port[0] == '$' || port[0] == '{'
}
