package result

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/store"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// shortPart is the size of a large reply's first part. With the outline, it is enough to decide what to ask for.
const shortPart = 2000

// A request is a fresh reply's data, with what to show of it.
type request struct {
	whole   record
	reading Reading
	options Options
	// usesDefaultFields says that the fields are the profile's, so that the model does not know of any others.
	usesDefaultFields bool
	// startsShort says that a reply which does not fit gets an outline and a short part, and not a full page.
	startsShort bool
}

// A firstPart is what a result shows of a fresh reply.
type firstPart struct {
	outline    string
	content    content
	notes      []string
	holdsImage bool
}

// showFirstPart returns what fits of a reply, and keeps the reply if the model may want more of it.
func (p Presenter) showFirstPart(ctx context.Context, req request, room int) firstPart {
	v := req.view()
	shown := firstPart{content: v.content, notes: v.notes, holdsImage: v.holdsImage}
	hidesFields := req.usesDefaultFields && v.leavesOutFields
	if !hidesFields && !v.hidesUnasked && fits(v.content.data, room-v.notesSize()) {
		return shown
	}
	req.reading.Handle = newHandle()
	room = req.reading.roomForPage(room - v.notesSize())
	first := v.cutter().firstPage(room)
	if first.next != "" && req.startsShort {
		shown.outline = outlineOf(v.cutter().content.tree, room/4)
		first = v.cutter().shortPage(room - len(shown.outline) - fenceSize)
	}
	shown.content = first.content
	err := p.Kept.keep(ctx, req.options, req.reading.Handle, req.whole)
	if note := req.noteOnTheRest(first, hidesFields, err); note != "" {
		shown.notes = append(shown.notes, note)
	}
	return shown
}

// view applies the fields and the search. The call is made already, so what cannot be applied is only noted.
func (req *request) view() *view {
	v, err := newView(req.whole, req.reading)
	if err == nil {
		return v
	}
	note := "The reply is shown with all its fields: " + err.Error() + "."
	if errors.Is(err, errNoFieldFound) {
		note = "None of the fields was found, so all are shown."
	}
	if len(req.reading.Fields) > 0 {
		req.reading.Fields = nil
	} else {
		req.reading.Search = ""
		note = "The reply was not searched: " + err.Error() + "."
	}
	req.startsShort = true
	v = req.view() // with neither fields nor search, it cannot fail
	v.notes = append(v.notes, note)
	return v
}

// noteOnTheRest says what the first part leaves out, and how to get it if the reply could be kept.
func (req *request) noteOnTheRest(first page, hidesFields bool, keepErr error) string {
	var sentences []string
	switch {
	case first.next != "" && keepErr == nil:
		sentences = append(sentences, req.reading.cutNote(first))
	case first.next != "":
		sentences = append(sentences, fmt.Sprintf("Cut to fit: %s left out, and %s.", first.left, whyNotKept(keepErr)))
	case keepErr == nil:
		handleOnly := Reading{Handle: req.reading.Handle}
		return fmt.Sprintf("Other fields: %s with %s", tool.ReadResult, handleOnly.arguments(""))
	}
	if hidesFields {
		sentences = append(sentences, "The reply has other fields than these.")
	}
	return strings.Join(sentences, "\n")
}

func whyNotKept(err error) string {
	if errors.Is(err, store.ErrTooLarge) || errors.Is(err, store.ErrFull) {
		return "the reply is too large to keep (server.kept_bytes). Ask the API for less"
	}
	return "the reply cannot be kept now. Ask the API for less"
}
