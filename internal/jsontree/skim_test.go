package jsontree

import (
	"fmt"
	"math/rand/v2"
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

func TestMeasureAgreesWithTheText(t *testing.T) {
	for text, wantDepth := range map[string]int{
		`[]`: 1, `{"a":"[[,"}`: 1, `[[],[[1,2]],{}]`: 3, `{"a":[{"b":[]}],"c":[1,{"d":2}]}`: 4,
	} {
		// The neighbours' levels and values are not the container's.
		values, depth := MustParse(`[[[[[[1,2]]]]],` + text + `,[[[[[3]]]]]]`).Items()[1].Value.Measure()
		if want := CountValues([]byte(text)); values != want || depth != wantDepth {
			t.Errorf("%s: got %d values in %d levels, want %d in %d", text, values, depth, want, wantDepth)
		}
	}
}
