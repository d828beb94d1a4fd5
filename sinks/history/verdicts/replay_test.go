package verdicts_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/liverank/liverank/antispam"
	"github.com/liverank/liverank/event"
	th "github.com/liverank/liverank/internal/tests/testhistory"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/sinks/history/verdicts"
	"github.com/liverank/liverank/windows"
)

func judged(t *testing.T, store *history.Store, snap history.Snapshot, name string, since antispam.Since) (events []event.Event) {
	t.Helper()
	th.Check(t, verdicts.Judged(t.Context(), store, snap, name, since, func(e *event.Event) error {
		kept := *e
		kept.Attrs = slices.DeleteFunc(slices.Clone(e.Attrs), func(attr event.Field) bool { return attr.Value == "" })
		events = append(events, kept)
		return nil
	}))
	return events
}

// replayed is what Replay reads of an event.
func replayed(e event.Event) event.Event {
	e.Reason, e.Opens, e.Attrs = "", false, append([]event.Field{}, e.Attrs...)
	return e
}

func TestJudgedGivesOriginalVerdictsInEntryOrder(t *testing.T) {
	t.Parallel()
	store := th.NewStore(t)
	like := func(at int64) event.Event {
		e := th.Gift(at, "", "amy", "r1", 1)
		e.Type = "like"
		return e
	}
	held := th.JudgedAs(th.Gift(th.Noon+9, "g2", "bob", "r1", 30), event.Held, "large-gift", "too large")
	held.Time, held.Combo, held.TraceID, held.Worth, held.Opens = th.Noon-50, "c1", "t1", 20, false
	held.Attrs = []event.Field{{Name: "topic", Value: "cats"}}
	elsewhere := th.Gift(th.Noon+3, "g3", "amy", "r1", 1)
	elsewhere.Stream = "other"
	frame := th.JudgedAs(th.Gift(th.Noon+10, "g4", "amy", "r1", 20), event.Duplicate, event.RuleStreak, "in any words")
	frame.Height = 30
	want := []event.Event{th.Gift(th.Noon, "g1", "amy", "r1", 5), like(th.Noon + 5), held, frame}
	snap := th.Archive(t, store, append([]event.Event{
		th.Gift(th.Noon-1, "old", "amy", "r1", 1), like(th.Noon + 4), elsewhere, th.Corrected(held, event.Counted, "approval", 20, 0),
		th.JudgedAs(th.Gift(th.Noon+2, "", "", "", 0), event.Invalid, "", "no type"),
	}, want...)...)
	for i := range want {
		want[i] = replayed(want[i])
	}
	since := antispam.Since{ByType: map[string]int64{"like": th.Noon + 5}, Otherwise: th.Noon, Fields: []string{"device", "topic"}}
	if got := judged(t, store, snap, th.Stream, since); !reflect.DeepEqual(got, want) {
		t.Errorf("got\n%+v\nwant\n%+v", got, want)
	}
}

func TestAwkwardTextStaysText(t *testing.T) {
	t.Parallel()
	store := th.NewStore(t)
	texts := []string{
		"it's", `"`, `\`, `a\`, `\'`, `\\n`, "a\tb", "a\nb", "a\r\n", "\x00", "a\x00b", `\N`, "NULL", "?", "$1", "@p0", "{x:y}", "{p0:String}",
		"'],['", "%s", "-- x", " a ", "主播🎤", "\xff\xfe", "\b\f\a\x1b",
	}
	var events []event.Event
	for i, text := range texts {
		e := th.Gift(th.Noon+int64(i), text, text, text, 1)
		e.Stream, e.Type, e.Attrs = text, text, []event.Field{{Name: text, Value: text}}
		events = append(events, e)
	}
	snap := th.Archive(t, store, events...)

	for i, text := range texts {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			q := th.AllTime(text)
			q.Board.Per, q.Board.Where, q.Board.Points = "room", map[string][]string{"user": texts}, map[string]windows.Points{text: {Weight: 3, Each: true}}
			q.Scope, q.Me, q.Members = text, text, []string{"x", text}
			page := th.ReadPage(t, store, snap, q)
			want := windows.Entry{Rank: 1, Member: text, Tally: windows.Tally{
				Score: windows.ScoreOf(3), Reached: windows.Reached{Time: events[i].Time, Entry: events[i].Entry, Stream: text},
			}}
			if !slices.Equal(page.Entries, []windows.Entry{want}) || page.Me == nil || *page.Me != want {
				t.Errorf("%q gave %+v", text, page)
			}
			// No valid event holds bytes that are not UTF-8.
			since := antispam.Since{ByType: map[string]int64{text: 0}, Otherwise: windows.Forever, Fields: []string{text}}
			if got := judged(t, store, snap, text, since); utf8.ValidString(text) && !reflect.DeepEqual(got, []event.Event{replayed(events[i])}) {
				t.Errorf("%q came back as %+v", text, got)
			}
		})
	}
}

func TestFramesOfTheFirstVersionGetTheirStreaksHeight(t *testing.T) {
	t.Parallel()
	store := th.NewStore(t)
	w := th.OpenWriter(t, store, th.Stream)
	exec := func(sql string) { th.Check(t, store.Exec(t.Context(), "prepare", nil, sql)) }
	insert := func(entry int, rule, reason string) {
		exec(fmt.Sprintf("INSERT INTO event_rows (run, seq, stream, entry_seq, verdict, rule, reason) SELECT %d, 1, '%s', %d, 'duplicate', '%s', '%s'",
			w.Run(th.Stream), th.Stream, entry, rule, reason))
	}
	exec("ALTER TABLE event_rows DROP COLUMN streak_height")
	exec("TRUNCATE TABLE migrations")
	insert(1, event.RuleStreak, "the streak had already reached 1000000000000000")
	insert(2, event.RuleID, "7")
	th.Check(t, store.Migrate(t.Context()))
	insert(3, event.RuleStreak, "the streak had already reached 30") // from a worker that is yet to be upgraded
	th.Check(t, w.Commit(t.Context(), event.Positions{th.Stream: {Seq: 1}}))

	var heights []int64
	for _, e := range judged(t, store, th.Snapshot(t, store), th.Stream, antispam.Since{}) {
		heights = append(heights, e.Height)
	}
	th.ExpectEqual(t, "heights", heights, []int64{event.MaxValue, 0, 30})
}
