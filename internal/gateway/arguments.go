package gateway

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/memory"
)

// parseArguments reads the call's arguments as an object, nested at most so deep.
func (x *exchange) parseArguments(nesting int) (*jsontree.Node, error) {
	data := bytes.TrimPrefix(x.call.Arguments, []byte("\uFEFF"))
	limit := x.gateway.config.CallBytes()
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("the arguments are larger than the limit of %d bytes (limits.call_bytes); "+
			"send less, or give a file by path or URL", limit)
	}
	if err := x.lease.Charge(memory.ArgumentsCost(data)); err != nil {
		return nil, err
	}
	arguments, err := parseObject(data, nesting)
	x.arguments = arguments
	return arguments, err
}

func parseObject(data []byte, nesting int) (*jsontree.Node, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return jsontree.NewObject(), nil
	}
	arguments, err := jsontree.ParseUnique(data, nesting)
	if arguments.Kind() == jsontree.String {
		// Some clients encode the arguments twice.
		arguments, err = jsontree.ParseUnique([]byte(arguments.Text()), nesting)
	}
	switch {
	case errors.Is(err, jsontree.ErrTooDeep):
		return nil, fmt.Errorf("the arguments are %w; flatten them, or the operator can raise limits.nesting", err)
	case err != nil:
		return nil, fmt.Errorf("the arguments are not valid JSON: %w", err)
	case arguments.Kind() == jsontree.Null:
		return jsontree.NewObject(), nil
	case arguments.Kind() != jsontree.Object:
		return nil, fmt.Errorf("the arguments must be an object of names and values, not %s", arguments.Kind())
	}
	return arguments, nil
}
