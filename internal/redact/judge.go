package redact

import "bytes"

// A judge decides from an outline which name each value stands under, and has its scanner weigh the value.
type judge struct {
	scanner scanner
	outline *outline
}

// A context is what a value's surroundings say about it.
type context struct {
	// name is the role of the secret's name that the value stands under, or 0.
	name      role
	inherited bool // that name is not the value's own
	isRecord  bool // the value, or each of its items, is an object of a secret kind
	fromStore bool // the route says that the value is a secret, perhaps in an envelope
	isSpared  bool
	columns   []role // those of the table whose rows the value may hold
	hint      Hint
}

func (j *judge) name(n *node) []byte      { return j.scanner.text[n.keyAt:n.keyEnd] }
func (j *judge) value(n *node) []byte     { return j.scanner.text[n.at:n.end] }
func (j *judge) roleOfValue(n *node) role { return j.scanner.work.names.role(j.value(n)) }

// key returns the key of a new member of the innermost open container.
func (j *judge) key(at, end int) key {
	s := &j.scanner
	k := key{at, end, s.work.names.role(s.text[at:end])}
	if k.role.has(endsPath) {
		k.role = j.roleByPath(k)
	}
	return k
}

func (j *judge) roleByPath(k key) role {
	s := &j.scanner
	configured := s.work.rules.roleAt(j.outline.pathTo(s.text, s.text[k.at:k.end]))
	switch {
	case configured.has(secret):
		return k.role&^(kept|spared) | configured
	case configured != 0 && !k.role.has(total):
		return k.role&^(secret|possible) | configured
	}
	return k.role
}

// makeRoom judges and drops what the outline has gathered, if that is much. Lexers call it before each member.
func (j *judge) makeRoom() {
	if j.outline.isFull() {
		j.outline.suspend()
		j.judgeAll()
		j.outline.dropJudged()
	}
}

// finish judges what is left in the outline.
func (j *judge) finish() {
	j.outline.popTo(0)
	j.judgeAll()
	j.outline.nodes = j.outline.nodes[:0]
}

// isTooDeep cuts the rest of a text that is nested beyond reason.
func (j *judge) isTooDeep(at int) bool {
	if len(j.outline.open) < deepestOutline {
		return false
	}
	j.scanner.work.addCut(at, len(j.scanner.text), byValue)
	return true
}

func (j *judge) judgeAll() {
	top := context{hint: j.scanner.hint}
	if store, ok := top.hint.(storeHint); ok {
		top = context{hint: store.described, fromStore: true}
	}
	nodes := j.outline.nodes
	for i := int32(0); int(i) < len(nodes); i = nodes[i].next {
		top.name = nodes[i].role.ifSecret()
		j.visit(i, top)
	}
}

func (j *judge) visit(i int32, in context) {
	n := &j.outline.nodes[i]
	if in.hint != nil && !n.role.has(kept) && in.hint.Secret() {
		in.name = secret | total
	}
	switch n.syntax {
	case asArray:
		j.visitItems(i, in)
		if n.role.has(headersKey) && !n.role.has(kept) {
			j.visitHeaderList(i)
		}
	case asObject:
		j.visitMembers(i, in)
	default:
		isRemoved := j.visitScalar(n, in)
		if !isRemoved && n.next > i+1 { // A YAML scalar may hold a file.
			j.visitMembers(i, context{})
		}
	}
}

func (j *judge) visitScalar(n *node, in context) (isRemoved bool) {
	s := &j.scanner
	c := candidate{at: int(n.at), end: int(n.end), name: in.name, syntax: n.syntax, inherited: in.inherited}
	if in.isSpared {
		s.spared = append(s.spared, span{c.at, c.end})
		return false
	}
	isInSecretObject := in.isRecord || in.fromStore
	if isInSecretObject && !c.name.has(secret) && isKeyMaterial(j.value(n)) {
		c.name = secret | total | implied
	}
	return c.name != 0 && s.weigh(c)
}

