package verdicts

import (
	"context"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/windows"
	"github.com/liverank/liverank/windows/sqltext"
)

// AtStake yields the events that a ban's terms could change: those from its since on that count or are held, and the banned ones
// before it, as far back as Changes.Reach. It leaves out those of the expendable types that stay banned whatever happens.
// The event is reused between calls.
func AtStake(ctx context.Context, store *history.Store, snap history.Snapshot, ban event.BanDetail, reach int64, expendable []string, yield func(*Event) error) error {
	p := sqltext.Params{}
	under := sqltext.All(bannedSQL(p, ban.Field, ban.Value), "type != 'refund'", "arrived >= "+p.Time(reach))
	// Only a ban's corrections and a ban's own verdict make an event banned, so the past before since is read only for those.
	reached := sqltext.Any("ts >= "+p.Time(ban.Since), "verdict = 'banned'", "entry_ms IN (SELECT entry_ms FROM correction_rows WHERE verdict = 'banned' AND "+under+")")
	return eachEvent(ctx, store, p, withOutcomes(p, snap, under, sqltext.All(changeableSQL(p, expendable), reached))+
		" WHERE if(ts >= "+p.Time(ban.Since)+", verdict_now IN ('counted', 'held'), verdict_now = 'banned')", yield)
}

// AnyWith reports whether some event has a value in a field.
func AnyWith(ctx context.Context, store *history.Store, snap history.Snapshot, field, value string) (found bool, err error) {
	p := sqltext.Params{}
	sql := "SELECT true FROM event_rows WHERE " + sqltext.All(snap.Holds(p), windows.FieldSQL(p, field)+" = "+p.Text(value)) + " LIMIT 1"
	err = store.Scan(ctx, "look for a value", p, sql, &found)
	return found, err
}
