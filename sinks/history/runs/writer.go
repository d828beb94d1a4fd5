package runs

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/sinks/history/columns"
)

// Writer adds rows to history for some ledgers. Nobody sees them until a Commit covers them. It is for one goroutine.
//
// After any error it is dead: every later call returns that error, and a new Writer must carry on from the
// positions that it finds.
type Writer struct {
	store *history.Store
	table string // of its runs
	runs  map[string]*history.Cursor
	err   error

	events      columns.Events
	corrections columns.Corrections
}

// OpenWriter opens a run for each ledger, which shuts out its earlier writers.
func OpenWriter(ctx context.Context, store *history.Store, ledgers []string) (*Writer, error) {
	return openWriter(ctx, store, ledgerRuns, ledgers)
}

// OpenDecision is OpenWriter for a ledger that has no rows, and whose position is what racing workers must agree on.
func OpenDecision(ctx context.Context, store *history.Store, ledger string) (*Writer, error) {
	return openWriter(ctx, store, decisionRuns, []string{ledger})
}

func openWriter(ctx context.Context, store *history.Store, table string, ledgers []string) (*Writer, error) {
	runs, err := openRuns(ctx, store, table, ledgers)
	if err != nil {
		return nil, err
	}
	return &Writer{store: store, table: table, runs: runs}, nil
}

// Positions is how far each of the writer's ledgers is committed.
func (w *Writer) Positions() event.Positions {
	positions := make(event.Positions, len(w.runs))
	for ledger, r := range w.runs {
		positions[ledger] = r.Position
	}
	return positions
}

// Run is the id that the rows of one of the writer's ledgers carry.
func (w *Writer) Run(ledger string) uint64 { return w.runs[ledger].Run }

// Source calls add for some events, each with the number of its ledger entry. It may be called again, and must
// then add the same. If the write fails, it may still be running.
type Source func(add func(seq uint64, e *event.Event)) error

// WriteEvents inserts events of the ledgers that their Stream names, and returns their number.
func (w *Writer) WriteEvents(ctx context.Context, source Source) (int, error) {
	return w.write(ctx, "event_rows", &w.events, "", source)
}

// WriteCorrections inserts whole entries of the corrections ledger, and returns the number of rows.
func (w *Writer) WriteCorrections(ctx context.Context, source Source) (int, error) {
	return w.write(ctx, "correction_rows", &w.corrections, event.CorrectionsLedger, source)
}

// write inserts rows of one ledger, or if that is "", of their own streams'.
func (w *Writer) write(ctx context.Context, table string, block columns.Block, ledger string, source Source) (rows int, _ error) {
	if w.err != nil {
		return 0, w.err
	}
	rows, w.err = columns.Insert(ctx, w.store, table, block, func(add func(columns.Row)) (err error) {
		var r *history.Cursor
		var place uint64 // orders the rows of one ledger entry
		failure := source(func(seq uint64, e *event.Event) {
			if err != nil {
				return
			}
			if r, err = w.runFor(r, cmp.Or(ledger, e.Stream), seq); err == nil {
				place++
				add(columns.Row{Event: e, Run: r.Run, Seq: seq, Place: place})
			}
		})
		return cmp.Or(failure, err)
	})
	return rows, w.err
}

// Action is an action with the number of its entry in the actions ledger.
type Action struct {
	Seq uint64
	*event.Action
}

// WriteActions inserts whole entries of the actions ledger.
func (w *Writer) WriteActions(ctx context.Context, actions []Action) error {
	var r *history.Cursor
	var rows [][]any
	for i := 0; w.err == nil && i < len(actions); i++ {
		a := actions[i]
		if r, w.err = w.runFor(r, event.ActionsLedger, a.Seq); w.err == nil {
			rows = append(rows, []any{r.Run, a.Seq, uint64(i + 1), a.Kind, a.Subject, time.UnixMilli(a.At), a.By, a.TraceID, string(a.Detail)})
		}
	}
	if w.err == nil {
		const names = "run, seq, place, kind, subject, at, actor, trace_id, detail"
		w.err = history.InsertRows(ctx, w.store, "action_rows", names, rows, func(row *[]any) []any { return *row })
	}
	return w.err
}

// runFor finds a ledger's run, which is nearly always that of the previous row.
// It refuses a row that a cursor already covers, as that would show before its commit.
func (w *Writer) runFor(previous *history.Cursor, ledger string, seq uint64) (*history.Cursor, error) {
	if previous == nil || previous.Ledger != ledger {
		previous = w.runs[ledger]
	}
	switch {
	case previous == nil:
		return nil, notOpened(ledger)
	case seq <= previous.Position.Seq:
		return nil, fmt.Errorf("entry %d of ledger %q is already in history", seq, ledger)
	}
	return previous, nil
}

func notOpened(ledger string) error {
	return fmt.Errorf("the writer was not opened for ledger %q", ledger)
}

// Commit makes the rows up to these positions part of history, all at once. Ledgers left out stay where they are.
// It fails with ErrSuperseded if any of the writer's ledgers has a later run.
func (w *Writer) Commit(ctx context.Context, positions event.Positions) error {
	if w.err == nil {
		w.err = w.moveCursors(ctx, positions)
	}
	return w.err
}

func (w *Writer) moveCursors(ctx context.Context, positions event.Positions) error {
	var moved []history.Cursor
	for ledger, position := range positions {
		switch r := w.runs[ledger]; {
		case r == nil:
			return notOpened(ledger)
		case position.Seq < r.Position.Seq:
			return fmt.Errorf("ledger %q cannot go back from entry %d to %d", ledger, r.Position.Seq, position.Seq)
		case position != r.Position:
			next := *r
			next.Step, next.Position = r.Step+1, position
			moved = append(moved, next)
		}
	}
	if err := history.InsertRows(ctx, w.store, w.table, history.CursorColumns, moved, (*history.Cursor).Columns); err != nil {
		return err
	}
	var ledgers []string
	var ids []uint64
	least := uint64(math.MaxInt64)
	for ledger, r := range w.runs {
		ledgers, ids, least = append(ledgers, ledger), append(ids, r.Run), min(least, r.Ordinal)
	}
	if _, err := confirmRuns(ctx, w.store, w.table, ledgers, ids, least); err != nil {
		return err
	}
	for _, next := range moved {
		*w.runs[next.Ledger] = next
	}
	return nil
}
