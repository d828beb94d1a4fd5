package verdicts

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/windows"
	"github.com/liverank/liverank/windows/sqltext"
)

// This file holds what the corrector asks. Apart from Affected, each query is about a bounded list of events.

const (
	// mayCount is the first verdicts that moderation can change.
	mayCount = "verdict IN ('counted', 'held', 'banned')"
	keyText  = "concat(stream, '/', toString(entry_ms), '-', toString(entry_seq))"
	refOf    = "attr_values[indexOf(attr_names, 'ref')]"
	// refTypeOf and refOf are Event.Refunds.
	refTypeOf = "coalesce(nullIf(attr_values[indexOf(attr_names, 'ref_type')], ''), 'gift')"
	// correctedAfterBan holds for the events that a ban stopped and that have corrections, and perhaps for others.
	correctedAfterBan = "entry_ms IN (SELECT entry_ms FROM correction_rows WHERE rule = '" + event.RuleBan + "')"
	isRefund          = "type = 'refund' AND " + mayCount
)

// Changes says which events may need a correction, now that history has gone on from Done.
type Changes struct {
	Done event.Positions

	Changed map[string][]string // by field, the values that were banned or lifted since Done
	Reach   int64               // those bans and lifts concern no event that arrived before this
	Banned  map[string][]string // by field, the values that are banned now
	Reviews bool                // there are reviews since Done
	// EverBanned says that some events may have been stopped on arrival. Those of the Expendable types stay so.
	EverBanned bool
	Expendable []string
	// NewRefunds says that there are refunds since Done, and OldRefunds that there were some before.
	NewRefunds, OldRefunds bool
	// Refunded is true of every name that a refund refers to, and of few others.
	Refunded func(event.Name) bool
}

// Affected yields, once each and in no order, the events that c affects and perhaps others, with their first
// verdicts. The event and its Attrs are reused between calls.
func Affected(ctx context.Context, store *history.Store, snap history.Snapshot, c Changes, yield func(*event.Event) error) error {
	p := sqltext.Params{}
	held, fresh := snap.Holds(p), snap.HoldsSince(p, c.Done, event.CorrectionsLedger)
	changeable := changeableSQL(p, c.Expendable)
	events := func(conditions ...string) string {
		return "SELECT * FROM event_rows WHERE " + sqltext.All(append(conditions, held, changeable, snap.Kept(p))...)
	}
	namedBy := func(refunds string) string {
		return fmt.Sprintf("type IN (SELECT %[1]s FROM event_rows WHERE %[3]s) AND id IN (SELECT %[2]s FROM event_rows WHERE %[3]s)",
			refTypeOf, refOf, sqltext.All(isRefund, held, refunds))
	}

	// Each kind of change has a query of its own, so that each can use its index.
	var few []string
	if c.Reviews {
		reviewed := reviewedSince(p, snap, c.Done[event.ActionsLedger].Seq)
		few = append(few, events(reviewed))
		if c.OldRefunds {
			few = append(few, events(namedBy(reviewed)))
		}
	}
	if c.NewRefunds {
		few = append(few, events(namedBy(fresh)))
	}
	if c.OldRefunds {
		switch ids, err := refundedSince(ctx, store, snap, c); {
		case err != nil:
			return err
		case len(ids) > mostIDs:
			few = append(few, events(fresh, namedBy("true")))
		case len(ids) > 0:
			few = append(few, events(fresh, "id IN "+p.Texts(ids)))
		}
	}
	if len(c.Banned) > 0 && len(c.Done) > 0 {
		few = append(few, events(fresh, anyValue(p, c.Banned)))
	}

	// A ban may affect millions, so its events are kept out of the set that drops repeats.
	var parts []string
	changed, stopped := sqltext.All(anyValue(p, c.Changed), "arrived >= "+p.Time(c.Reach)), "false"
	if len(c.Changed) > 0 {
		parts = append(parts, "SELECT "+eventColumns+" FROM ("+events(changed)+")")
	}
	if c.EverBanned {
		stopped = sqltext.All("verdict = 'banned'", fresh)
		parts = append(parts, "SELECT "+eventColumns+" FROM ("+events(stopped, "NOT ("+changed+")")+")")
	}
	if len(few) > 0 {
		parts = append(parts, fmt.Sprintf("SELECT %s FROM (%s) WHERE NOT (%s) AND NOT (%s) LIMIT 1 BY stream, entry_ms, entry_seq",
			eventColumns, strings.Join(few, " UNION ALL "), changed, stopped))
	}
	var row eventRow
	for _, sql := range parts {
		if err := store.Each(ctx, "find events to correct", p, sql, row.columns(), func() error { return yield(row.event()) }); err != nil {
			return err
		}
	}
	return nil
}

