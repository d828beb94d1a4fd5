// Package retention drops old events from history, and leaves every board as it was.
//
// A prune has two commits, and may die at any point:
//
//  1. It writes which events it spares, the roll-ups of the others, and a record of what it drops. Its first commit
//     shows all of these at once, and from then on queries read the roll-ups in the place of the dropped rows.
//  2. It deletes those rows. Anyone can do that, any number of times. The second commit says that they are gone.
//
// Whoever changes an old row meanwhile, by a correction or an erasure, seals the ledger, which makes the first commit fail.
// Start reading at Draft.Write.
package retention

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/infra/wait"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/sinks/history/runs"
	"github.com/liverank/liverank/sinks/history/verdicts"
	"github.com/liverank/liverank/windows"
	"github.com/liverank/liverank/windows/calendar"
	"github.com/liverank/liverank/windows/sqltext"
)

// Terms says what to drop, and for which windows to roll it up.
type Terms struct {
	Keep    event.Keep
	At      int64 // periods are counted back from here; every event that arrived before is in the snapshot
	Streaks int64 // how long the judge remembers one
	Targets []Target
}

// Target is a definition that is still read: one in force for all time, and any other for the span of its final windows.
type Target struct {
	windows.Definition
	calendar.Span
}

// Draft is a prune that is not committed yet. After any error a new one must be opened.
type Draft struct {
	store  *history.Store
	writer *runs.Writer

	snap  history.Snapshot
	prune history.Prune
	times windows.Dropped // of this prune's events alone
}

// Open finishes any prune that was left half done, and shuts out those that are under way.
func Open(ctx context.Context, store *history.Store) (*Draft, error) {
	for {
		w, err := runs.OpenWriter(ctx, store, []string{event.PruneLedger})
		if err != nil {
			return nil, err
		}
		if w.Positions()[event.PruneLedger].Seq%2 == 0 {
			return &Draft{store: store, writer: w}, nil
		}
		if err := Finish(ctx, store); err != nil {
			return nil, err
		}
	}
}

// Write drafts the prune of a snapshot that was taken after Open. It counts the events that would go, by type.
func (d *Draft) Write(ctx context.Context, snap history.Snapshot, t Terms) (counts map[string]int64, err error) {
	last, err := d.store.LastPrune(ctx, snap)
	if err != nil {
		return nil, err
	}
	d.snap, d.prune = snap, history.Prune{
		Run: d.writer.Run(event.PruneLedger), Seq: d.writer.Positions()[event.PruneLedger].Seq + 1, Positions: snap.Positions,
		At: t.At, Keep: t.Keep, Streaks: t.Streaks, Rounds: longestRounds(t.Targets), Dropped: windows.Dropped{},
	}
	if err := verdicts.Spare(ctx, d.store, snap, &d.prune, last.Seq); err != nil {
		return nil, err
	}
	if counts, err = d.count(ctx); err != nil || len(counts) == 0 {
		return counts, err
	}
	if err := d.rollUp(ctx, t.Targets); err != nil {
		return nil, err
	}
	maps.Copy(d.prune.Dropped, last.Dropped)
	for name, times := range d.times {
		d.prune.Dropped[name] = times.With(last.Dropped[name])
	}
	text, _ := json.Marshal(d.prune) // cannot fail: numbers and text only
	return counts, history.InsertRows(ctx, d.store, "prune_rows", "run, seq, prune", []history.Prune{d.prune}, func(pr *history.Prune) []any {
		return []any{pr.Run, pr.Seq, string(text)}
	})
}

// Commit drops the events of a draft that has any. It returns runs.ErrSuperseded if the ledger has been sealed since Open.
func (d *Draft) Commit(ctx context.Context) error {
	return d.writer.Commit(ctx, event.Positions{event.PruneLedger: {Seq: d.prune.Seq}})
}

func (d *Draft) count(ctx context.Context) (map[string]int64, error) {
	p := sqltext.Params{}
	sql := fmt.Sprintf("SELECT type, toInt64(count()), min(%[1]s), max(%[1]s) + 1 FROM event_rows WHERE %s GROUP BY type", windows.TimeSQL, d.prune.Drops(p, d.snap))
	var (
		name  string
		count int64
		times calendar.Span
	)
	counts := map[string]int64{}
	d.times = windows.Dropped{}
	return counts, d.store.Each(ctx, "count old events", p, sql, []any{&name, &count, &times.Start, &times.End}, func() error {
		counts[name], d.times[name] = count, times
		return nil
	})
}

// Finish deletes the rows of a prune that is committed, if there is one.
func Finish(ctx context.Context, store *history.Store) error {
	snap, err := store.Snapshot(ctx)
	if err != nil || snap.Deleting() == nil {
		return err
	}
	if err := wait.Sleep(ctx, history.SnapshotLife); err != nil {
		return err
	}
	if err := deleteRows(ctx, store, snap); err != nil {
		return err
	}
	w, err := runs.OpenWriter(ctx, store, []string{event.PruneLedger})
	if err != nil || w.Positions()[event.PruneLedger].Seq != snap.Prunes() {
		return err
	}
	return w.Commit(ctx, event.Positions{event.PruneLedger: {Seq: snap.Prunes() + 1}})
}
