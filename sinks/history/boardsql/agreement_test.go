package boardsql_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/liverank/liverank/event"
	th "github.com/liverank/liverank/internal/tests/testhistory"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/sinks/history/boardsql"
	"github.com/liverank/liverank/windows"
	"github.com/liverank/liverank/windows/calendar"
)

// The generated events lie on a coarse grid around this instant, so that ties and window edges are common.
// Berlin's clocks go back at it, on the last day of a month and of a week.
var clockChange = time.Date(2027, 10, 31, 1, 0, 0, 0, time.UTC).UnixMilli()

func zone(t th.Tester, name string) *time.Location {
	t.Helper()
	location, err := time.LoadLocation(name)
	th.Check(t, err)
	return location
}

func oneOf[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

func randomEvents(r *rand.Rand, total int) (events []event.Event) {
	for i := range total {
		at := clockChange + (r.Int64N(25)-12)*th.Pick(r, 5*calendar.Minute, 10*calendar.Minute, 10*calendar.Minute, 3*calendar.Hour, 7*calendar.Hour) + th.Pick[int64](r, 0, 0, -1, 1)
		arrival := at + th.Pick(r, 0, 0, 0, 1, 5*calendar.Minute, 20*calendar.Minute, 2*calendar.Hour)
		debut := time.UnixMilli(at - th.Pick(r, 0, -1, calendar.Hour-1, calendar.Hour, 10*calendar.Minute))
		e := th.Gift(at, fmt.Sprint("e", i), th.Pick(r, "", "amy", "bob", "cat", "主播", `a'\b`), th.Pick(r, "", "r1", "r2", "r\t3"), th.Pick(r, 0, 1, 1, 1, 2, 3, event.MaxValue))
		e.Entry = event.EntryID{Millis: uint64(arrival), Seq: uint64(i / 2)}
		e.Stream, e.Type = []string{th.Stream, "other"}[i%2], th.Pick(r, "gift", "gift", "gift", "like", "unfollow")
		e.Combo, e.TraceID, e.Opens = th.Pick(r, "", "c1", "c2"), th.Pick(r, "t1", "t2"), r.IntN(4) > 0
		e.Verdict = th.Pick(r, event.Counted, event.Counted, event.Counted, event.Counted, event.Counted+event.Verdict(r.IntN(int(event.Held))))
		e.Attrs = []event.Field{{Name: "topic", Value: th.Pick(r, "cats", "dogs", `\N`, th.Pick(r, "[AFK]", "{\"id\":\n7}", "[7, 8]"))}, {Name: "debut", Value: th.Pick(r,
			fmt.Sprint(debut.UnixMilli()), fmt.Sprint(debut.Unix()), debut.UTC().Format(time.RFC3339Nano), debut.UTC().Add(2*time.Hour).Format(time.DateTime), "soon",
		)}}[r.IntN(2):]
		events = append(events, e)
		count := map[bool]int64{true: 1}[e.Opens]
		switch {
		case i%7 == 0 && i+1 < total: // only the stream's name tells these apart
			twin := e
			twin.Stream, twin.User, twin.ID = "twin", "dan", e.ID+"-twin"
			events = append(events, twin)
		case e.Verdict == event.Held:
			events = append(events, th.Corrected(e, event.Counted, "approval", e.Worth, count))
		case e.Verdict == event.Counted && e.Worth > 1 && r.IntN(4) == 0:
			events = append(events, th.Corrected(e, event.Counted, "refund", -1, 0))
		case e.Verdict == event.Counted && r.IntN(5) == 0:
			events = append(events, th.Corrected(e, event.Banned, "ban", -e.Worth, -count))
			if r.IntN(2) == 0 {
				events = append(events, th.Corrected(e, event.Counted, "lift", e.Worth, count))
			}
		}
	}
	return events
}

func drawBoard(t *rapid.T) *windows.Board {
	b := &windows.Board{
		Rank: oneOf(t, "rank", "user", "room", "id", "topic", "value", "combo", "type", "trace_id"),
		Per:  oneOf(t, "per", "", "", "room", "topic", "type"),
		Zone: zone(t, oneOf(t, "zone", "Europe/Berlin", "Asia/Kathmandu", "UTC")),
		Where: oneOf(t, "where", nil, nil, map[string][]string{"topic": {"cats", `\N`}},
			map[string][]string{"value": {"1", "3"}, "room": {"r1", "r\t3", ""}}),
		Points: map[string]windows.Points{
			"gift":     {Weight: oneOf[int64](t, "weight", 1, 2, windows.MaxWeight), Each: oneOf(t, "each", false, false, true)},
			"like":     {Weight: oneOf[int64](t, "like", 1, 0), Each: true},
			"unfollow": {Weight: oneOf[int64](t, "unfollow", -1, 0, -windows.MaxWeight)},
		},
	}
	b.Unless = oneOf(t, "unless", nil, nil, map[string][]string{"user": {"amy", "主播"}, "topic": {"dogs"}})
	b.Boosts = oneOf(t, "boosts", nil, nil, []windows.Boost{
		{Times: 2, Span: calendar.Span{Start: clockChange - 10*calendar.Minute, End: clockChange + 30*calendar.Minute}},
		{Times: 3, Span: calendar.Span{End: windows.Forever}, Where: map[string][]string{"topic": {"cats"}, "user": {"amy", "bob"}}},
	})
	if oneOf(t, "since", false, false, true) {
		b.Since = &windows.Since{Field: "debut", Within: calendar.Hour, Zone: b.Zone}
	}
	whole := calendar.Span{End: windows.Forever}
	if oneOf(t, "campaign", false, false, true) {
		whole = calendar.Span{Start: clockChange - 50*calendar.Minute, End: clockChange + 80*calendar.Minute}
		b.Campaign = &windows.Campaign{Span: whole}
	}
	tumbling := windows.Tumbling{Period: calendar.Period{
		Unit: oneOf(t, "unit", calendar.Hours, calendar.Fixed, calendar.Days, calendar.Weeks, calendar.Months),
		Zone: b.Zone, Length: oneOf(t, "length", 20*calendar.Minute, 10*calendar.Second), DayStarts: oneOf(t, "dayStarts", 0, 150*calendar.Minute),
	}}
	step := oneOf(t, "step", 5*calendar.Minute, 20*calendar.Minute)
	sliding := windows.Sliding{Step: step, Length: step * oneOf[int64](t, "steps", 3, 1, 6), Growth: rapid.Bool().Draw(t, "growth")}
	days := calendar.Period{Unit: calendar.Days, Zone: b.Zone, DayStarts: tumbling.DayStarts}
	distinct := windows.Distinct{Field: oneOf(t, "distinct", "user", "topic", "value", "type")}
	b.Score = oneOf[windows.Itemized](t, "score", nil, nil, nil, windows.Latest{}, distinct, windows.Best{}, windows.Consecutive{Days: days})
	if sliding.Growth = sliding.Growth && b.Score == nil; !sliding.Growth && b.Score == nil && sliding.Length > step {
		sliding.Fade = oneOf(t, "fade", &windows.Fade{4, 1, 2}, nil)
	}
	hours := windows.Tumbling{Period: calendar.Period{Unit: calendar.Hours, Zone: b.Zone}}
	kinds := []windows.Kind{tumbling, sliding, windows.All{Whole: whole}, sliding, hours}
	switch b.Score.(type) {
	case windows.Best:
		kinds = []windows.Kind{windows.All{Whole: whole}, tumbling, hours}
	case windows.Consecutive:
		kinds = []windows.Kind{windows.All{Whole: whole}}
	}
	for range oneOf(t, "windows", 3, 1, 2) {
		b.Windows = append(b.Windows, &windows.Window{Grace: oneOf(t, "grace", 0, 5*calendar.Minute, calendar.Hour), Kind: oneOf(t, "kind", kinds...)})
	}
	return b
}

func drawQuery(t *rapid.T, table windows.Table, listed []windows.Entry) windows.Query {
	unlisted := windows.Entry{Member: "nobody", Tally: windows.Tally{Score: windows.ScoreOf(1)}}
	entry := rapid.SampledFrom(append(listed[:len(listed):len(listed)], unlisted))
	q := windows.Query{
		Table: table, Me: entry.Draw(t, "me").Member, Around: oneOf[int64](t, "around", 0, 0, 0, 1, math.MaxInt64),
		Offset: oneOf[int64](t, "offset", 0, 0, 1, 2, math.MaxInt64), Limit: oneOf[int64](t, "limit", 2, 1, 0, math.MaxInt64),
	}
	if oneOf(t, "friends", false, false, true) {
		for _, friend := range rapid.SliceOfN(entry, 1, 4).Draw(t, "members") {
			q.Members = append(q.Members, friend.Member)
		}
	}
	q.Min = oneOf(t, "min", nil, nil, new(entry.Draw(t, "lowest").Score))
	q.Max = oneOf(t, "max", nil, nil, new(entry.Draw(t, "highest").Score))
	q.After = oneOf(t, "after", nil, new(entry.Draw(t, "cursor")))
	return q
}

// seedRapid makes a property test repeatable and quick, unless the command line asks for something else.
func seedRapid(t *testing.T, checks int) {
	t.Helper()
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(checks), "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			th.Check(t, flag.Set(name, value))
			t.Cleanup(func() { th.Check(t, flag.Set(name, f.DefValue)) })
		}
	}
}

