package history

import "github.com/liverank/liverank/event"

// What a buffered row, and each of its attributes, takes besides its text.
const (
	rowOverhead  = 256
	attrOverhead = 32
)

// eventRows buffers rows of event_rows, by column.
type eventRows struct {
	run, seq, entryMillis, entrySeq                          scalars[uint64]
	time, arrived, value, worth                              scalars[int64]
	stream, kind, user, room, id, combo, trace, rule, reason scalars[string]
	verdict                                                  scalars[int8]
	opens                                                    scalars[bool]
	attrNames, attrValues                                    arrays[string]
	dates                                                    dateColumns
	bytes                                                    int
}

func (r *eventRows) add(run, seq uint64, e *event.Event) {
	r.run.add(run)
	r.seq.add(seq)
	r.stream.add(e.Stream)
	r.entryMillis.add(e.Entry.Millis)
	r.entrySeq.add(e.Entry.Seq)
	r.time.add(e.Time)
	r.arrived.add(e.Arrival())
	r.kind.add(e.Type)
	r.user.add(e.User)
	r.room.add(e.Room)
	r.id.add(e.ID)
	r.combo.add(e.Combo)
	r.trace.add(e.TraceID)
	r.value.add(e.Value)
	r.verdict.add(int8(e.Verdict))
	r.rule.add(e.Rule)
	r.reason.add(e.Reason)
	r.worth.add(e.Worth)
	r.opens.add(e.Opens)
	r.bytes += rowOverhead + len(e.Type) + len(e.User) + len(e.Room) + len(e.ID) + len(e.Combo) + len(e.TraceID) + len(e.Reason)
	for _, attr := range e.Attrs {
		r.attrNames.items.add(attr.Name)
		r.attrValues.items.add(attr.Value)
		r.bytes += attrOverhead + len(attr.Name) + len(attr.Value)
	}
	r.attrNames.endRow()
	r.attrValues.endRow()
	r.dates.add(e)
}

func (r *eventRows) columns() []column {
	return []column{
		{"run", &r.run}, {"seq", &r.seq}, {"stream", &r.stream}, {"entry_ms", &r.entryMillis}, {"entry_seq", &r.entrySeq},
		{"ts", &r.time}, {"arrived", &r.arrived}, {"type", &r.kind}, {"user", &r.user}, {"room", &r.room},
		{"id", &r.id}, {"combo", &r.combo}, {"trace_id", &r.trace}, {"value", &r.value},
		{"attr_names", &r.attrNames}, {"attr_values", &r.attrValues}, {"date_names", &r.dates.names}, {"date_values", &r.dates.values},
		{"verdict", &r.verdict}, {"rule", &r.rule}, {"reason", &r.reason}, {"worth", &r.worth}, {"opens", &r.opens},
	}
}

// correctionRows buffers rows of correction_rows.
type correctionRows struct {
	eventRows
	place                        scalars[uint64]
	worthChange, countChange, at scalars[int64]
	cause, ref                   scalars[string]
}

func (r *correctionRows) add(run, seq, place uint64, e *event.Event) {
	r.eventRows.add(run, seq, e)
	r.place.add(place)
	r.worthChange.add(e.Correction.Worth)
	r.countChange.add(e.Correction.Count)
	r.cause.add(e.Correction.Cause)
	r.ref.add(e.Correction.Ref)
	r.at.add(e.Correction.At)
	r.bytes += len(e.Correction.Ref)
}

func (r *correctionRows) columns() []column {
	return append(r.eventRows.columns(), []column{
		{"place", &r.place}, {"worth_change", &r.worthChange}, {"count_change", &r.countChange},
		{"cause", &r.cause}, {"ref", &r.ref}, {"at", &r.at},
	}...)
}

// actionRows buffers rows of action_rows.
type actionRows struct {
	run, seq, place                     scalars[uint64]
	at                                  scalars[int64]
	kind, subject, actor, trace, detail scalars[string]
	bytes                               int
}

func (r *actionRows) add(run, seq, place uint64, a *event.Action) {
	r.run.add(run)
	r.seq.add(seq)
	r.place.add(place)
	r.kind.add(a.Kind)
	r.subject.add(a.Subject)
	r.at.add(a.At)
	r.actor.add(a.By)
	r.trace.add(a.TraceID)
	r.detail.add(string(a.Detail))
	r.bytes += rowOverhead + len(a.Subject) + len(a.By) + len(a.TraceID) + len(a.Detail)
}

func (r *actionRows) columns() []column {
	return []column{
		{"run", &r.run}, {"seq", &r.seq}, {"place", &r.place}, {"kind", &r.kind}, {"subject", &r.subject},
		{"at", &r.at}, {"actor", &r.actor}, {"trace_id", &r.trace}, {"detail", &r.detail},
	}
}
