package sandbox

import (
	"bytes"
	"errors"
	"io"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/dop251/goja"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

const (
	// largestExactInteger is JavaScript's Number.MAX_SAFE_INTEGER.
	largestExactInteger = 1<<53 - 1
	// smallestWithExponent is where JavaScript stops writing a number out in digits.
	smallestWithExponent = 1e21
)

// decoder turns JSON into the engine's values. Unlike the engine's own, it keeps every digit
// of a long integer, as a BigInt.
type decoder struct {
	vm     *goja.Runtime
	tokens *jsontext.Decoder
	// names shares the keys that a list's items repeat.
	names map[string]string
}

func newDecoder(vm *goja.Runtime, data []byte) *decoder {
	tokens := jsontext.NewDecoder(bytes.NewBuffer(data),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return &decoder{vm: vm, tokens: tokens, names: map[string]string{}}
}

// whole reads one value, which must be all that there is.
func (d *decoder) whole() (goja.Value, error) {
	value, err := d.value()
	if err != nil {
		return nil, err
	}
	if _, err := d.tokens.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("there is more after the JSON value")
	}
	return value, nil
}

func (d *decoder) value() (goja.Value, error) {
	switch d.tokens.PeekKind() {
	case '{':
		return d.object()
	case '[':
		items, err := d.appendItems(nil)
		return d.vm.NewArray(items...), err
	}
	token, err := d.tokens.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '"':
		return d.vm.ToValue(token.String()), nil
	case '0':
		return d.number(token.String()), nil
	case 't', 'f':
		return d.vm.ToValue(token.Bool()), nil
	}
	return goja.Null(), nil
}

func (d *decoder) number(literal string) goja.Value {
	if strings.ContainsAny(literal, ".eE") {
		return d.decimal(literal)
	}
	value, err := strconv.ParseInt(literal, 10, 64)
	if err == nil && -largestExactInteger <= value && value <= largestExactInteger {
		return d.vm.ToValue(value)
	}
	long, _ := new(big.Int).SetString(literal, 10) // the tokenizer has checked the digits
	return d.vm.ToValue(long)
}

// decimal reads a number with a point or an exponent. One that JavaScript would write as a
// long integer becomes a BigInt too, or it would pass for one that has lost digits.
func (d *decoder) decimal(literal string) goja.Value {
	value, _ := strconv.ParseFloat(literal, 64) // out of range gives Infinity, as JavaScript does
	size := math.Abs(value)
	if size <= largestExactInteger || size >= smallestWithExponent {
		return d.vm.ToValue(value)
	}
	exact := jsontree.NewNumber(literal).Decimal()
	if !exact.IsInteger() {
		return d.vm.ToValue(value)
	}
	long, _ := new(big.Int).SetString(exact.Plain(), 10)
	return d.vm.ToValue(long)
}

// appendItems reads an array.
func (d *decoder) appendItems(items []any) ([]any, error) {
	if _, err := d.tokens.ReadToken(); err != nil {
		return nil, err
	}
	for d.tokens.PeekKind() != ']' {
		item, err := d.value()
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := d.tokens.ReadToken()
	return items, err
}

func (d *decoder) object() (goja.Value, error) {
	if _, err := d.tokens.ReadToken(); err != nil {
		return nil, err
	}
	object := d.vm.NewObject()
	for d.tokens.PeekKind() != '}' {
		name, err := d.name()
		if err != nil {
			return nil, err
		}
		value, err := d.value()
		if err != nil {
			return nil, err
		}
		// Defining it, unlike setting it, leaves a key named __proto__ a key.
		if err := object.DefineDataProperty(name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE); err != nil {
			return nil, err
		}
	}
	_, err := d.tokens.ReadToken()
	return object, err
}

func (d *decoder) name() (string, error) {
	quoted, err := d.tokens.ReadValue()
	if err != nil {
		return "", err
	}
	if name, isKnown := d.names[string(quoted)]; isKnown {
		return name, nil
	}
	unquoted, _ := jsontext.AppendUnquote(nil, quoted) // invalid UTF-8 becomes U+FFFD
	name := string(unquoted)
	d.names[string(quoted)] = name
	return name, nil
}
