package antispam

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/liverank/liverank/event"
)

const (
	sameIDReason = "an earlier event has the same type and id"
	// noRiseReason is followed by the highest frame, which Replay reads back.
	noRiseReason = "the streak had already reached "
)

// Judge decides the verdicts of one stream. It is not safe for concurrent use.
type Judge struct {
	bans      *Bans
	byType    map[string]*typeRules
	otherwise *typeRules

	ids     table[struct{}]
	streaks table[int64] // the highest frame
	quotas  table[quota]
	notes   notebook

	scratch parts
	draws   []draw
}

// typeRules is the rules as they apply to one type of event.
type typeRules struct {
	dedup int64
	gates []*gate
}

// NewJudge returns a judge that remembers nothing. It reads bans anew for every event.
func NewJudge(rules Rules, bans *Bans) *Judge {
	j := &Judge{
		bans: bans, byType: map[string]*typeRules{}, otherwise: &typeRules{dedup: DefaultDedup},
		notes: notebook{}, scratch: make(parts, 0, 8*event.MaxIDBytes),
	}
	for _, eventType := range rules.types() {
		j.byType[eventType] = &typeRules{dedup: rules.dedup(eventType)}
	}
	for _, limit := range rules.Limits {
		g := newGate(limit)
		if len(limit.Types) == 0 {
			j.otherwise.gates = append(j.otherwise.gates, g)
		}
		for eventType, own := range j.byType {
			if limit.covers(eventType) {
				own.gates = append(own.gates, g)
			}
		}
	}
	return j
}

// Judge sets the Verdict, Rule, Reason, Worth and Opens of the stream's next event, unless it is
// invalid. A duplicate is worth nothing and opens nothing.
func (j *Judge) Judge(e *event.Event) {
	if e.Verdict == event.Invalid {
		return
	}
	e.Verdict, e.Rule, e.Reason, e.Worth, e.Opens = event.Counted, "", "", e.Value, true
	rules := j.rulesOf(e)
	if k, tracked := j.idKey(e, rules); tracked {
		if j.ids.find(k, e.Arrival()) != nil {
			duplicate(e, event.RuleID, sameIDReason)
			return
		}
		j.useID(k, e.Arrival(), rules.dedup)
	}
	if e.Combo != "" {
		highest := j.raiseStreak(e, e.Value)
		if e.Value <= highest {
			duplicate(e, event.RuleStreak, noRiseReason+strconv.FormatInt(highest, 10))
			return
		}
		e.Worth, e.Opens = e.Value-highest, highest == 0
	}
	if ban, found := j.bans.Find(e); found {
		e.Verdict, e.Rule, e.Reason = event.Banned, event.RuleBan, fmt.Sprintf("%s %s is banned", ban.Field, ban.Value)
		if ban.Reason != "" {
			e.Reason += ": " + ban.Reason
		}
		return
	}
	j.applyLimits(e, rules.gates)
}

// Replay remembers an event as it was once judged, and writes the notes that Judge wrote then.
// Events come in stream order, from Rules.Lookback before the next new one or earlier, with the
// Verdict, Rule, Reason and Worth that they had before any correction.
func (j *Judge) Replay(e *event.Event) {
	if e.Verdict == event.Invalid || e.Rule == event.RuleID {
		return
	}
	rules := j.rulesOf(e)
	if k, tracked := j.idKey(e, rules); tracked {
		j.useID(k, e.Arrival(), rules.dedup)
	}
	if e.Combo != "" {
		j.raiseStreak(e, reachedBy(e))
	}
	if e.Verdict != event.Counted {
		return
	}
	for _, g := range rules.gates {
		if d, applies := g.drawFor(e, j.scratch); applies && d.expires > e.Arrival() {
			j.charge(d, e)
		}
	}
}

