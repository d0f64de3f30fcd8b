package files

import "io"

// Counting returns a reader that reports how much of total has been read.
func Counting(r io.Reader, total int64, progress func(done, total int64)) io.Reader {
	return &counter{from: r, total: total, report: progress}
}

type counter struct {
	from        io.Reader
	done, total int64
	report      func(done, total int64)
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.from.Read(p)
	if n > 0 {
		c.done += int64(n)
		c.report(c.done, c.total)
	}
	return n, err
}
