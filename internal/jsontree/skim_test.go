package jsontree

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestSkimReadsWhatMembersDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, kind := range []Kind{Array, Object} {
		for _, count := range []int{0, 1, stride, stride + 1, 3 * stride, 3*stride + 7} {
			parts, values := make([]string, count), count
			for i := range parts {
				choice := r.IntN(4)
				parts[i], values = []string{"1", `"a,[\""`, "[ ]", `{"a": [1, {}]}`}[choice], values+3*(choice/3)
				if kind == Object {
					parts[i] = fmt.Sprintf(`"k\u00e9%d" : %s`, i, parts[i])
				}
			}
			text := kind.Brackets()[:1] + strings.Join(parts, " , ") + kind.Brackets()[1:]
			n, want := MustParse("[[]," + text + "]").Items()[1].Value, MustParse(text).Members()
			got, member := n.Skim()
			if got != count || n.HasMoreThan(values) || count > 0 && !n.HasMoreThan(values-1) {
				t.Fatalf("%s of %d members and %d values: counted %d", kind, count, values, got)
			}
			for _, i := range r.Perm(count)[:min(count, 200)] {
				if m := member(i); m.Key != want[i].Key || !Equal(m.Value, want[i].Value) {
					t.Fatalf("%s of %d: member %d is %s; want %s", kind, count, i, m.Value, want[i].Value)
				}
			}
		}
	}
}

func TestLenCountsOnlyAContainersOwnMembers(t *testing.T) {
	for text, want := range map[string]int{
		`[]`: 0, `{ }`: 0, `7`: 0, `[[]]`: 1, `["a,b"]`: 1, `{"a":[1,2],"b":{"c":1,"d":2}}`: 2, ` [1 , 2,3 ] `: 3,
	} {
		if got := MustParse(text).Len(); got != want {
			t.Errorf("%s: got %d, want %d", text, got, want)
		}
	}
}

func TestEscapedStringsAreKeysAndValues(t *testing.T) {
	got := slices.Collect(EscapedStrings(`{"a":"b","\u0063":["d\"e\\","f","\n"]}`))
	if want := []string{"c", `d"e\`, "\n"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
