package lock

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// components resolves a reference by its name.
type components map[string]*jsontree.Node

func (c components) Resolve(ref string) (*jsontree.Node, schema.File, error) {
	if c[ref] == nil {
		return nil, nil, errors.New("no such component")
	}
	return c[ref], c, nil
}

// component is a schema with a mark of its own, whose fields refer to others.
type component struct {
	mark    int
	targets []int
}

// digests returns each component's digest, asking for them in the given order.
func digests(graph []component, order []int) []digest {
	file := components{}
	for i, c := range graph {
		var fields []string
		for j, target := range c.targets {
			form := []string{`{"$ref":"%d"}`, `{"$ref":"%d","description":"d"}`, `{"items":{"anyOf":[{"$ref":"%d"}]}}`}[j%3]
			fields = append(fields, fmt.Sprintf(`"p%d":`+form, j, target))
		}
		file[fmt.Sprint(i)] = jsontree.MustParse(fmt.Sprintf(`{"maxProperties":%d,"properties":{%s}}`, c.mark, strings.Join(fields, ",")))
	}
	d, set, sums := digester{vertices: map[*jsontree.Node]*vertex{}}, new(schema.Set), make([]digest, len(graph))
	for _, i := range order {
		s := set.Schema(jsontree.MustParse(fmt.Sprintf(`{"$ref":"%d"}`, i)), file)
		s.Shape() // lets a reference inside a cycle be the one that stands for its target
		sums[i] = d.schema(s)
	}
	return sums
}

// differs is the slow way to tell whether a component unfolds differently in two graphs.
func differs(a, b []component, i, j int, seen map[[2]int]bool) bool {
	if seen[[2]int{i, j}] {
		return false
	}
	seen[[2]int{i, j}] = true
	return a[i].mark != b[j].mark || !slices.EqualFunc(a[i].targets, b[j].targets, func(x, y int) bool { return !differs(a, b, x, y, seen) })
}

func reaches(graph []component, from int, seen map[int]bool) map[int]bool {
	if !seen[from] {
		seen[from] = true
		for _, target := range graph[from].targets {
			reaches(graph, target, seen)
		}
	}
	return seen
}

func TestDigestsFollowEveryChangeAndNothingElse(t *testing.T) {
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 2))
		size := 2 + random.IntN(7)
		graph := make([]component, size)
		for i := range graph {
			graph[i].mark = random.IntN(2)
			for range random.IntN(4) {
				graph[i].targets = append(graph[i].targets, random.IntN(size))
			}
		}
		before := digests(graph, random.Perm(size))
		if again := digests(graph, random.Perm(size)); !slices.Equal(before, again) {
			t.Fatalf("seed %d: the digests of %v depend on the order of asking", seed, graph)
		}
		changed, x, y := slices.Clone(graph), random.IntN(size), random.IntN(size)
		switch seed % 3 {
		case 0:
			changed[x].mark, y = changed[x].mark+1, x
		case 1:
			changed[x].targets, y = append([]int{y}, graph[x].targets[min(1, len(graph[x].targets)):]...), x
		default:
			changed[x], changed[y] = graph[y], graph[x]
		}
		for i, after := range digests(changed, random.Perm(size)) {
			if reached := reaches(graph, i, map[int]bool{}); after != before[i] && !reached[x] && !reached[y] {
				t.Fatalf("seed %d: component %d of %v changed its digest for %v, which it does not reach", seed, i, graph, changed)
			} else if after == before[i] && differs(graph, changed, i, i, map[[2]int]bool{}) {
				t.Fatalf("seed %d: component %d has one digest in %v and %v", seed, i, graph, changed)
			}
		}
	}
}

func TestDigestReadsEachSchemaOnce(t *testing.T) {
	const length = 3000 // unfolded, it has 3 to the power of this many fields
	graph := make([]component, length)
	for i := range graph {
		graph[i].targets = []int{(i + 1) % length, (i + 1) % length, (i + 1) % length}
	}
	before := digests(graph, []int{0})[0]
	if graph[length-1].mark++; digests(graph, []int{0})[0] == before {
		t.Error("a change at the far end left the digest as it was")
	}
}
