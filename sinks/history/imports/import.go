// Package imports adds the rows of a file to history: all those that it lacks, or none.
//
// The rows are staged in scratch tables (import.go), compared there with history (compare.go), and the new ones
// are committed as one entry of the import ledger (commit.go).
package imports

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/sinks/history/columns"
	"github.com/liverank/liverank/windows/sqltext"
)

// ScratchPrefix begins the names of the tables in which imports stage their rows.
const ScratchPrefix = "import_scratch_"

const (
	// An import's tables are taken for those of a killed one once they are this old.
	scratchLifetime = 24 * time.Hour
	scratchBatch    = 32 << 20 // bytes, as Add estimates them

	// carriedColumns are those that go from a file to history unchanged.
	carriedColumns = "ts, type, user, room, id, combo, trace_id, value, attr_names, attr_values, date_names, date_values"
)

// Import gathers a file's rows in tables of its own, which nobody else reads, so that ClickHouse can compare them
// with history whatever their number. It is for one goroutine, and must be closed.
type Import struct {
	store *history.Store
	name  string // begins the names of its tables
	// Its tables: the file's rows, the identities that come more than once there and in history, and the rows with their statuses.
	read, shared, compared string
	rows                   int64
	blanks                 map[string]int64

	filling, sending *batch
	block            columns.Content
	sent             chan error // holds the outcome of sending, once there is one
}

// Begin makes the tables of one import, and drops those that killed imports left.
func Begin(ctx context.Context, store *history.Store) (*Import, error) {
	if err := dropScratch(ctx, store, ScratchPrefix, scratchName(time.Now().Add(-scratchLifetime))); err != nil {
		return nil, err
	}
	tables, err := store.Engines(ctx)
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("%s_%016x", scratchName(time.Now()), rand.Uint64())
	im := &Import{
		store: store, name: name, read: name + "_read", shared: name + "_shared", compared: name + "_compared",
		filling: &batch{}, sending: &batch{}, sent: make(chan error, 1),
	}
	im.sent <- nil
	for table, layout := range map[string]string{
		im.read:     "seq, " + carriedColumns,
		im.shared:   "toUInt32(0) AS short, seq AS line, seq AS in_file",
		im.compared: "seq, entry_seq, toLowCardinality('') AS status, " + carriedColumns,
	} {
		// The tables are read whole and soon dropped, so merging their parts would be wasted.
		err := store.Exec(ctx, "make a table for the import", nil, fmt.Sprintf(`
			CREATE TABLE %s %s ORDER BY tuple()
			SETTINGS max_bytes_to_merge_at_max_space_in_pool = 0, parts_to_delay_insert = 100000, parts_to_throw_insert = 100000
			EMPTY AS SELECT %s FROM event_rows`, table, tables.Plain, layout))
		if err != nil {
			im.Close(ctx)
			return nil, err
		}
	}
	return im, nil
}

// scratchName sorts by time.
func scratchName(at time.Time) string { return ScratchPrefix + at.UTC().Format("20060102_150405") }

// dropScratch drops the tables whose names are from first up to end.
func dropScratch(ctx context.Context, store *history.Store, first, end string) error {
	var names []string
	var name string
	err := store.Each(ctx, "list the tables of imports", nil, "SHOW TABLES LIKE '"+ScratchPrefix+"%'", []any{&name}, func() error {
		if first <= name && name < end {
			names = append(names, name)
		}
		return nil
	})
	for _, name := range names {
		if p := (sqltext.Params{}); err == nil {
			err = store.Exec(ctx, "drop the table of an import", p, "DROP TABLE IF EXISTS "+p.Identifier(name)+" SYNC")
		}
	}
	return err
}

// Close drops the import's tables, even if the context has ended. Should that fail, a later import drops them.
func (im *Import) Close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	<-im.sent
	_ = dropScratch(ctx, im.store, im.name, im.name+"~")
}

// batch is the rows that wait for one insert.
type batch struct {
	events []event.Event
	lines  []uint64
	attrs  []event.Field // of all the events
	bytes  int
}

// Add takes a valid event from a line of the file. It keeps e's strings, but not e or its Attrs.
func (im *Import) Add(ctx context.Context, line int, e *event.Event) error {
	const rowOverhead, attrOverhead = 256, 32
	im.rows++
	b := im.filling
	b.events, b.lines, b.attrs = append(b.events, *e), append(b.lines, uint64(line)), append(b.attrs, e.Attrs...)
	b.events[len(b.events)-1].Attrs = b.attrs[len(b.attrs)-len(e.Attrs):]
	b.bytes += rowOverhead + len(e.Type) + len(e.User) + len(e.Room) + len(e.ID) + len(e.Combo) + len(e.TraceID)
	for _, attr := range e.Attrs {
		b.bytes += attrOverhead + len(attr.Name) + len(attr.Value)
	}
	if b.bytes < scratchBatch {
		return nil
	}
	return im.send(ctx)
}

// send inserts the buffered rows in the background, once the previous ones are in.
func (im *Import) send(ctx context.Context) error {
	if err := <-im.sent; err != nil {
		im.sent <- err
		return err
	}
	full, sent := im.filling, im.sending
	im.sending, im.filling = full, &batch{events: sent.events[:0], lines: sent.lines[:0], attrs: sent.attrs[:0]}
	go func() {
		_, err := columns.Insert(ctx, im.store, im.read, &im.block, func(add func(columns.Row)) error {
			for i, line := range full.lines {
				add(columns.Row{Event: &full.events[i], Seq: line})
			}
			return nil
		})
		im.sent <- err
	}()
	return nil
}

// flush returns once every row is in.
func (im *Import) flush(ctx context.Context) error {
	if err := im.send(ctx); err != nil {
		return err
	}
	err := <-im.sent
	im.sent <- err
	return err
}
