package windows

import "github.com/liverank/liverank/windows/calendar"

// Operator adds up credits for one window of a board between two flushes.
type Operator interface {
	// Add takes in a credit, and returns how many tallies that added to memory.
	// Spans that Redis has dropped by the time now are passed over.
	Add(c *Credit, now int64) int
	// Take returns all that was added and starts afresh. The streams are judged up to asOf.
	Take(asOf int64) []Change
}

// clockOperator is an Operator for which a credit's time and arrival tell where it counts.
type clockOperator interface {
	Operator
	// talliesFor returns those that such a credit is added to, or nil if it is passed over.
	talliesFor(time, arrival, now int64) *Tallies
}

func addByClock(o clockOperator, score ScoreKind, c *Credit, now int64) int {
	if into := o.talliesFor(c.Time, c.Arrival, now); into != nil {
		return into.Add(score, c.Key, c.Tally)
	}
	return 0
}

// NewOperator makes the operator for one of the board's windows.
func (b *Board) NewOperator(w *Window) Operator { return w.operator(w, b.ScoreKind()) }

// Change is tallies to add to one span of a window.
//
// A sliding window yields one Change for its present span, even an empty one, and then its panes.
// A change to a round has the span of all time, and no tallies until it is Cut.
type Change struct {
	Window  *Window
	Score   ScoreKind
	Span    calendar.Span
	Pane    bool // to be added only once the present span ends at Span.End or later
	Tallies *Tallies

	// These are for Itemized boards, whose tallies are by Cell.
	Enter   int64 // as in a Share, for the changes that follow a sliding window's first
	Replace bool  // the changes so marked hold all that their cells have in the table

	Round string
	uncut []uncutCredit
}

// Size is the number of its tallies, or of a round's credits that are yet to be Cut.
func (c *Change) Size() int {
	if c.Tallies == nil {
		return len(c.uncut)
	}
	return c.Tallies.Len()
}

// Instance is the change's span and round.
func (c *Change) Instance() Instance { return Instance{c.Span, c.Round} }

// Apply adds a change to a member's stored sum in the span of c, or to a pane.
func (c *Change) Apply(stored *Tally, change Tally) {
	c.Score.Merge("", stored, change)
	// The latest event is the last to leave a sliding window, so once it has left there is none.
	if !c.Pane && stored.Reached.Time < c.Span.Start {
		stored.Reached = Reached{}
	}
}