func (j *judge) visitItems(list int32, in context) {
	nodes := j.outline.nodes
	if in.hint != nil {
		in.hint = in.hint.Item()
	}
	columns := in.columns
	in.columns = nil
	var heading int32
	if columns == nil {
		columns, heading = j.ownColumns(list)
	}
	var announced role
	for at := list + 1; at < nodes[list].next; at = nodes[at].next {
		if columns != nil && in.name == 0 && nodes[at].syntax == asArray {
			if at != heading {
				j.visitRow(at, columns, in)
			}
			continue
		}
		item := j.contextOfItem(at, in, announced)
		if nodes[at].syntax == asObject {
			item.columns = columns
		}
		j.visit(at, item)
		announced = j.announcedBy(list, at)
		if nodes[at].isScalar() && startsAt(j.value(&nodes[at]), 0, "-") && !in.isSpared {
			j.weighListedOption(list, at)
		}
	}
}

// ownColumns returns the columns that the first row of a list names, and that row if the outline still has it.
func (j *judge) ownColumns(list int32) (columns []role, heading int32) {
	n := &j.outline.nodes[list]
	first := list + 1
	beginsWithRow := first < n.next && j.outline.nodes[first].syntax == asArray
	if !beginsWithRow && n.serial == 0 {
		return nil, 0
	}
	if j.outline.isWhole(n) {
		heading = first
	}
	return j.factsOf(list).columns, heading
}

// contextOfItem returns the name that an item takes from its list, or else from the item before it.
func (j *judge) contextOfItem(i int32, in context, announced role) context {
	n := &j.outline.nodes[i]
	mayBeRecord := n.syntax == asObject && in.name.has(plural)
	switch {
	case in.name.has(total):
	case mayBeRecord && j.factsOf(i).names.has(naming|identifier): // "apiKeys": [{"name": "ci"}]
		in.name = 0
		in.isRecord = true
	case !n.isScalar():
	case in.name == 0:
		if !startsAt(j.value(n), 0, "--") {
			in.name = announced
		}
	case in.name.has(listsNames) && secretsName().Match(j.value(n)): // "secrets": ["DEPLOY_KEY"]
		in.name = 0
	}
	in.inherited = true
	return in
}

// visitRow judges each cell under the name of its column.
func (j *judge) visitRow(row int32, columns []role, in context) {
	nodes := j.outline.nodes
	column := 0
	for at := row + 1; at < nodes[row].next; at = nodes[at].next {
		cell := context{isRecord: in.isRecord}
		if nodes[row].serial != 0 { // The row has lost its first cells, and with them the count.
			cell.name = secret
		} else if column < len(columns) {
			cell.name = columns[column]
		}
		j.visit(at, cell)
		column++
	}
}

// announcedBy returns the name that an item gives to the next one, as in ["--password", "x"] and ["X-Api-Key", "x"].
func (j *judge) announcedBy(list, item int32) role {
	nodes := j.outline.nodes
	n := &nodes[item]
	if !n.isScalar() || n.syntax == asLiteral {
		return 0
	}
	value := j.value(n)
	isOption := byteAt(value, 0) == '-'
	isFirstOfTwo := item == list+1 && nodes[list].next == item+2 && nodes[list].serial == 0
	isPair := isFirstOfTwo && nodes[list].keyEnd == 0
	mayAnnounce := isOption || isPair
	if !mayAnnounce || !all(value, isNameByte) {
		return 0
	}
	if !isOption && nodes[item+1].isScalar() && isPlainName(j.value(&nodes[item+1])) {
		return 0 // These are two names.
	}
	return j.roleOfValue(n).ifSecret() &^ header
}

// A parent is an object whose members are being judged.
type parent struct {
	role    role // of its own key
	context context
	facts   facts
}

