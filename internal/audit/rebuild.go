// Package audit holds Redis to history: it compares the two, and builds boards again from history.
//
// A rebuild fills new keys as of one snapshot, replays the ledgers from there, and switches one pointer,
// so readers see the old board or the new one and never half of either. Killed, it leaves only keys
// that nothing points to, which are swept.
package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/liverank/liverank/pipeline/crew"
	"github.com/liverank/liverank/pipeline/ledger"
	"github.com/liverank/liverank/pipeline/score"
	"github.com/liverank/liverank/sinks/boards"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/windows"
)

// A builder renews its entry in the catalog, and counts as dead once it has not for this long.
const buildLifetime = 6 * time.Second

// ErrDisplaced says that a later rebuild of the same board took this one's place.
var ErrDisplaced = errors.New("another rebuild of the same board has started")

// Auditor works on the boards of one configuration.
type Auditor struct {
	Store   *boards.Store
	History *history.Store
	Boards  []*windows.Board
	Streams []string
	Ledgers ledger.Set // those that boards follow
	Bell    *crew.Bell
	// Prepare makes sure that history has its schema, and is the one that this Redis belongs to.
	Prepare func(context.Context) error
}

// build is one rebuild of some boards.
type build struct {
	*Auditor
	boards      []*windows.Board
	generations []boards.Generation
	replaces    bool // some board is being read from Redis meanwhile
	settled     uint64
	filled      func(*windows.Board, *windows.Window)
}

// Rebuild builds boards again from history, and calls filled, if it is not nil, after each of their windows.
func (a *Auditor) Rebuild(ctx context.Context, some []*windows.Board, filled func(*windows.Board, *windows.Window)) error {
	if err := a.Prepare(ctx); err != nil {
		return err
	}
	b := &build{Auditor: a, boards: some, filled: filled}
	for _, board := range some {
		b.generations = append(b.generations, a.Store.NewGeneration(board))
	}
	if err := b.enter(ctx); err != nil {
		return err
	}
	group, building := errgroup.WithContext(ctx)
	done := make(chan struct{})
	group.Go(func() error { return b.stayAlive(building, done) })
	group.Go(func() error {
		defer close(done)
		return b.fill(building)
	})
	err := group.Wait()
	if err == nil {
		err = b.switchOver(ctx)
	}
	if err != nil {
		b.abandon(ctx)
	}
	return err
}

func (b *build) enter(ctx context.Context) error {
	return b.Store.EditCatalog(ctx, func(c *boards.Catalog) error {
		for i, g := range b.generations {
			if c.Building[g.Board].ID != g.ID {
				c.Retire(c.Building, g.Board)
			}
			g.Until = time.Now().Add(buildLifetime).UnixMilli()
			c.Building[g.Board] = g
			_, current := b.Store.Current(c, b.boards[i])
			b.replaces = b.replaces || current
		}
		return nil
	})
}

func (b *build) stayAlive(ctx context.Context, done <-chan struct{}) error {
	for {
		select {
		case <-done:
			return nil
		case <-time.After(buildLifetime / 4):
		}
		if err := b.editOwn(ctx, func(c *boards.Catalog, g boards.Generation) {
			g.Until = time.Now().Add(buildLifetime).UnixMilli()
			c.Building[g.Board] = g
		}); err != nil {
			return err
		}
	}
}

// editOwn edits the catalog for each generation of this build that is not live yet.
func (b *build) editOwn(ctx context.Context, edit func(*boards.Catalog, boards.Generation)) error {
	return b.Store.EditCatalog(ctx, func(c *boards.Catalog) error {
		for _, g := range b.generations {
			switch g.ID {
			case c.Live[g.Board].ID:
			case c.Building[g.Board].ID:
				edit(c, g)
			default:
				return fmt.Errorf("%s: %w", g.Board, ErrDisplaced)
			}
		}
		return nil
	})
}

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
		shards = append(shards, boards.Shards(board, b.generations[i])...)
	}
	for _, shard := range shards {
		shard.Positions = snapshot.Positions
	}
	scorer := score.NewScorer(b.Store, shards)
	if err := scorer.Flush(ctx); err != nil {
		return err
	}
	if err := b.sumHistory(ctx, snapshot, scorer); err != nil {
		return err
	}
	// Readers of the old keys must not see the board go back in time.
	if b.replaces {
		if err := b.replay(ctx, scorer); err != nil {
			return err
		}
	}
	b.settled = b.Store.Settled(snapshot.Positions)
	return scorer.Flush(ctx)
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
	asOf := snapshot.Positions.AsOf(b.Streams)
	now := max(head.At, asOf)
	for _, board := range b.boards {
		for _, w := range board.Windows {
			add := scorer.Filler(board, w, now)
			err := b.History.Credits(ctx, snapshot, board, w, w.OldestKept(now, asOf), func(c *windows.Credit) error {
				add(c)
				return flushIfFull(ctx, scorer)
			})
			if err != nil {
				return fmt.Errorf("board %s, window %s: %w", board.Name, w.Name, err)
			}
			if b.filled != nil {
				b.filled(board, w)
			}
		}
	}
	return scorer.Flush(ctx)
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
	return nil
}

func flushIfFull(ctx context.Context, scorer *score.Scorer) error {
	if !scorer.Full() {
		return nil
	}
	return scorer.Flush(ctx)
}

func (b *build) switchOver(ctx context.Context) error {
	var replaced []boards.Generation
	err := b.editOwn(ctx, func(c *boards.Catalog, g boards.Generation) {
		if old, live := c.Live[g.Board]; live && !slices.Contains(replaced, old) {
			replaced = append(replaced, old)
		}
		c.Retire(c.Live, g.Board)
		delete(c.Building, g.Board)
		g.Settled = b.settled
		c.Live[g.Board] = g
	})
	if err != nil {
		return err
	}
	defer b.Bell.Ring(ctx, crew.Switched)
	return b.Store.Close(ctx, replaced)
}

// abandon spares the next builder the wait for this one to count as dead.
func (b *build) abandon(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = b.Store.EditCatalog(ctx, func(c *boards.Catalog) error {
		for _, g := range b.generations {
			if c.Building[g.Board].ID == g.ID {
				c.Retire(c.Building, g.Board)
			}
		}
		return nil
	})
}
