package boardsql_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/liverank/liverank/event"
	th "github.com/liverank/liverank/internal/tests/testhistory"
	"github.com/liverank/liverank/sinks/history/boardsql"
	"github.com/liverank/liverank/sinks/history/retention"
	"github.com/liverank/liverank/sinks/history/roundindex"
	"github.com/liverank/liverank/windows"
	"github.com/liverank/liverank/windows/calendar"
)

// prunedBoards draws boards of every kind of score and window. Every fourth is over rounds.
func prunedBoards(count int, rounds windows.Rounds) (targets []retention.Target) {
	for seed := range count {
		b := rapid.Custom(drawBoard).Example(seed)
		b.Name, b.Where, b.Since, b.Windows = fmt.Sprint("b", seed), nil, nil, b.Windows[:1]
		b.Score = []windows.Itemized{nil, windows.Best{}, windows.Distinct{Field: "user"}, nil, windows.Latest{}, windows.Distinct{Field: "value"},
			windows.Consecutive{Days: calendar.Period{Unit: calendar.Days, Zone: b.Zone}}}[seed%7]
		w, sliding := b.Windows[0], windows.Sliding{Step: 5 * calendar.Minute, Length: 15 * calendar.Minute, Growth: b.Score == nil}
		switch {
		case seed%7 == 6 || seed%4 == 0:
			w.Kind = windows.All{Whole: b.Scored()}
		case seed%4 == 1:
			w.Name, w.Grace, w.Kind = rounds.Field, rounds.Grace, rounds
		case seed%4 == 2 && b.Score != windows.Best{}:
			w.Kind = sliding
		default:
			w.Kind = windows.Tumbling{Period: calendar.Period{Unit: calendar.Hours, Zone: b.Zone}}
		}
		targets = append(targets, retention.Target{Definition: windows.Definition{Board: b, Window: w}, Span: calendar.Span{End: windows.Forever}})
	}
	return targets
}

