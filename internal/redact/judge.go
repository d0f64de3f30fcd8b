package redact

import "bytes"

// A judge applies the rules for keys and documents to an outline.
type judge struct {
	*outline
	*cleaner
}

// A setting is what a value's surroundings say about it.
type setting struct {
	seal   role // the secret key that the value stands under, or 0
	record bool // the value, or each of its items, is an object of a secret kind
	hint   Hint
}

// facts are what an object's members say about each other.
type facts struct {
	valueSeal  role // for the value beside a secret name
	keys       role // of all the members together
	record     bool // the object is of a secret kind
	list       bool // it lists such objects
	definition bool // it defines a setting
}

func (c *cleaner) judge(o *outline) {
	o.popTo(0)
	for i := int32(0); int(i) < len(o.nodes); i = o.nodes[i].next {
		judge{o, c}.visit(i, setting{seal: o.nodes[i].role.seal(), hint: o.hint})
	}
}

func (r role) seal() role {
	if r&secret == 0 {
		return 0
	}
	return r
}

func (j judge) visit(i int32, in setting) {
	n := &j.nodes[i]
	if in.hint != nil && n.role&kept == 0 && in.hint.Secret() {
		in.seal = secret | total
	}
	switch {
	case n.kind == array:
		j.items(i, in)
	case n.kind == object:
		j.members(i, in)
	case in.seal != 0 && isSecret(j.value(n), in.seal, n.kind), in.record && isRandom(j.value(n)):
		quotes := 0
		if n.kind == literal {
			quotes = 1
		}
		j.cuts = append(j.cuts, cut{int(n.at), int(n.end), quotes})
	case n.next > i+1: // a YAML scalar that holds a file
		j.members(i, setting{})
	}
}

func (j judge) items(i int32, in setting) {
	if in.hint != nil {
		in.hint = in.hint.Item()
	}
	if first := i + 1; first < j.nodes[i].next && j.nodes[first].kind == judged && (in.seal != 0 || in.record) {
		j.misjudged = true
	}
	var announced role
	for at := i + 1; at < j.nodes[i].next; at = j.nodes[at].next {
		n, item := &j.nodes[at], in
		switch {
		case in.seal&total != 0:
		case n.kind == object && in.seal&plural != 0 && j.facts(at).keys&(naming|identifier) != 0:
			item.seal, item.record = 0, true
		case n.isScalar() && in.seal&namesList != 0 && secretName().Match(j.value(n)):
			item.seal = 0
		case n.isScalar() && in.seal == 0 && !bytes.HasPrefix(j.value(n), []byte("--")):
			item.seal = announced
		}
		j.visit(at, item)
		announced = j.announces(i, at)
	}
}

// announces returns the seal that an item puts on the next one, as in
// ["--password", "x"] and ["X-Api-Key", "x"].
func (j judge) announces(list, at int32) role {
	n := &j.nodes[at]
	if !n.isScalar() || n.kind == literal {
		return 0
	}
	value := j.value(n)
	isFlag := byteAt(value, 0) == '-'
	isPair := at == list+1 && j.nodes[list].next == at+2 && j.nodes[list].keyEnd == 0
	if !isFlag && !isPair || skip(value, 0, isKeyByte) < len(value) {
		return 0
	}
	if !isFlag && j.nodes[at+1].isScalar() && plainName().Match(j.value(&j.nodes[at+1])) {
		return 0 // two column names
	}
	return j.keys.role(value).seal() &^ header
}

func (j judge) facts(i int32) facts {
	var found facts
	for at := i + 1; at < j.nodes[i].next; at = j.nodes[at].next {
		n := &j.nodes[at]
		found.keys |= n.role
		switch {
		case n.role&(kindKey|secrecyFlag) == 0, !n.isScalar():
		case n.role&kindKey != 0:
			found.learnKind(j.keys.role(j.value(n)))
		case n.role&secrecyFlag != 0 && isOneOf(j.value(n), "true"):
			found.valueSeal = secret
		}
	}
	found.definition = found.has(schemaWord)
	return found
}

func (f *facts) has(r role) bool { return f.keys&r != 0 }

func (f *facts) learnKind(name role) {
	isSecretKind := name&secret != 0 && name&(header|loose) == 0
	f.record = f.record || isSecretKind
	f.list = f.list || name&secretsList != 0 || isSecretKind && name&plural != 0
}

