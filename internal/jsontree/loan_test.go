package jsontree

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// longArray has items of many sizes, some of them long arrays themselves.
func longArray(r *rand.Rand, levels int) string {
	var items []string
	for size := 0; size < 2*worthLending; size += len(items[len(items)-1]) {
		item := fmt.Sprintf(`{"n" : %d,"k\u00e9":["a\"%d",[ ],{"b":[%snull]}]}`, size, size, strings.Repeat("1,", r.IntN(9)))
		switch choice := r.IntN(100); {
		case choice < 2 && levels > 1:
			item = longArray(r, levels-1)
		case choice < 4:
			item = "[" + strings.Repeat("true,", 600) + "0]"
		case choice < 30:
			item = fmt.Sprint(size)
		}
		items = append(items, item)
	}
	return "[ " + strings.Join(items, " , ") + " ]"
}

func TestLentItemsAreTheArraysAndKeptOnesLast(t *testing.T) {
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 0))
		text := longArray(r, 2)
		want := MustParse(text).Items()
		array := MustParse("[[]," + text + "]").Items()[1].Value
		loan := array.Lend()
		kept := map[int]*Node{}
		count := 0
		for i, item := range loan.Items() {
			count++
			// An item may be kept before it is opened, or after.
			if r.IntN(2) == 0 && !Equal(item, want[i].Value) {
				t.Fatalf("seed %d: item %d is %.80s; want %.80s", seed, i, item, want[i].Value)
			}
			if earlier := kept[i-1]; earlier != nil {
				earlier.Canonical() // opens it during another item's turn
			}
			if r.IntN(5) == 0 {
				loan.Keep()
				kept[i] = item
			}
		}
		if count != len(want) || !array.isUnopened() {
			t.Fatalf("seed %d: got %d of %d items, or the array was opened", seed, count, len(want))
		}
		for i, item := range kept {
			if !Equal(item, want[i].Value) {
				t.Fatalf("seed %d: kept item %d became %.80s; want %.80s", seed, i, item, want[i].Value)
			}
		}
	}
}

func TestALoanAllocatesNothingForAnItem(t *testing.T) {
	const count = 5000
	array := MustParse("[" + strings.Repeat(`{"a":[1,2]},`, count) + "0]")
	allocations := testing.AllocsPerRun(1, func() {
		for _, item := range array.Lend().Items() {
			item.Get("a").Items()
		}
	})
	if allocations > 20 {
		t.Errorf("%d items took %v allocations", count, allocations)
	}
}
