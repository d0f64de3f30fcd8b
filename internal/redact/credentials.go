package redact

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
)

// credentials are our own secrets, in the forms that an API may echo.
// Escaped echoes need no form: text is also scanned without its escapes.
type credentials struct {
	forms []form
}

type form struct {
	text    []byte
	rarest  int  // the offset of the byte to look for first
	encoded bool // part of a longer base64 string
}

// A credential shorter than this is a secret only as a whole word: "1" is in any reply.
const shortestInsideWord = 6

func (c credentials) with(values []string) credentials {
	c.forms = slices.Clip(c.forms)
	for _, value := range values {
		c.add(value)
	}
	return c
}

func (c *credentials) add(value string) {
	value = strings.ToValidUTF8(strings.TrimSpace(value), "\uFFFD")
	// Given a whole header, the part after the scheme is the secret.
	if scheme, rest, ok := strings.Cut(value, " "); ok && isOneOf([]byte(scheme), "bearer", "basic", "token") {
		value = strings.TrimSpace(rest)
		if pair, err := base64.StdEncoding.DecodeString(value); err == nil && strings.EqualFold(scheme, "basic") {
			_, password, _ := strings.Cut(string(pair), ":")
			c.add(password)
		}
	}
	plain := []byte(value)
	c.addForm(plain, false)
	c.addForm(bytes.ReplaceAll(plain, []byte(" "), []byte("+")), false)
	if strings.Contains(value, `\`) { // echoed into JSON without escaping
		c.addForm(backslashes().decode(nil, plain), false)
	}
	if len(plain) < shortestInsideWord {
		return
	}
	// Base64 writes a value in three ways, depending on how many bytes come before it.
	padded := append([]byte{0, 0}, plain...)
	for before := range 3 {
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			encoded := encoding.AppendEncode(nil, padded[2-before:])
			c.addForm(encoded[(before*8+5)/6:(before+len(plain))*8/6], true)
		}
	}
}

func (c *credentials) addForm(text []byte, encoded bool) {
	if len(text) > 0 && !slices.ContainsFunc(c.forms, func(f form) bool { return bytes.Equal(f.text, text) }) {
		c.forms = append(c.forms, form{text, rarestByte(text), encoded})
	}
}

func rarestByte(text []byte) int {
	best, highest := 0, 0
	for i, b := range text {
		if score := rarity(b); score > highest {
			best, highest = i, score
		}
	}
	return best
}

// find appends a cut for each credential in text.
func (c credentials) find(cuts []cut, text []byte) []cut {
	for _, f := range c.forms {
		for from, floor := 0, 0; len(text)-from >= len(f.text); {
			i := bytes.IndexByte(text[from+f.rarest:], f.text[f.rarest])
			if i < 0 {
				break
			}
			at, end := from+i, from+i+len(f.text)
			if !bytes.HasPrefix(text[at:], f.text) {
				from = at + 1
				continue
			}
			if f.encoded {
				at = skipBack(text, floor, at, func(b byte) bool { return isAlphanumeric(b) || b == '+' })
				end = skip(text, end, isBase64)
			}
			if len(f.text) >= shortestInsideWord || !isAlphanumeric(byteAt(text, at-1)) && !isAlphanumeric(byteAt(text, end)) {
				cuts = append(cuts, cut{at: at, end: end})
			}
			from, floor = end, end
		}
	}
	return cuts
}

func (c credentials) in(text []byte) bool {
	return len(c.find(nil, text)) > 0
}

// inBinary also looks for UTF-16, and passes over values that random bytes would match.
func (c credentials) inBinary(data []byte) bool {
	const shortest = 4
	return slices.ContainsFunc(c.forms, func(f form) bool {
		if len(f.text) < shortest {
			return false
		}
		return bytes.Contains(data, f.text) || !f.encoded && bytes.Contains(data, bytes.Join(bytes.Split(f.text, nil), []byte{0}))
	})
}
