package progress

import (
	"context"
	"maps"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/pipeline/finalize"
	"github.com/liverank/liverank/sinks/closed"
)

// finalized waits until every revision that follows from imports, and from the ledgers up to target, is made and announced.
func (w *Watcher) finalized(ctx context.Context, target event.Positions) error {
	snapshot, err := w.History.Snapshot(ctx)
	if err != nil {
		return err
	}
	all, digest := maps.Clone(target), finalize.Digest(w.Boards)
	all[event.ImportLedger] = snapshot.Positions[event.ImportLedger]
	return Until(ctx, func() (bool, error) {
		progress, err := closed.New(w.Redis).Progress(ctx)
		if err != nil || progress.Definitions == digest && progress.Done.Reached(all) {
			return true, err
		}
		w.Bell.Ring(ctx, finalize.Hurry)
		return false, w.stillHolds(ctx, target)
	})
}
