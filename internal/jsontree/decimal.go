package jsontree

import (
	"cmp"
	"math/big"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Decimal is an exact number: sign × digits × 10^exponent. Work on it grows with
// the length of its literal, never with its magnitude.
type Decimal struct {
	sign     int
	digits   string // no zero at either end
	exponent int
}

// IsNumber reports whether text is a JSON number literal.
func IsNumber(text string) bool {
	if text == "" {
		return false
	}
	// The ends rule out JSON's other values, and space around a number.
	startsRight := text[0] == '-' || isDigit(text[0])
	endsRight := isDigit(text[len(text)-1])
	return startsRight && endsRight && jsontext.Value(text).IsValid()
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// Decimal returns a number's exact value.
func (n *Node) Decimal() Decimal {
	literal, isNegative := strings.CutPrefix(n.Source(), "-")
	mantissa, exponent := cutExponent(literal)
	whole, fraction, _ := strings.Cut(mantissa, ".")
	significant := strings.TrimLeft(whole+fraction, "0")
	digits := strings.TrimRight(significant, "0")
	if digits == "" {
		return Decimal{}
	}
	trailingZeros := len(significant) - len(digits)
	d := Decimal{sign: 1, digits: digits, exponent: exponent + trailingZeros - len(fraction)}
	if isNegative {
		d.sign = -1
	}
	return d
}

// cutExponent splits a literal at its e. A huge exponent is held to a size that sums cannot overflow.
func cutExponent(literal string) (mantissa string, exponent int) {
	const exponentBits = strconv.IntSize - 2
	e := strings.IndexAny(literal, "eE")
	if e < 0 {
		return literal, 0
	}
	nearest, _ := strconv.ParseInt(literal[e+1:], 10, exponentBits)
	return literal[:e], int(nearest)
}

// wholeDigits counts the digits before the point. Below 0.1 it is negative.
func (d Decimal) wholeDigits() int { return len(d.digits) + d.exponent }

// Sign returns -1, 0 or 1.
func (d Decimal) Sign() int { return d.sign }

// IsInteger reports whether d has no fraction.
func (d Decimal) IsInteger() bool { return d.exponent >= 0 }

// Compare returns -1, 0 or 1 as d is below, equal to or above other.
func (d Decimal) Compare(other Decimal) int {
	if d.sign != other.sign {
		return cmp.Compare(d.sign, other.sign)
	}
	if d.wholeDigits() != other.wholeDigits() {
		return d.sign * cmp.Compare(d.wholeDigits(), other.wholeDigits())
	}
	return d.sign * strings.Compare(d.digits, other.digits)
}

// IsMultipleOf reports whether d is a whole multiple of step, which is not zero.
func (d Decimal) IsMultipleOf(step Decimal) bool {
	if d.sign == 0 {
		return true
	}
	if d.exponent < step.exponent {
		return false // Its last digit lies beyond the step's.
	}
	// Only remainders are kept, so that neither many digits nor a huge exponent make a huge number.
	ten := big.NewInt(10)
	modulus, _ := new(big.Int).SetString(step.digits, 10)
	remainder := new(big.Int)
	for _, digit := range d.digits {
		remainder.Mul(remainder, ten)
		remainder.Add(remainder, big.NewInt(int64(digit-'0')))
		remainder.Mod(remainder, modulus)
	}
	scale := new(big.Int).Exp(ten, big.NewInt(int64(d.exponent-step.exponent)), modulus)
	remainder.Mul(remainder, scale)
	remainder.Mod(remainder, modulus)
	return remainder.Sign() == 0
}

// Plain returns d without an exponent, unless that takes more zeros than any real number has.
func (d Decimal) Plain() string {
	const mostZeros = 400
	point := d.wholeDigits()
	var text string
	switch {
	case d.sign == 0:
		return "0"
	case d.exponent > mostZeros || point < -mostZeros:
		return string(d.appendCanonical(nil))
	case d.exponent >= 0:
		text = d.digits + strings.Repeat("0", d.exponent)
	case point > 0:
		text = d.digits[:point] + "." + d.digits[point:]
	default:
		text = "0." + strings.Repeat("0", -point) + d.digits
	}
	if d.sign < 0 {
		return "-" + text
	}
	return text
}

func (d Decimal) appendCanonical(dst []byte) []byte {
	if d.sign < 0 {
		dst = append(dst, '-')
	}
	if d.sign == 0 {
		dst = append(dst, '0')
	}
	dst = append(dst, d.digits...)
	dst = append(dst, 'e')
	return strconv.AppendInt(dst, int64(d.exponent), 10)
}