func creditsOf(b *windows.Board, events []event.Event) (credits []windows.Credit) {
	if b.Score != nil { // a correction only makes an item stale
		events = netEvents(events)
	}
	for _, e := range events {
		if c := (windows.Credit{}); b.Credit(&e, b.Points[e.Type], &c) {
			credits = append(credits, c)
		}
	}
	return credits
}

func TestSQLOperatorsAndNaiveModelAgree(t *testing.T) {
	t.Parallel()
	seedRapid(t, 30)
	store := th.NewStore(t)
	// Each snapshot is a prefix of the events, so sparse and crowded boards share one database.
	events := randomEvents(rand.New(rand.NewPCG(1, 2)), 600)
	sizes := []int{40, 200, len(events)}
	snaps, stored := map[int]history.Snapshot{}, 0
	for _, size := range sizes {
		snaps[size], stored = th.Archive(t, store, events[stored:size]...), size
	}

	rapid.Check(t, func(t *rapid.T) {
		size, b := oneOf(t, "events", sizes...), drawBoard(t)
		snap, w := snaps[size], b.Windows[0]
		sliding, _ := w.Kind.(windows.Sliding)
		direct, summed := creditsOf(b, events[:size]), []windows.Credit{}
		table := windows.Table{Board: b, Window: w, Span: w.Span(clockChange)}
		asOf := clockChange
		if len(direct) > 0 {
			anchor := direct[rapid.IntRange(0, len(direct)-1).Draw(t, "anchor")]
			table.Span, table.Scope = w.Span(anchor.Time+oneOf[int64](t, "later", 0, 1, 3)*sliding.Step), anchor.Scope
			asOf = anchor.Time - oneOf(t, "earlier", 0, calendar.Hour)
		}
		from := oneOf(t, "from", 0, min(table.Span.Start, w.Span(asOf).Start)-sliding.Length)
		tails := []windows.Tail{{Window: w, From: from}}
		for _, other := range b.Windows[1:] {
			tails = append(tails, windows.Tail{Window: other, From: other.Span(oneOf(t, "other's from", 0, clockChange, clockChange+calendar.Hour)).Start})
		}
		th.Check(t, boardsql.BoardCredits(t.Context(), store, snap, b, rapid.Permutation(tails).Draw(t, "tails"), func(of *windows.Window, c *windows.Credit) error {
			if of != w {
				return nil
			}
			if summed = append(summed, *c); c.Time < from {
				return fmt.Errorf("a credit from %d is before %d", c.Time, from)
			}
			return nil
		}))

		stored := map[string]windows.Tally{}
		th.Check(t, boardsql.EachTally(t.Context(), store, snap, b, w, from, table.Span.End-1, func(in windows.Instance, scope, member string, tally windows.Tally) error {
			if in == table.Instance() && scope == table.Scope {
				stored[member] = tally
			}
			return nil
		}))

		want := naiveTable(events[:size], table)
		for source, got := range map[string][]windows.Entry{
			"the operator":         operatorTable(direct, table, asOf),
			"SQL for many spans":   rank(stored),
			"the operator on sums": operatorTable(summed, table, asOf),
			"SQL":                  th.ReadPage(t, store, snap, windows.Query{Table: table, Limit: math.MaxInt64}).Entries,
		} {
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("%s gives\n%v\nwant\n%v", source, got, want)
			}
		}
		q := drawQuery(t, table, want)
		if got, want := th.ReadPage(t, store, snap, q), naivePage(want, q); !reflect.DeepEqual(got, want) {
			t.Fatalf("the page is\n%+v\nwant\n%+v", got, want)
		}
	})
}

