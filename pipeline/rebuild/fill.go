package rebuild

import (
	"context"
	"fmt"
	"time"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/pipeline/ledger"
	"github.com/liverank/liverank/pipeline/score"
	"github.com/liverank/liverank/pipeline/source"
	"github.com/liverank/liverank/sinks/boards"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/sinks/history/boardsql"
	"github.com/liverank/liverank/windows"
)

// fill writes the new keys, which nobody reads yet.
func (b *build) fill(ctx context.Context) error {
	snapshot, err := b.History.Snapshot(ctx)
	if err != nil {
		return err
	}
	if err := b.Ledgers.Check(ctx, snapshot.Positions); err != nil {
		return err
	}
	var shards []*boards.Shard
	for i, board := range b.boards {
		shards = append(shards, b.Store.Shards(board, b.generations[i])...)
	}
	for _, shard := range shards {
		shard.Positions = snapshot.Positions
	}
	scorer := score.NewScorer(b.Store, score.History{Store: b.History, Notifier: b.Notifier}, shards)
	if err := scorer.Flush(ctx); err != nil {
		return err
	}
	if err := b.sumHistory(ctx, snapshot, scorer); err != nil {
		return err
	}
	if err := b.History.CheckSnapshot(ctx, snapshot); err != nil {
		return err
	}
	b.backfill = b.Store.Backfill(snapshot.Positions)
	if !b.replaces {
		return nil
	}
	return b.catchUp(ctx, scorer)
}

// catchUp keeps readers of the old keys from seeing the board go back in time. The old keys move on during
// each pass, so it ends with a short one.
func (b *build) catchUp(ctx context.Context, scorer *score.Scorer) error {
	const shortPass, mostPasses = 20 * time.Millisecond, 4
	for range mostPasses {
		began := time.Now()
		if err := b.replay(ctx, scorer); err != nil || time.Since(began) < shortPass {
			return err
		}
	}
	return nil
}

func (b *build) sumHistory(ctx context.Context, snapshot history.Snapshot, scorer *score.Scorer) error {
	hasEvents, err := b.History.HasEvents(ctx, snapshot)
	if err != nil || !hasEvents {
		return err
	}
	head, err := b.Ledgers[0].Head(ctx)
	if err != nil {
		return err
	}
	asOf, err := b.firstShown(ctx, snapshot)
	if err != nil {
		return err
	}
	now := max(head.At, asOf)
	for _, board := range b.boards {
		add, tails := scorer.Filler(board, now), make([]windows.Tail, len(board.Windows))
		for i, w := range board.Windows {
			tails[i] = windows.Tail{Window: w, From: w.OldestKept(now, asOf)}
		}
		err := boardsql.BoardCredits(ctx, b.History, snapshot, board, tails, func(w *windows.Window, c *windows.Credit) error {
			add(w, c)
			return flushIfFull(ctx, scorer)
		})
		if err != nil {
			return fmt.Errorf("board %s: %w", board.Name, err)
		}
		if b.filled != nil {
			b.filled()
		}
	}
	return scorer.Flush(ctx)
}

// firstShown is the earliest time, other than 0, that the new keys will be as of. A stream that is new to history
// has no clock yet, and taking that for 1970 would put all the past of a sliding window into its panes.
func (b *build) firstShown(ctx context.Context, snapshot history.Snapshot) (asOf int64, err error) {
	asOf = windows.Forever
	for _, l := range b.Ledgers[:len(b.Streams)] {
		clock := snapshot.Positions[l.Name].Clock
		if clock == 0 {
			if clock, err = source.New(b.Redis, l.Name).NextArrival(ctx, event.EntryID{}); err != nil {
				return 0, err
			}
		}
		asOf = min(asOf, clock)
	}
	return asOf, nil
}

func (b *build) replay(ctx context.Context, scorer *score.Scorer) error {
	for _, l := range b.Ledgers {
		_, err := l.Scan(ctx, scorer.Read()[l.Name], func(entry *ledger.Entry) error {
			if err := scorer.Add(entry); err != nil {
				return err
			}
			return flushIfFull(ctx, scorer)
		})
		if err != nil {
			return err
		}
	}
	return scorer.Flush(ctx)
}

func flushIfFull(ctx context.Context, scorer *score.Scorer) error {
	if !scorer.Full() {
		return nil
	}
	return scorer.Flush(ctx)
}
