package gateway

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/memory"
)

// parseArguments reads the call's arguments as an object, nested at most so deep.
func (x *exchange) parseArguments(nesting int) (arguments *jsontree.Node, err error) {
	if x.call.Parsed != nil {
		arguments, err = x.acceptParsed(x.call.Parsed, nesting)
	} else {
		arguments, err = x.parseText(x.call.Arguments, nesting)
	}
	if errors.Is(err, jsontree.ErrTooDeep) {
		return nil, fmt.Errorf("the arguments are %w (the limit is %d levels); "+
			"flatten them, or the operator can raise limits.nesting", jsontree.ErrTooDeep, nesting)
	}
	x.arguments = arguments
	return arguments, err
}

func (x *exchange) parseText(data []byte, nesting int) (*jsontree.Node, error) {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if err := x.makeRoom(len(data), jsontree.CountValues(data)); err != nil {
		return nil, err
	}
	return parseObject(data, nesting)
}

// acceptParsed holds arguments that the transport has parsed to the limits of any others.
func (x *exchange) acceptParsed(arguments *jsontree.Node, nesting int) (*jsontree.Node, error) {
	values, depth := arguments.Measure()
	if err := x.makeRoom(len(arguments.Source()), values); err != nil {
		return nil, err
	}
	if depth > nesting {
		return nil, jsontree.ErrTooDeep
	}
	// The same call comes again with its person's answer, so the original must stay unopened.
	return arguments.Clone(), nil
}

// makeRoom refuses arguments that are too large, and charges the call for any others.
func (x *exchange) makeRoom(size int, values int64) error {
	limit := x.gateway.config.CallBytes()
	if int64(size) > limit {
		return fmt.Errorf("the arguments are larger than the limit of %d bytes (limits.call_bytes); "+
			"send less, or give a file by path or URL", limit)
	}
	return x.lease.Charge(memory.ArgumentsCost(size, values))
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
	case err != nil:
		return nil, fmt.Errorf("the arguments are not valid JSON: %w", err)
	case arguments.Kind() == jsontree.Null:
		return jsontree.NewObject(), nil
	case arguments.Kind() != jsontree.Object:
		return nil, fmt.Errorf("the arguments must be an object of names and values, not %s", arguments.Kind())
	}
	return arguments, nil
}
