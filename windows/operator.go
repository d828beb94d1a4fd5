package windows

import "github.com/liverank/liverank/windows/calendar"

// Operator sums credits for one window of a board between two flushes.
type Operator interface {
	// Add sums a credit, and returns how many tallies that added to memory.
	// Spans that Redis has dropped by the time now are passed over.
	Add(c *Credit, now int64) int
	// Take returns all that was summed and starts afresh. The streams are judged up to asOf.
	Take(asOf int64) []Change
}

// Change is tallies to add to one span of a window, in every scope of Sheet.
//
// A sliding window yields one Change for its present span, even an empty one, and then its panes.
type Change struct {
	Window *Window
	Span   calendar.Span
	Pane   bool // to be added only once the present span ends at Span.End or later
	Sheet  Sheet
}

// NewOperator makes the operator for w.
func NewOperator(w *Window) Operator {
	if w.Slides() {
		return &sliding{window: w, sheets: map[stay]Sheet{}}
	}
	return &tumbling{window: w, sheets: map[calendar.Span]Sheet{}}
}

// Apply adds a change to a member's stored tally in the span of c.
func (c *Change) Apply(stored, change Tally) Tally {
	stored.Add(change)
	// The latest event is the last to leave a sliding window, so once it has left there is none.
	if !c.Pane && stored.Reached.Time < c.Span.Start {
		stored.Reached = Reached{}
	}
	return stored
}
