package history

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/windows/sqltext"
)

// Snapshot is history as it stood at one moment. It stays valid until the next prune: see CheckSnapshot. The zero value is empty.
type Snapshot struct {
	Positions event.Positions
	segments  []segment
	indexed   map[indexRun]uint64 // the last entry that each index has of each run

	taken    time.Time
	prunes   uint64 // Positions leaves out event.PruneLedger, as no stage follows it
	deleting *Prune
	erasures uint64
}

// segment is the ledger entries that one run gives to history: those after from, up to and including last.
type segment struct {
	ledger          string
	run, from, last uint64
}

type indexRun struct {
	index string
	run   uint64
}

// SnapshotNow is Snapshot that never waits, for a caller who sums no rows by the names in them.
func (s *Store) SnapshotNow(ctx context.Context) (Snapshot, error) {
	snap := Snapshot{Positions: event.Positions{}, indexed: map[indexRun]uint64{}, taken: time.Now()}
	rows, err := s.cursors(ctx, " UNION ALL SELECT toString(name), run, 0, 0, 0, 0, 0, seq, 0, 0, 0, 0 FROM index_cursors")
	if absent(err) { // a worker looks at history before it migrates it, when nothing is indexed yet
		rows, err = s.cursors(ctx, "")
	}
	if err != nil {
		return Snapshot{}, err
	}
	oldest := map[string]*Cursor{} // by ledger, the oldest run so far that is part of history
	for i := range rows {
		row := &rows[i]
		part := segment{row.Ledger, row.Run, row.From, row.Position.Seq}
		switch child := oldest[row.Ledger]; {
		case row.Step == 0: // a row of index_cursors, with the name of its index in Ledger
			key := indexRun{row.Ledger, row.Run}
			snap.indexed[key] = max(snap.indexed[key], row.Position.Seq)
			continue
		case child == nil:
			snap.Positions[row.Ledger] = row.Position
		case child.Parent == row.Run:
			part.last = child.From
		default: // it lost a race, or is an earlier step of the child
			continue
		}
		if oldest[row.Ledger] = row; part.last > part.from {
			snap.segments = append(snap.segments, part)
		}
	}
	snap.prunes, snap.erasures = snap.Positions[event.PruneLedger].Seq, snap.Positions[event.ErasuresLedger].Seq
	if delete(snap.Positions, event.PruneLedger); snap.prunes%2 == 0 {
		return snap, nil
	}
	last, err := s.LastPrune(ctx, snap)
	snap.deleting = &last
	return snap, err
}

// At takes the ledgers named in positions back to those positions, and leaves the others as they are.
func (s Snapshot) At(positions event.Positions) (Snapshot, error) {
	earlier := event.Positions{}
	maps.Copy(earlier, s.Positions)
	for ledger, wanted := range positions {
		reached := s.Positions[ledger]
		if wanted.Seq > reached.Seq {
			return Snapshot{}, fmt.Errorf("history has ledger %q up to entry %d, not yet %d", ledger, reached.Seq, wanted.Seq)
		}
		if wanted.Seq == reached.Seq && wanted.Tag != reached.Tag {
			return Snapshot{}, fmt.Errorf("history holds a different entry %d of ledger %q", wanted.Seq, ledger)
		}
		earlier[ledger] = wanted
	}
	return s.UpTo(earlier), nil
}

// UpTo is the part of the snapshot up to positions, of which only Seq counts. A ledger that they leave out is empty.
// No prune is undone.
func (s Snapshot) UpTo(positions event.Positions) Snapshot {
	earlier := s
	earlier.Positions, earlier.segments = positions, nil
	for _, part := range s.segments {
		if part.ledger != event.PruneLedger {
			part.last = min(part.last, positions[part.ledger].Seq)
		}
		if part.last > part.from {
			earlier.segments = append(earlier.segments, part)
		}
	}
	return earlier
}

// Empty reports whether the snapshot holds no ledger entry.
func (s Snapshot) Empty() bool { return len(s.segments) == 0 }

// HasRun reports whether a run has committed anything to the snapshot.
func (s Snapshot) HasRun(id uint64) bool {
	return slices.ContainsFunc(s.segments, func(part segment) bool { return part.run == id })
}

// HasEvents reports whether the snapshot holds any event, or once did.
func (s *Store) HasEvents(ctx context.Context, snap Snapshot) (found bool, err error) {
	if snap.Pruned() {
		return true, nil
	}
	p := sqltext.Params{}
	err = s.Scan(ctx, "look for events", p, "SELECT true FROM event_rows WHERE "+snap.Holds(p)+" LIMIT 1", &found)
	return found, err
}

// Holds is the condition that a row, of any table with the columns run and seq, is in the snapshot.
func (s Snapshot) Holds(p sqltext.Params) string {
	if s.Empty() {
		return "false"
	}
	runs, lasts := make([]uint64, len(s.segments)), make([]uint64, len(s.segments))
	for i, part := range s.segments {
		runs[i], lasts[i] = part.run, part.last
	}
	return fmt.Sprintf("seq <= transform(run, %s, %s, toUInt64(0))", p.Uints(runs), p.Uints(lasts))
}

// holdsAfter is Holds for only those rows of event_rows or correction_rows that come after the given entry
// of one ledger. It reaches the skip indexes.
func (s Snapshot) holdsAfter(p sqltext.Params, ledger string, seq uint64) string {
	// Ledgers number their entries at different rates, so a granule's least and greatest seq say little.
	// The index by_stretch knows which stretches of which runs it has.
	const stretchBits, maxStretches = 8, 100
	var tail Snapshot
	var stretches []uint64
	for _, part := range s.segments {
		if part.ledger != ledger || part.last <= seq {
			continue
		}
		tail.segments = append(tail.segments, part)
		for n := (max(part.from, seq) + 1) >> stretchBits; n <= part.last>>stretchBits && len(stretches) <= maxStretches; n++ {
			stretches = append(stretches, part.run^n)
		}
	}
	conditions := []string{tail.Holds(p), "seq > " + p.Uint(seq), "seq <= " + p.Uint(s.Positions[ledger].Seq)}
	if len(stretches) <= maxStretches {
		slices.Sort(stretches)
		conditions = append(conditions, fmt.Sprintf("bitXor(run, bitShiftRight(seq, %d)) IN %s", stretchBits, p.Uints(stretches)))
	}
	return sqltext.All(conditions...)
}

// HoldsSince is holds for only those rows of event_rows or correction_rows that come after the given positions,
// and are not of the ledgers in except.
func (s Snapshot) HoldsSince(p sqltext.Params, since event.Positions, except ...string) string {
	var tails []string
	for _, ledger := range slices.Sorted(maps.Keys(s.Positions)) {
		if ledger != event.ActionsLedger && !slices.Contains(except, ledger) && s.Positions[ledger].Seq > since[ledger].Seq {
			tails = append(tails, s.holdsAfter(p, ledger, since[ledger].Seq))
		}
	}
	return sqltext.Any(tails...)
}
