package ranking

import (
	"context"
	"fmt"

	"github.com/liverank/liverank/infra/breaker"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/windows"
)

// currentRun is the run of days that the member in q.Me is on, or nil unless the board counts days in a row.
// It asks the store that has just answered for q.
func (r *Reader) currentRun(ctx context.Context, q windows.Query, source Source, trusted bool, now int64) (*windows.Score, error) {
	kind, counts := q.Board.Score.(windows.Consecutive)
	if !counts {
		return nil, nil
	}
	if source == FromRedis {
		days, err := breaker.Do(ctx, r.breaker, func(ctx context.Context) (map[string]windows.Tally, error) { return r.live.Items(ctx, q.Table, q.Me) })
		if err == nil {
			return new(kind.Current(days, now)), nil
		}
	}
	days, err := ask(ctx, r.scheduler, pagePriority(q, trusted, now), keyFor("items", keyOf(q)), func(ctx context.Context, snapshot history.Snapshot) (map[string]windows.Tally, int, error) {
		days, err := r.history.store.Items(ctx, snapshot, q.Table, q.Me)
		return days, len(days), err
	})
	if err != nil {
		return nil, fmt.Errorf("read a member's days on board %s: %w", q.Board.Name, err)
	}
	return new(kind.Current(days, now)), nil
}
