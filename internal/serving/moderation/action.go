package moderation

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/sinks/history"
)

// actionsPerWrite keeps one write to about a millisecond of Redis's time.
const actionsPerWrite = 100

// Stamp says who made an action, and when.
type Stamp struct {
	By      string `json:"by"`
	At      string `json:"at" format:"date-time"`
	TraceID string `json:"trace_id"`
}

// StampOf returns an action's Stamp.
func StampOf(a *event.Action) Stamp {
	return Stamp{By: a.By, At: event.FormatTime(a.At), TraceID: a.TraceID}
}

func (m *Service) newAction(ctx context.Context, kind, subject string, detail any, s Signature) (*event.Action, error) {
	now, err := m.Now(ctx)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(detail)
	return &event.Action{Kind: kind, Subject: subject, At: now, By: s.By, TraceID: s.TraceID, Detail: text}, err
}

// same recognises a caller's own action, which it meets in the ledger after a lost reply.
func same(a, b *event.Action) bool {
	return a.Kind == b.Kind && a.Subject == b.Subject && a.At == b.At && a.By == b.By && a.TraceID == b.TraceID
}

// appendFirst appends each of some actions of one kind, unless an action of that kind and its subject has come after snap.
// It notes the one that stands in first, by subject.
func (m *Service) appendFirst(ctx context.Context, snap history.Snapshot, first map[string]*event.Action, offers ...*event.Action) (err error) {
	reached := snap.Positions[event.ActionsLedger]
	for some := range slices.Chunk(offers, actionsPerWrite) {
		reached, err = m.log.AppendAll(ctx, reached, func(later []event.Action) ([]*event.Action, error) {
			for i := range later {
				if a := &later[i]; a.Kind == some[0].Kind && first[a.Subject] == nil {
					first[a.Subject] = a
				}
			}
			return slices.DeleteFunc(slices.Clone(some), func(own *event.Action) bool { return first[own.Subject] != nil }), nil
		})
		if err != nil {
			return err
		}
		for _, own := range some {
			first[own.Subject] = cmp.Or(first[own.Subject], own)
		}
	}
	if len(offers) > 0 {
		m.AwaitArchive(ctx, reached)
	}
	return nil
}

// appendIf appends own on the ledger's head if wanted says so. That is asked again for each new head, unless own is there after a lost reply.
func (m *Service) appendIf(ctx context.Context, own *event.Action, wanted func() (bool, error)) (event.Position, error) {
	head, err := m.log.Head(ctx)
	if err != nil {
		return event.Position{}, err
	}
	sent := false
	return m.log.Append(ctx, head.Position, func(later []event.Action) (_ *event.Action, err error) {
		if sent && slices.ContainsFunc(later, func(a event.Action) bool { return same(&a, own) }) {
			return nil, nil
		}
		if sent, err = wanted(); err != nil || !sent {
			return nil, err
		}
		return own, nil
	})
}

// Record appends an action that depends on no other, and returns it with the ledger's position after it.
func (m *Service) Record(ctx context.Context, kind, subject string, detail any, s Signature) (own *event.Action, reached event.Position, err error) {
	if err = s.Check(); err == nil {
		own, err = m.newAction(ctx, kind, subject, detail, s)
	}
	if err != nil {
		return nil, reached, err
	}
	err = retryWhileLost(ctx, actionTimeout, func() (err error) {
		reached, err = m.appendIf(ctx, own, func() (bool, error) { return true, nil })
		return err
	})
	return own, reached, err
}
