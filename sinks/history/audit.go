package history

import (
	"context"

	"github.com/liverank/liverank/windows"
	"github.com/liverank/liverank/windows/calendar"
)

// EachTally yields the members listed in one span of a window, for all scopes and in no order.
func (s *Store) EachTally(ctx context.Context, snap Snapshot, b *windows.Board, w *windows.Window, span calendar.Span,
	yield func(scope, member string, tally windows.Tally) error,
) error {
	p := params{}
	var (
		tally         tallyRow
		scope, member string
	)
	sql := "SELECT " + tallyColumns + ", scope, member FROM " + tallies(p, snap, b, w, span, "true")
	return s.each(ctx, "list a window's members", p, sql, append(tally.columns(), &scope, &member), func() error {
		return yield(scope, member, tally.tally())
	})
}
