package history

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/windows"
	"github.com/liverank/liverank/windows/sqltext"
)

// A prune is two entries of event.PruneLedger. The first, an odd one, puts roll-ups in the place of some old rows, at once for all
// tables. The second says that those rows have been deleted, so that queries need no longer leave them out.

// SnapshotLife is how long a prune or an erasure leaves its rows to the snapshots that were taken before it.
const SnapshotLife = 2 * time.Second

// ErrRewritten says that what was read as of a snapshot may lack rows, or have a member under two names. It must be read again, as of a new one.
var ErrRewritten = errors.New("history was pruned or erased from while it was being read")

// Prune is the rows that one prune drops.
type Prune struct {
	Run       uint64          `json:"run"`
	Seq       uint64          `json:"seq"`
	Positions event.Positions `json:"positions"` // it drops nothing after these
	At        int64           `json:"at"`
	Keep      event.Keep      `json:"keep"`
	// Rounds says, by field, how long an event that has it stays at least. Streaks says so of those that have a combo.
	Rounds  map[string]int64 `json:"rounds,omitempty"`
	Streaks int64            `json:"streaks"`
	// Replaced names the rules whose running totals it has made afresh.
	Replaced []string `json:"replaced,omitempty"`
	// Dropped includes all that earlier prunes dropped.
	Dropped windows.Dropped `json:"dropped"`
}

// Overdue is the condition that a row of an event, or of its correction, has been kept for long enough. Adjustments and hidings never have.
func (pr *Prune) Overdue(p sqltext.Params) string {
	before := func(period int64) int64 { return min(period, 1) * (pr.At - period) }
	types := slices.Sorted(maps.Keys(pr.Keep.ByType))
	edges, edge := make([]int64, len(types)), p.Int(before(pr.Keep.Otherwise))
	for i, name := range types {
		edges[i] = before(pr.Keep.ByType[name])
	}
	if len(types) > 0 {
		edge = fmt.Sprintf("transform(toString(type), %s, %s, %s)", p.Texts(types), p.Ints(edges), edge)
	}
	conditions := []string{
		"arrived < " + p.Time(before(pr.Keep.Shortest())), "toUnixTimestamp64Milli(arrived) < " + edge,
		"stream != " + p.Text(event.ActionsLedger), "combo = '' OR arrived < " + p.Time(pr.At-pr.Streaks),
	}
	for _, field := range slices.Sorted(maps.Keys(pr.Rounds)) {
		conditions = append(conditions, "NOT has(attr_names, "+p.Text(field)+") OR arrived < "+p.Time(pr.At-pr.Rounds[field]))
	}
	return sqltext.All(conditions...)
}

// Drops is the condition that the prune drops a row of event_rows, correction_rows or a copy of them. The snapshot has reached its positions.
func (pr *Prune) Drops(p sqltext.Params, snap Snapshot) string {
	return sqltext.All(pr.Overdue(p), snap.UpTo(pr.Positions).Holds(p),
		"NOT ("+Spared(fmt.Sprintf("NOT spent AND seq = %s AND run = %s", p.Uint(pr.Seq), p.Uint(pr.Run)))+")")
}

// Replaces is the condition that the prune has replaced a row of rollup_rows.
func (pr *Prune) Replaces(p sqltext.Params) string {
	return sqltext.All("running", "rules IN "+p.Texts(pr.Replaced), "seq < "+p.Uint(pr.Seq))
}

// Spared is the condition that a row's event is among those of spared_rows that meet a condition.
func Spared(condition string) string {
	return "(toString(stream), entry_ms, entry_seq) IN (SELECT toString(stream), entry_ms, entry_seq FROM spared_rows WHERE " + condition + ")"
}

// Prunes is the number of the snapshot's last entry of event.PruneLedger.
func (s Snapshot) Prunes() uint64 { return s.prunes }

// Deleting returns the prune whose rows may still be in the tables, or nil.
func (s Snapshot) Deleting() *Prune { return s.deleting }

// Kept is the condition that no prune in the snapshot has dropped a row of event_rows, correction_rows or a copy of them.
func (s Snapshot) Kept(p sqltext.Params) string {
	if s.deleting == nil {
		return "true"
	}
	return "NOT (" + s.deleting.Drops(p, s) + ")"
}

// Rows is all that boards are worked out from, as of the snapshot.
func (s Snapshot) Rows(p sqltext.Params) windows.Rows {
	rows := windows.Rows{Events: "event_rows", Corrections: "correction_rows", Where: s.Holds(p)}
	if s.Pruned() {
		rows.Rollups = "rollup_rows"
	}
	if s.deleting != nil {
		kept := s.Kept(p)
		rows.Events, rows.Corrections = "(SELECT * FROM event_rows WHERE "+kept+")", "(SELECT * FROM correction_rows WHERE "+kept+")"
		rows.Rollups = "(SELECT * FROM rollup_rows WHERE NOT (" + s.deleting.Replaces(p) + "))"
	}
	return rows
}

// Pruned reports whether the snapshot may have roll-ups in the place of some events.
func (s Snapshot) Pruned() bool { return s.prunes > 0 }

// RowsSince is Rows for those that come after some positions. Roll-ups come before any.
func (s Snapshot) RowsSince(p sqltext.Params, since event.Positions) windows.Rows {
	rows := s.Rows(p)
	if len(since) > 0 {
		rows.Rollups, rows.Where = "", s.HoldsSince(p, since)
	}
	return rows
}

// LastPrune returns the latest prune in a snapshot. It is the zero value if there has been none.
func (s *Store) LastPrune(ctx context.Context, snap Snapshot) (pr Prune, err error) {
	if snap.prunes == 0 {
		return pr, nil
	}
	p, text := sqltext.Params{}, ""
	if err := s.Scan(ctx, "read the last prune", p, "SELECT prune FROM prune_rows WHERE "+snap.Holds(p)+" ORDER BY seq DESC LIMIT 1", &text); err != nil {
		return pr, err
	}
	if err := json.Unmarshal([]byte(text), &pr); err != nil {
		return pr, fmt.Errorf("the record of the last prune is damaged: %w", err)
	}
	return pr, nil
}

// Dropped says which events history has dropped by now.
func (s *Store) Dropped(ctx context.Context) (windows.Dropped, error) {
	snap, err := s.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	pr, err := s.LastPrune(ctx, snap)
	return pr.Dropped, err
}

// CheckSnapshot returns ErrRewritten unless all that has been read as of a snapshot so far is whole. Within SnapshotLife it asks nothing.
func (s *Store) CheckSnapshot(ctx context.Context, snap Snapshot) error {
	if time.Since(snap.taken) < SnapshotLife {
		return nil
	}
	now, err := s.Snapshot(ctx)
	if err == nil && (now.PrunedSince(snap) || now.ErasedSince(snap)) {
		return ErrRewritten
	}
	return err
}

// PrunedSince reports whether s has a prune that an earlier snapshot lacks.
func (s Snapshot) PrunedSince(earlier Snapshot) bool { return earlier.LacksPrune(s.prunes) }

// LacksPrune reports whether event.PruneLedger, up to an entry, has a prune that the snapshot lacks.
func (s Snapshot) LacksPrune(seq uint64) bool { return (seq+1)/2 > (s.prunes+1)/2 }
