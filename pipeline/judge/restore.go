package judge

import (
	"context"
	"errors"
	"log/slog"
	"maps"

	"github.com/liverank/liverank/antispam"
	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/internal/redisx"
	"github.com/liverank/liverank/pipeline/ledger"
)

const eventsPerWrite = 8192

// History is what the judge asks of the archive when Redis has lost its memory.
type History interface {
	ledger.History
	// Judged yields a stream's valid events that arrived from some time on, in order and with their first verdicts.
	Judged(ctx context.Context, stream string, sinceByType map[string]int64, sinceOtherwise int64, yield func(*event.Event) error) error
}

// OpenLedger opens a stream's ledger, and restores its ids, streaks and quotas if Redis has lost them.
func OpenLedger(ctx context.Context, l *ledger.Ledger, history History, rules antispam.Rules, log *slog.Logger) (*ledger.Writer, error) {
	return l.Open(ctx, history, func(ctx context.Context, w *ledger.Writer) error {
		if err := l.AwaitHolds(ctx); err != nil {
			return err
		}
		if w.State.Position.Seq > 0 { // a new ledger has only imported rows to learn
			log.Warn("restoring ids, streaks and quotas from history", "up_to", w.State.Position.Entry.String())
		}
		return restore(ctx, w, history, rules)
	})
}

// restore writes the notes that judging the stream's recent past wrote.
func restore(ctx context.Context, w *ledger.Writer, history History, rules antispam.Rules) error {
	position := w.State.Position
	w.State.Horizon = min(position.Entry.Arrival(), position.Clock) - clockSlack
	lookback, otherwise := rules.Lookback()
	since := maps.Clone(lookback)
	for kind, length := range lookback {
		since[kind] = max(0, w.State.Horizon-length)
	}

	judge, notes := antispam.NewJudge(rules, antispam.NewBans()), w.NewNotes()
	save := func() error {
		var p redisx.Program
		for _, note := range judge.TakeNotes() {
			notes.Add(&p, note.Expires, note.Data)
		}
		notes.Forget(&p, w.State.Horizon)
		return w.Remember(ctx, &p)
	}
	if err := replayImported(ctx, w, history, rules, judge, save); err != nil {
		return err
	}
	var (
		replayed int
		last     event.EntryID
	)
	replay := func(e *event.Event) {
		if e.Verdict != event.Invalid && e.Entry.Compare(last) > 0 {
			judge.Replay(e)
			replayed, last = replayed+1, e.Entry
		}
	}
	saveIfDue := func() error {
		if replayed < eventsPerWrite {
			return nil
		}
		replayed = 0
		judge.Forget(min(last.Arrival(), w.State.Horizon))
		return save()
	}
	err := history.Judged(ctx, w.Name, since, max(0, w.State.Horizon-otherwise), func(e *event.Event) error {
		replay(e)
		return saveIfDue()
	})
	if err == nil {
		err = w.Unarchived(ctx, func(entry *ledger.Entry) error { return errors.Join(entry.Events(replay), saveIfDue()) })
	}
	if err != nil {
		return err
	}
	return save()
}
