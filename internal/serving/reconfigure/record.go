package reconfigure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/pipeline/actions"
	"github.com/liverank/liverank/pipeline/membership"
	"github.com/liverank/liverank/sinks/history/actionlog"
)

// viaStart is how a file comes into force when a worker starts with it.
const viaStart = "start"

// origin says who applied a configuration. Redis keeps it beside that, so that any worker can record the change.
type origin struct {
	Via     string `json:"via"`
	By      string `json:"by,omitempty"`
	Reason  string `json:"reason,omitempty"`
	TraceID string `json:"trace_id,omitempty"`
}

func (o origin) encode() string {
	text, _ := json.Marshal(o) // cannot fail: strings only
	return string(text)
}

// Record appends the action for the configuration in force, unless the ledger has it, and returns a position after that action.
func (s *Service) Record(ctx context.Context) (event.Position, error) {
	head, err := s.log.Head(ctx)
	if err != nil {
		return event.Position{}, err
	}
	return s.log.Append(ctx, head.Position, func([]event.Action) (*event.Action, error) {
		last, at, err := s.log.LastConfigured(ctx)
		if err != nil {
			return nil, err
		}
		if id, err := membership.InForceID(ctx, s.redis); err != nil || id == "" || id == last {
			return nil, err
		}
		force, err := membership.InForce(ctx, s.redis)
		if errors.Is(err, membership.ErrNoConfiguration) || err == nil && force.Since <= at {
			return nil, nil // Redis has lost a change, which the workers are about to put back
		}
		if err != nil {
			return nil, err
		}
		return actionOf(force, last)
	})
}

func actionOf(force membership.Configuration, replaced string) (*event.Action, error) {
	from, detail := origin{Via: viaStart}, event.ConfigureDetail{Replaced: replaced}
	if force.Applied != "" {
		if err := json.Unmarshal([]byte(force.Applied), &from); err != nil {
			return nil, fmt.Errorf("the note of who applied the configuration is damaged: %w", err)
		}
		detail.File = force.Text
	}
	detail.Via, detail.Reason = from.Via, from.Reason
	text, err := json.Marshal(detail)
	return &event.Action{Kind: event.ConfigureAction, Subject: force.ID, At: force.Since, By: from.By, TraceID: from.TraceID, Detail: text}, err
}

// recorded returns the last configuration that history knows of, and all that came before, newest first and without their texts.
func (s *Service) recorded(ctx context.Context) (last membership.Configuration, earlier []membership.Configuration, err error) {
	if installation, err := s.history.InstallationIfAny(ctx); err != nil || installation == "" {
		return last, nil, err
	}
	snapshot, err := s.history.SnapshotNow(ctx)
	if err != nil {
		return last, nil, err
	}
	err = actionlog.Since(ctx, s.history, snapshot, []string{event.ConfigureAction}, 0, func(_ uint64, a *event.Action) error {
		if last.ID != "" {
			earlier = append(earlier, membership.Configuration{ID: last.ID, Since: last.Since})
		}
		detail, err := actions.Detail[event.ConfigureDetail](a)
		if last = (membership.Configuration{ID: a.Subject, Since: a.At, Text: detail.File}); detail.Via != viaStart {
			last.Applied = origin{Via: detail.Via, By: a.By, Reason: detail.Reason, TraceID: a.TraceID}.encode()
		}
		return err
	})
	slices.Reverse(earlier)
	return last, earlier, err
}

// Recall keeps a worker's old file from passing for a new one, and so undoing an applied one, after Redis has lost both.
func (s *Service) Recall(ctx context.Context, own membership.Configuration) error {
	if seen, err := own.WasSeen(ctx, s.redis); seen || err != nil {
		return err
	}
	last, earlier, err := s.recorded(ctx)
	if err != nil || last.Applied == "" {
		return err
	}
	return last.Restore(ctx, s.redis, earlier)
}

// AppliedOver returns the applied configuration that has replaced a process's own file, if there is one.
// It only reads, and asks history if Redis is away or empty.
func (s *Service) AppliedOver(ctx context.Context, own membership.Configuration, redisAnswers bool) (membership.Configuration, bool) {
	if redisAnswers {
		if force, err := membership.InForce(ctx, s.redis); err == nil {
			replaced, _ := own.Precedes(ctx, s.redis, force)
			return force, force.Applied != "" && (replaced || own.Builtin)
		}
	}
	last, earlier, err := s.recorded(ctx)
	replaced := slices.ContainsFunc(earlier, func(c membership.Configuration) bool { return c.ID == own.ID })
	return last, err == nil && last.Applied != "" && (replaced || own.Builtin)
}
