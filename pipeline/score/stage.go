package score

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/infra/wait"
	"github.com/liverank/liverank/pipeline"
	"github.com/liverank/liverank/pipeline/checkpoint"
	"github.com/liverank/liverank/pipeline/ledger"
	"github.com/liverank/liverank/pipeline/notify"
	"github.com/liverank/liverank/sinks/boards"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/windows"
)

const catalogPoll = time.Second

// ErrUnbuilt says that some of a board's keys are not in Redis.
var ErrUnbuilt = errors.New("part of the board is missing from Redis")

// Options is what the stage needs.
type Options struct {
	Store    *boards.Store
	History  *history.Store // is asked only for the corrections of boards that are no sums
	Boards   []*windows.Board
	Ledgers  ledger.Set
	Notifier *notify.Notifier
	Leads    boards.LeadWatcher // or nil
}

// Leases names one lease for each group of keys.
func Leases() (leases []string) {
	for group := range boards.Groups {
		leases = append(leases, groupLease(group))
	}
	return leases
}

func groupLease(group int) string { return strconv.Itoa(100 + group)[1:] }

// CheckCursors returns nil if the shards can be continued from their cursors. Otherwise Damaged holds for the
// error if they must be built again.
func CheckCursors(ctx context.Context, ledgers ledger.Set, shards []*boards.Shard) error {
	cursors := make([]event.Positions, len(shards))
	for i, shard := range shards {
		if !shard.Exists {
			return ErrUnbuilt
		}
		cursors[i] = shard.Positions
	}
	return ledgers.Check(ctx, cursors...)
}

// Damaged reports whether an error of CheckCursors calls for a rebuild.
func Damaged(err error) bool {
	return errors.Is(err, ErrUnbuilt) || errors.Is(err, ledger.ErrForked) || errors.Is(err, ledger.ErrTrimmed)
}

// Stage writes the shards in some groups of keys.
type Stage struct {
	Options
	catalog *boards.Catalog
	damaged [][]*boards.Shard // boards that are left alone, so that the others stay live

	wakeups, sumsAwaited, allAwaited, leaving <-chan struct{}
	summed, waking                            chan struct{}
	poll, alarm                               *time.Timer

	mu     pipeline.Mutex
	scorer *Scorer
	behind map[string]bool // the ledgers that have more entries waiting
}

// Open reads the cursors of the shards under some leases.
func Open(ctx context.Context, o Options, held []string) (*Stage, error) {
	s := &Stage{
		Options: o, wakeups: o.Notifier.Wakeups(ctx, checkpoint.Score), sumsAwaited: o.Notifier.Wakeups(ctx, checkpoint.ScoreSums),
		allAwaited: o.Notifier.Wakeups(ctx, checkpoint.ScoreAll),
		summed:     make(chan struct{}, 1), poll: time.NewTimer(catalogPoll), alarm: time.NewTimer(catalogPoll), behind: map[string]bool{},
		leaving: o.Notifier.Wakeups(ctx, checkpoint.IdleScopes), waking: make(chan struct{}, 1),
	}
	var err error
	if s.catalog, err = o.Store.Catalog(ctx); err != nil {
		return nil, err
	}
	var sound []*boards.Shard
	for _, board := range o.Boards {
		generation, current := o.Store.Current(s.catalog, board)
		if !current {
			continue
		}
		shards := slices.DeleteFunc(o.Store.Shards(board, generation), func(shard *boards.Shard) bool {
			return !slices.Contains(held, groupLease(shard.Group))
		})
		if err := o.Store.Resume(ctx, shards); err != nil {
			return nil, err
		}
		switch err := CheckCursors(ctx, o.Ledgers, shards); {
		case err == nil:
			sound = append(sound, shards...)
		case Damaged(err):
			s.damaged = append(s.damaged, shards)
		default:
			return nil, fmt.Errorf("board %s: %w", board.Name, err)
		}
	}
	s.scorer = NewScorer(o.Store, History{o.History, o.Notifier}, sound)
	s.scorer.leads = o.Leads
	s.noteWaking(s.scorer.shards)
	return s, nil
}

// Positions is where to follow each ledger from. It names none if there is no shard to write.
func (s *Stage) Positions() event.Positions {
	from := event.Positions{}
	for _, l := range s.Ledgers {
		if len(s.scorer.shards) > 0 {
			from[l.Name] = s.scorer.read[l.Name]
		}
	}
	return from
}

// Handle sums a ledger entry in memory. It flushes only if that is full.
func (s *Stage) Handle(msg *message.Message) error {
	entry, err := ledger.EntryOf(msg)
	if err != nil {
		return err
	}
	defer notify.Signal(s.summed)
	return s.mu.Do(func() error {
		if s.behind[entry.Ledger] = true; !entry.Behind {
			delete(s.behind, entry.Ledger)
		}
		if err := s.scorer.Add(&entry); err != nil || !s.scorer.Full() {
			return err
		}
		return s.flushDue(msg.Context(), nothingAwaited)
	})
}

// Flush waits until some shards may be due, and flushes those that are.
func (s *Stage) Flush(ctx context.Context) error {
	waiting := nothingAwaited
	select {
	case <-s.summed:
	case <-s.alarm.C:
	case <-s.sumsAwaited:
		waiting = sumsAwaited
	case <-s.allAwaited:
		waiting = allAwaited
	case <-s.wakeups:
		waiting = cursorsAwaited
		if err := s.checkCatalog(ctx); err != nil {
			return err
		}
	case <-s.poll.C:
		return s.checkCatalog(ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
	return s.mu.Do(func() error { return s.flushDue(ctx, waiting) })
}

func (s *Stage) flushDue(ctx context.Context, waiting urgency) error {
	due, next := s.scorer.due(s.behind, waiting, time.Now())
	if s.alarm.Stop(); !next.IsZero() {
		s.alarm.Reset(time.Until(next))
	}
	if len(due) == 0 {
		return nil
	}
	defer s.noteWaking(due)
	return s.scorer.measuredFlush(ctx, due)
}

// checkCatalog ends the session if a board has new keys, or if a ledger that started again has made one sound.
func (s *Stage) checkCatalog(ctx context.Context) error {
	s.poll.Reset(wait.About(catalogPoll))
	catalog, err := s.Store.Catalog(ctx)
	if err != nil {
		return err
	}
	if !catalog.SameLive(s.catalog) {
		return pipeline.ErrReopen
	}
	for _, shards := range s.damaged {
		if CheckCursors(ctx, s.Ledgers, shards) == nil {
			return pipeline.ErrReopen
		}
	}
	return nil
}
