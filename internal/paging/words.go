package paging

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// This file holds every name by which paging is recognised.

// A role is what an argument does for paging.
type role uint8

const (
	noRole     role = iota
	cursor          // takes an opaque value from the last reply
	afterItem       // takes a cursor, or the id of the last item
	beforeItem      // pages backwards
	pageNumber
	itemOffset
	rangeStart // is an offset only if no argument ends the range, since it may as well be a time
	rangeEnd
	pageSize
)

// counts reports whether the role's values are numbers that run on past the end of a list.
func (r role) counts() bool { return r == pageNumber || r == itemOffset }

// isPosition reports whether the role says where a page starts.
func (r role) isPosition() bool {
	return r == cursor || r == afterItem || r == beforeItem || r.counts()
}

// roleOf returns the role of a parameter such as page_token, $skip or page[offset].
func roleOf(name string) role {
	folded := words.Fold(name)
	if found := roleOfFolded(folded); found != noRole {
		return found
	}
	for _, prefix := range []string{"pagination", "paging", "page"} {
		if rest, ok := strings.CutPrefix(folded, prefix); ok {
			return roleOfFolded(rest)
		}
	}
	return noRole
}

func roleOfFolded(name string) role {
	switch name {
	case "pagetoken", "paginationtoken", "pagingtoken", "nextpagetoken", "nexttoken", "next", "nextpage",
		"continue", "marker", "bookmark", "scrollid", "skiptoken", "paginationkey", "pagekey":
		return cursor
	case "after", "afterid", "startafter", "startingafter":
		return afterItem
	case "before", "beforeid", "endingbefore", "beforecursor", "prevcursor", "previouscursor":
		return beforeItem
	case "page", "pagenumber", "pagenum", "pageno", "pageindex", "currentpage":
		return pageNumber
	case "offset", "skip", "startat", "startindex", "firstresult", "skipcount":
		return itemOffset
	case "start", "from":
		return rangeStart
	case "end", "to", "until", "stop":
		return rangeEnd
	case "limit", "perpage", "pagesize", "pagelen", "size", "top", "take", "first", "count",
		"max", "maxresults", "maxitems", "maxkeys", "maxresultcount", "itemsperpage":
		return pageSize
	}
	for _, suffix := range []string{"cursor", "continuation", "continuationtoken"} {
		if strings.HasSuffix(name, suffix) {
			return cursor
		}
	}
	return noRole
}

// groupsInputs reports whether an argument of this name may be an object of paging arguments.
func groupsInputs(name string) bool {
	switch words.Fold(name) {
	case "page", "paging", "pagination", "pageable", "options", "body":
		return true
	}
	return false
}

// A meaning is what a field or header of a reply says about paging.
type meaning uint8

const (
	noMeaning  meaning = iota
	namesNext          // the next page's cursor, number or URL, empty on the last page
	someCursor         // a cursor that may be the next page's or this one's
	hasMore
	isLast
	isTruncated // true means more, but false may be about something else
	isPartial   // the API itself gave up
	totalItems
	someCount // the number of items, in all or on this page
	itemsLeft
	totalPages
	thisPage
	thisOffset
	otherToken // perhaps a cursor, under a name that is not known
)

// meaningOf returns what a scalar with this name says.
func meaningOf(name string, value *jsontree.Node) meaning {
	parts := slices.DeleteFunc(words.Split(name), isFiller)
	if text := strings.ToLower(value.Text()); text == "true" || text == "false" {
		return meaningOfFlag(parts)
	}
	if isNextName(parts) {
		return namesNext
	}
	switch strings.Join(parts, "") {
	case "continue", "continuation", "continuationtoken":
		return namesNext
	case "cursor", "endcursor", "aftercursor", "after", "afterurl", "marker", "bookmark", "scrollid", "pagetoken":
		return someCursor
	case "total", "totalcount", "totalitems", "totalelements", "totalresults", "totalrecords", "totalentries",
		"totalsize", "totalrows", "totalhits", "totalitemcount", "totalrecordcount":
		return totalItems
	case "count", "itemcount":
		return someCount
	case "remainingitemcount":
		return itemsLeft
	case "totalpages":
		return totalPages
	case "page", "currentpage", "pageindex", "current":
		return thisPage
	case "offset", "skip", "start", "startat", "startindex":
		return thisOffset
	}
	if hasAny(parts, "token", "cursor", "marker", "resume", "key") && !pointsElsewhere(parts) {
		return otherToken
	}
	return noMeaning
}

