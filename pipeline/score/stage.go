package score

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/pipeline"
	"github.com/liverank/liverank/pipeline/crew"
	"github.com/liverank/liverank/pipeline/ledger"
	"github.com/liverank/liverank/sinks/boards"
	"github.com/liverank/liverank/windows"
)

// Name is the stage's name.
const Name = "score"

const catalogPoll = time.Second

// ErrUnbuilt says that some of a board's keys are not in Redis.
var ErrUnbuilt = errors.New("part of the board is missing from Redis")

// Options is what the stage needs.
type Options struct {
	Store   *boards.Store
	Boards  []*windows.Board
	Ledgers ledger.Set
	Bell    *crew.Bell
}

// Stages write the groups of keys whose leases they hold. Boards that set `flush` have a stage of their own,
// so that their large flushes never keep a gift from the other boards.
func Stages(o Options) (stages []pipeline.Stage) {
	leases := make([]string, boards.Groups)
	for group := range leases {
		leases[group] = groupLease(group)
	}
	for name, batched := range map[string]bool{Name: false, Name + "-batched": true} {
		own := o
		own.Boards = slices.DeleteFunc(slices.Clone(o.Boards), func(b *windows.Board) bool { return b.Flush > 0 != batched })
		if len(own.Boards) > 0 {
			stages = append(stages, pipeline.Stage{Name: name, Leases: leases, Open: func(ctx context.Context, held []string) (pipeline.Session, error) {
				return open(ctx, own, held)
			}})
		}
	}
	return stages
}

func groupLease(group int) string { return strconv.Itoa(100 + group)[1:] }

// Sound returns nil if the shards can be continued from their cursors. Otherwise Damaged holds for the
// error if they must be built again.
func Sound(ctx context.Context, ledgers ledger.Set, shards []*boards.Shard) error {
	cursors := make([]event.Positions, len(shards))
	for i, shard := range shards {
		if !shard.Exists {
			return ErrUnbuilt
		}
		cursors[i] = shard.Positions
	}
	return ledgers.Check(ctx, cursors...)
}

// Damaged reports whether an error of Sound calls for a rebuild.
func Damaged(err error) bool {
	return errors.Is(err, ErrUnbuilt) || errors.Is(err, ledger.ErrForked) || errors.Is(err, ledger.ErrTrimmed)
}

type session struct {
	Options
	scorer  *Scorer
	catalog *boards.Catalog
	damaged [][]*boards.Shard // boards that are left alone, so that the others stay live

	reads            <-chan ledger.Read
	hurry, switched  <-chan struct{}
	poll, flushAlarm *time.Timer
	behind           map[string]bool
}

func open(ctx context.Context, o Options, held []string) (*session, error) {
	s := &session{
		Options: o, hurry: o.Bell.On(ctx, crew.HurryBoards), switched: o.Bell.On(ctx, crew.Switched),
		poll: time.NewTimer(catalogPoll), flushAlarm: time.NewTimer(catalogPoll), behind: map[string]bool{},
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
		shards := slices.DeleteFunc(boards.Shards(board, generation), func(shard *boards.Shard) bool {
			return !slices.Contains(held, groupLease(shard.Group))
		})
		if err := o.Store.Resume(ctx, shards); err != nil {
			return nil, err
		}
		switch err := Sound(ctx, o.Ledgers, shards); {
		case err == nil:
			sound = append(sound, shards...)
		case Damaged(err):
			s.damaged = append(s.damaged, shards)
		default:
			return nil, fmt.Errorf("board %s: %w", board.Name, err)
		}
	}
	if s.scorer = NewScorer(o.Store, sound); len(sound) > 0 {
		s.reads = o.Ledgers.Follow(ctx, s.scorer.Read())
	}
	return s, nil
}

func (s *session) Next(ctx context.Context) (pipeline.Work, error) {
	var (
		read    ledger.Read
		hurried bool
	)
	select {
	case read = <-s.reads:
	case <-s.hurry:
		hurried = true
	case <-s.flushAlarm.C:
	case <-s.poll.C:
		return s.lookAround, nil
	case <-s.switched:
		return s.lookAround, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return func(ctx context.Context) error { return s.work(ctx, read, hurried) }, nil
}

func (s *session) work(ctx context.Context, read ledger.Read, hurried bool) error {
	if err := s.sum(read); err != nil {
		return err
	}
	// What was read during the last flush joins this one.
	for range len(s.reads) {
		if s.scorer.Full() {
			break
		}
		if err := s.sum(<-s.reads); err != nil {
			return err
		}
	}
	m := mood{hurried: hurried}
	for _, behind := range s.behind {
		m.behind = m.behind || behind
	}
	due, next := s.scorer.due(m, time.Now())
	if s.flushAlarm.Stop(); !next.IsZero() {
		s.flushAlarm.Reset(time.Until(next))
	}
	if len(due) == 0 {
		return nil
	}
	return s.scorer.measuredFlush(ctx, due)
}

func (s *session) sum(read ledger.Read) error {
	for i := range read.Entries {
		if err := s.scorer.Add(&read.Entries[i]); err != nil {
			return err
		}
		s.behind[read.Entries[i].Ledger] = read.Behind()
	}
	return read.Err
}

// lookAround ends the session if a board has new keys, or if a ledger that started again has made one sound.
func (s *session) lookAround(ctx context.Context) error {
	s.poll.Reset(catalogPoll)
	catalog, err := s.Store.Catalog(ctx)
	if err != nil {
		return err
	}
	if !catalog.SameLive(s.catalog) {
		return pipeline.ErrReopen
	}
	for _, shards := range s.damaged {
		if Sound(ctx, s.Ledgers, shards) == nil {
			return pipeline.ErrReopen
		}
	}
	return nil
}
