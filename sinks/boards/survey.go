package boards

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/liverank/liverank/windows"
)

const (
	surveyStep  = 1000
	keysPerTrip = 50
)

var (
	tableKey       = regexp.MustCompile(`(?s)^([^:]+):(now|-?\d+):(ranks|tallies):(.*)$`)
	bookkeepingKey = regexp.MustCompile(`^(cursor|cursor:queue|[^:]+:panes|[^:]+:pane:\d+)$`)
)

// Surveyor is told of what a generation's keys hold. It is never called twice at once.
type Surveyor interface {
	// Found is a member of a sorted set or of the hash beside it, with the name that it has or should have in the set.
	Found(w *windows.Window, seat Seat, name string) error
	// Stray is a key that liverank would not write, or of another type than it would.
	Stray(key string) error
}

// Survey walks through every table of a generation, in steps. What is there throughout is told of at least once.
func (s *Store) Survey(ctx context.Context, board *windows.Board, g Generation, to Surveyor) error {
	var turn sync.Mutex
	return s.client.EachMaster(ctx, func(ctx context.Context, node *redis.Client) error {
		turn.Lock()
		defer turn.Unlock()
		for cursor := uint64(0); ; {
			keys, next, err := node.Scan(ctx, cursor, anyBoardKey+":"+g.ID+":*", surveyStep).Result()
			if err != nil {
				return fmt.Errorf("listing the keys of board %s: %w", board.Name, err)
			}
			for some := range slices.Chunk(keys, keysPerTrip) {
				if err := s.surveyKeys(ctx, board, g, some, to); err != nil {
					return err
				}
			}
			if cursor = next; cursor == 0 {
				return nil
			}
		}
	})
}

// walk is the scan of one key.
type walk struct {
	key    string
	window *windows.Window
	table  Seat // without a member
	ranks  bool
	cursor uint64
	step   *redis.ScanCmd
}

// walkOf returns nil for a key that is no table's, and then tells whether it is a stray.
func walkOf(board *windows.Board, g Generation, key string) (k *walk, stray bool) {
	prefix := generationInKey.FindStringSubmatch(key)
	if prefix == nil || prefix[1] != g.ID {
		return nil, false
	}
	rest := key[len(prefix[0]):]
	parts := tableKey.FindStringSubmatch(rest)
	if parts == nil {
		return nil, !bookkeepingKey.MatchString(rest)
	}
	k = &walk{key: key, window: board.Window(parts[1]), table: Seat{Scope: parts[4]}, ranks: parts[3] == "ranks"}
	if k.window == nil {
		return nil, true
	}
	k.table.Start, _ = strconv.ParseInt(parts[2], 10, 64)
	table := keysOf(board.Name, g.ID, GroupOf(board, k.table.Scope)).table(k.window, k.window.Span(k.table.Start))
	if key != table.ranks(k.table.Scope) && key != table.tallies(k.table.Scope) || (board.Per == "") != (k.table.Scope == "") {
		return nil, true
	}
	return k, false
}

func (s *Store) surveyKeys(ctx context.Context, board *windows.Board, g Generation, keys []string, to Surveyor) error {
	var walks []*walk
	for _, key := range keys {
		if k, stray := walkOf(board, g, key); k != nil {
			walks = append(walks, k)
		} else if stray {
			if err := to.Stray(key); err != nil {
				return err
			}
		}
	}
	for len(walks) > 0 {
		pipe := s.client.Pipeline()
		for _, k := range walks {
			if k.ranks {
				k.step = pipe.ZScan(ctx, k.key, k.cursor, "", surveyStep)
			} else {
				k.step = pipe.HScan(ctx, k.key, k.cursor, "", surveyStep)
			}
		}
		_, _ = pipe.Exec(ctx) // each step has its own error
		for _, k := range walks {
			if err := k.tell(to); err != nil {
				return err
			}
		}
		walks = slices.DeleteFunc(walks, func(k *walk) bool { return k.cursor == 0 })
	}
	return nil
}

func (k *walk) tell(to Surveyor) error {
	pairs, next, err := k.step.Result()
	if k.cursor = next; redis.HasErrorPrefix(err, "WRONGTYPE") {
		return to.Stray(k.key)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", k.key, err)
	}
	for i := 0; err == nil && i+1 < len(pairs); i += 2 {
		seat, name := k.table, pairs[i]
		seat.Member = name
		if !k.ranks {
			tally, _ := decodeTally(pairs[i+1])
			name = NameOf(seat.Member, tally.Reached)
		} else if _, member, err := cutTie(name); err == nil {
			seat.Member = member
		}
		err = to.Found(k.window, seat, name)
	}
	return err
}
