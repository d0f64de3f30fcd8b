package result

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"time"
	"weak"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/store"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// Kept holds cleaned replies for a short time, each for one caller, so that they can be read on without calling the API again.
type Kept struct {
	Store store.Values
	Life  time.Duration

	// views spares each page the fetching and parsing of the whole, for as long as the collector leaves it.
	views sync.Map // string to weak.Pointer[view]
}

// Reading says which part of a kept reply to show.
type Reading struct {
	Handle, Cursor string
	// Path is a JSONPath, applied before Fields.
	Path   string
	Fields []string
	// Search, if set, shows only the lines or items that hold this text.
	Search string
}

type view struct {
	content
	note    string
	expires time.Time
}

// A kept value is the content, then its expiry and a byte for its format.
const trailerSize = 9

// roomFor returns the room for a page beside the longest note that a reading can get.
func (r Reading) roomFor(room int) int {
	const forTheNote, leastRoom = 450, 200
	return max(room-forTheNote-len(r.arguments("")), leastRoom)
}

func (r Reading) arguments(cursor string) string {
	arguments := jsontree.NewObject()
	for _, a := range [][2]string{{"handle", r.Handle}, {"cursor", cursor}, {"path", r.Path}} {
		if a[1] != "" {
			arguments.Add(a[0], jsontree.NewString(a[1]))
		}
	}
	if len(r.Fields) > 0 {
		arguments.Add("fields", jsontree.NewTexts(r.Fields))
	}
	return string(defuse(arguments.Append(nil), true))
}

func (r Reading) cutNote(p page, isJSON bool) string {
	note := fmt.Sprintf("Cut to fit: %s left out. To go on, call %s with %s", p.left, tool.ReadResult, r.arguments(p.next))
	if isJSON && r.Cursor == "" && len(r.Fields) == 0 && r.Path == "" {
		note += "; or give it the handle with fields or a path, to get only what you need."
	}
	return note
}

// first returns what to show of a fresh reply, and keeps the reply if that is not all of it.
func (k *Kept) first(ctx context.Context, caller string, c *content, fields []string, room int) (shown []byte, note string) {
	c.data = defuse(c.data, c.isJSON)
	if len(fields) == 0 && len(c.data) <= room {
		return c.data, ""
	}
	r := Reading{Handle: strings.ToLower(rand.Text()[:16]), Fields: fields}
	v, err := r.view(content{data: c.data, isJSON: c.isJSON})
	if err != nil { // the fields fit nothing, and the call is not to be lost for that
		r.Fields, v = nil, &view{content: content{data: c.data, isJSON: c.isJSON}, note: "None of the fields was found, so all are shown."}
		if errors.Is(err, errTooManyValues) {
			v.note = "The reply is shown with all its fields: " + errTooManyValues.Error() + "."
		}
	}
	p, _ := cutPage(&v.content, "", r.roomFor(room)-len(v.note))
	if p.next == "" && len(r.Fields) == 0 {
		return p.data, v.note
	}
	value := binary.BigEndian.AppendUint64(c.data, uint64(time.Now().Add(k.Life).UnixNano()))
	if value = append(value, 0); c.isJSON {
		value[len(value)-1] = 1
	}
	switch err := k.Store.Put(ctx, keyOf(caller, r.Handle), value, k.Life); {
	case err != nil && p.next != "":
		note = fmt.Sprintf("Cut to fit: %s left out, and the reply is too large to keep (server.kept_bytes). Ask the API for less.", p.left)
	case p.next != "":
		note = r.cutNote(p, v.isJSON)
	case err == nil:
		note = fmt.Sprintf("Other fields: %s with %s", tool.ReadResult, Reading{Handle: r.Handle}.arguments(""))
	}
	return p.data, strings.TrimSpace(v.note + " " + note)
}

func keyOf(caller, handle string) string { return fmt.Sprintf("reply %q %q", caller, handle) }

