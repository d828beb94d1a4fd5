package windows

import "github.com/liverank/liverank/windows/calendar"

// tumbling sums each credit into the one span that holds its time. It serves `all` too.
type tumbling struct {
	window *Window
	sheets map[calendar.Span]Sheet

	// The span of the previous credit, which is nearly always that of the next.
	span   calendar.Span
	expiry int64
	sheet  Sheet
}

func (t *tumbling) Add(c *Credit, now int64) int {
	if !t.span.Holds(c.Time) {
		t.span = t.window.Span(c.Time)
		t.expiry, t.sheet = t.window.Expiry(t.span), t.sheets[t.span]
	}
	if c.Arrival >= t.span.End+t.window.Grace || now >= t.expiry {
		return 0
	}
	if t.sheet == nil {
		t.sheet = Sheet{}
		t.sheets[t.span] = t.sheet
	}
	if t.sheet.Add(c.Scope, c.Member, c.Tally) {
		return 1
	}
	return 0
}

func (t *tumbling) Take(int64) []Change {
	changes := make([]Change, 0, len(t.sheets))
	for span, sheet := range t.sheets {
		changes = append(changes, Change{Window: t.window, Span: span, Sheet: sheet})
	}
	clear(t.sheets)
	t.sheet = nil
	return changes
}
