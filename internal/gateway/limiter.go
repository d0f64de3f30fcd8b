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

// enter counts a call against an account's limits. Unless it fails, leave must follow.
func (l *limiter) enter(ctx context.Context, account string, limits *profile.Server) error {
	if err := l.checkRate(ctx, account, limits.Rate); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.inFlight[account] >= limits.InFlight {
		return overLimit(fmt.Sprintf("you have %d calls in flight, which is the limit (server.in_flight); "+
			"retry in 1s, or when one has answered", limits.InFlight))
	}
	l.inFlight[account]++
	return nil
}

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
