package lock

import (
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/plain"
)

// A line of a lock file has words for people, and may end in a digest of all that it stands for.
const (
	digestMark = " #"
	// shortDigits is the length of a digest that decides nothing.
	shortDigits = 8
)

// facts are the words of a line, which stand between commas.
type facts []string

func (f *facts) add(fact string) { f.addIf(fact != "", fact) }

func (f *facts) addIf(holds bool, fact string) {
	if holds {
		*f = append(*f, fact)
	}
}

func (f facts) String() string { return strings.Join(f, ", ") }

func withDigest(text string, d digest) string { return text + digestMark + hex.EncodeToString(d[:]) }

func withShortDigest(text string, d digest) string {
	return strings.TrimSpace(text + digestMark + hex.EncodeToString(d[:])[:shortDigits])
}

func withoutDigest(line string) string {
	start := strings.LastIndex(" "+line, digestMark) // A line may be a digest alone.
	if start < 0 {
		return line
	}
	digits := line[start+1:]
	if len(digits) < shortDigits || strings.Trim(digits, "0123456789abcdef") != "" {
		return line
	}
	return strings.TrimSpace(line[:start])
}

// contrast shows two versions of a line, from near where they part.
func contrast(was, is string) string {
	const (
		context = 40
		longest = 160
	)
	was = withoutDigest(was)
	is = withoutDigest(is)
	if was == is {
		return " in a constraint, or in a part that the lock file holds only as a digest"
	}
	same := 0
	for same < min(len(was), len(is)) && was[same] == is[same] {
		same++
	}
	if space := strings.LastIndexByte(was[:max(0, same-context)], ' '); space > 0 {
		was = "…" + was[space+1:]
		is = "…" + is[space+1:]
	}
	return fmt.Sprintf(" from %q to %q", plain.Clip(was, longest), plain.Clip(is, longest))
}
