package verdicts

import (
	"context"
	"fmt"
	"strings"

	"github.com/liverank/liverank/antispam"
	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/windows"
	"github.com/liverank/liverank/windows/sqltext"
)

// Judged yields, in order of arrival, the valid events of a stream, with the verdicts that the judge gave.
// They have only what antispam's Replay reads. The event and its Attrs are reused between calls.
func Judged(ctx context.Context, store *history.Store, snap history.Snapshot, stream string, since antispam.Since, yield func(*event.Event) error) error {
	p := sqltext.Params{}
	var named []string
	var recent string
	for name, arrival := range since.ByType {
		named = append(named, name)
		recent += fmt.Sprintf("type = %s AND arrived >= %s OR ", p.Text(name), p.Time(arrival))
	}
	recent += fmt.Sprintf("type NOT IN %s AND arrived >= %s", p.Texts(named), p.Time(since.Otherwise))

	// ClickHouse sorts, and the driver reads, one column of text far faster than several. No field holds the byte that joins them.
	e := event.Event{Stream: stream, Attrs: make([]event.Field, len(since.Fields))}
	columns := "type, '\\xff', user, '\\xff', room, '\\xff', id, '\\xff', combo, '\\xff', trace_id, '\\xff', rule"
	texts := []*string{&e.Type, &e.User, &e.Room, &e.ID, &e.Combo, &e.TraceID, &e.Rule}
	for i, name := range since.Fields {
		e.Attrs[i].Name, columns, texts = name, columns+", '\\xff', "+windows.FieldSQL(p, name), append(texts, &e.Attrs[i].Value)
	}
	sql := fmt.Sprintf(`
		SELECT concat(%s), entry_ms, entry_seq, toUnixTimestamp64Milli(arrived) AS arrival, %s, value, worth, streak_height, toUInt8(verdict)
		FROM event_rows WHERE %s ORDER BY arrival, entry_ms, entry_seq SETTINGS query_plan_execute_functions_after_sorting = 0`,
		columns, windows.TimeSQL, sqltext.All(snap.Holds(p), "stream = "+p.Text(stream), "verdict NOT IN ('invalid', 'skipped')", recent))
	var (
		joined  string
		arrival int64
		verdict uint8
	)
	row := []any{&joined, &e.Entry.Millis, &e.Entry.Seq, &arrival, &e.Time, &e.Value, &e.Worth, &e.Height, &verdict}
	return store.Each(ctx, "read judged events", p, sql, row, func() error {
		for _, text := range texts {
			*text, joined, _ = strings.Cut(joined, "\xff")
		}
		e.Ahead, e.Verdict = e.Entry.Arrival()-arrival, event.Verdict(verdict)
		return yield(&e)
	})
}