// Each step of two prunes, and a draft that is never committed, leave every table as the naive model has it.
func TestPruningChangesNoTable(t *testing.T) {
	t.Parallel()
	ctx, store, events := t.Context(), th.NewStore(t), randomEvents(rand.New(rand.NewPCG(5, 6)), 500)
	for i := range events {
		if events[i].Verdict == event.Held || events[i].Correction != nil && events[i].Correction.Cause == event.ByApproval {
			events[i].Rule = "large"
		}
	}
	kind := windows.Rounds{Field: "topic", Longest: 82 * calendar.Hour, Grace: 5 * calendar.Minute, Zone: time.UTC}
	targets, snap := prunedBoards(8, kind), th.Archive(t, store, events...)
	// A campaign that was extended, and given a boost, shares most of its roll-ups with its final windows.
	for _, end := range []int64{clockChange + 10*calendar.Minute, clockChange + 5*calendar.Hour} {
		d := th.HourlySupporters(calendar.Period{Unit: calendar.Days, Zone: time.UTC})
		d.Board.Campaign = &windows.Campaign{Span: calendar.Span{Start: clockChange - calendar.Day, End: end}}
		d.Board.Boosts = []windows.Boost{{Times: 2, Span: calendar.Span{Start: end - 4*calendar.Hour, End: end}}}
		targets = append(targets, retention.Target{Definition: d, Span: calendar.Span{End: windows.Forever}})
	}
	found, err := roundindex.Find(ctx, store, snap, kind, []string{"cats", `\N`})
	th.Check(t, err)

	expectTables := func(when string) {
		t.Helper()
		snap := th.Snapshot(t, store)
		for _, target := range targets {
			want, got := naiveTallies(events, target.Definition, found), map[string]windows.Tally{}
			instances := slices.SortedFunc(maps.Keys(want.instances), func(a, b windows.Instance) int { return int(a.Start - b.Start) })
			th.Check(t, boardsql.EachTally(ctx, store, snap, target.Board, target.Window, 0, clockChange, func(in windows.Instance, scope, member string, tally windows.Tally) error {
				if want.instances[in] && tally.Score.Positive() {
					got[fmt.Sprint(in, scope, " ", member)] = tally
				}
				return nil
			}))
			if len(got) == 0 || !reflect.DeepEqual(got, want.tallies) {
				t.Errorf("%s, board %s in %v has\n%v\nwant\n%v", when, target.Board.Name, instances, got, want.tallies)
			}
		}
	}
	draft := func(keep event.Keep, targets []retention.Target) *retention.Draft {
		t.Helper()
		d, err := retention.Open(ctx, store)
		th.Check(t, err)
		counts, err := d.Write(ctx, th.Snapshot(t, store), retention.Terms{Keep: keep, At: clockChange + 100*calendar.Hour, Targets: targets})
		if th.Check(t, err); counts["gift"] == 0 {
			t.Fatalf("the prune drops %v", counts)
		}
		return d
	}

	th.Check(t, draft(event.Keep{Otherwise: 100 * calendar.Hour, ByType: map[string]int64{"like": 0}}, targets).Commit(ctx))
	expectTables("before the rows are deleted")
	draft(event.Keep{ByType: map[string]int64{"gift": 99 * calendar.Hour}}, targets[:1]) // it finishes the first, and dies
	th.Check(t, draft(event.Keep{Otherwise: calendar.Hour}, targets).Commit(ctx))
	th.Check(t, retention.Finish(ctx, store))
	expectTables("after two prunes")
	held := slices.DeleteFunc(netEvents(events), func(e event.Event) bool {
		return e.Verdict != event.Held || e.Arrival() >= clockChange+11*calendar.Hour
	})
	th.ExpectRows(t, store, `SELECT countIf(arrived < '2027-10-31 12:00:00')
		FROM (SELECT arrived FROM event_rows UNION ALL SELECT arrived FROM correction_rows UNION ALL SELECT arrived FROM round_rows)`, fmt.Sprint(len(held)))

	// Redis is filled from the same roll-ups.
	snap = th.Snapshot(t, store)
	for _, target := range slices.DeleteFunc(targets, func(target retention.Target) bool { return target.Window.Name == kind.Field }) {
		var credits []windows.Credit
		th.Check(t, boardsql.Credits(ctx, store, snap, target.Board, target.Window, 0, func(c *windows.Credit) error {
			credits = append(credits, *c)
			return nil
		}))
		table := windows.Table{Board: target.Board, Window: target.Window, Span: target.Window.Span(clockChange), Scope: credits[0].Scope}
		th.ExpectEqual(t, "the operator on roll-ups of "+target.Board.Name, operatorTable(credits, table, clockChange-calendar.Hour), naiveTable(events, table))
	}
}

type modelTallies struct {
	instances map[windows.Instance]bool
	tallies   map[string]windows.Tally // by instance, scope and member
}

// naiveTallies is naiveTable for every scope of some rounds, or else of the spans around the clock change.
func naiveTallies(events []event.Event, d windows.Definition, rounds []roundindex.Round) modelTallies {
	m, scopes := modelTallies{map[windows.Instance]bool{}, map[string]windows.Tally{}}, map[string]bool{}
	add := func(in windows.Instance, events []event.Event, table windows.Table) {
		m.instances[in] = true
		for table.Scope = range scopes {
			for _, entry := range naiveTable(events, table) {
				m.tallies[fmt.Sprint(in, table.Scope, " ", entry.Member)] = entry.Tally
			}
		}
	}
	for _, e := range events {
		if scope := e.Field(d.Board.Per); d.Board.Per == "" || windows.IsName(d.Board.Per, scope) {
			scopes[scope] = true
		}
	}
	kind, isRounds := d.Window.Rounds()
	if !isRounds {
		for _, at := range []int64{clockChange - 1, clockChange} {
			span := d.Window.Stored(d.Window.Span(at), clockChange)
			add(windows.Instance{Span: span}, events, windows.Table{Board: d.Board, Window: d.Window, Span: span})
		}
		return m
	}
	for _, round := range rounds {
		span := calendar.Span{End: round.Instance(kind).End}
		own := slices.DeleteFunc(slices.Clone(events), func(e event.Event) bool { return e.Field(kind.Field) != round.ID })
		add(round.Instance(kind), own, windows.Table{Board: d.Board, Window: &windows.Window{Grace: kind.Grace, Kind: windows.All{Whole: span}}, Span: span})
	}
	return m
}
