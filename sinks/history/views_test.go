package history

import (
	"os"
	"regexp"
	"testing"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/windows/calendar"
)

func TestViewsShowVerdictsAsTheyStand(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	plain, partly, wholly, restored := gift(noon, "plain", "amy", "r1", 30), gift(noon+1, "partly", "amy", "r1", 100), gift(noon+2, "wholly", "amy", "r1", 7), gift(noon+3, "restored", "bob", "r1", 9)
	plain.Worth, plain.Attrs = 20, []event.Field{{Name: "topic", Value: "cats"}}
	approved := judgedAs(gift(noon+4, "approved", "cat", "r1", 5000), event.Held, "large-gift", "too large")
	waiting := judgedAs(gift(noon+5, "waiting", "cat", "r1", 6000), event.Held, "large-gift", "too large")
	invalid := event.Event{
		Stream: stream, Entry: event.EntryID{Millis: 1<<64 - 1, Seq: 1<<64 - 1}, Time: event.MaxTime, Verdict: event.Invalid, Reason: "no type",
		Attrs: []event.Field{{Name: "a", Value: "\xff\x00"}, {Name: "a", Value: "again"}, {Name: "", Value: ""}},
	}
	archive(t, store, plain, partly, wholly, restored, approved, waiting, invalid,
		corrected(partly, event.Counted, "refund", -40, 0), corrected(wholly, event.Refunded, "refund", -7, -1),
		corrected(restored, event.Banned, "ban", -9, -1), corrected(restored, event.Counted, "lift", 9, 1))
	archive(t, store, corrected(approved, event.Counted, "approval", 5000, 1))
	failed := openWriter(t, store, event.CorrectionsLedger)
	failed.AddEvent(event.CorrectionsLedger, 3, new(corrected(plain, event.Banned, "ban", -20, -1)))
	check(t, failed.Flush(t.Context()))

	expectRows(t, store, "SELECT id, value, verdict, reason, first_verdict FROM events ORDER BY ts",
		"plain | 30 | counted |  | counted",
		"partly | 100 | counted | after the refund | counted",
		"wholly | 7 | refunded | after the refund | counted",
		"restored | 9 | counted | after the lift | counted",
		"approved | 5000 | counted | after the approval | held",
		"waiting | 6000 | held | too large | held",
		" | 0 | invalid | no type | invalid")
	expectRows(t, store, "SELECT id, value FROM counted ORDER BY ts", "plain | 20", "partly | 60", "restored | 9", "approved | 5000")
	expectRows(t, store, "SELECT id, cause, worth_change, verdict FROM corrections ORDER BY ts, cause",
		"partly | refund | -40 | counted", "wholly | refund | -7 | refunded", "restored | ban | -9 | banned", "restored | lift | 9 | counted",
		"approved | approval | 5000 | counted")
	expectRows(t, store, "SELECT stream, entry, ts, toTypeName(ts), toTypeName(arrived), attrs['topic'] FROM events WHERE id = 'plain'",
		"liverank:events | 1799150400000-0 | 2027-01-05 12:00:00 | DateTime64(3, 'UTC') | DateTime64(3, 'UTC') | cats")
	expectRows(t, store, "SELECT entry, arrived, attrs.keys, hex(attrs['a']) FROM events WHERE verdict = 'invalid'",
		"18446744073709551615-18446744073709551615 | 2199-12-31 23:59:59.999 | [a a ] | FF00")

	// An analyst may be logged in to another database.
	expectRows(t, newStore(t), "SELECT count() FROM "+store.options.Auth.Database+".counted", "4")
}

func TestTheQueriesOfTheManual(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	const minute, hour, week = calendar.Minute, calendar.Hour, 7 * calendar.Day
	late, refunded := gift(noon+59*minute, "late", "bob", "r2", 50), gift(noon+hour, "g3", "cat", "r1", 200)
	late.Entry.Millis = uint64(noon + 65*minute)
	justInTime := gift(noon+58*minute, "g2", "amy", "r1", 10)
	justInTime.Entry.Millis = uint64(noon + 65*minute - 1)
	limited := func(at int64) event.Event {
		e := judgedAs(gift(at, "", "bot", "r1", 1), event.Limited, "like-flood", "over 600 in 1m")
		e.Type = "like"
		return e
	}
	archive(t, store,
		gift(noon, "g1", "amy", "r1", 100), justInTime, late, refunded, corrected(refunded, event.Counted, "refund", -80, 0),
		gift(noon+week, "g4", "amy", "r1", 5), gift(noon+week+1, "g5", "dan", "r1", 5), gift(noon+week+2, "g6", "", "r1", 5),
		limited(noon+1), limited(noon+2), judgedAs(gift(noon+3, "g7", "eve", "r1", 9_000_000), event.Held, "large-gift", "over 1000000"),
		event.Event{
			Stream: stream, Entry: event.EntryID{Millis: uint64(noon + 4)}, Time: noon + 4, Verdict: event.Invalid,
			Reason: "type is missing", Attrs: []event.Field{{Name: "tpye", Value: "gift"}},
		})

	answers := map[string][]string{
		"Revenue by hour":                 {"2027-01-05 12:00:00 | 160 | 2", "2027-01-05 13:00:00 | 120 | 1"},
		"Retention of gifters":            {"2027-01-04 00:00:00 | 0 | 3 | 100", "2027-01-04 00:00:00 | 1 | 1 | 33.3", "2027-01-11 00:00:00 | 0 | 1 | 100"},
		"Who was limited, and why":        {"bot | like-flood | limited | 2 | over 600 in 1m", "eve | large-gift | held | 1 | over 1000000"},
		"Events that missed their window": {"late | bob | r2 | 50 | 2027-01-05 12:59:00 | 2027-01-05 13:05:00"},
		"What producers get wrong":        {"type is missing | 1 | map[tpye:gift]"},
		"What moderation changed":         {"2027-01-05 00:00:00 | refund | 1 | -80"},
	}
	manual, err := os.ReadFile("../../docs/sql.md")
	check(t, err)
	for _, section := range regexp.MustCompile("(?m)^### (.+)\n[^#]*?```sql\n([^`]+)```").FindAllStringSubmatch(string(manual), -1) {
		heading, sql := section[1], section[2]
		want, known := answers[heading]
		if !known {
			t.Errorf("no answer is listed for %q", heading)
		}
		expectRows(t, store, sql, want...)
		delete(answers, heading)
	}
	for heading := range answers {
		t.Errorf("the manual has no query under %q", heading)
	}
}