// mostIDs is how many ids one query names. With more, reading every refund is in proportion to the work.
const mostIDs = 16384

// refundedSince lists the ids of the events since c.Done that a refund may refer to. It stops listing after mostIDs.
func refundedSince(ctx context.Context, store *history.Store, snap history.Snapshot, c Changes) (ids []string, err error) {
	p := sqltext.Params{}
	sql := "SELECT type, id FROM event_rows WHERE " + sqltext.All(snap.HoldsSince(p, c.Done, event.CorrectionsLedger), mayCount, "id != ''")
	var name event.Name
	err = store.Each(ctx, "read the ids of new events", p, sql, []any{&name.Type, &name.ID}, func() error {
		if len(ids) <= mostIDs && c.Refunded(name) {
			ids = append(ids, name.ID)
		}
		return nil
	})
	return ids, err
}

// changeableSQL is the condition that moderation can change an event's verdict. One that a ban stopped stays so if its type
// is expendable, unless it has been corrected, as it was not expendable then.
func changeableSQL(p sqltext.Params, expendable []string) string {
	return sqltext.All(mayCount, sqltext.Any("verdict != 'banned'", "type NOT IN "+p.Texts(expendable), correctedAfterBan))
}

// bannedSQL is the condition that bans on some values of a field concern an event.
func bannedSQL(p sqltext.Params, field string, values ...string) string {
	column, listed := windows.FieldSQL(p, field), " IN "+p.Texts(values)
	if slices.ContainsFunc(values, event.IsHashed) {
		return sqltext.Any(column+listed, event.HashedSQL(column)+listed)
	}
	return column + listed
}

// anyValue is the condition that some field has one of the values listed for it.
func anyValue(p sqltext.Params, values map[string][]string) string {
	var conditions []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		conditions = append(conditions, bannedSQL(p, name, values[name]...))
	}
	return sqltext.Any(conditions...)
}

// reviewsSince is the FROM and WHERE of the reviews after an entry of the actions ledger.
func reviewsSince(p sqltext.Params, snap history.Snapshot, seq uint64) string {
	return "action_rows WHERE " + sqltext.All("kind = 'review'", "seq > "+p.Uint(seq), snap.Holds(p))
}

// reviewedSince is the condition that a row of event_rows is the subject of such a review.
func reviewedSince(p sqltext.Params, snap history.Snapshot, seq uint64) string {
	return fmt.Sprintf("verdict IN ('held', 'banned') AND entry_ms IN (SELECT toUInt64OrZero(extract(subject, '([0-9]+)-[0-9]+$')) FROM %[1]s) AND %[2]s IN (SELECT subject FROM %[1]s)",
		reviewsSince(p, snap, seq), keyText)
}

// Refunded yields the name that each refund after done refers to.
func Refunded(ctx context.Context, store *history.Store, snap history.Snapshot, done event.Positions, yield func(event.Name)) error {
	p := sqltext.Params{}
	sql := fmt.Sprintf("SELECT %s, %s FROM event_rows WHERE %s", refTypeOf, refOf, sqltext.All(isRefund, snap.HoldsSince(p, done, event.CorrectionsLedger)))
	var name event.Name
	return store.Each(ctx, "read refunds", p, sql, []any{&name.Type, &name.ID}, func() error { yield(name); return nil })
}

