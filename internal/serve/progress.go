package serve

import (
	"context"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// progressInterval is the least time between two notifications, except for a transfer's last.
const progressInterval = 200 * time.Millisecond

// progressReporter tells a client how a call's file transfers are going. It adds them up, since the
// protocol wants one number that only grows.
type progressReporter struct {
	ctx     context.Context
	session *mcp.ServerSession
	token   any

	mu         sync.Mutex
	earlier    int64 // the bytes of the transfers that have ended
	current    int64 // the bytes of the one under way
	reported   int64
	reportedAt time.Time
	isStopped  bool
}

func (p *progressReporter) report(done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if done < p.current { // another transfer has begun
		p.earlier += p.current
	}
	p.current = done
	sum := p.earlier + done
	if p.isStopped || sum <= p.reported {
		return
	}
	if done != total && time.Since(p.reportedAt) < progressInterval {
		return
	}
	p.reported = sum
	p.reportedAt = time.Now()
	params := &mcp.ProgressNotificationParams{ProgressToken: p.token, Progress: float64(sum), Message: "bytes transferred"}
	if total > 0 {
		params.Total = float64(p.earlier + total)
	}
	_ = p.session.NotifyProgress(p.ctx, params) // the call does not depend on it
}

// stop keeps a notification from following the call's result.
func (p *progressReporter) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.isStopped = true
}
