package schema

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// compareNumbers returns -1, 0 or 1 as a is below, equal to or above b. It is exact for numbers of any size.
func compareNumbers(a, b *jsontree.Node) int {
	x, isSmallA := millionths(a)
	y, isSmallB := millionths(b)
	if isSmallA && isSmallB {
		return cmp.Compare(x, y)
	}
	return a.Decimal().Compare(b.Decimal())
}

// isMultiple reports whether a number is a whole multiple of a step, which is not zero.
func isMultiple(number, step *jsontree.Node) bool {
	x, isSmallNumber := millionths(number)
	y, isSmallStep := millionths(step)
	if isSmallNumber && isSmallStep {
		return x%y == 0
	}
	return number.Decimal().IsMultipleOf(step.Decimal())
}

// compareCount compares a count with a bound, which may be too large for an int.
func compareCount(count int, bound *jsontree.Node) int {
	if small, err := strconv.Atoi(bound.Text()); err == nil {
		return cmp.Compare(count, small)
	}
	return jsontree.NewInt(count).Decimal().Compare(bound.Decimal())
}

// millionths returns a number times a million, if its spelling shows that to be an int64.
// Nearly all real numbers are such, and need no arithmetic on digits.
func millionths(number *jsontree.Node) (int64, bool) {
	const (
		wholeDigits    = 12
		fractionDigits = 6
	)
	text, isNegative := strings.CutPrefix(number.Text(), "-")
	var value int64
	whole := len(text)
	fraction := 0
	for i, c := range []byte(text) {
		switch {
		case c == '.':
			whole = i
			fraction = len(text) - i - 1
		case c < '0' || c > '9':
			return 0, false // an exponent
		default:
			value = value*10 + int64(c-'0')
		}
	}
	if whole > wholeDigits || fraction > fractionDigits {
		return 0, false
	}
	for range fractionDigits - fraction {
		value *= 10
	}
	if isNegative {
		value = -value
	}
	return value, true
}
