// Package calendar cuts time into tumbling spans: hours, days, weeks and months of a time zone, or
// fixed lengths aligned to the epoch.
//
// The spans of one Period cover all time with no gap or overlap, through clock changes too.
// Times are Unix milliseconds, and the host's zone never matters.
package calendar

import "time"

// Lengths in milliseconds.
const (
	Second int64 = 1000
	Minute       = 60 * Second
	Hour         = 60 * Minute
	Day          = 24 * Hour
)

// Span is the times from Start up to, but not including, End.
type Span struct{ Start, End int64 }

// Holds reports whether t is in the span.
func (s Span) Holds(t int64) bool { return s.Start <= t && t < s.End }

// Empty reports whether the span holds no time.
func (s Span) Empty() bool { return s.Start >= s.End }

// Within is the times that are in both spans.
func (s Span) Within(other Span) Span {
	if both := (Span{max(s.Start, other.Start), min(s.End, other.End)}); !both.Empty() {
		return both
	}
	return Span{}
}

// With is the shortest span that has the times of both.
func (s Span) With(other Span) Span {
	switch {
	case s.Empty():
		return other
	case other.Empty():
		return s
	default:
		return Span{min(s.Start, other.Start), max(s.End, other.End)}
	}
}

// Unit is what a Period counts in.
type Unit uint8

// Fixed is a plain length; the others follow a time zone.
const (
	Fixed Unit = iota
	Hours
	Days
	Weeks
	Months
)

// Period is one way to cut time.
type Period struct {
	Unit      Unit
	Length    int64          // of a Fixed period
	Zone      *time.Location // of the others
	DayStarts int64          // after midnight by the wall clock; moves days, weeks and months
}
