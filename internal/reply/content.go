package reply

import (
	"fmt"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/memory"
)

// The bounds of work on a whole tree, in which a value takes some 100 bytes.
const (
	maxValues = 5_000_000
	// MaxDepth is the deepest JSON that is picked from, reshaped or cut by its structure.
	MaxDepth = 100
)

var (
	errTooManyValues = fmt.Errorf("it has over %d values, too many to pick from or reshape; "+
		"ask the API for less", maxValues)
	errTooDeep = fmt.Errorf("it is nested over %d levels deep, too deep to pick from or reshape", MaxDepth)
)

// content is a cleaned body: compact JSON, or text.
type content struct {
	data   []byte
	isJSON bool
}

// value returns JSON as a tree that opens as it is read, text as a string, and nil for no data.
func (c content) value() *jsontree.Node {
	if len(c.data) == 0 {
		return nil
	}
	if c.isJSON {
		if tree := jsontree.ParseValid(c.data, jsontree.MaxDepth); tree != nil {
			return tree
		}
	}
	return jsontree.NewString(string(c.data))
}

// Open parses a reply's JSON for work that may open every value, and charges the lease for that.
func Open(data []byte, lease *memory.Lease) (*jsontree.Node, error) {
	tree := jsontree.ParseValid(data, MaxDepth)
	if tree == nil {
		return nil, errTooDeep
	}
	if tree.HasMoreThan(maxValues) {
		return nil, errTooManyValues
	}
	if err := lease.Charge(memory.TreeCost(data)); err != nil {
		return nil, err
	}
	return tree, nil
}

// open is like [Open], and gives text as a string.
func (c content) open(lease *memory.Lease) (*jsontree.Node, error) {
	if c.isJSON {
		return Open(c.data, lease)
	}
	return c.value(), lease.Charge(int64(len(c.data)))
}
