package windows

import (
	"hash/maphash"
	"strings"

	"github.com/liverank/liverank/windows/calendar"
)

const (
	// Slots are fetched from main memory this many at a time, so that the waits overlap.
	trayGroup    = 32
	smallestTray = 16
)

// Tray stands before the operators of all a board's windows. Nearly every credit is on time and falls in the same
// span of each as the one before, so the tray sums those once, and hands each member's sum to all the operators.
type Tray struct {
	Operators []Operator
	windows   []*Window
	grace     int64 // the shortest

	span   calendar.Span // of the times that are summed here
	queued []queuedCredit
	slots  []traySlot // a hash table with linear probing; a Sheet would wait for memory four times
	used   int
	seed   maphash.Seed
	warmed uint64 // never read: it keeps the compiler from dropping loads
}

type queuedCredit struct {
	traySlot
	hash uint64
}

type traySlot struct {
	scope, member string // a free slot has no member
	Tally
}

// NewTray makes an operator for each of the board's windows.
func NewTray(b *Board) *Tray {
	t := &Tray{windows: b.Windows, grace: Forever, seed: maphash.MakeSeed()}
	for _, w := range b.Windows {
		t.Operators, t.grace = append(t.Operators, NewOperator(w)), min(t.grace, w.Grace)
	}
	return t
}

// Late reports whether a credit may have missed some window.
func (t *Tray) Late(c *Credit) bool { return c.Arrival-c.Time > t.grace }

// Add is Operator.Add for every window. It may keep c's strings, and leave its tallies uncounted, until Settle.
func (t *Tray) Add(c *Credit, now int64) (tallies int) {
	if t.Late(c) || c.Time < t.span.Start {
		return t.pass(c, now)
	}
	if c.Time >= t.span.End {
		tallies = t.Drain(now)
		t.span = calendar.Span{End: Forever}
		for _, w := range t.windows {
			span := w.Span(c.Time)
			if w.Slides() {
				span.Start = span.End - w.Step
			}
			t.span = t.span.Within(span)
		}
	}
	t.queued = append(t.queued, queuedCredit{traySlot{c.Scope, c.Member, c.Tally}, t.hash(c.Scope, c.Member)})
	if len(t.queued) == trayGroup {
		tallies += t.Settle()
	}
	return tallies
}

// Settle sums what is queued, and returns how many tallies that will add to the operators, at most.
func (t *Tray) Settle() (tallies int) {
	if len(t.queued) == 0 {
		return 0
	}
	for (t.used+len(t.queued))*4 > len(t.slots)*3 {
		t.grow()
	}
	mask := uint64(len(t.slots) - 1)
	for i := range t.queued {
		home := &t.slots[t.queued[i].hash&mask]
		t.warmed += uint64(len(home.scope)) + home.Reached.Entry.Seq
	}
	for i := range t.queued {
		if home := &t.slots[t.queued[i].hash&mask]; home.member != "" {
			t.warmed += uint64(home.member[0])
		}
	}
	before := t.used
	for i := range t.queued {
		c := &t.queued[i]
		if slot := t.probe(c.hash, c.scope, c.member); slot.member != "" {
			slot.Add(c.Tally)
		} else {
			both := strings.Clone(c.scope + c.member)
			*slot = traySlot{both[:len(c.scope)], both[len(c.scope):], c.Tally}
			t.used++
		}
	}
	clear(t.queued)
	t.queued = t.queued[:0]
	return (t.used - before) * len(t.Operators)
}

// Drain hands all the sums to the operators. It returns what Settle does.
func (t *Tray) Drain(now int64) (tallies int) {
	tallies = t.Settle()
	for i := range t.slots {
		if slot := &t.slots[i]; slot.member != "" {
			t.pass(&Credit{Scope: slot.scope, Member: slot.member, Time: t.span.Start, Arrival: t.span.Start, Tally: slot.Tally}, now)
		}
	}
	if clear(t.slots); t.used*8 < len(t.slots)-smallestTray*8 {
		t.slots = nil // a burst is over
	}
	t.used = 0
	return tallies
}

func (t *Tray) pass(c *Credit, now int64) (tallies int) {
	for _, operator := range t.Operators {
		tallies += operator.Add(c, now)
	}
	return tallies
}

func (t *Tray) hash(scope, member string) uint64 {
	return maphash.String(t.seed, scope)*3 + maphash.String(t.seed, member)
}

// probe returns a member's slot, or the free one where it belongs.
func (t *Tray) probe(hash uint64, scope, member string) *traySlot {
	for mask := uint64(len(t.slots) - 1); ; hash++ {
		if slot := &t.slots[hash&mask]; slot.member == "" || slot.member == member && slot.scope == scope {
			return slot
		}
	}
}

func (t *Tray) grow() {
	old := t.slots
	t.slots = make([]traySlot, max(smallestTray, 2*len(old)))
	for i := range old {
		if slot := &old[i]; slot.member != "" {
			*t.probe(t.hash(slot.scope, slot.member), slot.scope, slot.member) = *slot
		}
	}
}
