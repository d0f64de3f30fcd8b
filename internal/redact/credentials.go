package redact

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
)

// credentials are our own secrets, in the forms that an API may echo.
// Escaped echoes need no form, because text is also scanned without its escapes.
type credentials struct {
	forms []form
}

type form struct {
	text   []byte
	rarest int // the offset of the byte to look for first
	// isBase64 says that the text is part of a longer string, which may be broken into lines anywhere.
	isBase64 bool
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
	if scheme, rest, ok := strings.Cut(value, " "); ok && vocabulary().schemes.has([]byte(scheme)) {
		value = strings.TrimSpace(rest)
		pair, err := base64.StdEncoding.DecodeString(value)
		if err == nil && strings.EqualFold(scheme, "basic") {
			_, password, _ := strings.Cut(string(pair), ":")
			c.add(password)
		}
	}
	plain := []byte(value)
	c.addForm(plain, false)
	c.addForm(bytes.ReplaceAll(plain, []byte(" "), []byte("+")), false)
	if strings.Contains(value, `\`) { // It may be echoed into JSON without escaping.
		c.addForm(backslashes().decode(nil, plain), false)
	}
	if len(plain) >= shortestInsideWord {
		c.addEncodedForms(plain)
	}
}

func (c *credentials) addEncodedForms(plain []byte) {
	inHex := hex.AppendEncode(nil, plain)
	c.addForm(inHex, false)
	c.addForm(bytes.ToUpper(inHex), false)
	// Base64 writes a value in three ways, depending on how many bytes come before it.
	const bitsPerDigit = 6
	for before := range 3 {
		padded := append(make([]byte, before), plain...)
		// The digits at either end also have bits of the neighbours, and are left out.
		first := (before*8 + bitsPerDigit - 1) / bitsPerDigit
		end := len(padded) * 8 / bitsPerDigit
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			c.addForm(encoding.AppendEncode(nil, padded)[first:end], true)
		}
	}
}

func (c *credentials) addForm(text []byte, isBase64 bool) {
	isKnown := slices.ContainsFunc(c.forms, func(f form) bool { return bytes.Equal(f.text, text) })
	if len(text) > 0 && !isKnown {
		c.forms = append(c.forms, form{text: text, rarest: rarestByte(text), isBase64: isBase64})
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

// cutOwn cuts each of our credentials in text.
func (w *workspace) cutOwn(text []byte) {
	for i := range w.own.forms {
		f := &w.own.forms[i]
		for found, ok := f.next(text, 0); ok; found, ok = f.next(text, found.end) {
			if f.isBase64 {
				w.cutLines(text, found.at, found.end, byValue)
			} else {
				w.addCut(found.at, found.end, byValue)
			}
		}
	}
}

func (c credentials) in(text []byte) bool {
	for i := range c.forms {
		if _, ok := c.forms[i].next(text, 0); ok {
			return true
		}
	}
	return false
}

// next finds the first echo of the form from an offset on.
func (f *form) next(text []byte, from int) (span, bool) {
	for anchor := from + f.rarest; anchor < len(text); anchor++ {
		i := bytes.IndexByte(text[anchor:], f.text[f.rarest])
		if i < 0 {
			break
		}
		anchor += i
		if f.isBase64 {
			if found, ok := f.matchWrapped(text, from, anchor); ok {
				return found, true
			}
			continue
		}
		at := anchor - f.rarest
		end := at + len(f.text)
		if !bytes.HasPrefix(text[at:], f.text) {
			continue
		}
		isWholeWord := !isAlphanumeric(byteAt(text, at-1)) && !isAlphanumeric(byteAt(text, end))
		if len(f.text) >= shortestInsideWord || isWholeWord {
			return span{at, end}, true
		}
	}
	return span{}, false
}

// matchWrapped compares base64 outwards from its rarest byte, passing over line breaks and
// their indentation. What it finds includes the digits around the echo on the same lines.
func (f *form) matchWrapped(text []byte, floor, anchor int) (span, bool) {
	end := anchor + 1
	for _, b := range f.text[f.rarest+1:] {
		end = skip(text, end, isSpace)
		if byteAt(text, end) != b {
			return span{}, false
		}
		end++
	}
	at := anchor
	for _, b := range slices.Backward(f.text[:f.rarest]) {
		at = skipBack(text, floor, at, isSpace) - 1
		if at < floor || text[at] != b {
			return span{}, false
		}
	}
	at = skipBack(text, floor, at, func(b byte) bool { return isAlphanumeric(b) || b == '+' })
	return span{at, skip(text, end, isBase64)}, true
}

// inBinary also looks for UTF-16, and passes over values that random bytes would match.
func (c credentials) inBinary(data []byte) bool {
	const shortest = 4
	for i := range c.forms {
		f := &c.forms[i]
		if len(f.text) < shortest {
			continue
		}
		if f.isBase64 {
			if _, ok := f.next(data, 0); ok {
				return true
			}
			continue
		}
		wide := bytes.Join(bytes.Split(f.text, nil), []byte{0})
		if bytes.Contains(data, f.text) || bytes.Contains(data, wide) {
			return true
		}
	}
	return false
}