func TestSinceReadsTimesAsEventsDo(t *testing.T) {
	t.Parallel()
	store := th.NewStore(t)
	spellings := []string{
		"0", "1", "-0", "-5", "+1799150400", "1799150400", "000000000000000000001799150400", "1799150400.5", "1799150400.", "1.7991504e9", "17991504E+5",
		".5", "99999999999", "100000000000", "1799150400123", "1799150400123456", "1799150400123456789", "18446744073709551617", " 1799150400 ",
		"2027-01-05T12:00:00Z", "2027-01-05t12:00z", "2027-01-05 20:00:00.123456+08:00", "2027-01-05T12:00:00,5", "20270105T1200", "20270105 120000-05",
		"2027-03-28 01:59:59.999", "2027-03-28 02:00", "2027-03-28 02:30", "2027-03-28 03:00", "2027-10-31 02:00", "2027-10-31 02:59", "2027-10-31 03:00",
		"2027-03-14 02:30", "2027-11-07 01:30", "2027-11-07 02:00", "2027-04-04 01:45", "2027-10-03 02:15", "2148-12-31 12:00", "2150-07-01 00:00",
		"1969-12-31 22:00", "1970-01-01 00:30", "2027-01-05", "2027-02-30 12:00", "1.2.3.4", "0x10", "soon",
	}
	zones := []*time.Location{zone(t, "Europe/Berlin"), zone(t, "America/New_York"), zone(t, "Australia/Lord_Howe"), time.UTC}
	var events []event.Event
	for _, text := range spellings {
		for _, z := range zones {
			began, _ := event.ParseTime(text, z)
			for _, at := range []int64{max(began-1, 0), began, began + 1, began + 2} {
				e := th.Gift(at, fmt.Sprintf("%q at %d (%d)", text, at, len(events)), "amy", text, 1)
				e.Entry.Seq, e.Attrs = uint64(len(events)), []event.Field{{Name: "debut", Value: text}}
				events = append(events, e)
			}
		}
	}
	snap := th.Archive(t, store, events...)
	for _, z := range zones {
		for _, name := range []string{"debut", "room"} {
			q := th.AllTime("id")
			q.Board.Since = &windows.Since{Field: name, Within: 2, Zone: z}
			got, want := th.ReadPage(t, store, snap, q), naivePage(naiveTable(events, q.Table), q)
			if !reflect.DeepEqual(got, want) || len(want.Entries) < len(spellings) {
				t.Errorf("%s in %s admits\n%q\nwant\n%q", name, z, th.Members(got), th.Members(want))
			}
		}
	}
}

