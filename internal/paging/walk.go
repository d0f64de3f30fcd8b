package paging

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// maxEmptyPages is how many empty pages in a row end a list whose API names a next page regardless.
const maxEmptyPages = 3

// ErrUnsure is wrapped by every error of a walk.
var ErrUnsure = errors.New("cannot be sure of getting every item")

func unsure(format string, values ...any) error {
	const advice = "call the tool without .all() and page by hand, or the operator can set the tool's `paging`"
	return fmt.Errorf("%w: %s; %s", ErrUnsure, fmt.Sprintf(format, values...), advice)
}

type digest = [sha256.Size]byte

// Walk fetches a list to its end, through calls that its user makes:
//
//	for w := paging.NewWalk(t, arguments); !w.Done(); {
//		items, err := w.Take(call(w.Arguments()))
//	}
//
// A short page is never taken for the last, since APIs cap a page's size without a word.
type Walk struct {
	tool      *tool.Tool
	arguments *jsontree.Node
	done      bool
	// fromStart says that the first call asked for no later page, so that totals can be checked.
	fromStart bool
	// last is the step that led to the current page.
	last step
	// listKeys lead to the items in a reply, once a page has held some.
	listKeys []string

	taken, filledPages, emptyPages int
	longestPage                    int
	seenArguments                  map[string]bool
	seenPages, seenItems           map[digest]bool
}

// NewWalk starts a walk at the page that the arguments ask for. It does not change them.
func NewWalk(t *tool.Tool, arguments *jsontree.Node) *Walk {
	arguments = objectIn(arguments)
	return &Walk{
		tool:          t,
		arguments:     arguments,
		fromStart:     asksForFirstPage(inputsOf(t), arguments),
		seenArguments: map[string]bool{arguments.Canonical(): true},
		seenPages:     map[digest]bool{},
		seenItems:     map[digest]bool{},
	}
}

func asksForFirstPage(ins inputs, arguments *jsontree.Node) bool {
	for _, in := range ins.all {
		value := in.valueIn(arguments)
		isPageOne := in.role == pageNumber && value.Text() == "1"
		isFirst := value == nil || value.Text() == "0" || isPageOne
		if in.role.isPosition() && !isFirst {
			return false
		}
	}
	return true
}

// Arguments returns those of the next call to make.
func (w *Walk) Arguments() *jsontree.Node { return w.arguments }

// Done reports whether the walk has ended, at the end of the list or with an error.
func (w *Walk) Done() bool { return w.done }

// Take reads the successful reply to [Walk.Arguments], and returns the items that are new.
func (w *Walk) Take(page Page) ([]*jsontree.Node, error) {
	items, err := w.take(page)
	if err != nil {
		w.done = true
		return nil, err
	}
	return items, nil
}

func (w *Walk) take(page Page) ([]*jsontree.Node, error) {
	if page.Incomplete {
		return nil, unsure("a reply was cut short")
	}
	c := newCall(w.tool, w.arguments, page)
	if c.clues.isPartial {
		return nil, unsure("the API says that its results are incomplete")
	}
	items, err := w.itemsOf(page.Body)
	if err != nil {
		return nil, unsure("%v", err)
	}
	if w.isRepeatedPage(items) {
		return nil, w.moveOnFromRepeat(c, items)
	}
	isNew := w.count(items)
	given, err := givenItems(page, items, isNew)
	if err != nil {
		return nil, err
	}
	return given, w.moveOn(c, items)
}

// itemsOf finds a page's items, in the same place as on earlier pages.
func (w *Walk) itemsOf(body *jsontree.Node) ([]jsontree.Member, error) {
	if known := body.Get(w.listKeys...); known.Kind() == jsontree.Array {
		return known.Items(), nil
	}
	found, err := findList(body)
	if err != nil && isBareEnvelope(body) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	items := found.array.Items()
	if len(items) > 0 && w.filledPages > 0 {
		return nil, errors.New("the pages differ in shape")
	}
	if len(items) > 0 {
		w.listKeys = found.keys
	}
	return items, nil
}

