package memory

import (
	"errors"
	"io"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// The costs of an MCP message while the SDK holds it.
const (
	// messageCopies counts the bytes as they were read, and those of the message, its params and its arguments.
	messageCopies = 4
	// bytesPerMessageValue covers a value that the SDK decodes into maps, as it does all of _meta.
	bytesPerMessageValue = 256
)

// MessageCost returns what a transport and the SDK hold for a message until it is answered.
func MessageCost(message []byte) int64 {
	return messageCopies*int64(len(message)) + DecodingCost(message)
}

// DecodingCost returns the part of [MessageCost] that is for the values which the SDK decodes.
func DecodingCost(message []byte) int64 { return bytesPerMessageValue * jsontree.CountValues(message) }

// ReadMessage reads a message to its end, and charges the lease for its bytes, though not yet its [DecodingCost].
// It charges as the bytes arrive, so a sender who stalls holds only what they have sent.
func ReadMessage(r io.Reader, lease *Lease) ([]byte, error) {
	const firstSize = 1 << 10
	var message []byte
	for {
		if len(message) == cap(message) {
			message = slices.Grow(message, max(len(message), firstSize))
		}
		n, err := r.Read(message[len(message):cap(message)])
		message = message[:len(message)+n]
		ended := errors.Is(err, io.EOF)
		if err != nil && !ended {
			return nil, err
		}
		if err := lease.Charge(messageCopies * int64(n)); err != nil {
			return nil, err
		}
		if ended {
			return message, nil
		}
	}
}

// The costs of a call's arguments on their way to the API.
const (
	// argumentCopies counts the parsed text, the request's body, and the cleaned copies for the audit log.
	argumentCopies = 6
	// bytesPerArgumentValue covers a value's node in the parsed tree and in the checked one.
	bytesPerArgumentValue = 160
)

// ArgumentsCost returns what a call holds for JSON arguments of this size, once they are parsed, checked and sent.
// Many small values cost far more than one long text of the same size.
func ArgumentsCost(bytes int, values int64) int64 {
	return argumentCopies*int64(bytes) + bytesPerArgumentValue*values
}

// bytesPerTreeValue covers a value's node, and its place among its container's members.
const bytesPerTreeValue = 100

// TreeCost returns what a JSON text's values take once all of them are opened as a tree.
func TreeCost(data []byte) int64 { return bytesPerTreeValue * jsontree.CountValues(data) }
