package reply

import (
	"errors"
	"fmt"
	"io"

	"github.com/toolgate-mcp/toolgate/internal/memory"
	"github.com/toolgate-mcp/toolgate/internal/upstream"
)

// startSize is enough of a body to tell what it is.
const startSize = 8 << 10

// A body collects a response's bytes, within the reply limit and the call's lease.
type body struct {
	response *upstream.Response
	lease    *memory.Lease
	// watch hangs up on a stream. It is nil for a body whose length is known.
	watch *streamWatch

	data    []byte
	isWhole bool
	// brokeOff says that a read failed, as opposed to a limit being reached.
	brokeOff bool
}

// readStart reads the first bytes, which may be all.
func (b *body) readStart() error {
	return b.readUpTo(min(startSize, b.response.Limit+1))
}

// readAll reads the rest. The buffer grows with what has arrived, since a length is only a claim.
func (b *body) readAll() error {
	limit := b.response.Limit
	for {
		arrived := int64(len(b.data))
		if max(b.response.Length, arrived) > limit {
			return fmt.Errorf("the reply is larger than the limit of %d bytes (limits.reply_bytes); "+
				"ask for less, with a filter or a smaller page", limit)
		}
		if b.isWhole {
			return nil
		}
		size := 2 * arrived
		if b.response.Length >= 0 {
			size = 8 * arrived
		}
		if err := b.readUpTo(min(size, limit+1)); err != nil {
			return err
		}
	}
}

// readUpTo reads until the data has this size, or the body ends.
func (b *body) readUpTo(size int64) error {
	if b.response.Length >= int64(len(b.data)) {
		size = min(size, b.response.Length+1) // one more, to meet the end
	}
	if err := b.grow(size); err != nil {
		return err
	}
	for len(b.data) < cap(b.data) {
		n, err := b.response.Read(b.data[len(b.data):cap(b.data)])
		b.data = b.data[:len(b.data)+n]
		if errors.Is(err, io.EOF) {
			b.isWhole = true
			return nil
		}
		b.watch.update(b.data)
		if err != nil {
			b.brokeOff = true
			return err
		}
	}
	return nil
}

func (b *body) grow(size int64) error {
	oldSize := int64(cap(b.data))
	if size <= oldSize {
		return nil
	}
	if err := b.lease.Charge(size); err != nil {
		return err
	}
	b.data = append(make([]byte, 0, size), b.data...)
	b.lease.Refund(oldSize)
	return nil
}

// release lets go of the data, once a cleaned copy has been made.
func (b *body) release() {
	b.lease.Refund(int64(cap(b.data)))
	b.data = nil
}
