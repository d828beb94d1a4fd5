package score

import (
	"slices"
	"time"

	"github.com/liverank/liverank/windows"
)

const (
	// Under a backlog sums wait, as a member met twice in a flush is written once.
	backlogWait, wholeBacklogWait = 3 * time.Second, 10 * time.Second
	// Judges read at the same moments, so after this long one flush serves the batches of all streams.
	streamsWait = 6 * time.Millisecond
	// A finished campaign's cursor is moved this seldom. Its as_of is then old, but says all that matters.
	finishedWait = 30 * time.Second
)

// urgency says what someone is waiting for.
type urgency int

const (
	nothingAwaited urgency = iota
	sumsAwaited
	cursorsAwaited
	allAwaited
)

// backlogDelay is how long sums wait for the ledgers that are behind, or 0 if none is.
// The longer delay is only for boards that are old anyway, and that nobody awaits.
func backlogDelay(behind map[string]bool, streams []string, waiting urgency) time.Duration {
	switch {
	case len(behind) == 0:
		return 0
	case waiting != nothingAwaited || slices.ContainsFunc(streams, func(stream string) bool { return !behind[stream] }):
		return backlogWait
	default:
		return wholeBacklogWait
	}
}

// due returns the shards to flush now, and when the next falls due if no entry comes; zero if none will.
func (s *Scorer) due(behind map[string]bool, waiting urgency, now time.Time) (due []*shard, next time.Time) {
	backlog := backlogDelay(behind, s.store.Streams(), waiting)
	for _, sh := range s.shards {
		switch at, needed := s.dueAt(sh, backlog, waiting); {
		case !needed:
		case !at.After(now):
			due = append(due, sh)
		case next.IsZero() || at.Before(next):
			next = at
		}
	}
	return due, next
}

func (s *Scorer) dueAt(sh *shard, backlog time.Duration, waiting urgency) (at time.Time, needed bool) {
	if sh.Positions.Reached(s.read) {
		return at, false
	}
	if waiting != allAwaited && sh.Finished(sh.deadline, s.read) {
		return sh.flushed.Add(finishedWait), true
	}
	asOf := s.store.AsOf(sh.Shard, s.read)
	switch {
	case s.Full():
		return at, true
	case backlog > 0:
		return sh.flushed.Add(max(backlog, sh.Board.Flush)), true
	case waiting >= cursorsAwaited || waiting == sumsAwaited && sh.unflushed.oldest != 0 || slides(sh.Board, sh.AsOf, asOf):
		return at, true
	case sh.tallies > 0 && len(s.store.Streams()) > 1:
		return sh.waiting.Add(max(sh.Board.Flush, streamsWait)), true
	case sh.tallies > 0:
		return sh.waiting.Add(sh.Board.Flush), true
	default:
		// With nothing to add, the cursor moves once a second: readers learn from it that a window is final.
		return at, asOf/1000 > sh.AsOf/1000 || s.store.Watermark(s.read)/1000 > s.store.Watermark(sh.Positions)/1000
	}
}

func slides(b *windows.Board, from, to int64) bool {
	return slices.ContainsFunc(b.Windows, func(w *windows.Window) bool { return w.Moves(from, to) })
}
