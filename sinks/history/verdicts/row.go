package verdicts

import (
	"github.com/liverank/liverank/event"
)

// eventColumns selects a row of event_rows for an eventRow. It leaves out Height.
const eventColumns = `stream, entry_ms, entry_seq, toUnixTimestamp64Milli(arrived), toUnixTimestamp64Milli(ts), type, user, room, id,
	combo, trace_id, value, attr_names, attr_values, toUInt8(verdict), rule, reason, worth, opens`

type eventRow struct {
	scanned       event.Event
	arrived       int64
	names, values []string
	verdict       uint8
}

func (r *eventRow) columns() []any {
	e := &r.scanned
	return []any{
		&e.Stream, &e.Entry.Millis, &e.Entry.Seq, &r.arrived, &e.Time, &e.Type, &e.User, &e.Room, &e.ID, &e.Combo, &e.TraceID, &e.Value,
		&r.names, &r.values, &r.verdict, &e.Rule, &e.Reason, &e.Worth, &e.Opens,
	}
}

// event is the row just scanned. The next row reuses it and its Attrs.
func (r *eventRow) event() *event.Event {
	e := &r.scanned
	e.Ahead, e.Verdict, e.Attrs = e.Entry.Arrival()-r.arrived, event.Verdict(r.verdict), e.Attrs[:0]
	for i, name := range r.names {
		e.Attrs = append(e.Attrs, event.Field{Name: name, Value: r.values[i]})
	}
	return e
}

const byArrival = " ORDER BY entry_ms, entry_seq, stream"
