package jsontree

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"reflect"
	"strings"
	"sync"
	"testing"
)

func TestParseKeepsOrderAndDigits(t *testing.T) {
	const want = `{"b":[1.10,12345678901234567890123,1e999999999],"a":"\\\"]","b":{}}`
	if got := MustParse(" " + strings.ReplaceAll(want, ",", " ,\r\n\t")).String(); got != want {
		t.Errorf("got %s", got)
	}
}

func TestParseErrors(t *testing.T) {
	for text, want := range map[string]string{
		" ": "empty", "{\n\"a\":}": "line 2", "1 2": "more text", `{"a":1,"\u0061":2}`: `"a" is repeated`, `"\`: "line 1", "[[[]]]": "limit is 2",
	} {
		if _, err := ParseUnique([]byte(text), 2); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v; want %q", text, err, want)
		}
	}
}

func TestMissingValueIsSafeToRead(t *testing.T) {
	var n *Node
	if n.Get("a", "b") != nil || n.Clone() != nil || n.Source()+n.Text() != "" || n.Texts() != nil || n.Decimal().Sign() != 0 || n.String() != "null" {
		t.Error("a missing value holds something")
	}
}

func TestChangesStayInTheirCopy(t *testing.T) {
	const text = `{"a":{"b":[1]},"c":2}`
	original := MustParse(text)
	original.Get("a", "b")
	changed := original.Clone()
	changed.Get("a", "b").Add("", NewString("x"))
	changed.Delete("c")
	changed.Set("d", NewNull())
	if original.String() != text || changed.String() != `{"a":{"b":[1,"x"]},"d":null}` {
		t.Errorf("got %s and %s", original, changed)
	}
}

func TestConcurrentReadersSeeOneTree(t *testing.T) {
	root, seen := MustParse(`{"a":{"b":1}}`), make([]*Node, 8)
	var readers sync.WaitGroup
	for i := range seen {
		readers.Go(func() { seen[i] = root.Get("a", "b") })
	}
	readers.Wait()
	for _, n := range seen {
		if n != root.Get("a", "b") {
			t.Fatal("two readers got different nodes")
		}
	}
}

func TestEqual(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"1", "10e-1"}: true, {"-0", "0.0"}: true, {`{"a":1,"b":"é"}`, `{"b":"\u00e9","a":1.0}`}: true,
		{"1", `"1"`}: false, {"[1,2]", "[2,1]"}: false, {"1e999999999", "1e999999998"}: false, {"null", "false"}: false,
	} {
		if a, b := MustParse(pair[0]), MustParse(pair[1]); Equal(a, b) != want || (a.Canonical() == b.Canonical()) != want {
			t.Errorf("%v: want %v", pair, want)
		}
	}
}

func TestDecimalAgreesWithFractions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	number := func() (Decimal, *big.Rat) {
		text := fmt.Sprintf("%d.%02de%d", random.IntN(41)-20, 25*random.IntN(4), random.IntN(7)-3)
		exact, _ := new(big.Rat).SetString(text)
		return NewNumber(text).Decimal(), exact
	}
	for range 5000 {
		a, x := number()
		b, y := number()
		plain, _ := new(big.Rat).SetString(a.Plain())
		if a.Compare(b) != x.Cmp(y) || a.IsInteger() != x.IsInt() || plain.Cmp(x) != 0 ||
			y.Sign() != 0 && a.IsMultipleOf(b) != new(big.Rat).Quo(x, y).IsInt() {
			t.Fatalf("%v and %v", x, y)
		}
	}
	if huge := NewNumber("1e999999999").Decimal(); huge.Plain() != "1e999999999" || huge.IsMultipleOf(NewInt(7).Decimal()) {
		t.Errorf("got %s", huge.Plain())
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"a":[1,-2.5e3,"\ud83d\ude00\\",null,true],"":{}}`, `[ [ ] , { "a" : 1 , "a" : 2 } ]`, `"\ud800"`, `{"a"`, `]"\`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		data = bytes.ToValidUTF8(data, []byte("?"))
		n, err := Parse(data, 100)
		if errors.Is(err, ErrTooDeep) {
			return
		}
		if (err == nil) != json.Valid(data) {
			t.Fatalf("got %v, unlike encoding/json", err)
		}
		if err != nil {
			return
		}
		var want any
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if err := decoder.Decode(&want); err != nil {
			t.Fatal(err)
		}
		unopened := n.String()
		var compact bytes.Buffer
		if err := json.Compact(&compact, data); err != nil || unopened != compact.String() {
			t.Fatalf("got %s; want %s, %v", unopened, &compact, err)
		}
		if !reflect.DeepEqual(n.Any(), want) || !Equal(n, MustParse(unopened)) || !Equal(n, MustParse(n.String())) {
			t.Fatalf("got %s; want %v", n, want)
		}
	})
}
