package windows

import (
	"cmp"
	"strings"

	"github.com/liverank/liverank/event"
)

// Reached names the latest event that gave a member points in a window. Between equal scores the
// earlier one ranks first. The zero value, with no Stream, is no event, and is earlier than any.
type Reached struct {
	Time   int64
	Entry  event.EntryID
	Stream string
}

// Compare orders by time, then entry id, then stream name.
func (r Reached) Compare(other Reached) int {
	if r.Time != other.Time {
		return cmp.Compare(r.Time, other.Time)
	}
	if order := r.Entry.Compare(other.Entry); order != 0 {
		return order
	}
	return strings.Compare(r.Stream, other.Stream)
}

// Tally is a member's standing in one window, or a change to it. Tallies add up in any order.
type Tally struct {
	Score   Score
	Reached Reached
}

// Add sums the scores and keeps the later Reached.
func (t *Tally) Add(change Tally) {
	t.Score = t.Score.Add(change.Score)
	if change.Reached.Compare(t.Reached) > 0 {
		t.Reached = change.Reached
	}
}

// Credit is what an event gives to one member. It may also be the sum of several events that count in
// the same windows, with the Time and Arrival of any one of them.
type Credit struct {
	Scope, Member string
	Time, Arrival int64
	Tally
}

// Sheet holds tallies by scope, then member.
type Sheet map[string]map[string]*Tally

// Add adds change to a member's tally, and reports whether the member is new to the sheet.
func (s Sheet) Add(scope, member string, change Tally) bool {
	members := s[scope]
	if members == nil {
		members = map[string]*Tally{}
		s[strings.Clone(scope)] = members
	}
	if tally := members[member]; tally != nil {
		tally.Add(change)
		return false
	}
	first := change // a copy, so that only new members allocate
	members[strings.Clone(member)] = &first
	return true
}
