package sandbox

import (
	"encoding/json"
	"math/big"
	"reflect"
	"testing"
	"unicode/utf8"

	"github.com/dop251/goja"
)

// FuzzDecode holds the decoder to encoding/json: both accept the same texts, and find the same values in them.
func FuzzDecode(f *testing.F) {
	f.Add(`{"a":[1,-0,2.5e3,true,null],"__proto__":{"a":"\ud83d\ude00"},"a":9007199254740993}`)
	f.Add(`[[],{},"\ud800"] 1`)
	f.Fuzz(func(t *testing.T, text string) {
		value, err := newDecoder(goja.New(), []byte(text)).whole()
		if (err == nil) != json.Valid([]byte(text)) {
			t.Fatalf("the decoder's error is %v", err)
		}
		var want any
		if json.Unmarshal([]byte(text), &want) != nil || !utf8.ValidString(text) {
			return
		}
		if got := withFloats(value.Export()); !reflect.DeepEqual(got, want) {
			t.Errorf("got %#v; want %#v", got, want)
		}
	})
}

// withFloats turns each integer into the float that encoding/json would give.
func withFloats(value any) any {
	switch value := value.(type) {
	case int64:
		return float64(value)
	case *big.Int:
		nearest, _ := value.Float64()
		return nearest
	case []any:
		for i := range value {
			value[i] = withFloats(value[i])
		}
	case map[string]any:
		for key := range value {
			value[key] = withFloats(value[key])
		}
	}
	return value
}