// reachedBy is the height of a streak after a judged frame. Lower frames can keep a streak alive
// for longer than any lookback, and then their reason is the only trace of its highest.
func reachedBy(frame *event.Event) int64 {
	if frame.Rule == event.RuleStreak {
		if highest, err := strconv.ParseInt(strings.TrimPrefix(frame.Reason, noRiseReason), 10, 64); err == nil {
			return highest
		}
	}
	return frame.Value
}

// Forget frees a bounded amount of the memory that has expired, given that no later event arrives
// before horizon. It is meant to be called often, and changes no verdict.
func (j *Judge) Forget(horizon int64) {
	j.ids.sweep(horizon)
	j.streaks.sweep(horizon)
	j.quotas.sweep(horizon)
}

func (j *Judge) rulesOf(e *event.Event) *typeRules {
	if own := j.byType[e.Type]; own != nil {
		return own
	}
	return j.otherwise
}

func duplicate(e *event.Event, rule, reason string) {
	e.Verdict, e.Rule, e.Reason, e.Worth, e.Opens = event.Duplicate, rule, reason, 0, false
}

func (j *Judge) idKey(e *event.Event, rules *typeRules) (k key, tracked bool) {
	if e.ID == "" || rules.dedup == 0 {
		return k, false
	}
	return j.scratch.text(e.Type).text(e.ID).key(), true
}

func (j *Judge) useID(k key, now, period int64) {
	j.ids.keep(k, now, now+period)
	j.notes.write(idRecord, k, now+period, bucketFor(period), 0)
}

// raiseStreak lifts the frame's streak to at least height, restarts its idle hour, and returns
// how high it was before.
func (j *Judge) raiseStreak(frame *event.Event, height int64) (before int64) {
	k, now := j.scratch.text(frame.Type).text(frame.User).text(frame.Room).text(frame.Combo).key(), frame.Arrival()
	if highest := j.streaks.find(k, now); highest != nil {
		before = *highest
	}
	height = max(height, before)
	*j.streaks.keep(k, now, now+StreakIdle) = height
	j.notes.write(streakRecord, k, now+StreakIdle, bucketFor(StreakIdle), height)
	return before
}

// applyLimits charges the event to all its quotas, or to none if it breaks a limit.
func (j *Judge) applyLimits(e *event.Event, gates []*gate) {
	j.draws = j.draws[:0]
	for _, g := range gates {
		if reason := j.try(e, g); reason != "" {
			refuse(e, g, reason)
		}
	}
	if e.Verdict == event.Counted {
		for _, d := range j.draws {
			j.charge(d, e)
		}
	}
}

// try says why the event breaks a limit, if it does, and adds to j.draws what it would use.
func (j *Judge) try(e *event.Event, g *gate) (reason string) {
	if g.Over != nil && e.Value > *g.Over {
		return g.tooHigh
	}
	d, applies := g.drawFor(e, j.scratch)
	if !applies {
		return ""
	}
	if d.expires <= e.Arrival() {
		return g.tooLate
	}
	j.draws = append(j.draws, d)
	used := j.quotas.find(d.quota, e.Arrival())
	if used == nil {
		return g.objection(&quota{}, e.Worth)
	}
	used.expire(e.Arrival())
	return g.objection(used, e.Worth)
}

// refuse adds a broken limit to the verdict. Rule is the first limit that calls for that verdict.
func refuse(e *event.Event, g *gate, reason string) {
	switch {
	case !g.Hold && e.Verdict != event.Limited:
		e.Verdict, e.Rule = event.Limited, g.Name
	case e.Verdict == event.Counted:
		e.Verdict, e.Rule = event.Held, g.Name
	}
	if e.Reason != "" {
		reason = e.Reason + "; " + reason
	}
	e.Reason = reason
}

func (j *Judge) charge(d draw, e *event.Event) {
	used := j.quotas.keep(d.quota, e.Arrival(), d.expires)
	used.expire(e.Arrival())
	used.add(d.expires, e.Worth)
	j.notes.write(chargeRecord, d.quota, d.expires, d.bucket, e.Worth)
}
