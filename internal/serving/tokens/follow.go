package tokens

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/infra/wait"
	"github.com/liverank/liverank/internal/serving/access"
	"github.com/liverank/liverank/pipeline/actions"
	"github.com/liverank/liverank/pipeline/ledger"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/sinks/history/actionlog"
)

// A revocation must reach every process within 5 seconds, even while Redis hangs.
const (
	followEvery    = 500 * time.Millisecond
	redisTimeout   = time.Second
	historyTimeout = 10 * time.Second // for a long list; a look at what is new takes milliseconds
	// A new installation has neither ledger nor history for a moment.
	quietFailures = 10
)

// follower adds the revocations in the actions ledger to a list, or those in history while Redis lacks the ledger.
type follower struct {
	list     *access.Revocations
	read     *event.Position // in the ledger; nil before the first read
	archived uint64          // the last entry that was read from history
}

// Follow keeps a process's list of revocations up to date until ctx ends.
func Follow(ctx context.Context, list *access.Revocations, client func() *redisx.Client, store *history.Store, log *slog.Logger) {
	f := follower{list: list}
	for failures := 0; ctx.Err() == nil; {
		err := f.readLedger(ctx, actions.New(client()))
		if err != nil {
			if historyErr := f.readHistory(ctx, store); historyErr == nil {
				err = nil
			} else {
				err = errors.Join(err, historyErr)
			}
		}
		if failures++; err == nil {
			failures = 0
			list.MarkKnown()
		} else if failures == quietFailures {
			log.Warn("neither store tells of revoked tokens; until one does, this process hears of no new revocation", "error", err)
		}
		_ = wait.Sleep(ctx, wait.About(followEvery))
	}
}

func (f *follower) add(a *event.Action) error {
	if a.Kind == event.RevokeAction {
		f.list.Add(a.Subject, a.At)
	}
	return nil
}

func (f *follower) readLedger(ctx context.Context, log *actions.Log) error {
	asking, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	head, err := log.Head(asking)
	if err != nil || head.Exists && f.read != nil && *f.read == head.Position {
		return err
	}
	var reached event.Position
	if f.read != nil {
		if err = log.Check(ctx, *f.read); err == nil {
			reached, err = log.Since(ctx, *f.read, f.add)
		}
	}
	if f.read == nil || ledger.OffChain(err) {
		reached, err = log.Revocations(ctx, f.add)
	}
	if err == nil {
		f.read = &reached
	}
	return err
}

func (f *follower) readHistory(ctx context.Context, store *history.Store) error {
	ctx, cancel := context.WithTimeout(ctx, historyTimeout)
	defer cancel()
	snapshot, err := store.SnapshotNow(ctx)
	last := snapshot.Positions[event.ActionsLedger].Seq
	if err == nil && last > f.archived {
		err = actionlog.Since(ctx, store, snapshot, []string{event.RevokeAction}, f.archived, func(_ uint64, a *event.Action) error { return f.add(a) })
	}
	if err == nil {
		f.archived = last
	}
	return err
}
