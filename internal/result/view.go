package result

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/reply"
)

// imageMarker stands where a reply held the picture that is shown beside the text.
const imageMarker = "[toolgate:image]"

var (
	errNoFieldFound = errors.New("none of the fields was found")
	errIsText       = errors.New("this reply is text, so it has no fields or paths; use search or the cursor")
)

// A view is what a reading selects of a reply, before it is cut into pages. Once made, it may be shared.
type view struct {
	content content
	// notes say how it differs from the reply.
	notes []string
	// leavesOutFields says that picking fields took something away.
	leavesOutFields bool
	// hidesUnasked says that noise or a picture's base64 is left out, which the model may yet want.
	hidesUnasked bool
	holdsImage   bool
	expires      time.Time

	once sync.Once
	cuts *cutter
}

func newView(whole record, r Reading) (*view, error) {
	v := &view{content: whole.content, expires: whole.Expires}
	if whole.ImageSize > 0 && r.Path == "" {
		v.markImage(whole.ImageStart, whole.ImageSize)
	}
	noise := unnamed(whole.Noise, r)
	if r.Path != "" {
		if err := v.selectPath(r); err != nil {
			return nil, err
		}
	}
	if r.Search != "" {
		if err := v.search(r, noise); err != nil {
			return nil, err
		}
	}
	// A search that gave lines has left no fields to pick.
	gaveLines := r.Search != "" && !v.content.isJSON
	if len(r.Fields) > 0 && !gaveLines {
		if err := v.pickFields(r, whole.CursorKey); err != nil {
			return nil, err
		}
	}
	v.dropNoise(noise, r.Lease)
	if whole.ImageSize > 0 && bytes.Contains(v.content.data, []byte(imageMarker)) {
		v.holdsImage = true
		v.hidesUnasked = true
		v.notes = append(v.notes, imageMarker+" stands for a picture in base64, which comes as an image.")
	}
	v.escapeTags()
	return v, nil
}

// cutter returns what cuts the view into pages. It is made late, since most views fit whole.
func (v *view) cutter() *cutter {
	v.once.Do(func() { v.cuts = newCutter(v.content) })
	return v.cuts
}

func (v *view) notesSize() int {
	return len(strings.Join(v.notes, "\n"))
}

func (v *view) markImage(start, size int) {
	data := v.content.data
	marked := slices.Concat(data[:start], []byte(`"`+imageMarker+`"`), data[start+size:])
	v.content = content{data: marked, isJSON: true}
}

// open parses the view for a path or fields. A text file that is JSON has those too.
func (v *view) open(r Reading) (*jsontree.Node, error) {
	data := v.content.data
	if !v.content.isJSON {
		if _, err := jsontree.Parse(data, jsontree.MaxDepth); err != nil {
			return nil, errIsText
		}
	}
	tree, err := reply.Open(data, r.Lease)
	if err != nil {
		return nil, fmt.Errorf("%w, or page through it with the cursor alone", err)
	}
	return tree, nil
}

func (v *view) become(tree *jsontree.Node) {
	v.content = content{data: tree.Append(nil), isJSON: true}
}

// selectPath takes the one value of a singular path, or the array of another's matches.
// Its work and its output are bounded by the reply's size.
func (v *view) selectPath(r Reading) error {
	const allowance = 1 << 20
	path, err := jsontree.ParsePath(r.Path)
	if err != nil {
		return fmt.Errorf("path: %w; write one such as $.items[0].name", err)
	}
	if !path.IsBounded() {
		return errors.New("path: a filter may only read the item itself, " +
			"with no .., $, list or further filter; simplify it")
	}
	tree, err := v.open(r)
	if err != nil {
		return err
	}
	bound := 2*len(v.content.data) + allowance
	matches, err := path.Select(tree, bound)
	if err != nil {
		return fmt.Errorf("path: %w", err)
	}
	if path.IsSingular() {
		if len(matches) == 0 {
			return errors.New("path: the reply has nothing there; read its start to see its keys")
		}
		v.become(matches[0].Value)
		return nil
	}
	values := make([]*jsontree.Node, len(matches))
	size := 0
	for i, match := range matches {
		values[i] = match.Value
		size += len(match.Value.Source())
	}
	if size > bound {
		return fmt.Errorf("path: %w", jsontree.ErrTooMuchWork)
	}
	v.become(jsontree.NewArray(values...))
	return nil
}

func (v *view) pickFields(r Reading, cursorKey string) error {
	const maxNamesShown = 200
	tree, err := v.open(r)
	if err != nil {
		return err
	}
	picked, missing := pickFields(tree, r.Fields, cursorKey)
	if picked == nil {
		if holdsNoItems(tree) {
			return nil
		}
		return errNoFieldFound
	}
	sizeBefore := len(v.content.data)
	v.become(picked)
	v.leavesOutFields = len(v.content.data) < sizeBefore
	if missing != nil {
		names := plain.Clip(plain.Line(strings.Join(missing, ", ")), maxNamesShown)
		v.notes = append(v.notes, "Not found: "+string(escapeTags([]byte(names), false))+".")
	}
	return nil
}

// escapeTags is done before cutting, since it makes the data longer. In text it is a change, and is told.
func (v *view) escapeTags() {
	escaped := escapeTags(v.content.data, v.content.isJSON)
	if len(escaped) == len(v.content.data) {
		return
	}
	if !v.content.isJSON {
		v.notes = append(v.notes, "Where the text imitates these tags, its < is written as &lt;.")
	}
	v.content = content{data: escaped, isJSON: v.content.isJSON}
}
