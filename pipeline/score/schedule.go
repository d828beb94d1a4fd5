package score

import (
	"slices"
	"time"

	"github.com/liverank/liverank/windows"
)

const (
	// Under a backlog sums wait, as a member met twice in a flush is written once. They wait longer if no stream is live.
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

// due returns the shards to flush now, and when the next falls due if no entry comes; zero if none will.
// behind is how many ledgers have more entries waiting.
func (s *Scorer) due(behind int, waiting urgency, now time.Time) (due []*shard, next time.Time) {
	for _, sh := range s.shards {
		switch at, needed := s.dueAt(sh, behind, waiting); {
		case !needed:
		case !at.After(now):
			due = append(due, sh)
		case next.IsZero() || at.Before(next):
			next = at
		}
	}
	return due, next
}

func (s *Scorer) dueAt(sh *shard, behind int, waiting urgency) (at time.Time, needed bool) {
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
	case behind > 0 && behind >= s.streams:
		return sh.flushed.Add(max(wholeBacklogWait, sh.Board.Flush)), true
	case behind > 0:
		return sh.flushed.Add(max(backlogWait, sh.Board.Flush)), true
	case waiting >= cursorsAwaited || waiting == sumsAwaited && sh.unflushed.oldest != 0 || slides(sh.Board, sh.AsOf, asOf):
		return at, true
	case sh.tallies > 0 && s.streams > 1:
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
