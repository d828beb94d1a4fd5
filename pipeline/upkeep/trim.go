package upkeep

import (
	"context"
	"slices"
	"time"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/pipeline/ledger"
	"github.com/liverank/liverank/sinks/boards"
)

// floor is how far all the readers of a ledger had come at some time.
type floor struct {
	position event.Position
	seen     time.Time
}

type trimmer struct {
	Options
	floors map[string][]floor // by ledger, oldest first
}

func (t *trimmer) trim(ctx context.Context) error {
	catalog, err := t.Store.Catalog(ctx)
	if err != nil {
		return err
	}
	byBoard, err := t.Store.LiveShards(ctx, catalog, t.Boards)
	if err != nil {
		return err
	}
	var shards []*boards.Shard
	for _, some := range byBoard {
		shards = append(shards, some...)
	}
	scored := boards.Earliest(shards)

	for _, l := range ledger.NewSet(t.Redis, t.Streams, event.CorrectionsLedger, event.ActionsLedger) {
		head, err := l.Head(ctx)
		if err != nil {
			return err
		}
		if !head.Sound() {
			continue
		}
		full, err := t.Redis.Full(ctx, l.MemoryKey())
		if err == nil && slices.Contains(t.Streams, l.Name) {
			err = t.trimInput(ctx, ledger.NewInput(t.Redis, l.Name), head, full)
		}
		// A board being built goes on from where history was when it began.
		if err == nil && len(catalog.Building) == 0 {
			read := head.Marks[ledger.Archived]
			if l.Name != event.ActionsLedger && len(shards) > 0 && scored[l.Name].Seq < read.Seq {
				read = scored[l.Name]
			}
			err = t.trimLedger(ctx, l, read, full)
		}
		if err != nil && !ledger.OffChain(err) {
			return err
		}
	}
	return nil
}

func (t *trimmer) trimInput(ctx context.Context, input *ledger.Input, head ledger.Head, full bool) error {
	// The mirror is a courtesy, and Redis refuses it for a stream that is missing or was made again.
	if err := input.Mirror(ctx, head.State); err != nil {
		t.Log.Debug("could not mirror the judge's position", "stream", input.Name, "error", err)
	}
	if full {
		return input.Trim(ctx, head.Position.Entry, event.MaxTime)
	}
	// Until history has an entry, a ledger that is lost must be able to judge it again.
	return input.Trim(ctx, head.Marks[ledger.Archived].Entry, max(0, head.At-t.Retention.Input.Milliseconds()))
}

func (t *trimmer) trimLedger(ctx context.Context, l *ledger.Ledger, read event.Position, full bool) error {
	now := time.Now()
	floors := slices.DeleteFunc(t.floors[l.Name], func(f floor) bool { return f.position.Seq > read.Seq })
	if len(floors) == 0 || floors[len(floors)-1].position != read {
		floors = append(floors, floor{read, now})
	}
	old := 0
	for old < len(floors) && (full || now.Sub(floors[old].seen) >= t.Retention.Ledger) {
		old++
	}
	t.floors[l.Name] = floors[old:]
	if old == 0 {
		return nil
	}
	return l.Trim(ctx, floors[old-1].position)
}
