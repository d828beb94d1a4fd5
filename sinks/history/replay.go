package history

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/liverank/liverank/event"
)

// eventColumns selects a row of event_rows or correction_rows for an eventRow.
const eventColumns = `stream, entry_ms, entry_seq, toUnixTimestamp64Milli(ts), type, user, room, id, combo, trace_id, value,
	attr_names, attr_values, toUInt8(verdict), rule, reason, worth, opens`

type eventRow struct {
	scanned       event.Event
	names, values []string
	verdict       uint8
}

func (r *eventRow) columns() []any {
	e := &r.scanned
	return []any{
		&e.Stream, &e.Entry.Millis, &e.Entry.Seq, &e.Time, &e.Type, &e.User, &e.Room, &e.ID, &e.Combo, &e.TraceID, &e.Value,
		&r.names, &r.values, &r.verdict, &e.Rule, &e.Reason, &e.Worth, &e.Opens,
	}
}

// event is the row just scanned. The next row reuses it and its Attrs.
func (r *eventRow) event() *event.Event {
	e := &r.scanned
	e.Verdict, e.Attrs = event.Verdict(r.verdict), e.Attrs[:0]
	for i, name := range r.names {
		e.Attrs = append(e.Attrs, event.Field{Name: name, Value: r.values[i]})
	}
	return e
}

// Judged yields the valid events of a stream, with the verdicts that the judge gave, in entry order. It takes those
// that arrived from their type's time on, or from sinceOtherwise. The event and its Attrs are reused between calls.
func (s *Store) Judged(ctx context.Context, snap Snapshot, stream string, sinceByType map[string]int64, sinceOtherwise int64, yield func(*event.Event) error) error {
	p := params{}
	var named []string
	var recent string
	for name, since := range sinceByType {
		named = append(named, name)
		recent += fmt.Sprintf("type = %s AND arrived >= %s OR ", p.text(name), p.time(since))
	}
	recent += fmt.Sprintf("type NOT IN %s AND arrived >= %s", p.texts(named), p.time(sinceOtherwise))
	sql := "SELECT " + eventColumns + " FROM event_rows WHERE " +
		allOf(snap.holds(p), "stream = "+p.text(stream), "verdict != 'invalid'", recent) + " ORDER BY entry_ms, entry_seq"
	var row eventRow
	return s.each(ctx, "read judged events", p, sql, row.columns(), func() error { return yield(row.event()) })
}

// Actions yields actions in ledger order, each one the caller's to keep. No kinds, or no subject, means any.
func (s *Store) Actions(ctx context.Context, snap Snapshot, kinds []string, subject string, yield func(seq uint64, a *event.Action) error) error {
	p := params{}
	conditions := []string{snap.holds(p)}
	if len(kinds) > 0 {
		conditions = append(conditions, "kind IN "+p.texts(kinds))
	}
	if subject != "" {
		conditions = append(conditions, "subject = "+p.text(subject))
	}
	return s.actionsWhere(ctx, p, allOf(conditions...), "", yield)
}

func (s *Store) actionsWhere(ctx context.Context, p params, condition, limit string, yield func(seq uint64, a *event.Action) error) error {
	sql := "SELECT seq, kind, subject, toUnixTimestamp64Milli(at), actor, trace_id, detail FROM action_rows WHERE " +
		condition + " ORDER BY seq, place" + limit
	var (
		seq    uint64
		row    event.Action
		detail string
	)
	return s.each(ctx, "read actions", p, sql, []any{&seq, &row.Kind, &row.Subject, &row.At, &row.By, &row.TraceID, &detail}, func() error {
		action := row
		if detail != "" {
			action.Detail = json.RawMessage(detail)
		}
		return yield(seq, &action)
	})
}
