// Package antispam gives each valid event of one stream its verdict: it finds repeated ids, turns
// the frames of a gift streak into their rises, and applies bans and limits.
//
// It does no I/O and reads no clock: the only time is the events' arrival, which never goes back.
// A verdict depends on the events before it and on nothing else, so it is the same after a
// restart and whether or not expired memory has been freed. Times are Unix milliseconds.
//
// Start reading at Judge.decide. What a judge remembers is in hash tables (table.go), and is saved as deltas (deltas.go).
package antispam

import (
	"maps"
	"slices"

	"github.com/liverank/liverank/windows/calendar"
)

const (
	// DefaultDedup is how long an id is remembered when Rules.Dedup does not name its type.
	DefaultDedup = calendar.Day
	// StreakIdle is how long a streak is remembered after its last frame.
	StreakIdle = calendar.Hour
)

// Rules is the part of the configuration that decides verdicts.
type Rules struct {
	Dedup  map[string]int64 // by type; 0 turns it off
	Limits []Limit
}

// Limit has either Over, or Events and/or Value with Rolling or Calendar.
type Limit struct {
	Name  string
	Types []string // empty means every type
	By    []string // empty means one quota shared by all

	Events *int64 // at most this many events in a span
	Value  *int64 // at most this much worth in a span
	Over   *int64 // the highest value, as sent, of one event

	Rolling  int64            // the length of a span of arrival time
	Calendar *calendar.Period // or the windows of event time
	Grace    int64            // how long after its end a calendar window still takes events
	Per      string           // the span as reasons name it: "1m", "day"

	Hold bool // what does not fit waits for review
}

func (l *Limit) covers(eventType string) bool {
	return len(l.Types) == 0 || slices.Contains(l.Types, eventType)
}

// Lookback is the longest time for which a counted event can weigh on the limit.
func (l *Limit) Lookback() int64 {
	if l.Over != nil {
		return 0
	}
	if l.Calendar == nil {
		return l.Rolling
	}
	// A clock change can stretch a window, by a whole day where a zone crosses the date line.
	longest := map[calendar.Unit]int64{
		calendar.Fixed:  l.Calendar.Length,
		calendar.Hours:  2 * calendar.Hour,
		calendar.Days:   2 * calendar.Day,
		calendar.Weeks:  8 * calendar.Day,
		calendar.Months: 32 * calendar.Day,
	}
	return longest[l.Calendar.Unit] + l.Grace
}

func (r Rules) dedup(eventType string) int64 {
	if period, named := r.Dedup[eventType]; named {
		return period
	}
	return DefaultDedup
}

// Memory is how long after its arrival an event's id or streak can decide a verdict.
func (r Rules) Memory(eventType string) int64 { return max(r.dedup(eventType), StreakIdle) }

// types lists the types that the rules name, some perhaps twice.
func (r Rules) types() []string {
	types := slices.Collect(maps.Keys(r.Dedup))
	for _, limit := range r.Limits {
		types = append(types, limit.Types...)
	}
	return types
}

// Expendable lists, in order, the types that a limit without Hold names. The rules let such events go with no review,
// so one that a ban has stopped stays banned.
func (r Rules) Expendable() []string {
	types := []string{}
	for _, limit := range r.Limits {
		if !limit.Hold {
			types = append(types, limit.Types...)
		}
	}
	slices.Sort(types)
	return slices.Compact(types)
}

// Lookback says how long before the next event's arrival Judge.Replay must begin: for each type
// that the rules name, and for all others.
func (r Rules) Lookback() (byType map[string]int64, otherwise int64) {
	byType, otherwise = map[string]int64{}, max(DefaultDedup, StreakIdle)
	for _, eventType := range r.types() {
		byType[eventType] = r.Memory(eventType)
	}
	for _, limit := range r.Limits {
		if len(limit.Types) == 0 {
			otherwise = max(otherwise, limit.Lookback())
		}
		for eventType, lookback := range byType {
			if limit.covers(eventType) {
				byType[eventType] = max(lookback, limit.Lookback())
			}
		}
	}
	return byType, otherwise
}

// Since asks for the events that Judge.Replay needs: those that arrived from their type's time on, or from Otherwise.
type Since struct {
	ByType    map[string]int64
	Otherwise int64
	Fields    []string // that limits go by, so that no other attribute need be read
}

// Since is the events within the Lookback of an arrival.
func (r Rules) Since(arrival int64) Since {
	byType, otherwise := r.Lookback()
	for eventType, lookback := range byType {
		byType[eventType] = max(0, arrival-lookback)
	}
	var fields []string
	for _, limit := range r.Limits {
		fields = append(fields, limit.By...)
	}
	slices.Sort(fields)
	return Since{byType, max(0, arrival-otherwise), slices.Compact(fields)}
}
