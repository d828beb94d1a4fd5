package boardsql

import (
	"context"

	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/windows"
	"github.com/liverank/liverank/windows/calendar"
	"github.com/liverank/liverank/windows/sqltext"
)

// eachStretch cuts the times of some tails into stretches that one query can cover. Where one is not enough, it leaps over the times in which nothing happened.
func eachStretch(ctx context.Context, store *history.Store, snap history.Snapshot, b *windows.Board, tails []windows.Tail, yield func(times calendar.Span) error) (err error) {
	rest := calendar.Span{Start: windows.Forever, End: windows.Forever}
	for _, t := range tails {
		rest.Start = min(rest.Start, t.From)
	}
	var present int64
	for _, position := range snap.Positions {
		present = max(present, position.Clock)
	}
	for !rest.Empty() {
		times := firstStretch(tails, rest)
		switch {
		case times == rest:
		case times.Holds(present): // to look for its busy times would read nearly all the events once more
			times.End = min(times.End, max(present+1, tails[0].Span(present).End))
		default:
			if rest, err = busySpan(ctx, store, snap, b, tails[0].Window, rest); err != nil || rest.Empty() {
				return err
			}
			times = firstStretch(tails, rest)
		}
		if err := yield(times); err != nil {
			return err
		}
		rest.Start = times.End
	}
	return nil
}

func firstStretch(tails []windows.Tail, times calendar.Span) calendar.Span {
	for _, t := range tails {
		if own := t.Of(times); !own.Empty() {
			_, covered := t.StoredSpans(own, own.Start)
			times.End = covered.End
		}
	}
	return times
}

// busySpan narrows span to the times that have credits. It is empty if none has.
func busySpan(ctx context.Context, store *history.Store, snap history.Snapshot, b *windows.Board, w *windows.Window, span calendar.Span) (busy calendar.Span, err error) {
	p := sqltext.Params{}
	sql := "SELECT toUnixTimestamp64Milli(min(ts)), toUnixTimestamp64Milli(max(ts)) + 1 FROM " + b.CreditsSQL(p, w, span, snap.Rows(p)) + " HAVING count() > 0"
	err = store.Scan(ctx, "find a board's past", p, sql, &busy.Start, &busy.End)
	return busy, err
}