// isRepeatedPage remembers a page, and reports whether it came before. Items are compared
// by id where they have one, since their other fields may change between two calls.
func (w *Walk) isRepeatedPage(items []jsontree.Member) bool {
	if len(items) == 0 {
		return false
	}
	var identity []byte
	for _, item := range items {
		if id := idOf(item.Value); id != nil {
			identity = id.Append(identity)
		} else {
			identity = item.Value.Append(identity)
		}
		identity = append(identity, ',')
	}
	sum := sha256.Sum256(identity)
	isRepeated := w.seenPages[sum]
	w.seenPages[sum] = true
	return isRepeated
}

// count adds a page to the tallies, and tells which items are new. Pages overlap when a list grows
// during a walk. Only an item with an id can be known again: two equal numbers or lines may both be real.
func (w *Walk) count(items []jsontree.Member) (isNew []bool) {
	isNew = make([]bool, len(items))
	var sums []digest
	for i, item := range items {
		isNew[i] = true
		if idOf(item.Value) != nil {
			sum := sha256.Sum256(item.Value.Append(nil))
			isNew[i] = !w.seenItems[sum]
			sums = append(sums, sum)
		}
		if isNew[i] {
			w.taken++
		}
	}
	for _, sum := range sums {
		w.seenItems[sum] = true
	}
	w.longestPage = max(w.longestPage, len(items))
	if len(items) == 0 {
		w.emptyPages++
	} else {
		w.emptyPages = 0
		w.filledPages++
	}
	return isNew
}

// givenItems returns a page's new items as the profile shows them, since its program may be there to hide fields.
func givenItems(page Page, items []jsontree.Member, isNew []bool) ([]*jsontree.Node, error) {
	if page.Reshaped != nil && len(items) > 0 {
		list, err := FindList(page.Reshaped)
		if err != nil {
			return nil, unsure("as the profile shapes it, %v", err)
		}
		items = list.Items()
	}
	if len(items) != len(isNew) && slices.Contains(isNew, false) {
		return nil, unsure("the pages overlap")
	}
	given := make([]*jsontree.Node, 0, len(items))
	for i, item := range items {
		if i >= len(isNew) || isNew[i] {
			given = append(given, item.Value)
		}
	}
	return given, nil
}

// moveOnFromRepeat handles a page that came before: the API ignored the paging argument, or clamped it.
func (w *Walk) moveOnFromRepeat(c *call, items []jsontree.Member) error {
	if w.last.mayRepeat { // so pages count from 1
		return w.follow(c.countedNext(items))
	}
	total, hasTotal := wholeNumber(c.clues.total)
	hasThemAll := hasTotal && total == w.taken && c.clues.more != yes
	// Some APIs answer any number past the end with the last page, which shows by being short.
	isLastPageAgain := w.filledPages > 1 && len(items) < w.longestPage && c.namedNext().more != yes
	if hasThemAll || isLastPageAgain {
		return w.finish(c)
	}
	return unsure("the API gave the same page twice, so it may ignore the paging argument")
}

// moveOn decides what follows a page: the one that the API names, the end, or the one found by counting.
func (w *Walk) moveOn(c *call, items []jsontree.Member) error {
	named := c.namedNext()
	if named.changes != nil {
		if w.emptyPages >= maxEmptyPages && !named.isFirm {
			return w.finish(c)
		}
		return w.follow(named)
	}
	if named.more == no {
		return w.finish(c)
	}
	if named.more == unknown && w.showsTheEnd(c, items) {
		return w.finish(c)
	}
	if counted := c.countedNext(items); counted.changes != nil && w.emptyPages < maxEmptyPages {
		return w.follow(counted)
	}
	if named.more == yes && len(items) == 0 && c.clues.more != yes && w.isCursorRepeated(c) {
		return w.finish(c)
	}
	if named.more == yes {
		return unsure("the API has more pages, but this tool's arguments cannot ask for the next")
	}
	if doubt := c.doubtOfSinglePage(); doubt != "" {
		return unsure("%s", doubt)
	}
	return w.finish(c)
}

