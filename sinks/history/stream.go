package history

import (
	"cmp"
	"context"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/liverank/liverank/event"
)

// EventSource calls add for some events of input streams, each with its ledger entry's number. It may be called again.
type EventSource func(add func(seq uint64, e *event.Event)) error

// SendEvents is AddEvent for each event and then Flush, but holds only one block of rows at a time.
// If it fails, source may still be running.
func (w *Writer) SendEvents(ctx context.Context, source EventSource) error {
	if w.err != nil {
		return w.err
	}
	columns := w.block.columns()
	w.err = w.store.send(ctx, "event_rows", columnNames(columns), func(batch driver.Batch) (err error) {
		resetColumns(columns)
		sendBlock := func() {
			err = appendBlock(ctx, batch, columns, 0, w.block.run.rows())
			resetColumns(columns)
		}
		var r *run
		failure := source(func(seq uint64, e *event.Event) {
			if err == nil {
				r, err = w.runFor(r, e.Stream, seq)
			}
			if err != nil {
				return
			}
			if w.block.run.rows() == blockRows {
				sendBlock()
			}
			w.block.add(r.id, seq, e)
		})
		if err == nil {
			sendBlock()
		}
		return cmp.Or(failure, err)
	})
	return w.err
}
