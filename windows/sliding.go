package windows

import "github.com/liverank/liverank/windows/calendar"

// stay is when an event is in a sliding window: while the window's end is in [enter, leave).
type stay struct{ enter, leave int64 }

func (s stay) empty() bool { return s.enter >= s.leave }

// An event is in the windows that hold its time and whose grace it arrived within.
func (w *Window) stay(time, arrival int64) stay {
	return stay{enter: w.stepAfter(max(time, arrival-w.Grace)), leave: w.stepAfter(time) + w.Length}
}

// sliding turns each credit into points given when it enters the window and taken when it leaves,
// so a credit costs the same whatever the window's length. What falls due later waits in a pane.
type sliding struct {
	window *Window
	sheets map[stay]Sheet

	// The stay of the previous credit, which is nearly always that of the next.
	stay  stay
	sheet Sheet
}

func (s *sliding) Add(c *Credit, _ int64) int {
	stay := s.window.stay(c.Time, c.Arrival)
	if stay.empty() {
		return 0
	}
	if stay != s.stay {
		if s.sheets[stay] == nil {
			s.sheets[stay] = Sheet{}
		}
		s.stay, s.sheet = stay, s.sheets[stay]
	}
	if s.sheet.Add(c.Scope, c.Member, c.Tally) {
		return 1
	}
	return 0
}

func (s *sliding) Take(asOf int64) []Change {
	w := s.window
	present := w.Span(asOf)
	due := timetable{present: present.End, sheets: map[int64]Sheet{present.End: {}}}
	for during, sheet := range s.sheets {
		due.add(sheet, during, false)
		if w.Growth {
			due.add(sheet, stay{during.enter + w.Length, during.leave + w.Length}, true)
		}
	}
	clear(s.sheets)
	s.stay, s.sheet = stay{}, nil

	changes := []Change{{Window: w, Span: present, Sheet: due.sheets[present.End]}}
	for end, sheet := range due.sheets {
		if end != present.End {
			changes = append(changes, Change{Window: w, Span: calendar.Span{Start: end - w.Length, End: end}, Pane: true, Sheet: sheet})
		}
	}
	return changes
}

// timetable holds changes by the window end at which they fall due, none earlier than the present one.
type timetable struct {
	present int64
	sheets  map[int64]Sheet
}

// add counts sheet for the length of a stay: in the members' favour, or against them.
func (t timetable) add(sheet Sheet, during stay, against bool) {
	if during.leave <= t.present {
		return
	}
	entering, leaving := t.at(max(during.enter, t.present)), t.at(during.leave)
	for scope, members := range sheet {
		for member, tally := range members {
			change := *tally
			if against {
				change = Tally{Score: tally.Score.Neg()}
			}
			entering.Add(scope, member, change)
			leaving.Add(scope, member, Tally{Score: change.Score.Neg()})
		}
	}
}

func (t timetable) at(end int64) Sheet {
	if t.sheets[end] == nil {
		t.sheets[end] = Sheet{}
	}
	return t.sheets[end]
}
