// Package ledger is the pipeline's commit point: the log that the judge appends its verdicts to, and that every later
// stage follows. Start at PubSub, which makes it a Watermill topic.
//
// A ledger is a Redis stream of numbered entries that never change. Each has a random tag and names its
// predecessor's, so a position is either on the chain or known not to be. Its head, a hash in the same slot,
// guards it: an entry, the writer's memory and the head's position are written together or not at all.
package ledger

import (
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/pipeline/source"
)

// Why a position is not on a ledger's chain.
var (
	ErrMissing = errors.New("the ledger is not in Redis yet")
	ErrForked  = errors.New("the ledger has lost entries that were already read")
	ErrTrimmed = errors.New("the ledger no longer has the entries that come next")
)

// The fields of a head, besides its guard's.
const (
	stateField   = "state"
	floorField   = "mark:archive"
	checkField   = "doubted"
	restoreField = "forgotten"
)

// Ledger is one ledger in Redis.
type Ledger struct {
	Name   string
	client *redisx.Client
	key    string
}

// New names the ledger of an input stream, or one of event's own ledgers.
func New(client *redisx.Client, name string) *Ledger {
	return &Ledger{Name: name, client: client, key: client.Beside(name, "ledger")}
}

// MemoryKey is where the ledger's writer keeps what it must remember. It is emptied when the ledger starts again.
func (l *Ledger) MemoryKey() string { return l.key + ":memory" }

func (l *Ledger) headKey() string { return l.key + ":head" }

// State is what a commit saves beside its entry.
type State struct {
	Position event.Position `json:"position"`
	At       int64          `json:"at"`      // Redis's time at the commit
	Horizon  int64          `json:"horizon"` // the writer's memory may forget what expires by this time
	Count    source.Count   `json:"count"`
	// Bounded says that nothing in the memory arrived in the future. The first version took any id's time for the arrival.
	Bounded bool `json:"bounded,omitempty"`
	// Relayed says that the stream is a region's: its ids and its clock are those of the inbox.
	Relayed bool `json:"relayed,omitempty"`
}

// Head is a ledger's last commit, and what others have asked of its writer.
type Head struct {
	State
	Exists bool
	// Floor, if known, is a position in history after which nothing has been trimmed.
	Floor *event.Position

	// MustCheck is set by a reader that found history off the chain. The writer must compare the two before it goes on.
	MustCheck bool
	// MustRestore says that the writer must restore its memory before it goes on, and that the memory may be half written.
	MustRestore bool
	guard       *redisx.Guard
}

// Writable reports whether the ledger can be appended to without being opened first.
func (h *Head) Writable() bool { return h.Exists && !h.MustCheck && !h.MustRestore }

// Head reads the ledger's head.
func (l *Ledger) Head(ctx context.Context) (Head, error) {
	fields, err := l.client.HGetAll(ctx, l.headKey()).Result()
	if err != nil {
		return Head{}, fmt.Errorf("reading the ledger of %s: %w", l.Name, err)
	}
	head := Head{
		Exists: fields[stateField] != "", MustCheck: fields[checkField] != "", MustRestore: fields[restoreField] != "",
		guard: redisx.GuardOf(l.headKey(), fields),
	}
	for name, into := range map[string]any{stateField: &head.State, floorField: &head.Floor} {
		if text, found := fields[name]; found {
			if err := json.Unmarshal([]byte(text), into); err != nil {
				return Head{}, fmt.Errorf("%s has a damaged field %s: %w", l.headKey(), name, err)
			}
		}
	}
	return head, nil
}

//go:embed annotate.lua
var annotateSource string
var annotate = redis.NewScript(annotateSource)

// RequestCheck makes the writer's next commit fail, so that it compares the ledger with history again.
func (l *Ledger) RequestCheck(ctx context.Context) error {
	return annotate.Run(ctx, l.client, []string{l.headKey()}, checkField, 1, rand.Text(), false).Err()
}

// RequestRestore makes the writer's next commit fail, so that it restores its memory from history and the ledger.
// A restore that is under way starts again, as it may already be out of date.
func (l *Ledger) RequestRestore(ctx context.Context) error {
	return annotate.Run(ctx, l.client, []string{l.headKey()}, restoreField, 1, rand.Text(), true).Err()
}

//go:embed successor.lua
var successorSource string
var successorScript = redis.NewScript(successorSource)

// successor returns the header of the first entry after seq; if there is none, one that would follow the head.
func (l *Ledger) successor(ctx context.Context, seq uint64) (Entry, error) {
	reply, err := successorScript.RunRO(ctx, l.client, []string{l.headKey(), l.key}, entryID(seq+1)).StringSlice()
	switch {
	case err != nil:
		return Entry{}, fmt.Errorf("reading the ledger of %s: %w", l.Name, err)
	case len(reply) == 0:
		return Entry{}, fmt.Errorf("%s: %w", l.Name, ErrMissing)
	case len(reply) == 2:
		return decodeEntry(l.Name, reply[0], reply[1], "")
	}
	var state State
	if err := json.Unmarshal([]byte(reply[0]), &state); err != nil {
		return Entry{}, fmt.Errorf("%s is damaged: %w", l.headKey(), err)
	}
	return Entry{Ledger: l.Name, Position: event.Position{Seq: state.Position.Seq + 1}, previous: state.Position.Tag}, nil
}

// Check returns nil if the ledger goes on from p, else ErrMissing, ErrForked, ErrTrimmed or Redis's error.
func (l *Ledger) Check(ctx context.Context, p event.Position) error {
	next, err := l.successor(ctx, p.Seq)
	if err != nil {
		return err
	}
	return next.follows(p)
}

// Oldest is the earliest position that the ledger still goes on from. Its clock and stream entry are not known.
func (l *Ledger) Oldest(ctx context.Context) (event.Position, error) {
	first, err := l.successor(ctx, 0)
	if err != nil {
		return event.Position{}, err
	}
	return event.Position{Seq: first.Position.Seq - 1, Tag: first.previous}, nil
}

// OffChain reports whether err is one of Check's answers, as opposed to a failure to ask.
func OffChain(err error) bool {
	return errors.Is(err, ErrMissing) || errors.Is(err, ErrForked) || errors.Is(err, ErrTrimmed)
}

// Trim drops the entries before p's, which history must hold.
func (l *Ledger) Trim(ctx context.Context, p event.Position) error {
	if err := l.setFloor(ctx, p); err != nil {
		return err
	}
	return l.client.TrimBefore(ctx, l.key, entryID(p.Seq))
}

// Purge is Trim that drops p's entry too, and reports what source.Stream.Purge does.
func (l *Ledger) Purge(ctx context.Context, p event.Position) (freed bool, err error) {
	if err := l.setFloor(ctx, p); err != nil {
		return false, err
	}
	return source.New(l.client, l.key).Purge(ctx, event.EntryID{Millis: p.Seq + 1})
}

func (l *Ledger) setFloor(ctx context.Context, p event.Position) error {
	if err := l.Check(ctx, p); err != nil {
		return err
	}
	floor, _ := json.Marshal(p) // cannot fail: numbers only
	return annotate.Run(ctx, l.client, []string{l.headKey()}, floorField, floor, "", false).Err()
}

func entryID(seq uint64) string { return strconv.FormatUint(seq, 10) + "-0" }
