package gateway

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/store"
)

// overLimit is the refusal of a caller who makes too many calls.
type overLimit string

func (o overLimit) Error() string { return string(o) }

// limiter bounds each account's calls a second, and its calls at once.
type limiter struct {
	rates store.Rates

	mu       sync.Mutex
	inFlight map[string]int
}

// enter counts a call as in flight. Unless it fails, leave must follow.
func (l *limiter) enter(account string, limits *profile.Server) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.inFlight[account] >= limits.InFlight {
		return overLimit(fmt.Sprintf("you have %d calls in flight, which is the limit (server.in_flight); "+
			"retry in 1s, or when one has answered", limits.InFlight))
	}
	l.inFlight[account]++
	return nil
}

// awaitRate counts a call against an account's rate, and waits until that has room for it.
func (l *limiter) awaitRate(ctx context.Context, account string, rate int) error {
	for rate > 0 {
		wait := l.rates.Admit(ctx, account, rate)
		if wait <= 0 {
			break
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// checkRate counts a call against an account's rate, and refuses it if that has no room.
func (l *limiter) checkRate(ctx context.Context, account string, rate int) error {
	if rate == 0 {
		return nil
	}
	wait := l.rates.Admit(ctx, account, rate)
	if wait <= 0 {
		return nil
	}
	roundedUp := (wait + time.Millisecond).Truncate(time.Millisecond)
	return overLimit(fmt.Sprintf("you are over the rate limit of %d calls a second (--rate); retry in %s", rate, roundedUp))
}

func (l *limiter) leave(account string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.inFlight[account]--
	if l.inFlight[account] == 0 {
		delete(l.inFlight, account)
	}
}
