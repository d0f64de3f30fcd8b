package plain

import "fmt"

// Counted returns a number with its noun, whose plural must end in a plain s.
func Counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
