package judge

import (
	"cmp"
	"context"
	"errors"

	"github.com/liverank/liverank/antispam"
	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/pipeline"
	"github.com/liverank/liverank/pipeline/actions"
	"github.com/liverank/liverank/pipeline/ledger"
	"github.com/liverank/liverank/sinks/boards"
)

// History is what the judge asks of the archive when Redis has lost its memory.
type History interface {
	actions.History
	// Judged yields a stream's valid events, in order and with their first verdicts.
	Judged(ctx context.Context, stream string, since antispam.Since, yield func(*event.Event) error) error
}

// OpenLedger opens a stream's ledger, and restores its ids, streaks and quotas if Redis has lost them.
func OpenLedger(ctx context.Context, o Options, stream string) (*ledger.Writer, error) {
	return ledger.New(o.Redis, stream).Open(ctx, o.History, func(ctx context.Context, w *ledger.Writer) error {
		if err := w.AwaitResume(ctx); err != nil {
			return err
		}
		if w.State.Position.Seq > 0 { // a new ledger has only imported rows to learn
			o.Log.Warn("restoring ids, streaks and quotas from history", "stream", stream, "up_to", w.State.Position.Entry.String())
		}
		if err := restoreRegion(ctx, w, o); err != nil {
			return err
		}
		if err := w.Realign(ctx); err != nil {
			return err
		}
		return restore(ctx, w, o)
	})
}

// checkMemory keeps a judge from starting on ids, quotas and bans that Redis may have dropped. One that is
// about to restore its memory may go on, or a Redis that keeps evicting would never have anything judged.
func checkMemory(ctx context.Context, client *redisx.Client, l *ledger.Ledger) error {
	intact, err := boards.Intact(ctx, client)
	if err != nil || intact {
		return err
	}
	head, err := l.Head(ctx)
	if err != nil || !head.Exists || head.MustRestore {
		return err
	}
	return pipeline.Mark(errors.New("recovery from the keys that Redis dropped has not begun"), pipeline.ErrWaiting)
}

// restore writes the deltas that judging the stream's recent past wrote.
func restore(ctx context.Context, w *ledger.Writer, o Options) error {
	position := w.State.Position
	w.State.Horizon = position.Earliest() - clockSlack
	r := newReplayer(w, o.Rules)
	if err := replayImported(ctx, r, o); err != nil {
		return err
	}
	var entry event.EntryID // with its arrival, of the last event replayed: history may hold some of the ledger's by now
	replay := func(e *event.Event) {
		switch {
		case e.Verdict.NoEvent():
		case position.Precedes(e.Arrival()):
			// Its arrival is wrong, so the quota that it drew on would not come back in time. Its id and streak still hold.
			present := *e
			present.Ahead, present.Time = e.Entry.Arrival()-position.Clock, min(e.Time, position.Clock)
			r.addUncharged(present)
		case cmp.Or(cmp.Compare(e.Arrival(), r.arrival), e.Entry.Compare(entry)) > 0:
			r.add(e)
			r.arrival, entry = e.Arrival(), e.Entry
		}
	}
	err := o.History.Judged(ctx, w.Name, o.Rules.Since(w.State.Horizon), func(e *event.Event) error {
		replay(e)
		return r.saveIfDue(ctx)
	})
	if err == nil {
		err = w.Unarchived(ctx, func(batch *ledger.Entry) error { return errors.Join(batch.Events(replay), r.saveIfDue(ctx)) })
	}
	if err != nil {
		return err
	}
	return r.save(ctx)
}
