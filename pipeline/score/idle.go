package score

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/infra/wait"
	"github.com/liverank/liverank/pipeline/notify"
	"github.com/liverank/liverank/sinks/boards"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/sinks/history/boardsql"
	"github.com/liverank/liverank/windows"
)

// An idle scope comes back beside the flow of events, which never waits for history. Its table is emptied at one cursor, so that
// from then on flushes give it all that follows. History gives it all up to that cursor, and tallies merge in any order.

const (
	// scopesPerShard bounds the scopes that come back together, and creditsPerFlush what they add to one flush.
	scopesPerShard  = 500
	creditsPerFlush = 2048
	historyRetry    = 5 * time.Second
)

var returnBudget = history.Budget{Threads: 2, Memory: 1 << 30}

// MoveIdle waits until some scopes have been asked to leave or are waking, and moves them.
func (s *Stage) MoveIdle(ctx context.Context) error {
	select {
	case <-s.leaving:
		return s.dismiss(ctx)
	case <-s.waking:
	case <-ctx.Done():
		return ctx.Err()
	}
	for _, b := range s.scorer.boards {
		if err := s.bringBack(ctx, b); err != nil {
			return err
		}
	}
	return s.mu.Do(func() error {
		s.noteWaking(s.scorer.shards)
		return nil
	})
}

func (s *Stage) noteWaking(shards []*shard) {
	if slices.ContainsFunc(shards, func(sh *shard) bool { return sh.HasWaking }) {
		notify.Signal(s.waking)
	}
}

func (s *Stage) dismiss(ctx context.Context) error {
	for _, sh := range s.scorer.shards {
		for boards.IdleWindow(sh.Board) != nil {
			scopes, err := s.Store.Leaving(ctx, sh.Shard)
			if err != nil {
				return err
			}
			if len(scopes) == 0 {
				break
			}
			if err := s.mu.Do(func() error { return s.Store.Leave(ctx, sh.Shard, scopes, s.Leads) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// returning is some scopes of one board on their way back.
type returning struct {
	*Stage
	board  *board
	shards []*shard
	from   event.Positions // the cursor at which their tables were emptied
	scopes []string
	queued []windows.Credit
}

func (s *Stage) bringBack(ctx context.Context, b *board) error {
	r := &returning{Stage: s, board: b}
	if err := s.mu.Do(func() error { return r.begin(ctx) }); err != nil || len(r.scopes) == 0 {
		return err
	}
	// A failure of Redis is kept by the mutex, and ends the session. One of history must not, as the other scopes are live.
	if err := r.fill(ctx); err != nil {
		if ended := s.mu.Do(ctx.Err); ended != nil {
			return ended
		}
		slog.Warn("idle scopes cannot come back to Redis yet", "board", b.Name, "error", err)
		_ = wait.Sleep(ctx, historyRetry)
		return nil
	}
	return s.mu.Do(func() error { return r.finish(ctx) })
}

func (r *returning) begin(ctx context.Context) error {
	for _, sh := range r.board.byGroup {
		if sh != nil && sh.HasWaking {
			r.shards = append(r.shards, sh)
		}
	}
	if len(r.shards) == 0 {
		return nil
	}
	if err := r.scorer.measuredFlush(ctx, r.shards); err != nil {
		return err
	}
	r.from = maps.Clone(r.shards[0].Positions)
	r.shards = slices.DeleteFunc(r.shards, func(sh *shard) bool { return !maps.Equal(sh.Positions, r.from) })
	for _, sh := range r.shards {
		waking := sh.Waking()
		sh.returning, sh.restale = waking[:min(len(waking), scopesPerShard)], nil
		r.scopes = append(r.scopes, sh.returning...)
		if err := r.Store.Empty(ctx, sh.Shard, sh.returning); err != nil {
			return err
		}
	}
	return nil
}

func (r *returning) fill(ctx context.Context) error {
	snap, err := r.scorer.history.at(ctx, r.from)
	if err != nil {
		return err
	}
	err = boardsql.ScopeCredits(returnBudget.On(ctx), r.History, snap, r.board.Board, boards.IdleWindow(r.board.Board), r.scopes, func(c *windows.Credit) error {
		if r.queued = append(r.queued, *c); len(r.queued) < creditsPerFlush {
			return nil
		}
		return r.mu.Do(func() error { return r.flush(ctx) })
	})
	if err != nil {
		return err
	}
	return r.History.CheckSnapshot(ctx, snap)
}

func (r *returning) flush(ctx context.Context) error {
	add, w := r.scorer.Filler(r.board.Board, r.scorer.now), boards.IdleWindow(r.board.Board)
	for i := range r.queued {
		add(w, &r.queued[i])
	}
	r.queued = r.queued[:0]
	return r.scorer.measuredFlush(ctx, r.shards)
}

func (r *returning) finish(ctx context.Context) error {
	// History's share may have brought back what a correction has taken from an item meanwhile.
	for _, sh := range r.shards {
		sh.stale = append(sh.stale, sh.restale...)
	}
	if err := r.flush(ctx); err != nil {
		return err
	}
	for _, sh := range r.shards {
		if err := r.Store.Show(ctx, sh.Shard, sh.returning, r.Leads); err != nil {
			return err
		}
		sh.returning, sh.restale = nil, nil
	}
	return nil
}