// readNames adds what the values of name and type members say. Most objects
// have no use for it, and names seldom repeat, so facts leaves it out.
func (j judge) readNames(i int32, found *facts) {
	for at := i + 1; at < j.nodes[i].next; at = j.nodes[at].next {
		n := &j.nodes[at]
		if n.role&(naming|typeKey|identifier) == 0 || !n.isScalar() {
			continue
		}
		value := j.value(n)
		if n.role&typeKey != 0 && isOneOf(value, "string", "integer", "number", "boolean", "object", "array") {
			found.definition = true
		}
		if !found.has(valued) || found.valueSeal != 0 || bytes.Count(value, []byte(" ")) > 2 {
			continue
		}
		found.valueSeal = j.keys.role(value).seal() &^ header
		if n.role&typeKey != 0 && isOneOf(value, "SecureString", "secret_text", "sensitive", "encrypted") {
			found.valueSeal = secret
		}
	}
}

func (j judge) members(i int32, in setting) {
	found := j.facts(i)
	found.record = found.record || in.record
	if found.has(valued) || in.seal != 0 {
		j.readNames(i, &found)
	}
	if in.hint != nil {
		for _, name := range in.hint.Names() {
			found.learnKind(j.keys.role([]byte(name)))
		}
	}
	quiet := in.seal == 0 && in.hint == nil && found.valueSeal == 0 && !found.record && !found.list && !found.has(webKeyType)
	for at := i + 1; at < j.nodes[i].next; at = j.nodes[at].next {
		n := &j.nodes[at]
		if quiet && n.role&secret == 0 && n.next == at+1 {
			continue
		}
		member := j.member(n, j.nodes[i].role, in.seal, found)
		if in.hint != nil {
			member.hint = in.hint.Field(j.name(n))
		}
		j.visit(at, member)
	}
}

// member returns the setting of n, in an object with the given key, seal and facts.
func (j judge) member(n *node, parent, seal role, found facts) setting {
	switch {
	case n.role&kept != 0:
		return setting{}
	case seal&total != 0:
		return setting{seal: seal}
	case found.record && n.role&payload != 0 && (!found.list || n.kind != array):
		if n.role&naming != 0 && found.has(valued) && n.isScalar() && secretName().Match(j.value(n)) || n.isScalar() && publicKey().Match(j.value(n)) {
			return setting{}
		}
		return setting{seal: secret | total}
	case found.has(webKeyType) && n.role&webKeyPart != 0, seal != 0 && n.role&(loose|header) != 0:
		return setting{seal: secret}
	case n.role&secret != 0:
		return setting{seal: sealUnder(parent, n)}
	case n.role&valued != 0 && found.valueSeal != 0:
		return setting{seal: found.valueSeal}
	case seal != 0 && !j.describes(n, seal, found):
		return setting{seal: seal &^ (namesList | memorized)}
	case n.role&(descriptive|identifier|naming) != 0:
		return setting{record: found.record && n.role&someKey != 0 && n.isScalar()}
	}
	return setting{record: found.list && n.kind == array || found.record && n.isScalar() || n.role&secretsList != 0}
}

// sealUnder adjusts a secret key to the key of the object that has it.
func sealUnder(parent role, n *node) role {
	switch {
	case n.role&total != 0:
	case parent&paging != 0 && n.role&bareToken != 0:
		return 0
	case parent&errorsKey != 0:
		return n.role | complaint
	case parent&headersKey != 0:
		return n.role &^ header
	case n.role&header != 0 && n.role&plural == 0 && n.kind == object, n.role&loose != 0 && !n.isScalar():
		return 0
	}
	return n.role
}

// describes reports whether a member under a secret key only tells about the secret.
func (j judge) describes(n *node, seal role, found facts) bool {
	switch {
	case n.role&descriptive != 0:
		return true
	case n.role&identifier != 0 && isOneOf(j.name(n), "id"): // a long random one may be the token itself
		return n.isScalar() && !isRandom(j.value(n))
	case n.role&(naming|payload) == naming|payload: // which entry of a stored secret is meant
		return n.isScalar() && (found.has(pathKey) || found.has(nameKey) && seal&(memorized|bareToken) == 0 && plainName().Match(j.value(n))) && !isRandom(j.value(n))
	case !found.definition || n.role&(valued|payload) != 0:
		return false
	case !n.isScalar() || n.kind == literal || bytes.HasPrefix(j.name(n), []byte("x-")):
		return true
	}
	return bytes.IndexByte(j.value(n), ' ') > 0 || plainName().Match(j.value(n))
}
