// Package progress tells how far the pipeline has come, and waits for it. It only reads what the stages commit,
// so it works from any process.
//
// Each wait follows the flow of data: the checkpoint that one stage reaches is the target of the next.
// If Redis loses the entries that are waited for, the error is one for which ledger.OffChain holds, and the wait can be repeated.
package progress

import (
	"context"
	"errors"

	"github.com/liverank/liverank/antispam"
	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/infra/wait"
	"github.com/liverank/liverank/pipeline/checkpoint"
	"github.com/liverank/liverank/pipeline/correct"
	"github.com/liverank/liverank/pipeline/finalize"
	"github.com/liverank/liverank/pipeline/ledger"
	"github.com/liverank/liverank/pipeline/rebuild"
	"github.com/liverank/liverank/pipeline/relay"
	"github.com/liverank/liverank/pipeline/source"
	"github.com/liverank/liverank/sinks/boards"
)

// Watcher follows the pipeline of one configuration.
type Watcher struct {
	builder     *rebuild.Builder
	checkpoints *checkpoint.Store
	regions     event.Regions
	// The versions of the checkpoints that this configuration's stages save.
	corrector, finalizer string
}

// NewWatcher does no I/O.
func NewWatcher(builder *rebuild.Builder, checkpoints *checkpoint.Store, rules antispam.Rules, regions event.Regions) *Watcher {
	return &Watcher{builder, checkpoints, regions, correct.Version(rules.Expendable()), finalize.Version(builder.Boards)}
}

// Judged waits until every entry that is in the streams now has its verdict.
func (w *Watcher) Judged(ctx context.Context) error {
	targets := map[string]event.EntryID{}
	for _, stream := range w.builder.Streams {
		probe, err := source.New(w.builder.Redis, stream).Probe(ctx)
		if targets[stream] = probe.Last; err != nil {
			return err
		}
	}
	for stream, last := range targets {
		input, l := source.New(w.builder.Redis, stream), ledger.New(w.builder.Redis, stream)
		err := wait.Poll(ctx, func() (bool, error) {
			head, err := l.Head(ctx)
			if err != nil || !head.Writable() || head.Position.Entry.Compare(last) < 0 {
				w.Hurry(ctx, stream)
				return false, err
			}
			probe, err := input.Probe(ctx)
			return !head.InFuture(probe), err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// InHistory waits until history holds the ledgers up to target.
func (w *Watcher) InHistory(ctx context.Context, target event.Positions) error {
	_, err := w.checkpoints.Await(ctx, checkpoint.Archive, checkpoint.Checkpoint{Positions: target})
	return err
}

// Recorded waits until history holds every entry that is in the streams now, and every action.
func (w *Watcher) Recorded(ctx context.Context) error {
	if err := w.Judged(ctx); err != nil {
		return err
	}
	heads, err := ledger.NewSet(w.builder.Redis, w.builder.Streams, event.ActionsLedger).Heads(ctx)
	if err != nil {
		return err
	}
	return w.InHistory(ctx, heads)
}

// Corrected is Recorded, and then waits until history holds every correction that follows.
func (w *Watcher) Corrected(ctx context.Context) error {
	_, err := w.corrected(ctx)
	return err
}

// corrected returns the positions that history then holds, of all ledgers that bear on scores.
func (w *Watcher) corrected(ctx context.Context) (event.Positions, error) {
	if err := w.Recorded(ctx); err != nil {
		return nil, err
	}
	snapshot, err := w.builder.History.Snapshot(ctx) // it alone knows of imports
	if err != nil {
		return nil, err
	}
	reached, err := w.checkpoints.Await(ctx, checkpoint.Correct, checkpoint.Checkpoint{Positions: snapshot.Positions, Version: w.corrector})
	if err != nil {
		return nil, err
	}
	delete(reached.Positions, event.ActionsLedger)
	return reached.Positions, w.InHistory(ctx, event.Positions{event.CorrectionsLedger: reached.Positions[event.CorrectionsLedger]})
}

// Revised is Corrected, and then waits until every revision that follows is made and announced.
func (w *Watcher) Revised(ctx context.Context) error {
	target, err := w.corrected(ctx)
	if err != nil {
		return err
	}
	return w.finalized(ctx, target)
}

func (w *Watcher) finalized(ctx context.Context, target event.Positions) error {
	_, err := w.checkpoints.Await(ctx, checkpoint.Finalize, checkpoint.Checkpoint{Positions: target, Version: w.finalizer})
	return err
}

// CaughtUp is Revised, and also waits until all that is on the boards and no rebuild is due.
// It takes in the inboxes of the regions that are not cut off.
func (w *Watcher) CaughtUp(ctx context.Context) error {
	if err := wait.Poll(ctx, func() (bool, error) { return boards.Intact(ctx, w.builder.Redis) }); err != nil {
		return err
	}
	if err := relay.Await(ctx, w.builder.Redis, w.regions); err != nil {
		return err
	}
	if err := w.Judged(ctx); err != nil {
		return err
	}
	w.checkpoints.Wake(ctx, checkpoint.Score) // the boards catch up while history does
	target, err := w.corrected(ctx)
	if err == nil {
		w.checkpoints.Wake(ctx, checkpoint.Finalize) // the standings need not wait for the boards
		err = w.built(ctx, target)
	}
	if err == nil {
		err = w.registered(ctx, target)
	}
	if err == nil {
		scored := event.Positions{}
		for _, l := range w.builder.Ledgers {
			scored[l.Name] = target[l.Name]
		}
		err = w.onBoards(ctx, scored)
	}
	if err == nil {
		err = w.awake(ctx)
	}
	if err != nil {
		return err
	}
	return w.finalized(ctx, target)
}

// Drain waits until all that is judged is on the boards and in history.
func (w *Watcher) Drain(ctx context.Context) error {
	target, err := w.builder.Ledgers.Heads(ctx)
	if err != nil {
		return err
	}
	w.checkpoints.Wake(ctx, checkpoint.Archive)
	return errors.Join(w.onBoards(ctx, target), w.InHistory(ctx, target))
}

// built waits until no board is being built, or needs to be for history's positions.
func (w *Watcher) built(ctx context.Context, history event.Positions) error {
	b := w.builder
	return w.checkpoints.Until(ctx, checkpoint.Rebuild, history, func() (bool, error) {
		catalog, err := b.Store.Catalog(ctx)
		if err != nil {
			return false, err
		}
		due, err := b.Due(ctx, catalog, b.Store.Backfill(history))
		return len(due)+len(catalog.Building) == 0 && b.NothingToDelete(catalog), err
	})
}