// isCursorRepeated reports whether the reply names the cursor that it was asked with, as some APIs do at the end.
func (w *Walk) isCursorRepeated(c *call) bool {
	for _, sent := range w.last.changes.Fields() {
		isSent := func(next clue) bool { return next.value.Text() == sent.Value.Text() }
		if isSent(clue{value: c.page.Cursor}) || slices.ContainsFunc(c.clues.next, isSent) {
			return true
		}
	}
	return false
}

// showsTheEnd reports whether a page that does not say whether there is more is the last all the same.
func (w *Walk) showsTheEnd(c *call, items []jsontree.Member) bool {
	if len(items) == 0 {
		return true
	}
	// The API named this page, or the profile says where it would name the next, and now there is no name.
	namesItsPages := w.last.more == yes || c.inputs.declared != nil
	if namesItsPages && !c.clues.hasStrayToken {
		return true
	}
	if pages, ok := wholeNumber(c.clues.pages); ok && w.fromStart && w.filledPages == pages {
		return true
	}
	total, ok := wholeNumber(c.clues.total)
	if !ok || total != w.taken {
		return false
	}
	// On a first page, a "total" may count only that page. Asking for the next, where that can be done, settles it.
	canCount := c.inputs.find(pageNumber) != nil || c.inputs.find(itemOffset) != nil
	return w.filledPages > 1 || !canCount
}

// doubtOfSinglePage says why a reply that names no next page may still not be the whole list, or returns "".
func (c *call) doubtOfSinglePage() string {
	for _, hidden := range c.tool.Hidden() {
		if r := roleOf(hidden.Key); r.isPosition() || r == pageSize {
			return "the profile fixes or hides the operation's paging argument"
		}
	}
	if _, last, _ := strings.Cut(path.Base(c.tool.Operation.Path), "{"); roleOf(last).counts() {
		return "the operation takes its page in the path"
	}
	takesCursor := c.inputs.find(cursor) != nil || c.inputs.find(afterItem) != nil
	switch {
	case !takesCursor && c.inputs.find(pageSize) != nil:
		return "the operation limits its items, and has no known argument for the next page"
	case takesCursor && c.clues.hasStrayToken:
		return "the reply holds what may be a cursor, in a form that is not known"
	case takesCursor && c.page.Body.Kind() == jsontree.Array && !c.declaresPagingHeader():
		return "the operation takes a cursor, and the reply has no known place for one"
	}
	return ""
}

// declaresPagingHeader reports whether the document names a header for the next page, whose absence then tells.
func (c *call) declaresPagingHeader() bool {
	return slices.ContainsFunc(c.tool.Replies().Headers(200), func(name string) bool {
		return strings.EqualFold(name, "Link") || meaningOf(name, nil) == namesNext
	})
}

// follow applies a step to the arguments.
func (w *Walk) follow(next step) error {
	arguments := w.arguments.Clone()
	for _, change := range next.changes.Fields() {
		if change.Value.Kind() == jsontree.Null {
			arguments.Delete(change.Key)
		} else {
			arguments.Set(change.Key, change.Value)
		}
	}
	key := arguments.Canonical()
	if w.seenArguments[key] {
		return unsure("the API's pages lead in a circle")
	}
	w.seenArguments[key] = true
	w.arguments = arguments
	w.last = next
	return nil
}

// finish ends the walk, and checks it against the number of items that the API claims.
func (w *Walk) finish(c *call) error {
	w.done = true
	if !w.fromStart {
		return nil
	}
	for _, claim := range []*jsontree.Node{c.clues.total, c.clues.count} {
		if claimed, ok := wholeNumber(claim); ok && claimed > w.taken {
			return unsure("the API counts %d items, but its pages gave %d", claimed, w.taken)
		}
	}
	return nil
}
