package serve

import (
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// deepestMessage is the SDK's limit on nesting.
const deepestMessage = 1000

// fewFields is more than any real message or its params have. It bounds what is opened before the memory is charged.
const fewFields = 64

// splitArguments returns a long tools/call with {} for its arguments, and the arguments, parsed.
// It returns any other message as it is, with nil.
//
// The SDK has no use for the arguments, yet it would decode them three times. So the transports give it the
// rest, and the middleware takes the arguments from them to the gateway.
func splitArguments(message []byte) (rest []byte, arguments *jsontree.Node) {
	const worthSplitting = 4 << 10
	if len(message) < worthSplitting {
		return message, nil
	}
	root, err := jsontree.ParseUnique(message, deepestMessage)
	if err != nil {
		return message, nil // The SDK refuses a malformed message, and the gateway names a repeated key.
	}
	if root.Len() > fewFields || root.Get("params").Len() > fewFields {
		return message, nil
	}
	isCall := root.Get("method").Text() == "tools/call" && root.Get("id").Kind() > jsontree.Null
	arguments = root.Get("params", "arguments")
	if !isCall || arguments.Kind() != jsontree.Object {
		return message, nil
	}
	start, end := arguments.Extent()
	return slices.Concat(message[:start], []byte("{}"), message[end:]), arguments
}
