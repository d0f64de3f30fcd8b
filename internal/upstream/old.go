package upstream

import (
	"io"
	"net/http"

	"github.com/toolgate-mcp/toolgate/internal/credential"
	"github.com/toolgate-mcp/toolgate/internal/files"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// Identity is [credential.Identity].
type Identity = credential.Identity

// Credentials is [credential.Credentials].
type Credentials = credential.Credentials

// New is [NewClient].
func New(p *profile.Profile, api http.Handler, guarded http.RoundTripper) (*Client, error) {
	return NewClient(p, Options{Handler: api, Guarded: guarded})
}

// Masked is [credential.Credentials.Masked].
func (c *Client) Masked(credentials *Credentials) *Credentials { return credentials.Masked() }

// Counting is [files.Counting].
func Counting(r io.Reader, total int64, progress func(done, total int64)) io.Reader {
	return files.Counting(r, total, progress)
}
