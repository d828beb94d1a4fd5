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