func meaningOfFlag(parts []string) meaning {
	switch {
	case hasAny(parts, "more", "hasmore", "next"):
		return hasMore
	case hasAny(parts, "last"):
		return isLast
	case hasAny(parts, "truncated"):
		return isTruncated
	case hasAny(parts, "incomplete"):
		return isPartial
	}
	return noMeaning
}

// isFiller reports whether a word adds nothing to a name, as in X-Pagination-Total or numberOfPages.
func isFiller(word string) bool {
	switch word {
	case "x", "ms", "wp", "odata", "pagination", "paging", "number", "num", "nb", "of":
		return true
	}
	return false
}

// isNextName tells next_page_token from next_billing_date.
func isNextName(parts []string) bool {
	for _, word := range parts {
		switch word {
		case "next", "page", "cursor", "token", "marker", "key", "id", "offset", "start", "index", "after", "starting",
			"continuation", "url", "uri", "link", "href", "path", "records", "results", "batch":
		default:
			return false
		}
	}
	return slices.Contains(parts, "next")
}

// pointsElsewhere reports whether a cursor leads back, or to later changes, and not to the next page.
func pointsElsewhere(parts []string) bool {
	return hasAny(parts, "prev", "previous", "before", "start", "first", "self", "sync", "delta")
}

// isGroup reports whether a field of this name holds nothing but facts about paging.
func isGroup(name string) bool {
	switch words.Fold(name) {
	case "paging", "pagination", "page", "pages", "pageinfo", "cursor", "cursors", "next", "nextpage", "links", "link":
		return true
	}
	return false
}

// isMetadata reports whether a field of this name may hold facts about paging among others.
func isMetadata(name string) bool {
	return hasAny(words.Split(name), "meta", "metadata", "info", "additional")
}

// IsWrapper reports whether a name is a usual one for a reply's list, or for the object around it.
func IsWrapper(name string) bool {
	switch words.Fold(name) {
	case "items", "data", "results", "result", "value", "values", "records", "entries", "edges", "nodes",
		"hits", "content", "resources", "rows", "list", "elements", "objects", "embedded":
		return true
	}
	return false
}

// isAside reports whether an array of this name stands beside a reply's list, and is not it.
func isAside(name string) bool {
	switch words.Fold(name) {
	case "errors", "warnings", "included", "includes", "facets", "schemas", "sort":
		return true
	}
	return isGroup(name) || isMetadata(name)
}

// idOf returns what identifies an item, or nil.
func idOf(item *jsontree.Node) *jsontree.Node {
	for _, keys := range [][]string{{"id"}, {"_id"}, {"Id"}, {"ID"}, {"uuid"}, {"uid"}, {"sha"}, {"metadata", "uid"}} {
		if id := item.Get(keys...); id.Text() != "" {
			return id
		}
	}
	return nil
}

// IsHeader reports whether a header, whose name is in canonical form, is about paging.
func IsHeader(name string) bool {
	for _, part := range []string{"Total", "Next", "Page", "Pagina", "Cursor", "Continuation", "Hasmore", "Has-More"} {
		if strings.Contains(name, part) {
			return true
		}
	}
	return name == "Content-Range"
}

// Part returns the part of a field beside a list that is about paging, or nil if none is.
// It errs on the side of keeping: a list without its cursor looks complete.
func Part(name string, value *jsontree.Node) *jsontree.Node {
	const largestGroup = 8 << 10
	if !value.IsContainer() {
		if meaningOf(name, value) != noMeaning || mentionsPaging(name) {
			return value
		}
		return nil
	}
	isAllPaging := isGroup(name) || mentionsPaging(name)
	if isAllPaging && len(value.Source()) <= largestGroup {
		return value
	}
	if !isAllPaging && !isMetadata(name) {
		return nil
	}
	var kept []jsontree.Member
	for _, m := range value.Fields() {
		if part := Part(m.Key, m.Value); part != nil {
			kept = append(kept, jsontree.Member{Key: m.Key, Value: part})
		}
	}
	if kept == nil {
		return nil
	}
	return jsontree.NewObject(kept...)
}

func mentionsPaging(name string) bool {
	parts := words.Split(name)
	return hasAny(parts, "next", "cursor", "total", "count", "page", "more", "offset", "after", "evaluated") ||
		slices.Equal(parts, []string{"last", "id"})
}

func hasAny(parts []string, wanted ...string) bool {
	return slices.ContainsFunc(parts, func(word string) bool { return slices.Contains(wanted, word) })
}

// isEnvelopeLabel reports whether a field of this name describes a reply, and is no data of its own.
func isEnvelopeLabel(name string) bool {
	switch words.Fold(name) {
	case "kind", "etag", "object", "apiversion", "ok", "success", "requestid", "resultsizeestimate":
		return true
	}
	return roleOf(name) == pageSize
}