func (j *judge) visitMembers(i int32, in context) {
	nodes := j.outline.nodes
	if !in.name.has(secret) {
		in.name = 0 // A name that proves little says nothing about what lies below it.
	}
	p := parent{role: nodes[i].role, context: in}
	j.learnFacts(i, in.name != 0, &p.facts)
	p.facts.isRecord = p.facts.isRecord || in.isRecord
	if in.hint != nil {
		for _, name := range in.hint.Names() {
			p.facts.learnKind(j.scanner.work.names.role([]byte(name)))
		}
	}
	// In most objects only a member's own name can make it a secret, so the others are passed over quickly.
	isUnmarked := in.name == 0 && !in.fromStore
	isOrdinary := isUnmarked && !p.holdsHeaders() && !p.facts.hidesMore(&facts{})
	for at := i + 1; at < nodes[i].next; at = nodes[at].next {
		n := &nodes[at]
		var hint Hint
		if in.hint != nil {
			hint = in.hint.Field(j.name(n))
		}
		isPlainScalar := !n.role.has(secret|possible|spared) && n.next == at+1
		if isOrdinary && isPlainScalar && (hint == nil || !hint.Secret()) {
			continue
		}
		member := j.contextOfMember(n, &p)
		member.hint = hint
		if p.facts.secretFields != nil && n.role.has(payload) {
			member.hint = listedHint{paths: p.facts.secretFields, described: hint}
		}
		member.columns = p.columnsFor(n)
		isRow := nodes[i].keyEnd == 0 && in.columns != nil // {"cells": ["ada", "x"]}
		if isRow && n.role.has(rowsKey) && n.syntax == asArray && member.name == 0 {
			j.visitRow(at, in.columns, member)
			continue
		}
		j.visit(at, member)
	}
}

// columnsFor returns the columns of the table whose rows a member may hold. They are
// named beside it, or beside an envelope such as "result".
func (p *parent) columnsFor(n *node) []role {
	switch {
	case n.role.has(columnsKey):
		return nil
	case p.facts.columns == nil && p.role.has(rowsKey):
		return p.context.columns
	}
	return p.facts.columns
}

// holdsHeaders reports whether an object maps headers to their values. One named "header" is mostly something else.
func (p *parent) holdsHeaders() bool { return p.role.has(headersKey) && !p.role.has(naming) }

// contextOfMember applies the rules for a member of an object. The first rule that fits decides.
func (j *judge) contextOfMember(n *node, p *parent) context {
	above := p.context.name
	isStoreContent := p.context.fromStore && n.role.has(payload|keysList) && !n.role.has(naming)
	holdsRecords := p.facts.listsRecords && n.syntax == asArray
	isRecordContent := p.facts.isRecord && n.role.has(payload) && !holdsRecords
	// A sibling's name that proves little must not weaken a secret's name above.
	isNamedBySibling := n.role.has(valued) && p.facts.valueName != 0 && (above == 0 || p.facts.valueName.has(secret))
	switch {
	case n.role.has(kept):
		return context{isSpared: n.role.has(spared)}
	case above.has(total):
		return context{name: above}
	case n.role.has(total):
		return context{name: n.role}
	case isStoreContent: // "data" in the reply to GET /secrets/db
		return contextInStore(n, above)
	case isRecordContent: // "data" beside "kind": "Secret"
		return j.contextOfPayload(n, p)
	case p.facts.names.has(webKeyType) && n.role.has(webKeyPart): // "d" beside "kty"
		return context{name: secret}
	case above != 0 && n.role.has(scalarOnly|header): // "auth" inside "credentials"
		return context{name: secret, inherited: true}
	case n.role.has(secret):
		return context{name: adjustToParent(n, p.role)}
	case isNamedBySibling: // "value" beside "name": "DB_PASSWORD"
		return context{name: p.facts.valueName}
	case above != 0 && !j.describesSecret(n, p): // "current" inside "secret"
		return context{name: above &^ (listsNames | memorized | label), inherited: true}
	case p.holdsHeaders() && !isPlainHeader(j.name(n)):
		return context{name: possible}
	case n.role.has(possible) && n.isScalar():
		return context{name: n.role, isRecord: p.facts.isRecord && n.role.has(someKey)}
	}
	// No name marks the member, but in an object of a secret kind a long random string still goes.
	isRecordScalar := (p.facts.isRecord || p.context.fromStore) && n.isScalar()
	if n.role.has(descriptive | identifier | naming | paging) {
		return context{isRecord: isRecordScalar && n.role.has(someKey)}
	}
	return context{isRecord: isRecordScalar || holdsRecords || n.role.has(secretsList)}
}

