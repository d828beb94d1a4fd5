// Package score is the stage that sums ledger entries into boards, and flushes the sums to Redis.
//
// Shards keep cursors of their own, so each may be flushed when it suits. An entry is summed into
// exactly those shards whose cursor is before it.
package score

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/pipeline/ledger"
	"github.com/liverank/liverank/sinks/boards"
	"github.com/liverank/liverank/windows"
)

// mostTallies bounds the sums in memory. With the flush that they become, each takes some 500 bytes.
const mostTallies = 300_000

// Scorer holds the sums that some shards have yet to be given. After any error it must be dropped.
type Scorer struct {
	store   *boards.Store
	history History
	leads   boards.LeadWatcher // or nil
	boards  []*board           // those that take events for longest come first
	shards  []*shard
	read    event.Positions // every entry up to these is summed
	now     int64           // no later than Redis's time

	tallies int
	routes  map[string][]route // by event type
	routed  int                // how many of the boards the routes cover
}

type board struct {
	*windows.Board
	deadline int64
	byGroup  [boards.Groups]*shard
}

type shard struct {
	*boards.Shard
	deadline  int64
	combiner  *windows.Combiner
	stale     []windows.Credit // the items that corrections have reached since the last flush
	returning []string         // the idle scopes that history is filling
	restale   []windows.Credit // the items of theirs that corrections have reached meanwhile
	tallies   int
	waiting   time.Time // since when it has had tallies
	flushed   time.Time
	unflushed unflushed
	hasEntry  bool // its cursor is already past the entry being summed
}

type route struct {
	board  *board
	points windows.Points
}

// NewScorer makes a scorer for shards whose cursors have been read.
func NewScorer(store *boards.Store, history History, shards []*boards.Shard) *Scorer {
	s := &Scorer{store: store, history: history, routed: -1}
	byDefinition := map[*windows.Board]*board{}
	for _, stored := range shards {
		b := byDefinition[stored.Board]
		if b == nil {
			b = &board{Board: stored.Board, deadline: stored.Board.Deadline()}
			byDefinition[stored.Board], s.boards = b, append(s.boards, b)
		}
		sh := &shard{Shard: stored, deadline: b.deadline, combiner: windows.NewCombiner(b.Board), flushed: time.Now()}
		b.byGroup[stored.Group], s.shards = sh, append(s.shards, sh)
	}
	slices.SortStableFunc(s.boards, func(a, b *board) int { return cmp.Compare(b.deadline, a.deadline) })
	s.read = boards.Earliest(shards)
	return s
}

// Read is where the scorer has got to in each ledger.
func (s *Scorer) Read() event.Positions { return maps.Clone(s.read) }

// Full reports whether the sums should be flushed before more are added.
func (s *Scorer) Full() bool { return s.tallies >= mostTallies }

// Add sums the entry that follows the scorer's position in its ledger.
func (s *Scorer) Add(entry *ledger.Entry) error {
	for _, sh := range s.shards {
		cursor := sh.Positions[entry.Ledger]
		if cursor.Seq == entry.Position.Seq && cursor.Tag != entry.Position.Tag {
			return fmt.Errorf("board %s: %w", sh.Board.Name, ledger.ErrForked)
		}
		sh.hasEntry = cursor.Seq >= entry.Position.Seq
	}
	// A stream's arrivals only rise. The corrections ledger has none, so its entries reach finished campaigns too.
	s.route(s.read[entry.Ledger].Earliest())
	s.read[entry.Ledger], s.now = entry.Position, max(s.now, min(entry.At, time.Now().UnixMilli()))

	var credit windows.Credit
	err := entry.Events(func(e *event.Event) {
		for _, r := range s.routes[e.Type] {
			if !r.board.Credit(e, r.points, &credit) {
				continue
			}
			switch sh := r.board.byGroup[boards.GroupOf(r.board.Board, credit.Scope)]; {
			case sh == nil || sh.hasEntry:
			case e.Correction == nil:
				s.count(sh, sh.combiner.Add(&credit, s.now))
				sh.noteUnflushed(&credit)
			case sh.Board.Score == nil:
				s.count(sh, sh.combiner.Add(&credit, s.now))
			default:
				sh.noteStale(&credit)
				s.count(sh, 1)
			}
		}
	})
	for _, sh := range s.shards {
		s.count(sh, sh.combiner.MergeQueued())
	}
	return err
}

// route leaves out the campaigns that no event arriving from then on can count in.
func (s *Scorer) route(arrival int64) {
	open := len(s.boards)
	for open > 0 && s.boards[open-1].deadline <= arrival {
		open--
	}
	if open == s.routed {
		return
	}
	s.routes, s.routed = map[string][]route{}, open
	for _, b := range s.boards[:open] {
		s.routes[b.AdjustmentType()] = []route{{board: b}}
		for kind, points := range b.Points {
			s.routes[kind] = append(s.routes[kind], route{b, points})
		}
	}
}

// Filler returns a function that sums credits from history into the windows of a board, as a rebuild does.
func (s *Scorer) Filler(definition *windows.Board, now int64) func(*windows.Window, *windows.Credit) {
	b := s.boards[slices.IndexFunc(s.boards, func(b *board) bool { return b.Board == definition })]
	return func(w *windows.Window, c *windows.Credit) {
		sh := b.byGroup[boards.GroupOf(definition, c.Scope)]
		s.count(sh, sh.combiner.Operators[slices.Index(b.Windows, w)].Add(c, now))
	}
}

func (s *Scorer) count(sh *shard, tallies int) {
	if tallies > 0 && sh.tallies == 0 {
		sh.waiting = time.Now()
	}
	sh.tallies += tallies
	s.tallies += tallies
}

// Flush writes every shard's sums and cursor.
func (s *Scorer) Flush(ctx context.Context) error { return s.flush(ctx, s.shards) }

func (s *Scorer) flush(ctx context.Context, shards []*shard) error {
	flushes := make([]boards.Flush, len(shards))
	for i, sh := range shards {
		f := boards.Flush{Shard: sh.Shard, To: s.target(sh), Leads: s.leads}
		asOf := s.store.AsOf(sh.Shard, f.To)
		sh.combiner.Drain(s.now)
		for _, operator := range sh.combiner.Operators {
			f.Changes = append(f.Changes, operator.Take(asOf)...)
		}
		flushes[i] = f
	}
	err := s.recall(ctx, shards, flushes)
	if err == nil {
		err = s.store.Flush(ctx, flushes)
	}
	now := time.Now()
	for _, sh := range shards {
		s.tallies -= sh.tallies
		sh.tallies, sh.unflushed, sh.flushed = 0, unflushed{}, now
	}
	return err
}

// target is the cursor that the shard's next flush gives it.
func (s *Scorer) target(sh *shard) event.Positions {
	to := maps.Clone(sh.Positions)
	if to == nil {
		to = event.Positions{}
	}
	for name, p := range s.read {
		if p.Seq > to[name].Seq {
			to[name] = p
		}
	}
	return to
}
