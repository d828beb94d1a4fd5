package boardsql_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/liverank/liverank/event"
	th "github.com/liverank/liverank/internal/tests/testhistory"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/sinks/history/boardsql"
	"github.com/liverank/liverank/sinks/history/roundindex"
	"github.com/liverank/liverank/windows"
	"github.com/liverank/liverank/windows/calendar"
)

// A round's table is that of its events alone, in one span from the beginning of time up to its end.
func TestRoundsAgreeWithTheNaiveModelHoweverFarTheyAreIndexed(t *testing.T) {
	t.Parallel()
	store, events := th.NewStore(t), randomEvents(rand.New(rand.NewPCG(3, 4)), 500)
	kind := windows.Rounds{Field: "topic", Longest: calendar.Day, Zone: time.UTC}
	sizes, snaps := []int{150, 300, len(events)}, map[int]history.Snapshot{}
	snaps[150] = th.Archive(t, store, events[:150]...) // with no index
	unindexed := th.Archive(t, store, events[150:300]...)
	for range 2 { // as by two workers
		th.Check(t, roundindex.Update(t.Context(), store, unindexed, kind, ""))
	}
	snaps[300], snaps[len(events)] = th.Snapshot(t, store), th.Archive(t, store, events[300:]...)
	if indexed := snaps[300].Indexed("rounds/topic/"); !indexed.Reached(unindexed.Positions) {
		t.Fatalf("the index is at %v, want %v", indexed, unindexed.Positions)
	}

	random := rand.New(rand.NewPCG(5, 6))
	for seed := range 12 {
		size, b, id := th.Pick(random, sizes...), rapid.Custom(drawBoard).Example(seed), th.Pick(random, "cats", `\N`, "[AFK]")
		if _, byDays := b.Score.(windows.Consecutive); byDays {
			continue
		}
		kind.Grace = b.Windows[0].Grace
		w, span := &windows.Window{Name: kind.Field, Grace: kind.Grace, Kind: kind}, calendar.Span{End: clockChange + th.Pick(random, 0, 1, 20*calendar.Minute, 9*calendar.Hour)}
		b.Windows = []*windows.Window{w}
		own := slices.DeleteFunc(slices.Clone(events[:size]), func(e event.Event) bool { return e.Field(kind.Field) != id })
		table := windows.Table{Board: b, Window: w, Span: calendar.Span{Start: clockChange, End: span.End}, Round: id, Scope: own[random.IntN(len(own))].Field(b.Per)}
		plain := windows.Table{Board: b, Window: &windows.Window{Grace: kind.Grace, Kind: windows.All{Whole: span}}, Span: span, Scope: table.Scope}

		direct, summed := creditsOf(b, events[:size]), []windows.Credit{}
		th.Check(t, boardsql.RoundCredits(t.Context(), store, snaps[size], b, w, []windows.Instance{table.Instance()}, func(c *windows.Credit) error {
			summed = append(summed, *c)
			summed[len(summed)-1].Attrs = slices.Clone(c.Attrs)
			return nil
		}))
		want := naiveTable(own, plain)
		for source, got := range map[string][]windows.Entry{
			"the operator":         roundTable(t, direct, table, span.End),
			"the operator on sums": roundTable(t, summed, table, windows.Forever),
			"SQL":                  th.ReadPage(t, store, snaps[size], windows.Query{Table: table, Limit: math.MaxInt64}).Entries,
		} {
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("seed %d: %s gives\n%v\nwant\n%v", seed, source, got, want)
			}
		}
	}
}

// roundTable is what Redis would hold for a round if the credits were cut at an end.
func roundTable(t *testing.T, credits []windows.Credit, table windows.Table, end int64) []windows.Entry {
	t.Helper()
	operator := table.Board.NewOperator(table.Window)
	for i := range credits {
		operator.Add(&credits[i], 0)
	}
	changes := slices.DeleteFunc(operator.Take(0), func(c windows.Change) bool { return c.Round != table.Round })
	for i := range changes {
		for scope, allowed := range changes[i].Cut(end) {
			if !allowed.Holds(table.Span.End) {
				t.Errorf("scope %q is exact only for the ends %v, and not for %d", scope, allowed, table.Span.End)
			}
		}
	}
	table.Span = table.Window.Span(0)
	return changesTable(changes, table)
}
