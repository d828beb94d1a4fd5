package history

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/windows"
)

func judged(t *testing.T, store *Store, snap Snapshot, name string, sinceByType map[string]int64, since int64) (events []event.Event) {
	t.Helper()
	check(t, store.Judged(t.Context(), snap, name, sinceByType, since, func(e *event.Event) error {
		kept := *e
		kept.Attrs = append([]event.Field(nil), e.Attrs...)
		events = append(events, kept)
		return nil
	}))
	return events
}

func TestJudgedGivesOriginalVerdictsInEntryOrder(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	like := func(at int64) event.Event {
		e := gift(at, "", "amy", "r1", 1)
		e.Type = "like"
		return e
	}
	held := judgedAs(gift(noon+9, "g2", "bob", "r1", 30), event.Held, "large-gift", "too large")
	held.Time, held.Combo, held.TraceID, held.Worth, held.Opens = noon-50, "c1", "t1", 20, false
	held.Attrs = []event.Field{{Name: "topic", Value: "cats"}}
	elsewhere := gift(noon+3, "g3", "amy", "r1", 1)
	elsewhere.Stream = "other"
	want := []event.Event{gift(noon, "g1", "amy", "r1", 5), like(noon + 5), held}
	snap := archive(t, store, append([]event.Event{
		gift(noon-1, "old", "amy", "r1", 1), like(noon + 4), elsewhere, corrected(held, event.Counted, "approval", 20, 0),
		judgedAs(gift(noon+2, "", "", "", 0), event.Invalid, "", "no type"),
	}, want...)...)
	if got := judged(t, store, snap, stream, map[string]int64{"like": noon + 5}, noon); !reflect.DeepEqual(got, want) {
		t.Errorf("got\n%+v\nwant\n%+v", got, want)
	}
}

func TestActionsComeInLedgerOrder(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	all := []event.Action{
		{Kind: "lift", Subject: "user/zed", At: noon}, {Kind: "claim", Subject: "spring/amy", At: noon},
		{Kind: "ban", Subject: "user/zed", At: noon - 1, By: "ops", TraceID: "t1", Detail: json.RawMessage(`{"since":0}`)},
	}
	w := openWriter(t, store, event.ActionsLedger)
	for i, seq := range []uint64{1, 2, 2} {
		w.AddAction(seq, &all[i])
	}
	w.AddAction(3, &event.Action{Kind: "ban", Subject: "user/zed"})
	check(t, w.Commit(t.Context(), event.Positions{event.ActionsLedger: {Seq: 2}}))

	for _, c := range []struct {
		kinds []string
		after uint64
		want  []event.Action
		seqs  []uint64
	}{
		{[]string{"ban", "claim", "lift"}, 0, all, []uint64{1, 2, 2}},
		{[]string{"ban", "claim"}, 0, all[1:], []uint64{2, 2}},
		{[]string{"ban", "lift"}, 1, all[2:], []uint64{2}},
	} {
		var got []event.Action
		var seqs []uint64
		check(t, store.ActionsSince(t.Context(), snapshot(t, store), c.kinds, c.after, func(seq uint64, a *event.Action) error {
			got, seqs = append(got, *a), append(seqs, seq)
			return nil
		}))
		if !reflect.DeepEqual(got, c.want) || !slices.Equal(seqs, c.seqs) {
			t.Errorf("%q after %d gave %+v at %v", c.kinds, c.after, got, seqs)
		}
	}
	expectRows(t, store, "SELECT seq, at, actor, detail FROM actions WHERE kind = 'ban'", `2 | 2027-01-05 11:59:59.999 | ops | {"since":0}`)
}

func TestAwkwardTextStaysText(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	texts := []string{
		"it's", `"`, `\`, `a\`, `\'`, `\\n`, "a\tb", "a\nb", "a\r\n", "\x00", "a\x00b", `\N`, "NULL", "?", "$1", "@p0", "{x:y}", "{p0:String}",
		"'],['", "%s", "-- x", " a ", "主播🎤", "\xff\xfe", "\b\f\a\x1b",
	}
	var events []event.Event
	for i, text := range texts {
		e := gift(noon+int64(i), text, text, text, 1)
		e.Stream, e.Type, e.Attrs = text, text, []event.Field{{Name: text, Value: text}}
		events = append(events, e)
	}
	snap := archive(t, store, events...)

	for i, text := range texts {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			q := allTime(text)
			q.Board.Per, q.Board.Where, q.Board.Points = "room", map[string][]string{"user": texts}, map[string]windows.Points{text: {Weight: 3, Each: true}}
			q.Scope, q.Me, q.Members = text, text, []string{"x", text}
			page := readPage(t, store, snap, q)
			want := windows.Entry{Rank: 1, Member: text, Tally: windows.Tally{
				Score: windows.ScoreOf(3), Reached: windows.Reached{Time: events[i].Time, Entry: events[i].Entry, Stream: text},
			}}
			if !slices.Equal(page.Entries, []windows.Entry{want}) || page.Me == nil || *page.Me != want {
				t.Errorf("%q gave %+v", text, page)
			}
			if got := judged(t, store, snap, text, map[string]int64{text: 0}, windows.Forever); !reflect.DeepEqual(got, events[i:i+1]) {
				t.Errorf("%q came back as %+v", text, got)
			}
		})
	}
}
