package ledger

import (
	"context"
	"fmt"

	"github.com/liverank/liverank/event"
)

// NextArrival is the arrival of the input stream's first entry after an id, or Redis's time if it has none yet.
func (l *Ledger) NextArrival(ctx context.Context, after event.EntryID) (int64, error) {
	probe, err := NewInput(l.client, l.Name).Probe(ctx)
	if err != nil || probe.Newest.Compare(after) <= 0 {
		return probe.Now, err
	}
	waiting, err := l.client.XRangeN(ctx, l.Name, following(after).String(), "+", 1).Result()
	if err != nil {
		return 0, fmt.Errorf("reading %s: %w", l.Name, err)
	}
	if len(waiting) == 0 {
		return probe.Now, nil
	}
	next, err := event.ParseEntryID(waiting[0].ID)
	return min(next.Arrival(), probe.Now), err
}
