package judge

import (
	"context"

	"github.com/liverank/liverank/antispam"
	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/pipeline/ledger"
)

// replayImported gives a judge the ids and streaks of the imported rows that an entry still to be judged could repeat.
// It runs before the stream's own events are replayed, so that a streak in both ends at the higher of its heights.
func replayImported(ctx context.Context, w *ledger.Writer, history History, rules antispam.Rules, judge *antispam.Judge, save func() error) error {
	next, err := w.NextArrival(ctx, w.State.Position.Entry)
	if err != nil {
		return err
	}
	since := map[string]int64{}
	for kind := range rules.Dedup {
		since[kind] = next - clockSlack - rules.Memory(kind)
	}
	replayed := 0
	return history.Judged(ctx, event.ImportLedger, since, next-clockSlack-antispam.DefaultDedup, func(e *event.Event) error {
		judge.ReplayImported(e)
		if replayed++; replayed%eventsPerWrite == 0 {
			return save()
		}
		return nil
	})
}
