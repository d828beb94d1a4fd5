package webhooks

import (
	"context"
	"slices"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/internal/config"
	"github.com/liverank/liverank/internal/serving/moderation"
	"github.com/liverank/liverank/pipeline/checkpoint"
	"github.com/liverank/liverank/sinks/history/verdicts"
	"github.com/liverank/liverank/sinks/outbox"
	"github.com/liverank/liverank/windows"
)

// heldCursor is past the events that became held up to Done, and of those up to Target, past the one at After.
type heldCursor struct {
	Since  int64           `json:"since"`
	Done   event.Positions `json:"done"`
	Target event.Positions `json:"target,omitempty"`
	After  *event.Key      `json:"after,omitempty"`
}

func (c *Collector) openHeld(ctx context.Context, since int64) (*heldCursor, error) {
	if !c.Wants(config.HeldEvents) {
		return nil, nil
	}
	snap, err := c.History.Snapshot(ctx)
	at := c.cursor.Held
	// History is behind the cursor only if an operator has accepted its loss.
	if at == nil || !snap.Positions.Reached(at.Done) || !snap.Positions.Reached(at.Target) {
		at = &heldCursor{Since: since}
	}
	return at, err
}

// collectHeld follows the archiver, so that a moderator who is told of an event finds it.
func (c *Collector) collectHeld(ctx context.Context) error {
	at := c.cursor.Held
	archived, err := c.Checkpoints.Load(ctx, checkpoint.Archive)
	if err != nil || !c.hasRoom() || at.Target == nil && at.Done.Reached(archived.Positions) {
		return err
	}
	snap, err := c.History.Snapshot(ctx)
	if err != nil {
		return err
	}
	if at.Target == nil {
		at.Target = snap.Positions
	}
	found, err := verdicts.NewlyHeld(ctx, c.History, snap.UpTo(at.Target), at.Done, at.Since, verdicts.Page{After: at.After, Limit: pageSize})
	if err != nil {
		return err
	}
	shown, err := moderation.Show(ctx, c.History, snap.UpTo(at.Target), found)
	if err != nil {
		return err
	}
	var messages []*outbox.Message
	for i := range found {
		if e := &found[i]; c.concerns(&e.Event) {
			messages = append(messages, c.message(eventHeld, e.Key().String(), 0, e.Arrival(), shown[i]))
		}
	}
	if len(found) == pageSize {
		at.After = new(found[len(found)-1].Key())
	} else {
		at.Done, at.Target, at.After = at.Target, nil, nil
	}
	return c.add(ctx, messages)
}

// concerns reports whether approving an event could change one of the webhook's boards. A refund could change any.
func (c *Collector) concerns(e *event.Event) bool {
	return len(c.Boards) == 0 || e.Type == event.RefundType || slices.ContainsFunc(c.Config.Boards, func(b *windows.Board) bool {
		_, _, refusal := b.Admit(e)
		return c.Covers(b.Name) && b.Scores(e.Type) && !refusal.Refused()
	})
}
