package restore

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/redact"
)

// A lineFault says why a line of an edited text, counted from 0, cannot be restored.
type lineFault struct {
	line   int
	reason string
}

// restoreText restores a text line by line. Removing secrets keeps a text's lines,
// so each line that was shown belongs to the stored line of the same number.
func restoreText(edited, stored, shown string) (text string, secrets []string, fault *lineFault) {
	editedLines, storedLines, shownLines := splitLines(edited), splitLines(stored), splitLines(shown)
	if len(storedLines) != len(shownLines) { // A value of several lines was the whole text.
		editedLines, storedLines, shownLines = []string{edited}, []string{stored}, []string{shown}
	}
	finder := newLineFinder(editedLines, shownLines)
	restored := slices.Clone(editedLines)
	taken := map[int]bool{}
	for i, line := range editedLines {
		if !textHasMark(line) {
			continue
		}
		origin, reason := finder.originOf(i)
		if reason == "" && taken[origin] {
			reason = reasonAmbiguous
		}
		if reason != "" {
			return "", nil, &lineFault{i, reason}
		}
		taken[origin] = true
		values := hiddenValues(storedLines[origin], shownLines[origin])
		secrets = append(secrets, values...)
		var ok bool
		restored[i], ok = restoreLine(line, storedLines[origin], shownLines[origin], values)
		if !ok {
			return "", nil, &lineFault{i, "its line was changed in a way that toolgate cannot follow"}
		}
	}
	if len(taken) == 0 { // The mark is in an encoding that spans lines.
		if edited != shown {
			return "", nil, &lineFault{0, "it is encoded in a way that toolgate cannot follow"}
		}
		return stored, nil, nil
	}
	return strings.Join(restored, "\n"), secrets, nil
}

func splitLines(text string) []string { return strings.Split(text, "\n") }

func restoreLine(edited, stored, shown string, values []string) (string, bool) {
	if edited == shown {
		return stored, true
	}
	pieces := strings.Split(edited, redact.Marker)
	if len(pieces) != len(values)+1 || slices.ContainsFunc(pieces, textHasMark) {
		return "", false
	}
	var line strings.Builder
	for i, value := range values {
		line.WriteString(pieces[i])
		line.WriteString(value)
	}
	line.WriteString(pieces[len(values)])
	return line.String(), true
}

// hiddenValues returns what each marker of a line stands for, or nil if the line can be read in two ways.
func hiddenValues(stored, shown string) []string {
	pieces := strings.Split(shown, redact.Marker)
	if len(pieces) < 2 {
		return nil
	}
	rest, hasStart := strings.CutPrefix(stored, pieces[0])
	rest, hasEnd := strings.CutSuffix(rest, pieces[len(pieces)-1])
	if !hasStart || !hasEnd {
		return nil
	}
	between := pieces[1 : len(pieces)-1]
	// The pieces are sought from the left and from the right. Both ways must agree.
	var values []string
	left := rest
	for _, piece := range between {
		value, after, ok := strings.Cut(left, piece)
		if !ok {
			return nil
		}
		values = append(values, value)
		left = after
	}
	values = append(values, left)
	for i, piece := range slices.Backward(between) {
		at := strings.LastIndex(rest, piece)
		if at < 0 || rest[at+len(piece):] != values[i+1] {
			return nil
		}
		rest = rest[:at]
	}
	return values
}

// A lineFinder finds the line that an edited line with a mark was made from.
type lineFinder struct {
	edited, shown lineIndex
	// above and below give, for each edited line, the nearest lines that both texts have exactly once.
	above, below []anchor
}

// An anchor is a line's number in the edited text and in the one that was shown.
type anchor struct{ edited, shown int }

type lineIndex struct {
	lines    []string
	byText   map[string][]int
	bySketch map[string][]int // of the lines with marks
}

func newLineIndex(lines []string) lineIndex {
	index := lineIndex{lines: lines, byText: map[string][]int{}, bySketch: map[string][]int{}}
	for i, line := range lines {
		text := strings.TrimSpace(line)
		index.byText[text] = append(index.byText[text], i)
		if textHasMark(line) {
			sketch := sketchOf(line)
			index.bySketch[sketch] = append(index.bySketch[sketch], i)
		}
	}
	return index
}

// sketchOf returns what an edit must leave of a line: each marker, the name before it, and the byte after it.
func sketchOf(line string) string {
	isNamePart := func(r rune) bool { return !strings.ContainsRune(" \t\"'`:=,;&?/<>()[]{}", r) }
	pieces := strings.Split(strings.TrimSpace(line), redact.Marker)
	if len(pieces) == 1 {
		return pieces[0]
	}
	var sketch strings.Builder
	for i, piece := range pieces[:len(pieces)-1] {
		throughName := strings.TrimRightFunc(piece, func(r rune) bool { return !isNamePart(r) })
		beforeName := strings.TrimRightFunc(throughName, isNamePart)
		sketch.WriteString(piece[len(beforeName):])
		sketch.WriteString(redact.Marker)
		if after := pieces[i+1]; after != "" && after[0] != ' ' {
			sketch.WriteByte(after[0])
		}
	}
	return sketch.String()
}

func newLineFinder(edited, shown []string) *lineFinder {
	f := &lineFinder{
		edited: newLineIndex(edited),
		shown:  newLineIndex(shown),
		above:  make([]anchor, len(edited)),
		below:  make([]anchor, len(edited)),
	}
	nearest := anchor{-1, -1}
	for i := range edited {
		f.above[i] = nearest
		if origin, ok := f.onlyTwin(i); ok {
			nearest = anchor{i, origin}
		}
	}
	nearest = anchor{len(edited), len(shown)}
	for i := range slices.Backward(edited) {
		f.below[i] = nearest
		if origin, ok := f.onlyTwin(i); ok {
			nearest = anchor{i, origin}
		}
	}
	return f
}

// onlyTwin returns the shown line that equals an edited one, if neither text has another such line.
func (f *lineFinder) onlyTwin(i int) (int, bool) {
	text := strings.TrimSpace(f.edited.lines[i])
	twins := f.shown.byText[text]
	if len(twins) != 1 || len(f.edited.byText[text]) != 1 {
		return 0, false
	}
	return twins[0], true
}

// originOf returns the number of the shown line, or else why there is none.
func (f *lineFinder) originOf(i int) (origin int, reason string) {
	if twin, ok := f.onlyTwin(i); ok {
		return twin, ""
	}
	sketch := sketchOf(f.edited.lines[i])
	after, before := f.edited.bySketch[sketch], f.shown.bySketch[sketch]
	if len(before) == 0 {
		return 0, reasonNotHidden
	}
	if len(after) > 1 || len(before) > 1 {
		// Lines that look alike are counted off between the nearest lines that are sure.
		after = within(after, f.above[i].edited, f.below[i].edited)
		before = within(before, f.above[i].shown, f.below[i].shown)
	}
	if len(after) != len(before) {
		return 0, reasonAmbiguous
	}
	position, _ := slices.BinarySearch(after, i)
	return before[position], ""
}

// within returns the sorted numbers that lie strictly between two others.
func within(numbers []int, low, high int) []int {
	from, _ := slices.BinarySearch(numbers, low+1)
	to, _ := slices.BinarySearch(numbers, high)
	return numbers[from:max(from, to)]
}
