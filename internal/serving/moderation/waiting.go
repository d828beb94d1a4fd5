package moderation

import (
	"context"
	"time"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/infra/wait"
	"github.com/liverank/liverank/internal/serving/refusal"
	"github.com/liverank/liverank/pipeline/ledger"
	"github.com/liverank/liverank/sinks/history"
)

const (
	// catchUpTimeout is how long a request waits for history to catch up, before it is refused.
	catchUpTimeout = 10 * time.Second
	// actionTimeout is how long an action waits for its ledger to be restored, and for history to take it in.
	actionTimeout = 3 * time.Second
)

type staleKey struct{}

// AllowStale lets the questions asked under ctx be answered at once, from history as it stands. Decisions ignore it.
func AllowStale(ctx context.Context) context.Context { return context.WithValue(ctx, staleKey{}, true) }

// snapshot is what a question is answered from.
func (m *Service) snapshot(ctx context.Context) (history.Snapshot, error) {
	if ctx.Value(staleKey{}) != nil {
		return m.history.Snapshot(ctx)
	}
	return m.current(ctx)
}

// current is history once it has caught up, or a refusal if the pipeline is stopped or far behind.
func (m *Service) current(ctx context.Context) (history.Snapshot, error) {
	deadline := time.Now().Add(catchUpTimeout)
	waiting, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	err := retryWhileLost(waiting, catchUpTimeout, func() error { return m.watcher.Corrected(waiting) })
	if err != nil && !time.Now().Before(deadline) { // a socket may time out just before waiting ends
		err = refusal.Unavailable.Errorf("history has not caught up with what was sent and decided before this request, and nothing has changed: " +
			"see `liverank status`, and try again; a question can also be asked of history as it stands, with stale=true or --stale")
	}
	if err != nil {
		return history.Snapshot{}, err
	}
	return m.history.Snapshot(ctx)
}

// AwaitArchive gives history time to take an action in, after which the action outlives Redis. It holds either way.
func (m *Service) AwaitArchive(ctx context.Context, at event.Position) {
	ctx, cancel := context.WithTimeout(ctx, actionTimeout)
	defer cancel()
	_ = m.watcher.InHistory(ctx, event.Positions{event.ActionsLedger: at})
}

// awaitCorrection gives history time to show the effect of an action. It holds either way.
func (m *Service) awaitCorrection(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, actionTimeout)
	defer cancel()
	_ = m.watcher.Corrected(ctx)
}

// retryWhileLost repeats a use of a ledger while Redis has lost that, as upkeep then restores it.
func retryWhileLost(ctx context.Context, timeout time.Duration, use func() error) error {
	deadline := time.Now().Add(timeout)
	return wait.Poll(ctx, func() (bool, error) {
		err := use()
		if ledger.OffChain(err) && time.Now().Before(deadline) {
			return false, nil
		}
		return true, err
	})
}
