package imports

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/liverank/liverank/antispam"
	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/infra/wait"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/sinks/history/runs"
	"github.com/liverank/liverank/windows/sqltext"
)

// Commit adds the rows that history lacks, all at once, as one entry of the import ledger.
// If another import takes the ledger meanwhile, it lets that one finish and compares the rows anew.
func (im *Import) Commit(ctx context.Context) (*Result, error) {
	var earlier attempt
	for {
		began := time.Now()
		result, err := im.tryCommit(ctx, &earlier)
		if !errors.Is(err, runs.ErrSuperseded) {
			return result, err
		}
		earlier.patience = 2*max(earlier.patience, time.Since(began)) + rand.N(time.Second)
		if err := awaitRival(ctx, im.store, earlier.from, earlier.patience); err != nil {
			return nil, err
		}
	}
}

// attempt is what Commit keeps from one attempt to the next.
type attempt struct {
	run      uint64
	from     uint64 // the ledger entry that it started after
	result   *Result
	patience time.Duration
}

func (im *Import) tryCommit(ctx context.Context, last *attempt) (*Result, error) {
	w, err := runs.OpenWriter(ctx, im.store, []string{event.ImportLedger})
	if err != nil {
		return nil, err
	}
	snap, err := im.store.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	// A commit that was superseded may have got in all the same.
	if snap.HasRun(last.run) {
		return last.result, nil
	}
	last.run, last.from = w.Run(event.ImportLedger), w.Positions()[event.ImportLedger].Seq
	if last.result, err = im.compare(ctx, snap); err != nil || last.result.New == 0 {
		return last.result, err
	}
	// An empty commit finds a rival before any row is written in vain.
	if err := w.Commit(ctx, nil); err != nil {
		return nil, err
	}
	if err := im.insertPlain(ctx, last); err != nil {
		return nil, err
	}
	if last.result.frames > 0 {
		if err := im.insertFrames(ctx, last, snap); err != nil {
			return nil, err
		}
	}
	next := event.Position{Seq: last.from + 1, Tag: rand.Uint64(), Clock: time.Now().UnixMilli()}
	last.result.Entry = next.Seq
	return last.result, w.Commit(ctx, event.Positions{event.ImportLedger: next})
}

// awaitRival waits for the import ledger to pass an entry, but not for ever: the rival may be dead, or have nothing to add.
func awaitRival(ctx context.Context, store *history.Store, seq uint64, patience time.Duration) error {
	deadline := time.Now().Add(patience)
	return wait.Every(ctx, 200*time.Millisecond, func() (bool, error) {
		if !time.Now().Before(deadline) {
			return true, nil
		}
		snap, err := store.Snapshot(ctx)
		return snap.Positions[event.ImportLedger].Seq > seq, err
	})
}

// insertJudged writes the rows of source, with expressions for their verdict, rule, reason, worth, opens and streak_height.
// Source ends in a condition. The archiver's inserts can interrupt this one between any two parts, so each
// further try leaves out the rows that are in already.
func (im *Import) insertJudged(ctx context.Context, p sqltext.Params, a *attempt, judgement, source string) error {
	run, missing := p.Uint(a.run), ""
	insert := fmt.Sprintf(`
		INSERT INTO event_rows (run, seq, stream, entry_ms, entry_seq, arrived, %[1]s, verdict, rule, reason, worth, opens, streak_height)
		SELECT %[2]s, %[3]s, %[4]s, toUnixTimestamp64Milli(ts), entry_seq, ts, %[1]s, %[5]s FROM %[6]s `,
		carriedColumns, run, p.Uint(a.from+1), p.Text(event.ImportLedger), judgement, source)
	return history.Retry(ctx, func() error {
		err := im.store.ExecOnce(ctx, "add the file's rows to history", p, insert+missing+boundedMemory)
		missing = "AND (ts, entry_seq) NOT IN (SELECT ts, entry_seq FROM event_rows WHERE run = " + run + ") "
		return err
	})
}

func (im *Import) insertPlain(ctx context.Context, a *attempt) error {
	return im.insertJudged(ctx, sqltext.Params{}, a, "'counted', '', '', value, true, 0", im.compared+" WHERE status = 'new' AND combo = ''")
}

// insertFrames gives each frame its rise. The frames of its streak that history holds come first even if they are
// later, because they were given their worth without it.
func (im *Import) insertFrames(ctx context.Context, a *attempt, snap history.Snapshot) error {
	p := sqltext.Params{}
	const streak = "type, user, room, combo"
	newFrames := im.compared + " WHERE status = 'new' AND combo != ''"
	source := fmt.Sprintf(`(
		SELECT *, max(value) OVER (PARTITION BY %[1]s, stretch ORDER BY in_file, ts, value, entry_seq ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS height
		FROM (
			SELECT *, sum(after_idle) OVER (PARTITION BY %[1]s ORDER BY ts) AS stretch
			FROM (
				SELECT *, dateDiff('millisecond', lagInFrame(ts) OVER (PARTITION BY %[1]s ORDER BY ts), ts) >= %[5]s AS after_idle
				FROM (
					SELECT 1 AS in_file, entry_seq, %[2]s FROM %[3]s
					UNION ALL
					SELECT 0, entry_seq, %[2]s FROM event_rows
					WHERE %[4]s AND combo != '' AND verdict != 'invalid' AND rule != %[6]s AND type IN (SELECT type FROM %[3]s)
						AND toUInt32(sipHash64(%[1]s)) IN (SELECT toUInt32(sipHash64(%[1]s)) FROM %[3]s)
				)
			)
		)
	) WHERE in_file = 1`, streak, carriedColumns, newFrames, snap.Holds(p), p.Int(antispam.StreakIdle), p.Text(event.RuleID))
	judgement := fmt.Sprintf(`if(value > height, 'counted', 'duplicate'), if(value > height, '', %s),
		if(value > height, '', concat(%s, toString(height))), greatest(value - height, 0), value > 0 AND height = 0, if(value > height, 0, height)`,
		p.Text(event.RuleStreak), p.Text(antispam.NoRiseReason))
	return im.insertJudged(ctx, p, a, judgement, source)
}
