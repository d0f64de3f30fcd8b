package redact

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strconv"
	"sync"
)

// A shape is a kind of token that its issuer made recognisable. See vocabulary/token-shapes.txt.
type shape struct {
	prefix      string
	shortest    int // bytes after the prefix
	alphabet    func(byte) bool
	isExact     bool // no token is longer
	isGenerated bool
	keepsPrefix bool
}

const (
	shortestShape = 15
	// jwtPrefix is `{"` in base64.
	jwtPrefix = "eyJ"
)

var shapes = sync.OnceValue(func() []shape {
	alphabets := map[string]func(byte) bool{
		"token":        isTokenByte,
		"alphanumeric": isAlphanumeric,
		"dotted":       isNameByte,
		"base64":       isBase64,
		"capitals":     func(b byte) bool { return isUpper(b) || isDigit(b) },
		"bearer":       func(b byte) bool { return isBase64(b) || b == '.' || b == '~' },
	}
	var found []shape
	for _, s := range readSections("token-shapes.txt") {
		shortest, err := strconv.Atoi(s.heading[1])
		if err != nil {
			panic(err)
		}
		for _, entry := range s.entries {
			found = append(found, shape{
				prefix:      entry,
				shortest:    shortest,
				alphabet:    alphabets[s.heading[0]],
				isExact:     slices.Contains(s.heading, "exact"),
				isGenerated: slices.Contains(s.heading, "generated"),
				keepsPrefix: slices.Contains(s.heading, "announces"),
			})
		}
	}
	return append(found, encodedPrivateKeys()...)
})

// encodedPrivateKeys are the shapes of PEM files that were encoded in base64 as a whole.
func encodedPrivateKeys() []shape {
	var found []shape
	for _, kind := range []string{"", "RSA ", "EC ", "OPENSSH "} {
		armor := pemBegin + kind + "PRIVATE KEY"
		wholeGroups := armor[:len(armor)-len(armor)%3]
		prefix := base64.StdEncoding.EncodeToString([]byte(wholeGroups))
		found = append(found, shape{prefix: prefix, shortest: 20, alphabet: isBase64})
	}
	return found
}

// isStem reports whether the prefix is long enough for the stemIndex.
func (s *shape) isStem() bool { return len(s.prefix) >= shortestStem }

// rarestPair returns the two bytes in the prefix that ordinary text has least often.
func (s *shape) rarestPair() (first, second byte) {
	best, highest := 1, -1
	for i := 1; i < len(s.prefix); i++ {
		if score := rarity(s.prefix[i-1]) + rarity(s.prefix[i]); score > highest {
			best, highest = i, score
		}
	}
	return s.prefix[best-1], s.prefix[best]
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

// findShapes tries the shapes at the start of each word.
func (s *scanner) findShapes() {
	text := s.text
	index := shapesByStart()
	for at := 0; at+shortestShape <= len(text); {
		end := at
		if candidates := index[bucket(text[at], text[at+1])]; candidates != nil {
			end = s.cutShape(at, candidates)
		}
		if end == at {
			end = skip(text, at, isAlphanumeric) + 1
		}
		at = end
	}
}

// shortShapes are those that the stemIndex cannot find.
var shortShapes = sync.OnceValue(func() []shape {
	return slices.DeleteFunc(slices.Clone(shapes()), func(known shape) bool { return known.isStem() })
})

// findShortShapes looks for each of their few prefixes, which costs less than trying every word.
func (s *scanner) findShortShapes() {
	text := s.text
	short := shortShapes()
	for _, known := range short {
		for at := indexFrom(text, 0, known.prefix); at < len(text); {
			end := at
			if !isAlphanumeric(byteAt(text, at-1)) {
				end = s.cutShape(at, short)
			}
			at = indexFrom(text, max(end, at+1), known.prefix)
		}
	}
}

// cutShape returns the end of the token at an offset, or that offset if there is none.
func (s *scanner) cutShape(at int, candidates []shape) int {
	text := s.text
	for i := range candidates {
		known := &candidates[i]
		if !startsAt(text, at, known.prefix) {
			continue
		}
		body := at + len(known.prefix)
		end := skip(text, body, known.alphabet)
		end = skipBack(text, body, end, func(b byte) bool { return b == '.' })
		isMatch := known.matches(text[body:end])
		if !isMatch && s.work.spend(end-body) { // A run that fails is read again from each word in it.
			continue
		}
		if known.keepsPrefix {
			at = body
		}
		s.work.addCut(at, end, byShape)
		return end
	}
	return at
}

func (s *shape) matches(body []byte) bool {
	const shortestJWTHeader = 10
	switch {
	case len(body) < s.shortest, isBlankToFill(body):
		return false
	case s.isExact && len(body) > s.shortest:
		return false
	case s.prefix == jwtPrefix:
		return bytes.IndexByte(body, '.') >= shortestJWTHeader && bytes.Count(body, []byte(".")) >= 2
	}
	return !s.isGenerated || isKeyMaterial(body)
}

// isBlankToFill reports whether a manual has put words such as HOOK_ID/HOOK_TOKEN, or a mask, in a token's place.
func isBlankToFill(body []byte) bool {
	isCapitals := all(body, func(b byte) bool { return isUpper(b) || isIn(b, "_/") })
	return isCapitals && contains(body, "_") || isMask(body)
}
