package credential

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// longestToken bounds what a command may print.
const longestToken = 64 << 10

// commandSource runs api.command. Its arguments come from the profile alone, and no shell reads them.
type commandSource struct {
	run    []string
	folder string
	life   time.Duration
	cache  *Cache
	key    string
}

func newCommandSource(p *profile.Profile, cache *Cache) *commandSource {
	settings := &p.API.Command
	s := &commandSource{
		run:    settings.Run,
		folder: filepath.Dir(settings.At.File),
		life:   settings.Life,
		cache:  cache,
	}
	if s.life == 0 {
		s.life = unstatedLife
	}
	s.key = keyOf(append([]string{"command", s.folder, s.life.String()}, s.run...)...)
	return s
}

func (s *commandSource) token(ctx context.Context, _ Identity, refused *token) (*token, error) {
	return s.cache.get(ctx, s.key, refused, s.fetch)
}

func (s *commandSource) fetch(ctx context.Context) (*token, error) {
	var output boundedBuffer
	command := exec.CommandContext(ctx, s.run[0], s.run[1:]...)
	command.Dir = s.folder
	// It gets no input, which on stdio is the protocol's, and its errors are dropped, since they may hold secrets.
	command.Stdout = &output
	// A child that it leaves running may keep the output open.
	command.WaitDelay = time.Second

	err := command.Run()
	if ctx.Err() != nil {
		return nil, s.failure(fmt.Errorf("it took longer than %s", fetchTimeout))
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, s.failure(err)
	}
	value := strings.TrimSpace(strings.TrimPrefix(output.text.String(), "\uFEFF"))
	if value == "" || !httpguts.ValidHeaderFieldValue(value) {
		return nil, s.failure(errors.New("it must print the token alone, on one line"))
	}
	return &token{value: value, renewAt: time.Now().Add(s.life)}, nil
}

func (s *commandSource) failure(cause error) error {
	return fmt.Errorf("the command %s (api.command) gave no token: %w; the person should run it in a terminal, "+
		"where it may ask them to sign in", filepath.Base(s.run[0]), cause)
}

// boundedBuffer fails when it is given more than a token can be.
type boundedBuffer struct{ text bytes.Buffer }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.text.Len()+len(p) > longestToken {
		return 0, fmt.Errorf("it printed more than %d bytes", longestToken)
	}
	return b.text.Write(p)
}