// RefundsOf yields the counted and held refunds that refer to any of some ids, in order of arrival.
// The event and its Attrs are reused between calls.
func RefundsOf(ctx context.Context, store *history.Store, snap history.Snapshot, ids []string, yield func(*event.Event)) error {
	p := sqltext.Params{}
	sql := "SELECT " + eventColumns + " FROM event_rows WHERE " + sqltext.All(isRefund, snap.Holds(p), refOf+" IN "+p.Texts(ids), snap.Kept(p), "NOT "+spent(p, snap)) + byArrival
	var row eventRow
	return store.Each(ctx, "read refunds", p, sql, row.columns(), func() error { yield(row.event()); return nil })
}

// KeysByName lists in order of arrival the events that have each name, invalid ones and duplicates aside.
func KeysByName(ctx context.Context, store *history.Store, snap history.Snapshot, names []event.Name) (map[event.Name][]event.Key, error) {
	types, ids := map[string]bool{}, make([]string, len(names))
	for i, name := range names {
		types[name.Type], ids[i] = true, name.ID
	}
	p := sqltext.Params{}
	sql := "SELECT type, id, stream, entry_ms, entry_seq FROM event_rows WHERE " + sqltext.All(snap.Holds(p),
		"type IN "+p.Texts(slices.Collect(maps.Keys(types))), "id IN "+p.Texts(ids), "verdict NOT IN ('invalid', 'duplicate')", snap.Kept(p)) + byArrival
	var (
		name event.Name
		key  event.Key
	)
	found := map[event.Name][]event.Key{}
	err := store.Each(ctx, "read refunded events", p, sql, []any{&name.Type, &name.ID, &key.Stream, &key.Entry.Millis, &key.Entry.Seq}, func() error {
		found[name] = append(found[name], key)
		return nil
	})
	return found, err
}

// Correction is one correction of an event, with the verdict and reason that it left.
type Correction struct {
	event.Correction
	Verdict event.Verdict
	Reason  string
}

// Corrections lists the corrections of each of some events, in order.
func Corrections(ctx context.Context, store *history.Store, snap history.Snapshot, events []event.Event) (map[event.Key][]Correction, error) {
	found := make(map[event.Key][]Correction, len(events))
	types, entries := map[string]bool{}, map[uint64]bool{}
	first, last := event.MaxTime, int64(0)
	for i := range events {
		e := &events[i]
		found[e.Key()], types[e.Type], entries[e.Entry.Millis] = nil, true, true
		first, last = min(first, e.Time), max(last, e.Time)
	}
	p := sqltext.Params{}
	sql := `SELECT stream, entry_ms, entry_seq, worth_change, count_change, cause, ref, toUnixTimestamp64Milli(at), toUInt8(verdict), reason
		FROM correction_rows WHERE ` + sqltext.All(snap.Holds(p), "type IN "+p.Texts(slices.Collect(maps.Keys(types))),
		"ts BETWEEN "+p.Time(first)+" AND "+p.Time(last), "entry_ms IN "+p.Uints(slices.Collect(maps.Keys(entries)))) + " ORDER BY seq, place"
	var (
		key     event.Key
		a       Correction
		verdict uint8
	)
	row := []any{&key.Stream, &key.Entry.Millis, &key.Entry.Seq, &a.Worth, &a.Count, &a.Cause, &a.Ref, &a.At, &verdict, &a.Reason}
	err := store.Each(ctx, "read corrections", p, sql, row, func() error {
		if earlier, wanted := found[key]; wanted {
			a.Verdict = event.Verdict(verdict)
			found[key] = append(earlier, a)
		}
		return nil
	})
	return found, err
}
