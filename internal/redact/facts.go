package redact

import "bytes"

// facts are what the members of a container say about each other.
type facts struct {
	names role // the roles of all their names together
	// valueName is the role of a secret's name that one member gives to the value in another.
	valueName    role
	isRecord     bool // the object is of a secret kind
	listsRecords bool
	isDefinition bool // it defines a setting
	// columns are the roles of a table's columns, if one of them is secret.
	columns []role
	// secretFields are the paths that the object itself lists as the secret parts of its payload.
	secretFields []string
}

// hidesMore reports whether f can make a secret of a value that other leaves alone.
func (f *facts) hidesMore(other *facts) bool {
	return f.valueName != 0 && other.valueName == 0 ||
		f.isRecord && !other.isRecord ||
		f.listsRecords && !other.listsRecords ||
		f.names.has(webKeyType) && !other.names.has(webKeyType) ||
		f.columns != nil && other.columns == nil ||
		f.secretFields != nil && other.secretFields == nil
}

func (f *facts) learnKind(kind role) {
	isSecretKind := kind.has(secret) && !kind.has(header|scalarOnly)
	f.isRecord = f.isRecord || isSecretKind
	f.listsRecords = f.listsRecords || kind.has(secretsList) || isSecretKind && kind.has(plural)
}

func (j *judge) factsOf(i int32) facts {
	var found facts
	j.learnFacts(i, false, &found)
	return found
}

// learnFacts reads the members of the container at i. It reads the values of their
// names only where that can matter, since names seldom repeat and are slow to classify.
func (j *judge) learnFacts(i int32, isUnderSecret bool, found *facts) {
	nodes := j.outline.nodes
	container := &nodes[i]
	if container.serial != 0 {
		*found = j.outline.learnt[container.serial]
	}
	names := found.names
	for at := i + 1; at < container.next; at = nodes[at].next {
		n := &nodes[at]
		names |= n.role
		if n.role.has(kindKey | secrecyFlag | columnsKey | secretFieldsKey) {
			j.learnFrom(at, found)
		}
	}
	found.names = names
	found.isDefinition = names.has(schemaWord)
	if names.has(valued) || isUnderSecret || container.serial != 0 {
		j.learnNames(i, found)
	}
	if container.syntax == asArray && j.outline.isWhole(container) {
		j.learnHeading(i, found)
	}
	if container.serial != 0 {
		j.remember(container.serial, *found)
	}
}

// remember keeps the facts of a container that loses its members, if they hide more than those known.
func (j *judge) remember(serial int32, found facts) {
	o := j.outline
	before := o.learnt[serial]
	if !found.hidesMore(&before) {
		return
	}
	if o.learnt == nil {
		o.learnt = map[int32]facts{}
	}
	o.learnt[serial] = found
	o.misjudged = o.misjudged || serial <= o.judged
}

func (j *judge) learnFrom(i int32, found *facts) {
	n := &j.outline.nodes[i]
	switch {
	case !n.isScalar():
		const deepest = 3 // as in manifest.schema.columns
		j.learnDescription(i, deepest, found)
	case n.role.has(kindKey):
		found.learnKind(j.roleOfValue(n))
	case n.role.has(secrecyFlag) && bytes.EqualFold(j.value(n), []byte("true")):
		found.valueName = secret
	}
}

// learnNames adds what the values of members such as "name" and "type" say.
func (j *judge) learnNames(i int32, found *facts) {
	const mostSpaces = 2
	nodes := j.outline.nodes
	for at := i + 1; at < nodes[i].next; at = nodes[at].next {
		n := &nodes[at]
		if !n.role.has(naming|typeKey|identifier) || !n.isScalar() {
			continue
		}
		value := j.value(n)
		if n.role.has(typeKey) && vocabulary().schemaTypes.has(value) {
			found.isDefinition = true
		}
		mayHaveValue := found.names.has(valued) || nodes[i].serial != 0
		if !mayHaveValue || found.valueName.has(secret) || bytes.Count(value, []byte(" ")) > mostSpaces {
			continue
		}
		if name := j.roleOfValue(n).ifSecret(); name != 0 {
			found.valueName = name &^ (header | label)
		}
		if n.role.has(typeKey) && vocabulary().secretTypes.has(value) {
			found.valueName = secret
		}
	}
}

// learnHeading finds the columns of a list of rows whose first row names them.
func (j *judge) learnHeading(list int32, found *facts) {
	nodes := j.outline.nodes
	first := list + 1
	if first >= nodes[list].next || nodes[first].syntax != asArray {
		return
	}
	for at := first + 1; at < nodes[first].next; at = nodes[at].next {
		if !nodes[at].isScalar() || !isColumnName(j.value(&nodes[at])) {
			return
		}
	}
	columns := j.columnsOf(first)
	isPair := len(columns) == 2 && columns[0] != 0 // This is ["password", "letmein"].
	if !isPair {
		found.columns = columns
	}
}

func isColumnName(value []byte) bool {
	const mostSpaces = 2
	return bytes.Count(value, []byte(" ")) <= mostSpaces && isPlainName(bytes.ReplaceAll(value, []byte(" "), nil))
}

// learnDescription finds the columns or the secret fields that a member lists, itself or a few levels below.
func (j *judge) learnDescription(i int32, levels int, found *facts) {
	nodes := j.outline.nodes
	n := &nodes[i]
	switch {
	case levels == 0:
	case n.syntax == asArray && n.role.has(secretFieldsKey):
		found.secretFields = j.pathsIn(i)
	case n.syntax == asArray && n.role.has(columnsKey):
		if columns := j.columnsOf(i); columns != nil {
			found.columns = columns
		}
	case n.role.has(columnsKey):
		for at := i + 1; at < n.next; at = nodes[at].next {
			j.learnDescription(at, levels-1, found)
		}
	}
}

// pathsIn reads a list of field names. If it is too long to compare with every key, all fields count as listed.
func (j *judge) pathsIn(list int32) []string {
	const mostPaths = 64
	nodes := j.outline.nodes
	var paths []string
	for at := list + 1; at < nodes[list].next; at = nodes[at].next {
		if len(paths) == mostPaths {
			return []string{wildcard}
		}
		if value := j.value(&nodes[at]); len(value) > 0 {
			paths = append(paths, string(value))
		}
	}
	return paths
}

// columnsOf reads a list of column names, or of objects with such names. It returns nil if none is secret.
func (j *judge) columnsOf(list int32) []role {
	nodes := j.outline.nodes
	var columns []role
	var together role
	for at := list + 1; at < nodes[list].next; at = nodes[at].next {
		var column role
		if name := j.nameOfColumn(at); name != nil {
			column = j.roleOfValue(name).ifSecret()
		}
		columns = append(columns, column)
		together |= column
	}
	if together == 0 {
		return nil
	}
	return columns
}

// nameOfColumn returns the scalar that names a column: its member such as "name", or else its first one.
func (j *judge) nameOfColumn(i int32) *node {
	nodes := j.outline.nodes
	if nodes[i].isScalar() {
		return &nodes[i]
	}
	if name := j.scalarMember(i, naming); name != nil {
		return name
	}
	if nodes[i].next > i+1 && nodes[i+1].isScalar() {
		return &nodes[i+1]
	}
	return nil
}

// scalarMember returns the first scalar in a container whose key has a role, or nil.
func (j *judge) scalarMember(i int32, wanted role) *node {
	nodes := j.outline.nodes
	for at := i + 1; at < nodes[i].next; at = nodes[at].next {
		if n := &nodes[at]; n.isScalar() && n.role.has(wanted) {
			return n
		}
	}
	return nil
}
