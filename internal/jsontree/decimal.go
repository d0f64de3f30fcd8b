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
	isDigit := func(c byte) bool { return '0' <= c && c <= '9' }
	return text != "" && (text[0] == '-' || isDigit(text[0])) && isDigit(text[len(text)-1]) && jsontext.Value(text).IsValid()
}

// Decimal returns a number's exact value.
func (n *Node) Decimal() Decimal {
	literal, negative := strings.CutPrefix(n.Source(), "-")
	d := Decimal{sign: 1}
	if negative {
		d.sign = -1
	}
	if e := strings.IndexAny(literal, "eE"); e >= 0 {
		exponent, _ := strconv.ParseInt(literal[e+1:], 10, strconv.IntSize-2) // saturates when out of range
		literal, d.exponent = literal[:e], int(exponent)
	}
	whole, fraction, _ := strings.Cut(literal, ".")
	all := strings.TrimLeft(whole+fraction, "0")
	if d.digits = strings.TrimRight(all, "0"); d.digits == "" {
		return Decimal{}
	}
	d.exponent += len(all) - len(d.digits) - len(fraction)
	return d
}

// Sign returns -1, 0 or 1.
func (d Decimal) Sign() int { return d.sign }

// IsInteger reports whether d has no fraction.
func (d Decimal) IsInteger() bool { return d.exponent >= 0 }

// Compare returns -1, 0 or 1 as d is below, equal to or above other.
func (d Decimal) Compare(other Decimal) int {
	if d.sign != other.sign {
		return cmp.Compare(d.sign, other.sign)
	}
	return d.sign * cmp.Or(
		cmp.Compare(len(d.digits)+d.exponent, len(other.digits)+other.exponent),
		strings.Compare(d.digits, other.digits))
}

// IsMultipleOf reports whether d is a whole multiple of step, which is not zero.
func (d Decimal) IsMultipleOf(step Decimal) bool {
	if d.sign == 0 || d.exponent < step.exponent {
		return d.sign == 0
	}
	ten, remainder := big.NewInt(10), new(big.Int)
	modulus, _ := new(big.Int).SetString(step.digits, 10)
	for _, digit := range d.digits {
		remainder.Mul(remainder, ten).Add(remainder, big.NewInt(int64(digit-'0'))).Mod(remainder, modulus)
	}
	scale := new(big.Int).Exp(ten, big.NewInt(int64(d.exponent-step.exponent)), modulus)
	return remainder.Mul(remainder, scale).Mod(remainder, modulus).Sign() == 0
}

// Plain returns d without an exponent, unless that takes more zeros than any real number has.
func (d Decimal) Plain() string {
	const mostZeros = 400
	point := len(d.digits) + d.exponent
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
	return strconv.AppendInt(append(append(dst, cmp.Or(d.digits, "0")...), 'e'), int64(d.exponent), 10)
}
