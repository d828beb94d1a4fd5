// Package standings keeps the standings of final windows, each as a series of revisions that never change.
//
// The Finalizer alone makes revisions, and readers see one only once it can no longer be undone. Start reading there.
// A first revision stores a whole ranking, and a later one only the members who changed: changes.go finds those, and ranked.go reads them.
package standings

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/sinks/history/runs"
	"github.com/liverank/liverank/windows"
	"github.com/liverank/liverank/windows/sqltext"
)

const revisionsLedger = "revisions"

// Finalizer is the one writer of revisions. Goroutines may share it, each with windows of its own.
// After any error a new one must be opened.
//
// A commit has three steps, so that readers see only what can no longer be undone:
//
//  1. Its standings are written as a batch, and offered in revision_rows.
//  2. The finalizer's run commits a position whose Seq is the commit's number and whose Tag is the batch.
//  3. The offer is copied to committed_revisions. If the finalizer dies before that, the next one does it.
type Finalizer struct {
	store *history.Store

	mu      sync.Mutex
	writer  *runs.Writer
	last    uint64 // the number of the latest commit
	failure error  // of a commit, which only the next finalizer can finish
}

// OpenFinalizer shuts out every earlier finalizer. From then on, only this one adds revisions.
func OpenFinalizer(ctx context.Context, store *history.Store) (*Finalizer, error) {
	w, err := runs.OpenDecision(ctx, store, revisionsLedger)
	if err != nil {
		return nil, err
	}
	f := &Finalizer{store: store, writer: w}
	if err := store.Scan(ctx, "find the latest revision", nil, "SELECT max(commit_number) FROM committed_revisions", &f.last); err != nil {
		return nil, err
	}
	if decided := w.Positions()[revisionsLedger]; decided.Seq > f.last {
		if err := f.publish(ctx, decided); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// Finalize works out the standings of some windows of one definition, oldest first, and commits them all at once.
// It returns runs.ErrSuperseded if a later finalizer has been opened, or if one of these revisions has been made already.
func (f *Finalizer) Finalize(ctx context.Context, snap history.Snapshot, d windows.Definition, pending []Pending) error {
	if err := requireNew(ctx, f.store, d, pending); err != nil {
		return err
	}
	pending = slices.Clone(pending)
	changes, err := findChanges(ctx, f.store, snap, d, pending)
	if err != nil {
		return err
	}
	var batch uint64
	err = history.Retry(ctx, func() error {
		batch = newBatch() // a refused insert may leave part of its batch behind, so each try has its own
		if err := changes.insert(ctx, batch); err != nil {
			return err
		}
		return insertBases(ctx, f.store, snap, d, pending, batch)
	})
	if err == nil {
		err = f.store.CheckSnapshot(ctx, snap)
	}
	if errors.Is(err, history.ErrRewritten) || errors.Is(err, history.ErrRewriting) {
		return errors.Join(err, discard(ctx, f.store, batch))
	}
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.failure == nil {
		f.failure = f.commit(ctx, snap, d, pending, event.Position{Seq: f.last + 1, Tag: batch})
	}
	return f.failure
}

// newBatch has the time in its upper half, by which Sweep tells a batch that may yet be committed.
func newBatch() uint64 {
	return uint64(time.Now().Unix())<<32 | uint64(rand.Uint32())
}

func (f *Finalizer) commit(ctx context.Context, snap history.Snapshot, d windows.Definition, pending []Pending, next event.Position) error {
	if err := offerRevisions(ctx, f.store, snap, d, pending, next); err != nil {
		return err
	}
	if err := f.writer.Commit(ctx, event.Positions{revisionsLedger: next}); err != nil {
		return err
	}
	return f.publish(ctx, next)
}

func (f *Finalizer) publish(ctx context.Context, commit event.Position) error {
	p := sqltext.Params{}
	f.last = commit.Seq
	return f.store.Exec(ctx, "commit revisions", p, fmt.Sprintf(
		"INSERT INTO committed_revisions (%[1]s, made) SELECT %[1]s, made FROM revision_rows WHERE commit_number = %s AND batch = %s",
		offerColumns, p.Uint(commit.Seq), p.Uint(commit.Tag)))
}

func requireNew(ctx context.Context, store *history.Store, d windows.Definition, pending []Pending) error {
	var (
		rounds                []string
		starts, ends, numbers []int64
	)
	earliest := windows.Forever
	for _, r := range pending {
		id := r.instance().Identity()
		rounds, starts, ends, numbers = append(rounds, id.Round), append(starts, id.Start), append(ends, id.End), append(numbers, r.Number)
		earliest = min(earliest, r.Start)
	}
	p := sqltext.Params{}
	sql := fmt.Sprintf("SELECT true FROM committed_revisions WHERE %s AND start >= %s AND round IN %[3]s AND has(arrayZip(%[3]s, %s, %s, %s), (%s, revision)) LIMIT 1",
		seriesIs(p, d.Series()), p.Instant(earliest), p.Texts(rounds), p.Ints(starts), p.Ints(ends), p.Ints(numbers), identity)
	return store.Each(ctx, "look for revisions", p, sql, []any{new(bool)}, func() error {
		return fmt.Errorf("board %s's standings: %w", d.Board.Name, runs.ErrSuperseded)
	})
}
