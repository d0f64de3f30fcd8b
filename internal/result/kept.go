package result

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"time"
	"weak"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/memory"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/store"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

const (
	// recordFormat is part of every key, so that replicas of different versions never misread each other.
	recordFormat = 2
	// noteRoom is set aside for the note on what a page leaves out, apart from the arguments in it.
	noteRoom = 450
	// minPageRoom lets a page make progress, however long its notes are.
	minPageRoom = 200
)

// Kept holds cleaned replies for a short time, each for one caller, to be read on without calling the API again.
type Kept struct {
	Cache store.Cache
	Life  time.Duration

	// views spares each page the fetching and parsing of the whole, for as long as the collector leaves it.
	views sync.Map // string to weak.Pointer[view]
}

// Reading says which part of a kept reply to show. Path is applied first, then Search, then Fields.
type Reading struct {
	Handle, Cursor string
	// Path is a JSONPath.
	Path string
	// Search, if set, shows only the lines or items that hold this text.
	Search string
	Fields []string
	// Lease is charged for the memory that the reading takes. It may be nil.
	Lease *memory.Lease
}

// A record is a kept reply: its data, and what is needed to show that as its first part was shown.
type record struct {
	content content

	IsJSON  bool      `json:"json,omitzero"`
	Expires time.Time `json:"expires"`
	// Noise and CursorKey are the profile's; see [Presenter] and reply.Reply.
	Noise     []string `json:"noise,omitzero"`
	CursorKey string   `json:"cursor_key,omitzero"`
	// ImageStart and ImageSize locate the string that was shown as an image.
	ImageStart int `json:"image_start,omitzero"`
	ImageSize  int `json:"image_size,omitzero"`
}

// encode lays a record out as its data, its other fields as JSON, and the length of that JSON in four bytes.
// The data comes first so that it need not be moved.
func (r record) encode() ([]byte, error) {
	r.IsJSON = r.content.isJSON
	trailer, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	trailer = binary.BigEndian.AppendUint32(trailer, uint32(len(trailer))) //nolint:gosec // a few names long
	return append(r.content.data, trailer...), nil
}

func decodeRecord(value []byte) (r record, ok bool) {
	const lengthSize = 4
	end := len(value) - lengthSize
	if end < 0 {
		return r, false
	}
	start := end - int(binary.BigEndian.Uint32(value[end:]))
	if start < 0 || json.Unmarshal(value[start:end], &r) != nil {
		return r, false
	}
	r.content = content{data: value[:start:start], isJSON: r.IsJSON}
	return r, true
}

func newHandle() string {
	const length = 16 // 80 random bits
	return strings.ToLower(rand.Text()[:length])
}

func keyOf(caller, handle string) string {
	return fmt.Sprintf("reply %d %q %q", recordFormat, caller, handle)
}

func (k *Kept) keep(ctx context.Context, options Options, handle string, r record) error {
	r.Expires = time.Now().Add(k.Life)
	value, err := r.encode()
	if err != nil {
		return err
	}
	return k.Cache.Put(ctx, options.Account, keyOf(options.Caller, handle), value, k.Life)
}

// Read returns a part of a kept reply, in at most budget characters.
func (k *Kept) Read(ctx context.Context, caller string, r Reading, budget int) (Result, error) {
	v, err := k.view(ctx, caller, r)
	if err != nil {
		return Result{}, err
	}
	var text layout
	if r.Cursor == "" { // later pages would only repeat them
		text.notes = append(text.notes, v.notes...)
	}
	p, err := v.cutter().pageAt(r.Cursor, r.roomForPage(budget-text.size()))
	if err != nil {
		return Result{}, err
	}
	text.data = p.content
	if p.next != "" {
		text.notes = append(text.notes, r.cutNote(p))
	} else if r.Cursor != "" {
		text.notes = append(text.notes, "This is the end.")
	}
	return Result{Text: text.String()}, nil
}

// view returns what a reading selects of a kept reply, from the last page's work if that is still in memory.
func (k *Kept) view(ctx context.Context, caller string, r Reading) (*view, error) {
	key := keyOf(caller, r.Handle)
	viewKey := key + r.arguments("")
	if known, ok := k.views.Load(viewKey); ok {
		v := known.(weak.Pointer[view]).Value()
		if v != nil && time.Now().Before(v.expires) {
			return v, nil
		}
	}
	whole, err := k.fetch(ctx, key, r.Lease)
	if err != nil {
		return nil, err
	}
	v, err := newView(whole, r)
	if errors.Is(err, errNoFieldFound) {
		return nil, fmt.Errorf("%w; read the start of the reply without fields to see its keys", err)
	}
	if err != nil {
		return nil, err
	}
	pointer := weak.Make(v)
	k.views.Store(viewKey, pointer)
	runtime.AddCleanup(v, func(key string) { k.views.CompareAndDelete(key, pointer) }, viewKey)
	return v, nil
}

func (k *Kept) fetch(ctx context.Context, key string, lease *memory.Lease) (record, error) {
	value, err := k.Cache.Get(ctx, key)
	if err != nil {
		return record{}, fmt.Errorf("the reply cannot be read now: %w; try again shortly", err)
	}
	whole, ok := decodeRecord(value)
	if !ok {
		return record{}, fmt.Errorf("no reply of yours has this handle: one is kept for %s at most, "+
			"and it may have expired; if the call was a read, make it again", plain.Duration(k.Life))
	}
	return whole, lease.Charge(int64(len(value)))
}

// roomForPage returns the room for a page beside the longest note that this reading can get.
func (r Reading) roomForPage(room int) int {
	return max(room-noteRoom-len(r.arguments("")), minPageRoom)
}

// arguments returns those of read_result for this reading at a cursor, as JSON.
func (r Reading) arguments(cursor string) string {
	arguments := jsontree.NewObject()
	add := func(name, value string) {
		if value != "" {
			arguments.Add(name, jsontree.NewString(value))
		}
	}
	add("handle", r.Handle)
	add("cursor", cursor)
	add("path", r.Path)
	add("search", r.Search)
	if len(r.Fields) > 0 {
		arguments.Add("fields", jsontree.NewTexts(r.Fields))
	}
	return string(escapeTags(arguments.Append(nil), true))
}

func (r Reading) cutNote(p page) string {
	note := fmt.Sprintf("Cut to fit: %s left out. To go on, call %s with %s", p.left, tool.ReadResult, r.arguments(p.next))
	isPlainStart := r.Cursor == "" && r.Path == "" && r.Search == "" && len(r.Fields) == 0
	if !isPlainStart {
		return note
	}
	if p.content.isJSON {
		return note + "; or give it the handle with fields, a path or a search, to get only what you need."
	}
	return note + "; or give it the handle with a search, to get only the lines that you need."
}
