package redact

// A nameCache remembers the roles of names, since replies repeat them.
// Records repeat the order of their keys too, so it also remembers which names followed each.
type nameCache struct {
	rules  *RuleSet
	known  []knownName // the first is the empty name
	places map[string]int32
	last   int32
}

type knownName struct {
	text string
	role role
	// followers are the places of the last few names that came after this one, the latest first.
	followers [4]int32
	// isPlain says that JSON writes the name without escapes.
	isPlain bool
}

func newNameCache(rules *RuleSet) nameCache {
	return nameCache{rules: rules, known: []knownName{{isPlain: true}}, places: map[string]int32{"": 0}}
}

// longestName bounds what is remembered of a name. Its end says most about it.
const longestName = 256

func (c *nameCache) role(name []byte) role {
	if len(name) > longestName {
		return c.role(name[len(name)-longestName:]) | suspicious
	}
	place := c.placeOf(name)
	return c.known[place].role
}

// placeOf returns where a name stands among the known ones, and adds it if it is new.
func (c *nameCache) placeOf(name []byte) int32 {
	const mostKnown = 8192
	place, ok := c.places[string(name)]
	if !ok {
		if len(c.known) >= mostKnown {
			*c = newNameCache(c.rules)
		}
		text := string(name)
		place = int32(len(c.known))
		c.places[text] = place
		c.known = append(c.known, knownName{
			text:    text,
			role:    classify(name, c.rules),
			isPlain: plainEnd(name, 0) == len(name),
		})
	}
	return place
}

// expectedKey returns the key that a JSON text begins with, up to its
// closing quote, if that key has followed the last one before. Otherwise it returns nil.
func (c *nameCache) expectedKey(text []byte) *knownName {
	for _, place := range &c.known[c.last].followers {
		name := &c.known[place]
		if byteAt(text, len(name.text)) == '"' && startsAt(text, 0, name.text) {
			c.last = place
			return name
		}
	}
	return nil
}

// roleOfKey returns the role of a JSON key that was not expected, and expects it next time.
func (c *nameCache) roleOfKey(name []byte) role {
	if len(name) > longestName {
		return c.role(name)
	}
	place := c.placeOf(name)
	if c.known[place].isPlain {
		followers := c.known[c.last].followers[:]
		copy(followers[1:], followers)
		followers[0] = place
	}
	c.last = place
	return c.known[place].role
}
