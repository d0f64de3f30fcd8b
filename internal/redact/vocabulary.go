package redact

import (
	"embed"
	"strings"
	"sync"
)

//go:embed vocabulary/*.txt
var vocabularyFiles embed.FS

// A section is a heading of a vocabulary file and the entries below it.
type section struct {
	heading []string
	entries []string
}

// readSections reads an embedded file. A fault in one is a bug, which any test of the package finds.
func readSections(name string) []section {
	data, err := vocabularyFiles.ReadFile("vocabulary/" + name)
	if err != nil {
		panic(err)
	}
	var sections []section
	for line := range strings.Lines(string(data)) {
		line = strings.TrimSpace(line)
		switch {
		case line == "", line == "#", strings.HasPrefix(line, "# "):
		case strings.HasPrefix(line, "["):
			sections = append(sections, section{heading: strings.Fields(strings.Trim(line, "[]"))})
		default:
			last := &sections[len(sections)-1]
			for entry := range strings.FieldsSeq(line) {
				last.entries = append(last.entries, strings.ReplaceAll(entry, "␣", " "))
			}
		}
	}
	return sections
}

// A wordSet holds words in lower case.
type wordSet map[string]bool

// has reports whether the set holds a word, in any letter case.
func (s wordSet) has(word []byte) bool {
	var lower [24]byte
	if len(word) > len(lower) {
		return false
	}
	for i, b := range word {
		lower[i] = toLower(b)
	}
	return s[string(lower[:len(word)])]
}

func (s wordSet) hasAny(words []string) bool {
	for _, word := range words {
		if s[word] {
			return true
		}
	}
	return false
}

// wordLists are the lists of vocabulary/words.txt, which explains each.
type wordLists struct {
	// For names.
	endings                                  nameTable
	inner, innerInVariables, facts, counting wordSet
	access, stores, plainHeaders             wordSet
	signatures, queryKeys                    wordSet

	// For values.
	settings, types, placeholders, complaints wordSet
	schemes, schemaTypes, secretTypes         wordSet
	exampleLogins, nameParts, standIns        wordSet

	// For the text around values.
	grammar, links, keywords, receivers, remarks wordSet
	wrappers, loginCalls, settingCalls           wordSet
}

var vocabulary = sync.OnceValue(func() *wordLists {
	var endings nameTable
	sets := map[string]wordSet{}
	for _, s := range readSections("words.txt") {
		set := wordSet{}
		for _, entry := range s.entries {
			set[entry] = true
			if s.heading[0] == "endings" {
				endings.add(entry, 0)
			}
		}
		sets[s.heading[0]] = set
	}
	return &wordLists{
		endings:          endings,
		inner:            sets["inner"],
		innerInVariables: sets["inner-in-variables"],
		facts:            sets["facts"],
		counting:         sets["counting"],
		access:           sets["access"],
		stores:           sets["stores"],
		plainHeaders:     sets["plain-headers"],
		signatures:       sets["signatures"],
		queryKeys:        sets["query-keys"],
		settings:         sets["settings"],
		types:            sets["types"],
		placeholders:     sets["placeholders"],
		complaints:       sets["complaints"],
		schemes:          sets["schemes"],
		schemaTypes:      sets["schema-types"],
		secretTypes:      sets["secret-types"],
		grammar:          sets["grammar"],
		links:            sets["links"],
		keywords:         sets["keywords"],
		receivers:        sets["receivers"],
		exampleLogins:    sets["example-logins"],
		wrappers:         sets["wrappers"],
		settingCalls:     sets["setting-calls"],
		nameParts:        sets["name-parts"],
		remarks:          sets["remarks"],
		standIns:         sets["stand-ins"],
		loginCalls:       sets["login-calls"],
	}
})

// A nameTable gives roles to names. Its patterns are listed by their last letter, in the order of the file.
type nameTable map[byte][]namePattern

type namePattern struct {
	text      string
	isEnding  bool
	wholeWord bool // the ending must begin a word of the name
	role      role
}

var (
	secretNames    = sync.OnceValue(func() nameTable { return readNameTable("secret-names.txt") })
	structureNames = sync.OnceValue(func() nameTable { return readNameTable("structure-names.txt") })
)

func readNameTable(file string) nameTable {
	var table nameTable
	roles := rolesByName()
	for _, s := range readSections(file) {
		var combined role
		for _, name := range s.heading {
			r, ok := roles[name]
			if !ok {
				panic(file + ": no role is called " + name)
			}
			combined |= r
		}
		for _, entry := range s.entries {
			table.add(entry, combined)
		}
	}
	return table
}

func (t *nameTable) add(entry string, r role) {
	if *t == nil {
		*t = nameTable{}
	}
	last := entry[len(entry)-1]
	(*t)[last] = append((*t)[last], namePattern{
		text:      strings.TrimLeft(entry, "*_"),
		isEnding:  strings.HasPrefix(entry, "*"),
		wholeWord: strings.HasPrefix(entry, "*_"),
		role:      r,
	})
}

// find returns the first pattern that a folded name matches. The name is the words joined, or the beginning of that.
func (t nameTable) find(name string, words []string) (namePattern, bool) {
	if name == "" {
		return namePattern{}, false
	}
	for _, pattern := range t[name[len(name)-1]] {
		before, ok := strings.CutSuffix(name, pattern.text)
		if !ok || before != "" && !pattern.isEnding {
			continue
		}
		if !pattern.wholeWord || wordBeginsAt(words, len(before)) {
			return pattern, true
		}
	}
	return namePattern{}, false
}

func wordBeginsAt(words []string, offset int) bool {
	for _, word := range words {
		if offset <= 0 {
			break
		}
		offset -= len(word)
	}
	return offset == 0
}
