package verdicts

import (
	"context"
	"fmt"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/windows/sqltext"
)

// The corrector works out what an event should be worth from all the refunds and namesakes that history has. So a prune
// must leave it all of them for each event that stays, and must not let a refund whose event goes pass to a later namesake.

// Spare lists, under a prune's entry, the overdue events that stay, and the refunds that are spent. The prune before it had the entry last.
//
// An event stays while it is held. So do all events and refunds of a refunded name, while one of those events stays.
func Spare(ctx context.Context, store *history.Store, snap history.Snapshot, pr *history.Prune, last uint64) error {
	const key, refunds = "toString(stream), entry_ms, entry_seq", "(" + refTypeOf + ", " + refOf + ")"
	p := sqltext.Params{}
	holds, overdue, run, seq := snap.Holds(p), pr.Overdue(p), p.Uint(pr.Run), p.Uint(pr.Seq)
	insert := "INSERT INTO spared_rows (run, seq, spent, stream, entry_ms, entry_seq) SELECT " + run + ", " + seq
	if err := store.ExecOnce(ctx, "spare held events", p, fmt.Sprintf("%s, false, %s FROM %s", insert, key, stillHeld(p, snap, overdue))); err != nil {
		return err
	}
	refund := sqltext.All(holds, isRefund)
	namesake := sqltext.All(holds, "verdict NOT IN ('invalid', 'duplicate')", "(type, id) IN (SELECT "+refunds+" FROM event_rows WHERE "+refund+")")
	stays := sqltext.Any("NOT ("+overdue+")", history.Spared("NOT spent AND seq = "+seq+" AND run = "+run))
	names := func(having string) string {
		return fmt.Sprintf("(SELECT toString(type), id FROM event_rows WHERE %s GROUP BY type, id HAVING %s)", namesake, having)
	}
	staying, going := names("max("+stays+")"), names("NOT max("+stays+")")
	return store.ExecOnce(ctx, "spare refunds and their events", p, fmt.Sprintf(
		"%[1]s, false, %[2]s FROM event_rows WHERE %[3]s UNION ALL SELECT %[4]s, %[5]s, true, %[2]s FROM event_rows WHERE %[6]s", insert, key,
		sqltext.All(overdue, sqltext.Any(sqltext.All(holds, "(type, id) IN "+staying), sqltext.All(refund, refunds+" IN "+staying))), run, seq,
		sqltext.All(refund, stays, sqltext.Any(refunds+" IN "+going, history.Spared(sqltext.All("spent", "seq = "+p.Uint(last), holds))))))
}

// spent is the condition that a row is a refund whose event has been dropped.
func spent(p sqltext.Params, snap history.Snapshot) string {
	if !snap.Pruned() {
		return "false"
	}
	return history.Spared(sqltext.All("spent", "seq + 1 >= "+p.Uint(snap.Prunes()), snap.Holds(p)))
}

// Spent reports whether a refund's event has been dropped since the refund arrived.
func Spent(ctx context.Context, store *history.Store, snap history.Snapshot, refund event.Key) (found bool, err error) {
	p := sqltext.Params{}
	sql := fmt.Sprintf("SELECT toBool(%s) FROM (SELECT %s AS stream, %s AS entry_ms, %s AS entry_seq)",
		spent(p, snap), p.Text(refund.Stream), p.Uint(refund.Entry.Millis), p.Uint(refund.Entry.Seq))
	err = store.Scan(ctx, "look for a refund's event", p, sql, &found)
	return found, err
}