func TestCreditsLeapOverEmptyYears(t *testing.T) {
	t.Parallel()
	store := th.NewStore(t)
	snap := th.Archive(t, store, th.Gift(1000, "", "amy", "", 1), th.Gift(th.Noon, "", "amy", "", 2), th.Gift(th.Noon+1, "", "amy", "", 3), th.Gift(event.MaxTime, "", "amy", "", 7))
	seconds := &windows.Window{Kind: windows.Tumbling{Period: calendar.Period{Length: calendar.Second}}}
	var got []string
	th.Check(t, boardsql.Credits(t.Context(), store, snap, th.AllTime("user").Board, seconds, 0, func(c *windows.Credit) error {
		got = append(got, c.Score.String())
		return nil
	}))
	if want := []string{"1", "5", "7"}; !reflect.DeepEqual(got, want) {
		t.Errorf("the sums are %v, want %v", got, want)
	}
}

func TestBusyWindowsLeapOverEmptyYears(t *testing.T) {
	store := th.NewStore(t)
	longAgo := th.Noon - 9000*calendar.Day
	late := th.Gift(th.Noon+3*calendar.Hour, "late", "amy", "r1", 1)
	late.Time = th.Noon + calendar.Hour
	snap := th.Archive(t, store, th.Gift(longAgo, "a", "amy", "r1", 1), th.Gift(th.Noon, "b", "amy", "r1", 1), th.Gift(th.Noon+1, "c", "bob", "r2", 1), late)
	for _, period := range []calendar.Period{{Unit: calendar.Hours, Zone: time.UTC}, {Length: calendar.Hour}} {
		d := th.HourlySupporters(period)
		var found []boardsql.BusyWindow
		th.Check(t, boardsql.BusyWindows(t.Context(), store, snap, nil, d.Board, d.Window, calendar.Span{End: th.Noon + calendar.Day}, func(some []boardsql.BusyWindow) error {
			found = append(found, some...)
			return nil
		}))
		first := event.Positions{th.Stream: {Seq: 1}}
		th.ExpectEqual(t, "busy windows", found, []boardsql.BusyWindow{{Span: period.Span(longAgo), Credits: 1, Latest: first}, {Span: period.Span(th.Noon), Credits: 2, Latest: first}})
	}
}
