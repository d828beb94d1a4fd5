package judge

import (
	"context"

	"github.com/liverank/liverank/antispam"
	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/pipeline/source"
)

// replayImported gives a judge the ids and streaks of the imported rows that an entry still to be judged could repeat.
// It runs before the stream's own events are replayed, so that a streak in both ends at the higher of its heights.
func replayImported(ctx context.Context, r *replayer, o Options) error {
	next, err := source.New(o.Redis, r.writer.Name).NextArrival(ctx, r.writer.State.Position.Entry)
	if err != nil {
		return err
	}
	// Imports use no quota, so this reaches less far back than Rules.Since.
	since := antispam.Since{ByType: map[string]int64{}, Otherwise: next - clockSlack - antispam.DefaultDedup}
	for kind := range o.Rules.Dedup {
		since.ByType[kind] = next - clockSlack - o.Rules.Memory(kind)
	}
	return o.History.Judged(ctx, event.ImportLedger, since, func(e *event.Event) error {
		r.addUncharged(*e)
		return r.saveIfDue(ctx)
	})
}
