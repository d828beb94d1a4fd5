package history

import (
	"cmp"
	"context"
	"slices"

	"github.com/liverank/liverank/event"
)

// Cursor is a row of the table runs: one step of a run, and how far it has written its ledger. Package runs writes them.
type Cursor struct {
	Ledger       string
	Run, Ordinal uint64
	Opened       int64 // nanoseconds, by ClickHouse's clock
	Step         uint64
	Parent       uint64
	From         uint64 // the parent's last ledger entry
	Position     event.Position
}

// CursorColumns names what Cursor.Columns points at.
const CursorColumns = "ledger, run, ordinal, opened, step, parent, from_seq, seq, tag, clock, entry_ms, entry_seq"

// Columns is for reading or writing the row.
func (c *Cursor) Columns() []any {
	at := &c.Position
	return []any{&c.Ledger, &c.Run, &c.Ordinal, &c.Opened, &c.Step, &c.Parent, &c.From, &at.Seq, &at.Tag, &at.Clock, &at.Entry.Millis, &at.Entry.Seq}
}

// Compare orders a ledger's runs, and the steps of each, from the earliest. Its writers and its readers must agree on this order.
func (c *Cursor) Compare(other *Cursor) int {
	return cmp.Or(cmp.Compare(c.Ordinal, other.Ordinal), cmp.Compare(c.Opened, other.Opened), cmp.Compare(c.Run, other.Run), cmp.Compare(c.Step, other.Step))
}

// cursors reads the steps of the runs that have started, newest first, and more rows like them.
// Every read of history begins here, and ClickHouse takes far longer to plan a sort or a join than Go takes to do it.
func (s *Store) cursors(ctx context.Context, more string) ([]Cursor, error) {
	rows, err := List(ctx, s, "read a snapshot of history", nil, "SELECT "+CursorColumns+" FROM runs WHERE step > 0"+more, (*Cursor).Columns)
	slices.SortFunc(rows, func(a, b Cursor) int { return b.Compare(&a) })
	return rows, err
}
