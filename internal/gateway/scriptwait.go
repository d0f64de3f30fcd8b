package gateway

// A script that needs a person is never run a second time for that. It stays in its process,
// and the repeat of its call finds it there. A mark in the store tells other replicas, and this
// one after a restart, not to start it over.

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/approval"
	"github.com/toolgate-mcp/toolgate/internal/audit"
	"github.com/toolgate-mcp/toolgate/internal/confirm"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/result"
	"github.com/toolgate-mcp/toolgate/internal/script"
)

const (
	waitingBucket = "waiting-scripts"
	// A script holds its process and its slot for longestWait without a repeat. How it ended is kept for rememberedFor.
	longestWait   = 10 * time.Minute
	rememberedFor = time.Hour
)

// waitingMark is what the store has of a script that waits.
type waitingMark struct {
	Format int `json:"v"`
	Writes int `json:"writes"`
}

// scriptKey is the same for a caller's repeats of one script.
func (x *exchange) scriptKey(code string) string {
	identity := fmt.Appendf(nil, "%q %q %q %s", x.gateway.config.Name(), x.call.Caller.ID, x.call.Name, code)
	return fmt.Sprintf("%x", sha256.Sum256(identity))
}

// isUnanswered reports whether an error leaves a question open.
func isUnanswered(err error) bool {
	return isA[*confirm.Question](err) || isA[*approval.Undecided](err) || errors.Is(err, confirm.ErrForeignState)
}

// findWaitingScript returns the script that this call repeats, or nil if it repeats none.
// It fails if that script is not to be had here.
func (x *exchange) findWaitingScript(ctx context.Context, key string) (*scriptRun, error) {
	if run := x.services.waitingScripts.take(key); run != nil {
		return run, nil
	}
	if !slices.ContainsFunc(x.gateway.config.Profiles, (*profile.Profile).MayAskAPerson) {
		return nil, nil
	}
	data, err := x.services.Stores.State.Get(ctx, waitingBucket, key)
	if err != nil {
		return nil, fmt.Errorf("toolgate cannot tell whether this script is already waiting for a person: %w; try again later", err)
	}
	if data != nil {
		var mark waitingMark
		_ = json.Unmarshal(data, &mark) // any mark refuses
		return nil, fmt.Errorf("this script is not started over: it came to wait for a person after %s. If another call or "+
			"replica holds it, a repeat will reach it. If you are told this again, it was lost in a restart: "+
			"check what was done, and send a different script for the rest",
			plain.Counted(mark.Writes, "write"))
	}
	if x.call.Answer != nil {
		return nil, errors.New("the script that this answer is for has ended; check what it did before you run it again")
	}
	return nil, nil
}

// markWaiting records that a script has come to need a person. That is done before anyone is
// asked, since from then on its call may be repeated at any moment.
func (x *exchange) markWaiting(ctx context.Context, key string, run *scriptRun) error {
	mark, _ := json.Marshal(waitingMark{Format: 1, Writes: run.host.journal.writeCount()})
	if err := x.services.Stores.State.Put(context.WithoutCancel(ctx), waitingBucket, key, mark, rememberedFor); err != nil {
		return fmt.Errorf("the script cannot be kept while a person decides: %w", err)
	}
	run.hasWaited = true
	run.slot.moveTo(x.services.waitingSlots)
	return nil
}

// leaveWaiting ends this call, and keeps its script for the repeat.
func (x *exchange) leaveWaiting(key string, run *scriptRun, unanswered error) Result {
	writes := run.host.journal.writeCount()
	x.services.waitingScripts.put(key, run)
	if isA[*confirm.Question](unanswered) {
		return x.fail(unanswered)
	}
	text := fmt.Sprintf("The script is waiting, after %s: %s. It then goes on from where it is.",
		plain.Counted(writes, "write"), x.redactor.Message(unanswered.Error()))
	return Result{Result: result.Result{Text: text, IsError: true}, Outcome: audit.Asked, Cause: unanswered}
}

// forgetWaiting removes the mark of a script that has ended.
func (x *exchange) forgetWaiting(ctx context.Context, key string, run *scriptRun) {
	if !run.hasWaited {
		return
	}
	if err := x.services.Stores.State.Delete(context.WithoutCancel(ctx), waitingBucket, key); err != nil {
		x.services.Log.Warn("a script that has ended is still marked as waiting", "error", err)
	}
}

// waitingScripts holds the scripts that no call attends. The zero value is ready.
type waitingScripts struct {
	mu    sync.Mutex
	byKey map[string]waitingScript
}

type waitingScript struct {
	run          *scriptRun
	stop, forget *time.Timer
}

func (w *waitingScripts) put(key string, run *scriptRun) {
	if twin := w.take(key); twin != nil {
		twin.stop(script.Stop("an identical script took its place"))
	}
	tooLate := script.Stop(fmt.Sprintf("its call was not repeated within %s while it waited for a person", longestWait))
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byKey == nil {
		w.byKey = map[string]waitingScript{}
	}
	w.byKey[key] = waitingScript{
		run:    run,
		stop:   time.AfterFunc(longestWait, func() { run.stop(tooLate) }),
		forget: time.AfterFunc(rememberedFor, func() { w.take(key) }),
	}
}

// take removes a script and returns it, or nil.
func (w *waitingScripts) take(key string) *scriptRun {
	w.mu.Lock()
	defer w.mu.Unlock()
	waiting, exists := w.byKey[key]
	if !exists {
		return nil
	}
	delete(w.byKey, key)
	waiting.stop.Stop()
	waiting.forget.Stop()
	return waiting.run
}

// stopAll returns when their processes are gone.
func (w *waitingScripts) stopAll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, waiting := range w.byKey {
		waiting.run.stop(script.Stop("the server stopped"))
		<-waiting.run.done
	}
}
