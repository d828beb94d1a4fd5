package windows

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/liverank/liverank/windows/calendar"
	"github.com/liverank/liverank/windows/sqltext"
)

// This file puts a board's rules together into queries. All SQL in this package fits both of history's tables
// of events, event_rows and correction_rows.

// An event's time and arrival in milliseconds.
const (
	TimeSQL    = "toUnixTimestamp64Milli(ts)"
	arrivalSQL = "toUnixTimestamp64Milli(arrived)"
)

// TalliesSQL is a subquery of each member's tally in some instances of a window. Its columns are round, span_start and span_end,
// scope, member, score (Int128) and latest (a Reached.Key). It has members that are not listed too.
func (b *Board) TalliesSQL(p sqltext.Params, w *Window, instances []Instance, rows Rows) string {
	if b.Score == nil {
		return "(" + mergedSQL(Sum{}.mergeSQL(), b.CountedSQL(p, w, instances, rows), tallyColumns) + ")"
	}
	items := "(SELECT " + tallyColumns + ", item, score AS points, latest AS reached FROM " + b.ItemsSQL(p, w, instances, rows) + ")"
	return "(" + b.Score.foldSQL(items, tallyColumns) + ")"
}

const tallyColumns = "round, span_start, span_end, scope, member"

// ItemsSQL is TalliesSQL for each item of an Itemized board's members, which the column item names.
func (b *Board) ItemsSQL(p sqltext.Params, w *Window, instances []Instance, rows Rows) string {
	return "(" + mergedSQL(b.Score.mergeSQL(), b.countedSQL(p, w, instances, rows, b.mergeableSQL), tallyColumns+", item") + ")"
}

// NamesSQL is the condition that an event names a member and the table's scope.
func (t Table) NamesSQL(p sqltext.Params, member string) string {
	return sqltext.All(FieldSQL(p, t.Board.Rank)+" = "+p.Text(member), t.Board.ScopeSQL(p)+" = "+p.Text(t.Scope))
}

// CountedSQL is CreditsSQL for what counts in some instances of a window, with the instance in round, span_start and span_end.
// Unless they are rounds, the instances are in order, and no time is in the Extent of two.
func (b *Board) CountedSQL(p sqltext.Params, w *Window, instances []Instance, rows Rows) string {
	return b.countedSQL(p, w, instances, rows, b.creditsSQL)
}

func (b *Board) countedSQL(p sqltext.Params, w *Window, instances []Instance, rows Rows, credits func(sqltext.Params, *Window, calendar.Span, Rows, string) string) string {
	parts := w.partsSQL(p, w, instances)
	return fmt.Sprintf("(SELECT *, %s AS round, %s AS span_start, %s AS span_end FROM %s)",
		parts.round, parts.spanStart, parts.spanEnd, credits(p, w, parts.times, rows.And(parts.counts), parts.weight))
}

// cellsSQL merges credits by scope, Cell and some more columns.
func (b *Board) cellsSQL(credits, columns string) string {
	return "(SELECT *, " + cellSQL + " AS cell FROM (" + mergedSQL(b.ScoreKind().mergeSQL(), credits, "scope, member, item, "+columns) + "))"
}

// FirstSpansSQL is CountedSQL for the events that count in some span, each with the first such.
// It covers the beginning of times.
func (b *Board) FirstSpansSQL(p sqltext.Params, w *Window, times calendar.Span, rows Rows) (sql string, covered calendar.Span) {
	start, end, counts, covered := w.firstSpanSQL(p, times)
	return fmt.Sprintf("(SELECT *, '' AS round, %s AS span_start, %s AS span_end FROM %s WHERE %s)", start, end, b.CreditsSQL(p, w, covered, rows), counts), covered
}

// CountsSQL is the condition that an event belongs to an instance, and is in time for some part of it.
func (w *Window) CountsSQL(p sqltext.Params, instance Instance) string {
	return w.partsSQL(p, w, []Instance{instance}).counts
}

// partsSQL is PartAt for several instances: expressions about the part that an event belongs to.
type partsSQL struct {
	times                                     calendar.Span // of all the parts
	counts, weight, round, spanStart, spanEnd string
}

func (byClock) partsSQL(p sqltext.Params, w *Window, spans []Instance) partsSQL {
	var starts, ends, deadlines, weights, spanStarts, spanEnds []int64
	for _, span := range spans {
		for _, part := range w.parts(span.Span, w.Grace) {
			starts, ends, deadlines = append(starts, part.Start), append(ends, part.End), append(deadlines, part.Deadline)
			weights, spanStarts, spanEnds = append(weights, part.Weight), append(spanStarts, span.Start), append(spanEnds, span.End)
		}
	}
	lookUp := lookUpSQL(p, TimeSQL, starts)
	// These follow from the exact condition, and let ClickHouse skip partitions and ranges of its primary key.
	hints := append(outsideWidestGaps(p, starts, ends), "arrived < "+p.Time(slices.Max(deadlines)))
	return partsSQL{
		times:  calendar.Span{Start: starts[0], End: ends[len(ends)-1]},
		counts: sqltext.All(append(hints, countsSQL(lookUp(starts), lookUp(ends), lookUp(deadlines)))...),
		weight: lookUp(weights), round: "''", spanStart: lookUp(spanStarts), spanEnd: lookUp(spanEnds),
	}
}

// outsideWidestGaps gives conditions that an event's time is in none of the widest gaps between some spans.
func outsideWidestGaps(p sqltext.Params, starts, ends []int64) (conditions []string) {
	const mostGaps = 16
	var gaps []calendar.Span
	for i, start := range starts[1:] {
		if ends[i] < start {
			gaps = append(gaps, calendar.Span{Start: ends[i], End: start})
		}
	}
	slices.SortFunc(gaps, func(a, b calendar.Span) int { return cmp.Compare(b.End-b.Start, a.End-a.Start) })
	for _, gap := range gaps[:min(len(gaps), mostGaps)] {
		conditions = append(conditions, "ts < "+p.Time(gap.Start)+" OR ts >= "+p.Time(gap.End))
	}
	return conditions
}

// DuringSQL is the condition that an event's time is in span. No event arrives before its time, which rules out partitions.
func DuringSQL(p sqltext.Params, span calendar.Span) string {
	return fmt.Sprintf("ts >= %[1]s AND ts < %[2]s AND arrived >= %[1]s", p.Time(span.Start), p.Time(span.End))
}

// lookUpSQL returns a function that picks, from a value for each of some rising bounds, that of the last bound
// that the expression at has reached, or else that of the first.
func lookUpSQL(p sqltext.Params, at string, bounds []int64) func(values []int64) string {
	listed := p.Ints(bounds)
	bound := "roundDown(" + at + ", " + listed + ")"
	return func(values []int64) string {
		switch {
		case slices.Min(values) == slices.Max(values):
			return p.Int(values[0])
		case slices.Equal(values, bounds):
			return bound
		default:
			return fmt.Sprintf("transform(%s, %s, %s, toInt64(0))", bound, listed, p.Ints(values))
		}
	}
}

// alignedSQL is the edges of the span of some length that ends at the first multiple of step after the expression at.
func alignedSQL(p sqltext.Params, at string, length, step int64) (start, end string) {
	end = fmt.Sprintf("(intDiv(%s, %[2]s) * %[2]s + %[2]s)", at, p.Int(step))
	return "(" + end + " - " + p.Int(length) + ")", end
}
