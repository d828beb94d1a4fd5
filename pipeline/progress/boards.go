package progress

import (
	"context"
	"maps"
	"slices"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/pipeline/checkpoint"
	"github.com/liverank/liverank/pipeline/ledger"
	"github.com/liverank/liverank/sinks/boards"
	"github.com/liverank/liverank/windows"
)

// Hurry has a stream's judge read at once what it would let gather.
func (w *Watcher) Hurry(ctx context.Context, stream string) {
	w.checkpoints.Wake(ctx, checkpoint.JudgeOf(stream))
}

// Scored waits until some entries of a stream, from first to last, are judged and on the boards. None was judged at the
// position before, and awaited is asked which are meant. It has the scorers flush what they would let gather.
func (w *Watcher) Scored(ctx context.Context, stream string, before event.Position, first, last event.EntryID, awaited func(*event.Event) bool) error {
	kept, targets, judged := w.builder.Kept(), map[shardName]event.Positions{}, event.Positions{}
	var credit windows.Credit
	marked := false
	err := ledger.New(w.builder.Redis, stream).Await(ctx, before, first, last, func(entry *ledger.Entry) error {
		judged = event.Positions{stream: entry.Position}
		return entry.Events(func(e *event.Event) {
			if !awaited(e) {
				return
			}
			marked = marked || w.marksRound(e)
			for _, board := range kept {
				if board.Credit(e, board.Points[e.Type], &credit) && !board.Missed(e) {
					targets[shardName{board, boards.GroupOf(board, credit.Scope)}] = judged
				}
			}
		})
	})
	if err == nil && marked {
		err = w.registered(ctx, judged)
	}
	if err != nil || len(targets) == 0 {
		return err
	}
	if slices.ContainsFunc(slices.Collect(maps.Keys(targets)), func(name shardName) bool { return name.board.Flush > 0 }) {
		w.checkpoints.Wake(ctx, checkpoint.ScoreSums)
	}
	waking, err := w.awaitShards(ctx, checkpoint.ScoreSums, judged, func(name shardName) event.Positions { return targets[name] })
	if err != nil || !waking {
		return err
	}
	return w.InHistory(ctx, judged) // which answers for an idle scope until it is back
}

type shardName struct {
	board *windows.Board
	group int
}

// onBoards waits until every board holds all that the ledgers give it up to target.
func (w *Watcher) onBoards(ctx context.Context, target event.Positions) error {
	_, err := w.awaitShards(ctx, checkpoint.Score, target, func(shardName) event.Positions { return target })
	return err
}

// awaitShards wakes the scorers until each shard that has a target holds the ledgers up to it, and reports whether any has a scope that is waking.
func (w *Watcher) awaitShards(ctx context.Context, wakeup string, all event.Positions, targetOf func(shardName) event.Positions) (waking bool, err error) {
	// Like a page, it first trusts the catalog as last read: the cursors of replaced keys are deleted.
	catalog := w.builder.Store.Seen()
	err = w.checkpoints.Until(ctx, wakeup, all, func() (reached bool, err error) {
		if reached, waking, err = w.reached(ctx, catalog, targetOf); err == nil && !reached {
			catalog, err = w.builder.Store.Catalog(ctx)
		}
		return reached, err
	})
	return waking, err
}

func (w *Watcher) reached(ctx context.Context, catalog *boards.Catalog, targetOf func(shardName) event.Positions) (reached, waking bool, err error) {
	store := w.builder.Store
	var shards []*boards.Shard
	for _, board := range w.builder.Kept() {
		generation, built := store.Current(catalog, board)
		some := slices.DeleteFunc(store.Shards(board, generation), func(s *boards.Shard) bool { return targetOf(shardName{board, s.Group}) == nil })
		if len(some) > 0 && !built {
			return false, false, nil
		}
		shards = append(shards, some...)
	}
	err = store.ReadCursors(ctx, shards)
	return !slices.ContainsFunc(shards, func(s *boards.Shard) bool {
		target := targetOf(shardName{s.Board, s.Group})
		return !s.Exists || !s.Positions.Reached(target) && !s.Finished(s.Board.Deadline(), target)
	}), slices.ContainsFunc(shards, func(s *boards.Shard) bool { return s.HasWaking }), err
}