// Read returns a part of a kept reply, in at most budget characters.
func (k *Kept) Read(ctx context.Context, caller string, r Reading, budget int) (Result, error) {
	v, err := k.load(ctx, caller, r)
	if err != nil {
		return Result{}, err
	}
	const forTheFence = 80
	p, err := cutPage(&v.content, r.Cursor, r.roomFor(budget-forTheFence)-len(v.note))
	if err != nil {
		return Result{}, err
	}
	var notes []string
	if v.note != "" {
		notes = append(notes, v.note)
	}
	if p.next != "" {
		notes = append(notes, r.cutNote(p, v.isJSON))
	} else if r.Cursor != "" {
		notes = append(notes, "This is the end.")
	}
	return Result{Text: assemble(nil, p.data, v.isJSON, notes)}, nil
}

func (k *Kept) load(ctx context.Context, caller string, r Reading) (*view, error) {
	key := keyOf(caller, r.Handle)
	viewKey := key + r.arguments("")
	if known, ok := k.views.Load(viewKey); ok {
		if v := known.(weak.Pointer[view]).Value(); v != nil && time.Now().Before(v.expires) {
			return v, nil
		}
	}
	value, err := k.Store.Get(ctx, key)
	if err != nil {
		return nil, fmt.Errorf("the reply cannot be read now: %w; try again shortly", err)
	} else if len(value) < trailerSize {
		return nil, fmt.Errorf("no reply of yours has this handle: one is kept for %s at most, and it may have expired; if the call was a read, make it again", k.Life)
	}
	data, trailer := value[:len(value)-trailerSize], value[len(value)-trailerSize:]
	v, err := r.view(content{data: data, isJSON: trailer[trailerSize-1] == 1})
	if err != nil {
		return nil, err
	}
	v.parsed() // before others share it
	v.expires = time.Unix(0, int64(binary.BigEndian.Uint64(trailer)))
	pointer := weak.Make(v)
	k.views.Store(viewKey, pointer)
	runtime.AddCleanup(v, func(key string) { k.views.CompareAndDelete(key, pointer) }, viewKey)
	return v, nil
}

// view applies the path and the fields.
func (r Reading) view(c content) (*view, error) {
	if r.Path == "" && len(r.Fields) == 0 {
		return &view{content: c}, nil
	}
	tree, err := c.whole()
	if err != nil {
		return nil, fmt.Errorf("%w, or page through it with the cursor alone", err)
	} else if tree == nil {
		return nil, errors.New("this reply is text, so it has no fields or paths; page through it with the cursor alone")
	}
	var note string
	if r.Path != "" {
		if tree, err = selectPath(tree, r.Path, len(c.data)); err != nil {
			return nil, err
		}
	}
	if len(r.Fields) > 0 && (tree.Kind() != jsontree.Array || len(tree.Items()) > 0) {
		picked, missing := pickFields(tree, r.Fields)
		if picked == nil {
			return nil, errors.New("none of the fields was found; read the start of the reply without fields to see its keys")
		}
		if tree = picked; missing != nil {
			note = "Not found: " + string(defuse([]byte(plain.Clip(plain.Line(strings.Join(missing, ", ")), 200)), false)) + "."
		}
	}
	return &view{content: content{data: defuse(tree.Append(nil), true), isJSON: true}, note: note}, nil
}

// selectPath returns the one value of a singular path, or the array of another's matches. Work and output are bounded by the reply's size.
func selectPath(tree *jsontree.Node, text string, size int) (*jsontree.Node, error) {
	path, err := jsontree.ParsePath(text)
	if err != nil {
		return nil, fmt.Errorf("path: %w; write one such as $.items[0].name", err)
	} else if !path.IsBounded() {
		return nil, errors.New("path: a filter may only read the item itself, with no .., $, list or further filter; simplify it")
	}
	const allowance = 1 << 20
	matches, err := path.Select(tree, 2*size+allowance)
	if err != nil {
		return nil, fmt.Errorf("path: %w", err)
	}
	if path.IsSingular() && len(matches) == 0 {
		return nil, errors.New("path: the reply has nothing there; read its start to see its keys")
	} else if path.IsSingular() {
		return matches[0].Value, nil
	}
	all, room := make([]*jsontree.Node, len(matches)), 2*size+allowance
	for i, match := range matches {
		if all[i], room = match.Value, room-len(match.Value.Source()); room < 0 {
			return nil, fmt.Errorf("path: %w", jsontree.ErrTooMuchWork)
		}
	}
	return jsontree.NewArray(all...), nil
}
