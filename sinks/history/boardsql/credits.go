package boardsql

import (
	"context"
	"slices"

	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/sinks/history/roundindex"
	"github.com/liverank/liverank/windows"
	"github.com/liverank/liverank/windows/calendar"
	"github.com/liverank/liverank/windows/sqltext"
)

// Credits yields, for all scopes and in no order, the events whose time is from `from` on, merged as far as they count in the
// same spans. Given to the window's operator, they have the same effect as the events. The credit is reused between calls.
func Credits(ctx context.Context, store *history.Store, snap history.Snapshot, b *windows.Board, w *windows.Window, from int64, yield func(*windows.Credit) error) error {
	if r, ok := w.Rounds(); ok {
		return eachRounds(ctx, store, snap, r, from, func(rounds []windows.Instance) error { return RoundCredits(ctx, store, snap, b, w, rounds, yield) })
	}
	return credits(ctx, store, snap, b, w, from, everything, yield)
}

// BoardCredits is Credits for several of a board's windows. It reads the events once for all that can share them.
func BoardCredits(ctx context.Context, store *history.Store, snap history.Snapshot, b *windows.Board, tails []windows.Tail,
	yield func(*windows.Window, *windows.Credit) error,
) error {
	var together []windows.Tail
	for _, t := range tails {
		if !t.IsRounds() && !snap.Pruned() {
			together = append(together, t)
		} else if err := Credits(ctx, store, snap, b, t.Window, t.From, func(c *windows.Credit) error { return yield(t.Window, c) }); err != nil {
			return err
		}
	}
	if len(together) == 0 {
		return nil
	}
	return cohorts(ctx, store, snap, b, together, everything, yield)
}

// narrowing gives two conditions: on the rows that are read, and on what they are merged to.
type narrowing func(sqltext.Params) (rows, merged string)

func everything(sqltext.Params) (rows, merged string) { return "true", "true" }

func credits(ctx context.Context, store *history.Store, snap history.Snapshot, b *windows.Board, w *windows.Window, from int64, only narrowing, yield func(*windows.Credit) error) error {
	return cohorts(ctx, store, snap, b, []windows.Tail{{Window: w, From: from}}, only, func(_ *windows.Window, c *windows.Credit) error { return yield(c) })
}

func cohorts(ctx context.Context, store *history.Store, snap history.Snapshot, b *windows.Board, all []windows.Tail, only narrowing,
	yield func(*windows.Window, *windows.Credit) error,
) error {
	var (
		credit windows.Credit
		tally  TallyRow
	)
	row := append(tally.Columns(), &credit.Scope, &credit.Member, &credit.Time, &credit.Arrival)
	return eachStretch(ctx, store, snap, b, all, func(times calendar.Span) error {
		tails := slices.DeleteFunc(slices.Clone(all), func(t windows.Tail) bool { return t.Of(times).Empty() })
		if len(tails) == 0 {
			return nil
		}
		p := sqltext.Params{}
		rows, merged := only(p)
		sql := "SELECT " + TallyColumns + ", scope, cell, time, arrival FROM " + b.CohortsSQL(p, tails, times, snap.Rows(p).And(rows)) + " WHERE " + merged
		if len(tails) > 1 { // several rows then make one tally, and should fall into one flush
			sql += " ORDER BY cityHash64(scope, member)"
		}
		return store.Each(ctx, "sum a board's past", p, sql, row, func() (err error) {
			credit.Tally = tally.Tally()
			for i := 0; err == nil && i < len(tails); i++ {
				if credit.Time >= tails[i].From {
					err = yield(tails[i].Window, &credit)
				}
			}
			return err
		})
	})
}

// EachTally yields, in no order, the tallies that Redis should hold of a window at asOf, for the times from `from` on.
func EachTally(ctx context.Context, store *history.Store, snap history.Snapshot, b *windows.Board, w *windows.Window, from, asOf int64,
	yield func(in windows.Instance, scope, member string, tally windows.Tally) error,
) error {
	var (
		m     Member
		tally TallyRow
	)
	read := func(instances []windows.Instance) error {
		p := sqltext.Params{}
		sql := "SELECT " + memberColumns + " FROM " + b.TalliesSQL(p, w, instances, roundindex.Rows(p, snap, w, instances))
		return store.Each(ctx, "list a window's members", p, sql, m.columns(&tally), func() error { return yield(m.Instance, m.Scope, m.Name, tally.Tally()) })
	}
	if r, ok := w.Rounds(); ok {
		return eachRounds(ctx, store, snap, r, from, read)
	}
	return eachStretch(ctx, store, snap, b, []windows.Tail{{Window: w, From: from}}, func(times calendar.Span) error {
		spans, _ := w.StoredSpans(times, asOf)
		if len(spans) == 0 {
			return nil
		}
		instances := make([]windows.Instance, len(spans))
		for i, span := range spans {
			instances[i].Span = span
		}
		return read(instances)
	})
}
