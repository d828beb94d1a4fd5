package moderation

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/internal/serving/refusal"
	"github.com/liverank/liverank/pipeline/actions"
	"github.com/liverank/liverank/windows"
)

// mostHidden bounds the members that each read of a board in Redis looks up and leaves out.
const mostHidden = 5000

// Hiding is a member who is left off the boards that rank a field.
type Hiding struct {
	Field  string `json:"field"`
	Value  string `json:"value"`
	Reason string `json:"reason"`
	Stamp
}

// HiddenList is all the hidings in force.
type HiddenList struct {
	Hidden []Hiding `json:"hidden" nullable:"false" doc:"Newest first."`
}

func hidingOf(a *event.Action) (*Hiding, error) {
	detail, err := actions.Detail[event.HideDetail](a)
	return &Hiding{Field: detail.Field, Value: detail.Value, Reason: detail.Reason, Stamp: StampOf(a)}, err
}

// Hide leaves a member off every board that ranks the field. Hiding one who is hidden changes nothing.
func (m *Service) Hide(ctx context.Context, target Target, s Signature) (*Hiding, error) {
	return m.changeHiding(ctx, event.HideAction, target, s)
}

// Unhide brings a member back with the whole score, and returns the hiding that it ends.
func (m *Service) Unhide(ctx context.Context, target Target, s Signature) (*Hiding, error) {
	return m.changeHiding(ctx, event.UnhideAction, target, s)
}

func (m *Service) changeHiding(ctx context.Context, kind string, target Target, s Signature) (*Hiding, error) {
	target, err := target.clean()
	if err = cmp.Or(err, s.Check()); err != nil {
		return nil, err
	}
	hide := kind == event.HideAction
	if hide && !slices.ContainsFunc(m.config.Boards, func(b *windows.Board) bool { return b.Rank == target.Field }) {
		return nil, refusal.Invalid.Errorf("no board ranks %.80q, so nothing would be hidden: name a field that some board has as its rank", target.Field)
	}
	own, err := m.newAction(ctx, kind, actions.BanSubject(target.Field, target.Value), event.HideDetail{Field: target.Field, Value: target.Value, Reason: s.Reason}, s)
	if err != nil {
		return nil, err
	}
	var hiding *event.Action
	err = retryWhileLost(ctx, actionTimeout, func() error {
		_, err := m.appendIf(ctx, own, func() (bool, error) {
			inForce, all, err := m.log.HidingOf(ctx, target.Field, target.Value)
			switch hiding = cmp.Or(inForce, hiding); {
			case err != nil, hide == (inForce != nil):
				return false, err
			case hide && all >= mostHidden:
				return false, refusal.Conflict.Errorf("%d members are hidden, which is the most: bring some back, or leave a group out with a board's `unless`", all)
			case hide:
				hiding = own
			}
			return true, nil
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	if hiding == nil {
		return nil, refusal.NotFound.Errorf("%.80s %.80q is not hidden", target.Field, target.Value)
	}
	shown := time.After(2 * actions.HiddenStale) // a shared page may be as old again
	m.awaitCorrection(ctx)
	<-shown
	return hidingOf(hiding)
}

// Hidden lists who is hidden. It needs only Redis.
func (m *Service) Hidden(ctx context.Context) (*HiddenList, error) {
	bySubject := map[string]Hiding{}
	err := retryWhileLost(ctx, actionTimeout, func() error {
		_, err := m.log.Hidings(ctx, func(a *event.Action) error {
			hiding, err := hidingOf(a)
			bySubject[a.Subject] = *hiding
			return err
		})
		return err
	})
	list := &HiddenList{Hidden: slices.AppendSeq([]Hiding{}, maps.Values(bySubject))}
	slices.SortFunc(list.Hidden, func(a, b Hiding) int {
		return cmp.Or(cmp.Compare(b.At, a.At), cmp.Compare(a.Field, b.Field), cmp.Compare(a.Value, b.Value))
	})
	return list, err
}
