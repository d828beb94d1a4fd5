// Package rebuild builds boards again from history: as a stage, whenever Redis lacks one, and on command.
//
// A rebuild fills new keys as of one snapshot, replays the ledgers from there, and switches one pointer,
// so readers see the old board or the new one and never half of either. Killed, it leaves only keys
// that nothing points to, which are swept.
package rebuild

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/infra/wait"
	"github.com/liverank/liverank/pipeline/checkpoint"
	"github.com/liverank/liverank/pipeline/ledger"
	"github.com/liverank/liverank/pipeline/notify"
	"github.com/liverank/liverank/sinks/boards"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/windows"
)

// A builder renews its entry in the catalog, and counts as dead once it has not for this long.
const buildLifetime = 6 * time.Second

var errDisplaced = errors.New("another rebuild of the same board has started")

// Builder works on the boards of one configuration.
type Builder struct {
	Redis    *redisx.Client
	Store    *boards.Store
	History  *history.Store
	Boards   []*windows.Board
	Streams  []string
	Ledgers  ledger.Set // those that boards follow, the streams' first
	Notifier *notify.Notifier
	// Prepare makes sure that history has its schema, and is the one that this Redis belongs to.
	Prepare func(context.Context) error
	// RestoreAll has all that Redis holds besides boards restored from history.
	RestoreAll func(context.Context) error
}

// build is one rebuild of some boards.
type build struct {
	*Builder
	boards      []*windows.Board
	generations []boards.Generation
	replaces    bool                         // some board is being read from Redis meanwhile
	before      map[string]boards.Generation // what was live when it began
	backfill    uint64
	filled      func()
}

// Rebuild builds boards again from history, and calls filled, if it is not nil, after each.
// A rebuild that starts later takes this one's place. Rebuild waits for it, and builds only what it did not.
func (br *Builder) Rebuild(ctx context.Context, some []*windows.Board, filled func()) error {
	for len(some) > 0 {
		b := &build{Builder: br, boards: some, filled: filled}
		err := b.run(ctx)
		if errors.Is(err, history.ErrRewritten) {
			continue
		}
		if !errors.Is(err, errDisplaced) {
			return err
		}
		if some, err = b.leftByRival(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (b *build) leftByRival(ctx context.Context) ([]*windows.Board, error) {
	var c *boards.Catalog
	building := func(board *windows.Board) bool { return c.Building[board.Name].Until > time.Now().UnixMilli() }
	err := wait.Every(ctx, buildLifetime/24, func() (_ bool, err error) {
		c, err = b.Store.Catalog(ctx)
		return err == nil && !slices.ContainsFunc(b.boards, building), err
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(b.boards), func(board *windows.Board) bool {
		g, live := c.Live[board.Name]
		return live && g.ID != b.before[board.Name].ID
	}), nil
}

func (b *build) run(ctx context.Context) error {
	if err := b.Prepare(ctx); err != nil {
		return err
	}
	for _, board := range b.boards {
		b.generations = append(b.generations, b.Store.NewGeneration(board))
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
	if errors.Is(err, redisx.ErrOvertaken) { // its keys were swept from under it
		return errDisplaced
	}
	return err
}

func (b *build) enter(ctx context.Context) error {
	return b.Store.EditCatalog(ctx, func(c *boards.Catalog) error {
		b.before = c.Live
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
				return errDisplaced
			}
		}
		return nil
	})
}

func (b *build) switchOver(ctx context.Context) error {
	var replaced []boards.Generation
	err := b.editOwn(ctx, func(c *boards.Catalog, g boards.Generation) {
		if old, live := c.Live[g.Board]; live && !slices.Contains(replaced, old) {
			replaced = append(replaced, old)
		}
		c.Retire(c.Live, g.Board)
		delete(c.Building, g.Board)
		g.Backfill = b.backfill
		c.Live[g.Board] = g
	})
	if err != nil {
		return err
	}
	defer b.Notifier.Wake(ctx, checkpoint.Score)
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
