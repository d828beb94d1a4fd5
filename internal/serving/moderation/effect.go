package moderation

import (
	"fmt"
	"strings"
	"time"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/internal/serving/ranking"
	"github.com/liverank/liverank/sinks/history/verdicts"
	"github.com/liverank/liverank/windows"
	"github.com/liverank/liverank/windows/calendar"
)

// effect is what an event gives to one table.
type effect struct {
	counted bool
	points  windows.Score
	why     string // says why it does not count, or gives less than its value suggests
}

func (p *effect) note(format string, values ...any) {
	p.why = strings.TrimPrefix(p.why+"; "+fmt.Sprintf(format, values...), "; ")
}

func (p *effect) noteFade(part windows.Part) {
	if part.Weight > 1 {
		p.note("at its age, the fade multiplies its points by %d", part.Weight)
	}
}

// adjustmentOn is effectOn for an adjustment, as verdicts.Contributions gives it.
func adjustmentOn(t windows.Table, c *verdicts.Event) effect {
	part := t.Window.PartAt(t.Span, c.Time)
	p := effect{counted: true, points: windows.Product(c.Now.Worth, part.Weight), why: strings.TrimSuffix("it is a moderator's adjustment: "+c.Reason, ": ")}
	p.noteFade(part)
	return p
}

// effectOn applies a board's rules to an event whose time is in a table's extent, and puts the result in words.
func effectOn(t windows.Table, c *verdicts.Event) effect {
	b, part := t.Board, t.Window.PartAt(t.Span, c.Time)
	if c.Stream == event.ActionsLedger {
		return adjustmentOn(t, c)
	}
	if c.Now.Verdict != event.Counted {
		return effect{why: "it is " + c.Now.Verdict.String() + ": " + c.Now.Reason}
	}
	if _, _, refusal := b.Admit(&c.Event); refusal.Refused() {
		return effect{why: Exclusion(b, &c.Event, refusal)}
	}
	if kind, ok := t.Window.Rounds(); ok {
		switch {
		case kind.IDIn(c.Attrs) == "":
			return effect{why: "it is in no " + kind.Field + ", as it has no id in that field"}
		case c.Time >= t.Span.End:
			return effect{why: "its time is not before the round's end, at " + windows.FormatEdge(t.Span.End, b.Zone)}
		}
	}
	if !part.Counts(c.Time, c.Arrival()) {
		return effect{why: "it arrived after this window's grace had passed, at " + windows.FormatEdge(part.Deadline, b.Zone)}
	}
	p := effect{counted: true, points: b.Points[c.Type].Of(c.Now.Worth, c.Now.Count).Times(part.Weight * b.Boost(&c.Event))}
	switch each := b.Points[c.Type].Each; {
	case part.Weight < 0:
		p.why = "it is in the window before, which growth subtracts"
	case each && !c.Opens:
		p.why = "only a streak's first frame earns this board's flat points"
	case !each && c.Now.Worth < c.Worth:
		p.why = c.Now.Reason
	case !each && c.Worth < c.Value:
		p.why = fmt.Sprintf("it raised its streak by %d, to %d", c.Worth, c.Value)
	}
	if times := b.Boost(&c.Event); times > 1 {
		p.note("boosts multiply its points by %d", times)
	}
	p.noteFade(part)
	p.noteKind(b, &c.Event)
	return p
}

// Exclusion puts a board's refusal of an event in words.
func Exclusion(b *windows.Board, e *event.Event, r windows.Refusal) string {
	switch r.Cause {
	case windows.OutsideCampaign:
		return fmt.Sprintf("its time is outside the campaign, which is from %s to %s", windows.FormatEdge(b.Campaign.Start, b.Zone), windows.FormatEdge(b.Campaign.End, b.Zone))
	case windows.FieldNested:
		return "its " + r.Field + " is an object or array, and this board needs a single value"
	case windows.OutsideWhere:
		return fmt.Sprintf("its %s is %.80q, and this board takes only %.200s", r.Field, e.Field(r.Field), strings.Join(b.Where[r.Field], ", "))
	case windows.InUnless:
		return fmt.Sprintf("its %s is %.80q, which this board's `unless` leaves out", r.Field, e.Field(r.Field))
	case windows.FieldNotATime:
		return "it has no time in " + r.Field + ", which this board needs"
	case windows.OutsideSince:
		return fmt.Sprintf("its time is not within %s after its %s", formatLength(b.Since.Within), r.Field)
	default:
		return "it has no " + r.Field + ", which this board needs"
	}
}

func formatLength(millis int64) string {
	if millis%calendar.Day == 0 {
		return fmt.Sprint(millis/calendar.Day, "d")
	}
	return (time.Duration(millis) * time.Millisecond).String()
}

// MemberInWindow names a member in one span of a window.
type MemberInWindow struct {
	Board  string  `json:"board"`
	Window string  `json:"window"`
	Round  string  `json:"round,omitempty"`
	Scope  string  `json:"scope"`
	Member string  `json:"member"`
	Start  *string `json:"start" format:"date-time" doc:"In the board's zone. Null for a window that never ends."`
	End    *string `json:"end" format:"date-time"`
}

func memberIn(t windows.Table, member string) MemberInWindow {
	in := MemberInWindow{Board: t.Board.Name, Window: t.Window.Name, Round: t.Round, Scope: t.Scope, Member: member}
	in.Start, in.End = ranking.Edges(t.Span, t.Board.Zone)
	return in
}
