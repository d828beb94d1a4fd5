package moderation

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/internal/serving/refusal"
	"github.com/liverank/liverank/pipeline/actions"
)

// SinceAll is the `since` of a ban that takes back every past event.
const SinceAll = "all"

// minNotice is how far ahead of Redis's clock a ban or lift is dated, so that it is in the ledger before its time.
const minNotice = (actions.Notice + 10) * time.Millisecond

// Target is the events that have one value in one field.
type Target struct{ Field, Value string }

// clean writes the target as the decoder writes an event's fields, or it would never match.
func (t Target) clean() (Target, error) {
	t.Field, t.Value = strings.ToLower(strings.TrimSpace(t.Field)), strings.TrimSpace(t.Value)
	if err := cmp.Or(checkText("field", t.Field, event.MaxIDBytes), checkText("value", t.Value, event.MaxIDBytes)); err != nil {
		return t, err
	}
	switch {
	case t.Field == "" || t.Value == "":
		return t, refusal.Invalid.Errorf("a ban needs a field and a value, such as user and bot")
	case t.Field == "ts":
		return t, refusal.Invalid.Errorf("ts cannot be banned: ban another field, and give the time as since")
	case t.Field == "value":
		value, err := event.ParseValue(t.Value)
		if err != nil {
			return t, refusal.Invalid.Errorf("value %v", err)
		}
		t.Value = strconv.FormatInt(value, 10)
	case t.Field == "type":
		if t.Value = strings.ToLower(t.Value); t.Value == event.RefundType {
			return t, refusal.Invalid.Errorf("bans pass over refunds, so this one would do nothing: hold them with a limit instead")
		}
	}
	return t, nil
}

// BanRequest asks for a ban, or for new terms of the one in force.
type BanRequest struct {
	Target
	Since  string // SinceAll, or a time written as an event's ts is
	DryRun bool
	Signature
}

// Ban is a ban's terms.
type Ban struct {
	Field   string `json:"field"`
	Value   string `json:"value"`
	Since   string `json:"since" doc:"all, or the time from which past events are taken back."`
	Reason  string `json:"reason"`
	Dropped string `json:"dropped,omitempty" doc:"Of a ban or lift that reaches back to events that keep has dropped: that those stay as they are."`
	Stamp
	Preview
}

func banOf(a *event.Action) (*Ban, error) {
	detail, err := actions.Detail[event.BanDetail](a)
	ban := &Ban{Field: detail.Field, Value: detail.Value, Since: SinceAll, Reason: detail.Reason, Stamp: StampOf(a)}
	if detail.Since > 0 {
		ban.Since = event.FormatTime(detail.Since)
	}
	return ban, err
}

// Ban stops a target's new events and has its past ones taken back. Asking for the terms in force changes nothing.
// It needs only Redis, so a cheat can be stopped while history is away.
func (m *Service) Ban(ctx context.Context, r BanRequest) (*Ban, error) {
	terms, err := m.termsOf(r)
	if err != nil {
		return nil, err
	}
	own, err := m.newAction(ctx, event.BanAction, actions.BanSubject(terms.Field, terms.Value), terms, r.Signature)
	if err != nil {
		return nil, err
	}
	if r.DryRun {
		ban, err := m.answerOf(ctx, own)
		if err == nil {
			ban.Preview, err = m.preview(ctx, Target{terms.Field, terms.Value}, own)
		}
		return ban, err
	}
	var standing *event.Action
	err = m.changeBan(ctx, Target{terms.Field, terms.Value}, own, func(inForce *event.Action) bool {
		if standing = inForce; inForce == nil || !slices.Equal(inForce.Detail, own.Detail) {
			standing = own
		}
		return standing == own
	})
	if err != nil {
		return nil, err
	}
	return m.answerOf(ctx, standing)
}

func (m *Service) termsOf(r BanRequest) (terms event.BanDetail, err error) {
	target, err := r.clean()
	if err = cmp.Or(err, r.Check()); err != nil {
		return terms, err
	}
	terms = event.BanDetail{Field: target.Field, Value: target.Value, Reason: r.Reason}
	switch since := strings.TrimSpace(r.Since); {
	case since == "":
		return terms, refusal.Invalid.Errorf("since is missing: send all, or the time from which past events are to be taken back")
	case !strings.EqualFold(since, SinceAll):
		if terms.Since, err = event.ParseTime(since, m.config.Zone); err != nil {
			return terms, refusal.Invalid.Errorf("since is neither all nor a time: %v", err)
		}
	}
	return terms, nil
}

// LiftRequest asks for the end of a ban.
type LiftRequest struct {
	Target
	DryRun bool
	Signature
}

// Lift ends a ban, and returns it. What it took back is restored, and what it stopped is held for review,
// unless its type is expendable.
func (m *Service) Lift(ctx context.Context, r LiftRequest) (*Ban, error) {
	target, err := r.clean()
	if err = cmp.Or(err, r.Check()); err != nil {
		return nil, err
	}
	// A value that was erased may have a ban under its hash too.
	hashed, hashedErr := m.lift(ctx, Target{target.Field, event.Hashed(target.Value)}, r)
	if hashedErr != nil && !errors.Is(hashedErr, refusal.NotFound) {
		return nil, hashedErr
	}
	ban, err := m.lift(ctx, target, r)
	if hashedErr == nil && errors.Is(err, refusal.NotFound) {
		return hashed, nil
	}
	return ban, err
}

func (m *Service) lift(ctx context.Context, target Target, r LiftRequest) (*Ban, error) {
	detail := event.BanDetail{Field: target.Field, Value: target.Value, Reason: r.Reason}
	own, err := m.newAction(ctx, event.LiftAction, actions.BanSubject(target.Field, target.Value), detail, r.Signature)
	if err != nil {
		return nil, err
	}
	var lifted *event.Action
	err = m.changeBan(ctx, target, own, func(inForce *event.Action) bool {
		lifted = inForce
		return inForce != nil && !r.DryRun
	})
	if err != nil {
		return nil, err
	}
	if lifted == nil {
		return nil, refusal.NotFound.Errorf("%.80s %.80q is not banned", target.Field, target.Value)
	}
	ban, err := m.answerOf(ctx, lifted)
	if err == nil && r.DryRun {
		ban.Preview, err = m.preview(ctx, target, own)
	}
	return ban, err
}

// changeBan appends own if wanted says so of the ban that is in force at that moment, or of nil.
// It dates own a little ahead, further on a slow link or after a failed attempt, and returns once that time has come.
func (m *Service) changeBan(ctx context.Context, target Target, own *event.Action, wanted func(inForce *event.Action) bool) error {
	return retryWhileLost(ctx, actionTimeout, func() error {
		var began, applies time.Time
		reached, err := m.appendIf(ctx, own, func() (bool, error) {
			began = cmp.Or(began, time.Now())
			inForce, err := m.log.BanOn(ctx, target.Field, target.Value)
			if err != nil || !wanted(inForce) {
				return false, err
			}
			now, err := m.Now(ctx)
			notice := minNotice + time.Since(began)
			own.At, applies = now+notice.Milliseconds(), time.Now().Add(notice)
			return true, err
		})
		if err == nil {
			m.AwaitArchive(ctx, reached)
			time.Sleep(time.Until(applies))
		}
		return err
	})
}
