package antispam

import (
	"fmt"
	"strings"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/windows/calendar"
)

// gate is a limit made ready for the hot path.
type gate struct {
	Limit
	// identity begins the keys of its quotas. It leaves out the amounts, so that changing one
	// keeps what has been used, and is short, so that a usual key is one block of SHA-256.
	identity [8]byte
	window   calendar.Span // the one last asked for

	tooMany, tooMuch, tooHigh, tooLate string // reasons
}

func newGate(limit Limit) *gate {
	g := &gate{Limit: limit}
	identity := parts{}.text(limit.Name).number(limit.Rolling)
	for _, field := range limit.By {
		identity = identity.text(field)
	}
	digest := identity.key()
	copy(g.identity[:], digest[:])

	span := "per " + limit.Per
	if len(limit.By) > 0 {
		span += " for each " + strings.Join(limit.By, " and ")
	}
	if limit.Events != nil {
		noun := "events"
		if *limit.Events == 1 {
			noun = "event"
		}
		g.tooMany = fmt.Sprintf("limit %s allows %d %s %s", limit.Name, *limit.Events, noun, span)
	}
	if limit.Value != nil {
		g.tooMuch = fmt.Sprintf("limit %s allows a value of %d %s", limit.Name, *limit.Value, span)
	}
	if limit.Over != nil {
		g.tooHigh = fmt.Sprintf("limit %s allows no value over %d", limit.Name, *limit.Over)
	}
	g.tooLate = fmt.Sprintf("limit %s counts per %s, and the event arrived after its window's grace", limit.Name, limit.Per)
	return g
}

// draw is where a limit would charge an event, and until when. An Over limit's has only its gate.
type draw struct {
	gate    *gate
	quota   key
	expires int64
	bucket  int64 // of its note
}

// drawFor is false if the limit passes over the event.
func (g *gate) drawFor(e *event.Event, scratch parts) (draw, bool) {
	if g.Over != nil {
		return draw{gate: g}, true
	}
	name := scratch.raw(g.identity[:])
	for _, field := range g.By {
		value := e.Field(field)
		name = name.text(value)
		if value == "" {
			if field != "user" {
				return draw{}, false
			}
			name = name.text(e.Room) // anonymous events share one quota per room
		}
	}
	if g.Calendar == nil {
		return draw{g, name.key(), e.Arrival() + g.Rolling, bucketFor(g.Rolling)}, true
	}
	if !g.window.Holds(e.Time) {
		g.window = g.Calendar.Span(e.Time)
	}
	return draw{g, name.number(g.window.Start).number(g.window.End).key(), g.window.End + g.Grace, calendar.Minute}, true
}

// objection says why an event of this worth does not fit beside what is used, or is empty.
func (g *gate) objection(used *quota, worth int64) string {
	switch {
	case g.Events != nil && used.events >= *g.Events:
		return g.tooMany
	case g.Value != nil && worth > *g.Value-used.worth():
		return g.tooMuch
	}
	return ""
}
