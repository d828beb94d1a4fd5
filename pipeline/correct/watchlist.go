package correct

import (
	"context"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/liverank/liverank/antispam"
	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/pipeline/actions"
	"github.com/liverank/liverank/pipeline/ledger"
	"github.com/liverank/liverank/sinks/history"
)

// watchlist is what makes a new event a concern: the bans in force, and the names that refunds refer to.
type watchlist struct {
	read event.Positions // how far history has been read into it

	bans     *antispam.Bans
	bannedAt map[string]uint64 // by subject, the ban's number in the actions ledger

	// Names are kept as hashes. A collision costs one needless pass.
	refunded map[uint64]struct{}
	seed     maphash.Seed
}

func newWatchlist() *watchlist {
	return &watchlist{bans: antispam.NewBans(), bannedAt: map[string]uint64{}, refunded: map[uint64]struct{}{}, seed: maphash.MakeSeed()}
}

var moderationKinds = []string{event.BanAction, event.LiftAction, event.ReviewAction}

// learn reads the bans and refunds up to snap, and returns what they and the reviews after done concern.
func (w *watchlist) learn(ctx context.Context, store *history.Store, snap history.Snapshot, done event.Positions) (history.Concerns, error) {
	c := history.Concerns{Done: done, Changed: map[string][]string{}}
	if after := w.read[event.ActionsLedger].Seq; snap.Positions[event.ActionsLedger].Seq > after {
		err := store.ActionsSince(ctx, snap, moderationKinds, after, func(seq uint64, a *event.Action) error {
			return w.obey(seq, a, seq > done[event.ActionsLedger].Seq, &c)
		})
		if err != nil {
			return c, err
		}
	}
	// A session's first pass reads every refund, and cannot tell the old from the new.
	first, known := w.read == nil, len(w.refunded)
	err := store.Refunded(ctx, snap, w.read, func(name event.Name) {
		w.refunded[maphash.Comparable(w.seed, name)], c.NewRefunds = struct{}{}, true
	})
	c.OldRefunds = known > 0 || first && c.NewRefunds && len(done) > 0
	c.Banned, w.read = w.bans.Values(), maps.Clone(snap.Positions)
	return c, err
}

func (w *watchlist) obey(seq uint64, a *event.Action, fresh bool, c *history.Concerns) error {
	if a.Kind == event.ReviewAction {
		c.Reviews = c.Reviews || fresh
		return nil
	}
	detail, err := actions.Detail[event.BanDetail](a)
	if err != nil {
		return err
	}
	w.bans.Obey(a.Kind, a.At, detail)
	if a.Kind == event.LiftAction {
		delete(w.bannedAt, a.Subject)
	} else if w.bannedAt[a.Subject] == 0 {
		w.bannedAt[a.Subject] = seq
	}
	if fresh {
		c.Changed[detail.Field] = append(c.Changed[detail.Field], detail.Value)
	}
	return nil
}

// taking lists the bans that take an event back.
func (w *watchlist) taking(e *event.Event) (bans []ban) {
	for b := range w.bans.Taking(e) {
		subject := actions.BanSubject(b.Field, b.Value)
		bans = append(bans, ban{subject: subject, reason: b.Explain(), seq: w.bannedAt[subject]})
	}
	return bans
}

func (w *watchlist) isRefunded(e *event.Event) bool {
	if e.ID == "" || len(w.refunded) == 0 {
		return false
	}
	_, found := w.refunded[maphash.Comparable(w.seed, e.Name())]
	return found
}

// screen returns errConcerned if the entry may call for a correction. It adds the entry's held events to held.
func (w *watchlist) screen(entry *ledger.Entry, held *history.Backlog) error {
	if entry.Ledger == event.ActionsLedger {
		action, err := actions.Decode(entry)
		if action != nil && slices.Contains(moderationKinds, action.Kind) {
			return errConcerned
		}
		return err
	}
	concerned := false
	err := entry.Events(func(e *event.Event) {
		if e.Verdict == event.Held {
			if held.Events++; held.Events == 1 || e.Arrival() < held.Oldest {
				held.Oldest = e.Arrival()
			}
		}
		concerned = concerned || w.concerns(e)
	})
	if err == nil && concerned {
		return errConcerned
	}
	return err
}

func (w *watchlist) concerns(e *event.Event) bool {
	if e.Verdict != event.Counted && e.Verdict != event.Held {
		return false
	}
	for range w.bans.Taking(e) {
		return true
	}
	return e.Type == event.RefundType || w.isRefunded(e)
}
