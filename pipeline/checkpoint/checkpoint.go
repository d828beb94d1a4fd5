// Package checkpoint records how far each stage has come, and waits for a stage to come further.
//
// A checkpoint is saved after the work that it covers, so it may be late or lost but is never early. Stages read
// the checkpoints of those before them, and all that flows the other way is a wake-up from someone who waits.
// The judge and the scorer save none here: the positions in a ledger's head and a shard's cursor are theirs.
package checkpoint

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/infra/wait"
	"github.com/liverank/liverank/pipeline/ledger"
	"github.com/liverank/liverank/pipeline/notify"
)

// The stages, as checkpoints, wake-ups, leases, logs and metrics name them.
const (
	Judge      = "judge"
	Score      = "score"
	Archive    = "archive"
	Dispatch   = "dispatch"
	Correct    = "correct"
	Finalize   = "finalize"
	Rebuild    = "rebuild"
	Upkeep     = "upkeep"
	Prune      = "prune"
	Profiles   = "profiles"
	Rounds     = "rounds"
	RoundIndex = "round-index"
	Webhooks   = "webhooks"
	Erase      = "erase"
	Purge      = "purge"
)

// ScoreSums wakes the scorers to flush only the shards that were given credits. Score has them move every cursor.
const ScoreSums = Score + "/sums"

// ScoreAll has them move the cursors of finished campaigns too, which hold back the trimming of ledgers.
const ScoreAll = Score + "/all"

// IdleScopes has the scorers free the scopes that have been asked to leave.
const IdleScopes = Score + "/idle"

// TidyRounds has the stage of rounds look for imports, and drop past rounds. Rounds has it write what it has read.
const TidyRounds = Rounds + "/tidy"

// JudgeOf wakes the judge of one stream.
func JudgeOf(stream string) string { return Judge + "/" + stream }

// Checkpoint says that a stage has done all that follows from the ledgers up to some positions.
type Checkpoint struct {
	Positions event.Positions
	// Version stands for the rules that it worked by, if other rules would call for more work.
	Version string
}

// Store holds each stage's checkpoint in a hash.
type Store struct {
	*notify.Notifier
	client  *redisx.Client
	ledgers ledger.Set
}

// New makes a Store. Of the ledgers that history holds, only the given ones are expected to be in Redis.
func New(client *redisx.Client, notifier *notify.Notifier, ledgers ledger.Set) *Store {
	return &Store{notifier, client, ledgers}
}

const (
	keyPrefix     = "checkpoint:"
	positionField = "ledger:"
	versionField  = "version"
)

var save = redis.NewScript(`#!lua flags=allow-oom
local key, whole = KEYS[1], ARGV[1] == '1' -- fields and values follow
if whole then redis.call('DEL', key) end
return redis.call('HSET', key, unpack(ARGV, 2))`)

// Save replaces a stage's checkpoint.
func (s *Store) Save(ctx context.Context, stage string, c Checkpoint) error {
	return s.save(ctx, stage, c, true)
}

// SavePart is Save for a stage whose ledgers are shared between workers. It leaves the other ledgers' positions alone.
func (s *Store) SavePart(ctx context.Context, stage string, positions event.Positions) error {
	return s.save(ctx, stage, Checkpoint{Positions: positions}, false)
}

func (s *Store) save(ctx context.Context, stage string, c Checkpoint, whole bool) error {
	args := []any{whole, versionField, c.Version}
	for name, p := range c.Positions {
		text, _ := json.Marshal(p) // cannot fail: numbers only
		args = append(args, positionField+name, text)
	}
	if err := save.Run(ctx, s.client, []string{s.client.Control(keyPrefix + stage)}, args...).Err(); err != nil {
		return fmt.Errorf("saving the checkpoint of %s: %w", stage, err)
	}
	return nil
}

// Load reads a stage's checkpoint. It has no positions until the stage has saved one.
func (s *Store) Load(ctx context.Context, stage string) (Checkpoint, error) {
	fields, err := s.client.HGetAll(ctx, s.client.Control(keyPrefix+stage)).Result()
	c := Checkpoint{Positions: event.Positions{}, Version: fields[versionField]}
	for field, text := range fields {
		if name, found := strings.CutPrefix(field, positionField); found {
			var p event.Position
			err = errors.Join(err, json.Unmarshal([]byte(text), &p))
			c.Positions[name] = p
		}
	}
	if err != nil {
		return Checkpoint{}, fmt.Errorf("reading the checkpoint of %s: %w", stage, err)
	}
	return c, nil
}

// Await waits until a stage's checkpoint is at or past target, and returns it. A target with no Version takes any.
func (s *Store) Await(ctx context.Context, stage string, target Checkpoint) (reached Checkpoint, err error) {
	err = s.Until(ctx, stage, target.Positions, func() (bool, error) {
		reached, err = s.Load(ctx, stage)
		return reached.Positions.Reached(target.Positions) && (target.Version == "" || reached.Version == target.Version), err
	})
	if err == nil { // a ledger that lost the target and grew again has another entry of the same number
		err = s.stillHeld(ctx, target.Positions)
	}
	return reached, err
}

// Nudge is Await that wakes the stage only once, for one whose every wake-up costs a commit.
func (s *Store) Nudge(ctx context.Context, stage string, target event.Positions) error {
	s.Wake(ctx, stage)
	return wait.Poll(ctx, func() (bool, error) {
		reached, err := s.Load(ctx, stage)
		return reached.Positions.Reached(target), err
	})
}

// Until wakes a stage again and again until done reports true. If Redis loses the entries at target meanwhile,
// it gives up with an error for which ledger.OffChain holds.
func (s *Store) Until(ctx context.Context, stage string, target event.Positions, done func() (bool, error)) error {
	return wait.Poll(ctx, func() (bool, error) {
		if finished, err := done(); finished || err != nil {
			return true, err
		}
		s.Wake(ctx, stage)
		return false, s.stillHeld(ctx, target)
	})
}

func (s *Store) stillHeld(ctx context.Context, target event.Positions) error {
	for _, l := range s.ledgers {
		if p, named := target[l.Name]; named {
			if err := l.Check(ctx, p); err != nil && !errors.Is(err, ledger.ErrTrimmed) {
				return err
			}
		}
	}
	return nil
}
