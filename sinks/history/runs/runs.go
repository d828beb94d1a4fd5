// Package runs writes to history, and decides which of the rows written are part of it.
//
// ClickHouse has no transactions, so a Writer's rows stay unseen until it commits a cursor that covers them, and a later
// Writer of the same ledger shuts it out.
//
// A run is one writer's turn at one ledger. It opens in two steps, each a single INSERT ... SELECT, so that a
// client which pauses has nothing stale to write:
//
//  0. It takes its place in the order (ordinal, opened, id). From then on every earlier run's commit fails.
//  1. It starts from the cursor of the latest run that has started, its parent.
//
// A commit writes its cursor and then looks for a later run. If it finds none, every later run's step 1 is still
// to come and will see that cursor: a commit that succeeded is never undone. History is the latest started run
// and its ancestors, each up to where its child began, so racing runs can leave neither a gap nor a repeat.
package runs

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/windows/sqltext"
)

// The tables of runs. A decision's ledger exists only as its position, which is final once a run has opened at it or committed it.
const (
	ledgerRuns   = "runs"
	decisionRuns = "decision_runs"
)

// ErrSuperseded means that another writer has taken over a ledger. The failed commit may or may not be in history.
var ErrSuperseded = fmt.Errorf("%w in history", redisx.ErrOvertaken)

// Seal shuts out every earlier writer of a ledger, and returns the position at which history stands.
func Seal(ctx context.Context, store *history.Store, ledger string) (event.Position, error) {
	const attempts = 5 // workers that start together race, and one wins each round
	for attempt := 1; ; attempt++ {
		runs, err := openRuns(ctx, store, ledgerRuns, []string{ledger})
		if err == nil {
			return runs[ledger].Position, nil
		}
		if !errors.Is(err, ErrSuperseded) || attempt == attempts {
			return event.Position{}, err
		}
	}
}

func openRuns(ctx context.Context, store *history.Store, table string, ledgers []string) (map[string]*history.Cursor, error) {
	if len(ledgers) == 0 {
		return nil, nil
	}
	ledgers = slices.Compact(slices.Sorted(slices.Values(ledgers)))
	ids := make([]uint64, len(ledgers))
	for i := range ids {
		ids[i] = 1 + rand.Uint64N(math.MaxUint64)
	}
	if err := enterRuns(ctx, store, table, ledgers, ids); err != nil {
		return nil, err
	}
	if err := startRuns(ctx, store, table, ledgers, ids); err != nil {
		return nil, err
	}
	return confirmRuns(ctx, store, table, ledgers, ids, 0)
}

func enterRuns(ctx context.Context, store *history.Store, table string, ledgers []string, ids []uint64) error {
	p := sqltext.Params{}
	return store.Exec(ctx, "open a run", p, fmt.Sprintf(`
		INSERT INTO `+table+` (ledger, run, ordinal, opened)
		SELECT ledger, %[2]s[indexOf(%[1]s, ledger)], max(ordinal) + 1, toUnixTimestamp64Nano(now64(9))
		FROM (SELECT ledger, ordinal FROM `+table+` WHERE ledger IN %[1]s UNION ALL SELECT arrayJoin(%[1]s), toUInt64(0))
		GROUP BY ledger`, p.Texts(ledgers), p.Uints(ids)))
}

func startRuns(ctx context.Context, store *history.Store, table string, ledgers []string, ids []uint64) error {
	p := sqltext.Params{}
	return store.Exec(ctx, "start a run", p, fmt.Sprintf(`
		INSERT INTO `+table+` (`+history.CursorColumns+`)
		SELECT ledger, own.1, own.2, own.3, 1, latest.3, latest.5, latest.5, latest.6, latest.7, latest.8, latest.9
		FROM (
			SELECT ledger, maxIf((run, ordinal, opened), run IN %s) AS own,
				maxIf((ordinal, opened, run, step, seq, tag, clock, entry_ms, entry_seq), step > 0) AS latest
			FROM `+table+` WHERE ledger IN %s GROUP BY ledger
		)
		WHERE own.1 != 0`, p.Uints(ids), p.Texts(ledgers)))
}

// confirmRuns reads the latest run of each ledger, and fails unless they are the ones with these ids. None of those has an ordinal below least.
func confirmRuns(ctx context.Context, store *history.Store, table string, ledgers []string, ids []uint64, least uint64) (map[string]*history.Cursor, error) {
	latest := map[string]*history.Cursor{}
	var row history.Cursor
	// Every commit comes here, and ClickHouse takes as long to plan a sort as to read these few rows.
	p := sqltext.Params{}
	sql := "SELECT " + history.CursorColumns + " FROM " + table + " WHERE ordinal >= " + p.Int(int64(least))
	err := store.Each(ctx, "confirm a run", p, sql, row.Columns(), func() error {
		if known := latest[row.Ledger]; slices.Contains(ledgers, row.Ledger) && (known == nil || row.Compare(known) > 0) {
			latest[row.Ledger] = new(row)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i, ledger := range ledgers {
		if r := latest[ledger]; r == nil || r.Run != ids[i] {
			return nil, fmt.Errorf("ledger %q: %w", ledger, ErrSuperseded)
		}
	}
	return latest, nil
}
