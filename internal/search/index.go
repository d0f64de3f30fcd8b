// Package search ranks an API's operations for a query in everyday words.
//
// BM25F finds the operations that mention the query's words, their synonyms or their likely
// spellings. Each route then gains or loses by how it fits the query as a whole: whether it does
// what the verb asks, and how much of it the query left unsaid.
//
// The same entries and query always give the same order, with no model and no network. The
// package knows general English and software terms, and nothing of any one API. In other
// languages it matches words, but knows no verbs or synonyms.
package search

import "strings"

// Entry is one operation.
type Entry struct {
	// Name is the tool's name, in snake_case.
	Name   string
	Method string
	Path   string
	// Summary and Description are plain text.
	Summary     string
	Description string
	Tags        []string
	// Keywords are the profile's own, and weigh most.
	Keywords []string
	// Arguments are the top-level names.
	Arguments  []string
	Deprecated bool
}

// headline returns the summary, or else the start of the description.
func (e Entry) headline() string {
	if e.Summary != "" {
		return clip(e.Summary, longestText)
	}
	sentence, _, _ := strings.Cut(clip(e.Description, longestHeadline), ". ")
	return sentence
}

// isDeprecated also believes a description that opens by saying so.
func (e Entry) isDeprecated() bool {
	opening := strings.ToLower(clip(e.Description, longestHeadline))
	return e.Deprecated || strings.Contains(opening, "deprecated:")
}

// Index is immutable, and safe for concurrent use.
type Index struct {
	vocabulary *vocabulary
	// operations are in the order of the entries.
	operations []operation
	// labels lists the names and routes under their exactKey.
	labels map[string][]label
}

// label is an entry's name, or its method and path.
type label struct {
	entry int
	text  string
}

// operation is what ranking needs of an entry. Its lists of terms leave out the generic ones.
type operation struct {
	action action
	// isBulk is true for a change to a whole collection.
	isBulk       bool
	isDeprecated bool
	// resource holds the terms of the path's last literal segment, and parents those of the others.
	resource []termID
	parents  []termID
	name     []termID
	summary  []termID
	keywords [][]termID
}

// NewIndex indexes entries. [Index.Search] returns positions in this slice.
func NewIndex(entries []Entry) *Index {
	x := &Index{
		operations: make([]operation, len(entries)),
		labels:     make(map[string][]label, 2*len(entries)),
	}
	b := newBuilder(entries)
	for i, entry := range entries {
		x.operations[i] = b.add(i, entry)
		x.addLabel(i, entry.Name)
		x.addLabel(i, entry.Method+" "+entry.Path)
	}
	x.vocabulary = b.finish(len(entries))
	return x
}

func (x *Index) addLabel(entry int, text string) {
	if key := exactKey(text); key != "" {
		x.labels[key] = append(x.labels[key], label{entry, text})
	}
}