// contextInStore judges the content of a reply from a store of secrets. At the top, "data" may
// be an envelope that also describes the secret. Inside that, it is the secret itself.
func contextInStore(n *node, above role) context {
	switch {
	case n.role.has(keysList):
		return context{isRecord: true}
	case above == 0 && !n.isScalar():
		return context{name: secret | plural | listsNames, fromStore: n.syntax == asObject}
	}
	return context{name: secret | total}
}

// contextOfPayload judges what an object of a secret kind holds.
func (j *judge) contextOfPayload(n *node, p *parent) context {
	if n.isScalar() {
		namesValue := n.role.has(naming) && p.facts.names.has(valued) && secretsName().Match(j.value(n))
		if namesValue || publicKey().Match(j.value(n)) {
			return context{}
		}
	}
	return context{name: secret | total | implied}
}

// adjustToParent returns what a secret's name means inside an object with the given key.
func adjustToParent(n *node, parentKey role) role {
	switch {
	case parentKey.has(paging) && n.role.has(bareToken): // "pagination": {"token": "abc"}
		return 0
	case parentKey.has(packagesKey) && n.isScalar(): // "dependencies": {"cookie": "latest"}
		return 0
	case parentKey.has(errorsKey):
		return n.role | complaint
	case parentKey.has(headersKey):
		return n.role &^ header
	case n.role.has(header) && !n.role.has(plural) && n.syntax == asObject: // "authorization": {"amount": 5}
		return 0
	case n.role.has(scalarOnly) && !n.isScalar(): // "auth": {"method": "oauth2"}
		return 0
	}
	return n.role
}

// describesSecret reports whether a member under a secret's name only tells about the secret.
func (j *judge) describesSecret(n *node, p *parent) bool {
	switch {
	case n.role.has(descriptive):
		return true
	case n.role.has(pointer) && n.isScalar():
		return nextStem(j.value(n), 0) < len(j.value(n)) && !isGenerated(j.value(n))
	case n.role.has(identifier) && bytes.EqualFold(j.name(n), []byte("id")):
		// Some APIs make the id of a token the token itself.
		mayBeToken := p.context.name.has(bareToken|tradable) && isKeyMaterial(j.value(n))
		return n.isScalar() && !mayBeToken
	case n.role.has(naming) && n.role.has(payload):
		return n.isScalar() && j.selectsEntry(n, p)
	case !p.facts.isDefinition || n.role.has(valued|payload):
		return false
	}
	// What remains is a member of a setting's definition, which only a word with digits or symbols could give away.
	if !n.isScalar() || n.syntax == asLiteral || startsAt(j.name(n), 0, "x-") {
		return true
	}
	return some(j.value(n), isSpace) || isPlainName(j.value(n))
}

// selectsEntry reports whether a member named "key" says which entry of a stored secret is meant.
func (j *judge) selectsEntry(n *node, p *parent) bool {
	value := j.value(n)
	if isKeyMaterial(value) {
		return false
	}
	if p.facts.names.has(location) {
		return true
	}
	return p.facts.names.has(displayName) && !p.context.name.has(memorized|bareToken) && isPlainName(value)
}
