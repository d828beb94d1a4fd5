package windows

import (
	"fmt"
	"math"
	"strings"

	"github.com/liverank/liverank/windows/calendar"
	"github.com/liverank/liverank/windows/sqltext"
)

// Tail is a window, for the events whose time is From or later.
type Tail struct {
	*Window
	From int64
}

// Of is the tail's part of some times.
func (t Tail) Of(times calendar.Span) calendar.Span {
	return times.Within(calendar.Span{Start: max(t.From, t.Span(t.From).Start), End: Forever})
}

// CohortsSQL is a subquery that merges the credits whose time is in times and that count in the same spans of all the tails.
// Its columns are scope, cell, score, latest, time and arrival, as in a Credit. The last two are as late as they can be
// without changing those spans, so an operator that is given the rows from its tail's time on does what the events would have it do.
//
// Each tail must have a part of times that one query can cover: see StoredSpans. Roll-ups are by window, so with them there is only one tail.
func (b *Board) CohortsSQL(p sqltext.Params, tails []Tail, times calendar.Span, rows Rows) string {
	var ends, deadlines, counted []string
	for _, t := range tails {
		own := t.Of(times)
		_, end, _ := t.SpanSQL(p, own, TimeSQL)
		_, firstEnd, counts, _ := t.firstSpanSQL(p, own)
		if own.Start > times.Start {
			from := p.Int(own.Start)
			end, counts = fmt.Sprintf("if(%s < %[2]s, %[2]s, %s)", TimeSQL, from, end), counts+" AND "+TimeSQL+" >= "+from
		}
		deadline := firstEnd + " + " + p.Int(t.Grace)
		if len(tails) > 1 {
			deadline = fmt.Sprintf("if(%s, %s, %s)", counts, deadline, p.Int(math.MaxInt64))
		}
		ends, deadlines, counted = append(ends, end), append(deadlines, deadline), append(counted, counts)
	}
	// Only the end of a campaign's `all` can be before an event's time.
	credits := fmt.Sprintf("(SELECT *, greatest(least(%s) - 1, %s) AS time, least(%s) - 1 AS arrival FROM %s WHERE %s)",
		strings.Join(ends, ", "), TimeSQL, strings.Join(deadlines, ", "), b.mergeableSQL(p, tails[0].Window, times, rows, "1"), sqltext.Any(counted...))
	return b.cellsSQL(credits, "time, arrival")
}
