package moderation

import (
	"cmp"
	"context"
	"slices"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/internal/serving/ranking"
	"github.com/liverank/liverank/internal/serving/refusal"
	"github.com/liverank/liverank/pipeline/actions"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/sinks/history/actionlog"
	"github.com/liverank/liverank/sinks/history/verdicts"
)

// Decision is the review of one event.
type Decision struct {
	Key      string `json:"key"`
	ID       string `json:"id"`
	Decision string `json:"decision" enum:"approve,reject"`
	Repeated bool   `json:"repeated" doc:"The event was decided so before, and this is that decision."`
	Was      string `json:"was" doc:"The event's verdict when the request came. Unless that is held, no board changes now."`
	Reason   string `json:"reason"`
	Stamp
}

// Outcome is what became of one event of several.
type Outcome struct {
	ID      string    `json:"id" doc:"As it was sent."`
	Decided bool      `json:"decided" doc:"This request decided it."`
	Was     string    `json:"was" doc:"Its verdict when the request came. Empty unless the id fits one event."`
	Detail  string    `json:"detail,omitempty" doc:"Why it was left as it was."`
	Review  *Decision `json:"review" doc:"The decision that stands, whoever made it, or null."`

	refused error
}

// Outcomes answers a request to decide several events.
type Outcomes struct {
	Decided  int       `json:"decided" doc:"How many this request decided."`
	Outcomes []Outcome `json:"outcomes" nullable:"false" doc:"One for each id, in order."`
}

// Decide approves or rejects an event that is or was held. The first decision stands for ever.
func (m *Service) Decide(ctx context.Context, id, decision string, s Signature) (*Decision, error) {
	outcomes, err := m.decide(ctx, []string{id}, decision, s, m.wasHeld)
	if err != nil {
		return nil, err
	}
	if o := outcomes[0]; o.Review == nil || o.Review.Decision != decision {
		return nil, o.refused
	}
	return outcomes[0].Review, nil
}

// DecideAll decides those of some events that still wait, and leaves the others as they are.
// Its caller chose from a list that may be old: what has been banned since must not come back approved when the ban is lifted.
func (m *Service) DecideAll(ctx context.Context, ids []string, decision string, s Signature) (*Outcomes, error) {
	if len(ids) == 0 || len(ids) > ranking.MaxLimit {
		return nil, refusal.Invalid.Errorf("send from 1 to %d ids, not %d", ranking.MaxLimit, len(ids))
	}
	outcomes, err := m.decide(ctx, ids, decision, s, func(_ context.Context, _ history.Snapshot, c *verdicts.Event) (bool, error) {
		return c.Now.Verdict == event.Held, nil
	})
	all := &Outcomes{Outcomes: outcomes}
	for i := range outcomes {
		if o := &outcomes[i]; o.Decided {
			all.Decided++
		} else {
			o.Detail = o.refused.Error()
		}
	}
	return all, err
}

// mayDecide says whether an event is open to a decision.
type mayDecide func(context.Context, history.Snapshot, *verdicts.Event) (bool, error)

// wasHeld is true of an event that was held on arrival, or when a ban was lifted.
func (m *Service) wasHeld(ctx context.Context, snap history.Snapshot, c *verdicts.Event) (bool, error) {
	if c.Verdict == event.Held {
		return true, nil
	}
	corrections, err := verdicts.Corrections(ctx, m.history, snap, []event.Event{c.Event})
	return slices.ContainsFunc(corrections[c.Key()], func(a verdicts.Correction) bool { return a.Verdict == event.Held }), err
}

func (m *Service) decide(ctx context.Context, ids []string, decision string, s Signature, open mayDecide) (outcomes []Outcome, err error) {
	if decision != event.Approve && decision != event.Reject {
		return nil, refusal.Invalid.Errorf("decision must be %s or %s, not %.40q", event.Approve, event.Reject, decision)
	}
	if err := s.Check(); err != nil {
		return nil, err
	}
	var (
		matches    []match
		own, first map[string]*event.Action // by the event's key
	)
	err = retryWhileLost(ctx, actionTimeout, func() error {
		snap, err := m.current(ctx)
		if err == nil {
			matches, err = m.findAll(ctx, snap, ids)
		}
		if err == nil {
			own, first, err = m.review(ctx, snap, matches, decision, s, open)
		}
		return err
	})
	for i := 0; err == nil && i < len(ids); i++ {
		o := Outcome{ID: ids[i], refused: matches[i].refused}
		if c := matches[i].event; c != nil {
			key := c.Key().String()
			err = o.fill(c, own[key], first[key])
			delete(own, key) // an event that is named twice is decided once
		}
		outcomes = append(outcomes, o)
	}
	if err != nil {
		return nil, err
	}
	return outcomes, nil
}

// review appends a review of each event that is open to one and has none. It returns those that it offered, and those that stand.
func (m *Service) review(ctx context.Context, snap history.Snapshot, matches []match, decision string, s Signature, open mayDecide) (own, first map[string]*event.Action, err error) {
	var subjects []string
	for _, found := range matches {
		if found.event != nil {
			subjects = append(subjects, found.event.Key().String())
		}
	}
	if first, err = actionlog.BySubject(ctx, m.history, snap, event.ReviewAction, subjects...); err != nil {
		return nil, nil, err
	}
	own = map[string]*event.Action{}
	var offers []*event.Action
	for _, found := range matches {
		c := found.event
		if c == nil || cmp.Or(first[c.Key().String()], own[c.Key().String()]) != nil {
			continue
		}
		may, err := open(ctx, snap, c)
		if key := c.Key().String(); may {
			own[key], err = m.newAction(ctx, event.ReviewAction, key, event.ReviewDetail{Decision: decision, ID: c.ID, Reason: s.Reason}, s)
			offers = append(offers, own[key])
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return own, first, m.appendFirst(ctx, snap, first, offers...)
}

// fill notes what became of an event, from the review that was offered and the one that stands. Either may be nil.
func (o *Outcome) fill(c *verdicts.Event, own, first *event.Action) error {
	o.Was = c.Now.Verdict.String()
	if first == nil {
		o.refused = refusal.Conflict.Errorf("event %.80q is not held, so there is nothing to decide: its verdict is %s", o.ID, o.Was)
		return nil
	}
	detail, err := actions.Detail[event.ReviewDetail](first)
	o.Decided = own != nil && same(first, own)
	o.Review = &Decision{Key: first.Subject, ID: detail.ID, Decision: detail.Decision, Repeated: !o.Decided, Was: o.Was, Reason: detail.Reason, Stamp: StampOf(first)}
	if !o.Decided {
		o.refused = refusal.Conflict.Errorf("the decision on event %.80q was %s, at %s, and cannot be changed", o.ID, detail.Decision, event.FormatTime(first.At))
	}
	return err
}
