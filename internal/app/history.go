package app

import (
	"context"

	"github.com/liverank/liverank/antispam"
	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/sinks/history/actionlog"
	"github.com/liverank/liverank/sinks/history/runs"
	"github.com/liverank/liverank/sinks/history/verdicts"
)

// This file shows history to the judge and to upkeep, and only once it is known to belong to this Redis.

func (i *installation) snapshot(ctx context.Context) (history.Snapshot, error) {
	if err := i.prepare(ctx, false); err != nil {
		return history.Snapshot{}, err
	}
	return i.history.SnapshotNow(ctx)
}

func (i *installation) Positions(ctx context.Context) (event.Positions, error) {
	snapshot, err := i.snapshot(ctx)
	return snapshot.Positions, err
}

// Seal is called when Redis has lost a ledger, and so perhaps its id too.
func (i *installation) Seal(ctx context.Context, name string) (event.Position, error) {
	id, err := i.redisID(ctx)
	if err == nil {
		err = i.prepare(ctx, id == "" && i.prepared.Load())
	}
	if err != nil {
		return event.Position{}, err
	}
	return runs.Seal(ctx, i.history, name)
}

func (i *installation) Judged(ctx context.Context, stream string, since antispam.Since, yield func(*event.Event) error) error {
	snapshot, err := i.snapshot(ctx)
	if err != nil {
		return err
	}
	return verdicts.Judged(ctx, i.history, snapshot, stream, since, yield)
}

func (i *installation) Actions(ctx context.Context, kinds []string, yield func(*event.Action) error) error {
	snapshot, err := i.snapshot(ctx)
	if err != nil {
		return err
	}
	return actionlog.Since(ctx, i.history, snapshot, kinds, 0, func(_ uint64, a *event.Action) error { return yield(a) })
}

// unprepared is history that has not been prepared, for a look that must change nothing.
type unprepared struct{ *history.Store }

func (h unprepared) Positions(ctx context.Context) (event.Positions, error) {
	snapshot, err := h.SnapshotNow(ctx)
	return snapshot.Positions, err
}

func (h unprepared) Seal(ctx context.Context, name string) (event.Position, error) {
	return runs.Seal(ctx, h.Store, name)
}
