package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/pipeline/source"
)

// historyPatience is how long a ledger that looks writable waits to be compared with history.
const historyPatience = 2 * time.Second

// ErrHistoryBehind says that history lacks entries which the ledger dropped once they were archived.
var ErrHistoryBehind = errors.New("ClickHouse has lost part of history")

// History is what a writer asks of the archive.
type History interface {
	// Positions says how far history holds each ledger.
	Positions(ctx context.Context) (event.Positions, error)
	// Seal shuts out every archiver now at work on the ledger, and returns history's last position in it.
	Seal(ctx context.Context, ledger string) (event.Position, error)
}

// Writer appends to a ledger. Its State is that of the last commit prepared.
// After redisx.ErrOvertaken, or a commit that it gave up on, it must be dropped.
type Writer struct {
	*Ledger
	State     State
	Changelog Changelog

	guard    *redisx.Guard
	archived event.Position
}

// Restore fills an empty memory from history, and then from Writer.Unarchived.
type Restore func(context.Context, *Writer) error

// Open returns a writer that continues the ledger.
//
// A ledger that is missing, or that history has left behind, starts again from history's position:
// Open empties it, restores its memory, and appends an empty entry. While history is away,
// a ledger that nobody has asked to be checked is continued as it is, and the archiver compares the two later.
func (l *Ledger) Open(ctx context.Context, history History, restore Restore) (*Writer, error) {
	head, err := l.Head(ctx)
	if err != nil {
		return nil, err
	}
	w := l.Continue(head)
	if head.Exists {
		err = w.compare(ctx, history, !head.Writable())
	}
	if !head.Exists || errors.Is(err, ErrForked) {
		return w, w.restart(ctx, history, restore)
	}
	if err != nil || head.Writable() {
		return w, err
	}
	if head.MustRestore && restore != nil {
		if err := w.WriteMemory(ctx, new(redisx.Program).Command("UNLINK", l.MemoryKey())); err != nil {
			return nil, err
		}
		if err := restore(ctx, w); err != nil {
			return nil, err
		}
	}
	return w, w.WriteMemory(ctx, new(redisx.Program).Command("HDEL", l.headKey()).Arg(checkField).Arg(restoreField))
}

// Unarchived visits the entries that history did not hold when the ledger was opened. It may hold some by now.
func (w *Writer) Unarchived(ctx context.Context, visit func(*Entry) error) error {
	_, err := w.Scan(ctx, w.archived, visit)
	return err
}

// Continue returns a writer that appends after head, with no look at history.
func (l *Ledger) Continue(head Head) *Writer {
	return &Writer{Ledger: l, State: head.State, Changelog: Changelog{key: l.MemoryKey(), short: map[int64][]byte{}}, guard: head.guard}
}

// Compare returns ErrHistoryBehind if Open would, and writes nothing.
func (l *Ledger) Compare(ctx context.Context, history History) error {
	if err := (&Writer{Ledger: l}).compare(ctx, history, true); !OffChain(err) {
		return err
	}
	return nil
}

func (w *Writer) compare(ctx context.Context, history History, suspect bool) error {
	asking := ctx
	if !suspect {
		var cancel context.CancelFunc
		asking, cancel = context.WithTimeout(ctx, historyPatience)
		defer cancel()
	}
	archived, err := history.Positions(asking)
	if err != nil {
		if suspect {
			return err
		}
		return nil
	}
	w.archived = archived[w.Name]
	if err = w.Check(ctx, w.archived); !errors.Is(err, ErrTrimmed) {
		return err
	}
	head, err := w.Head(ctx)
	if err != nil {
		return err
	}
	// Trimming stays behind the floor. If history holds that much, it is Redis that has dropped the entries.
	if head.Floor != nil && head.Floor.Seq <= w.archived.Seq {
		return fmt.Errorf("%s after entry %d: %w", w.Name, w.archived.Seq, ErrForked)
	}
	// History may have moved on, and the ledger been trimmed behind it, since it was asked.
	again, err := history.Positions(ctx)
	if err == nil && again[w.Name] == w.archived {
		return fmt.Errorf("%w: it holds the ledger of %s only up to entry %d", ErrHistoryBehind, w.Name, w.archived.Seq)
	}
	if err == nil {
		w.archived = again[w.Name]
	}
	return err
}

func (w *Writer) restart(ctx context.Context, history History, restore Restore) error {
	from, err := history.Seal(ctx, w.Name)
	if err != nil {
		return err
	}
	w.archived, w.State = from, State{Position: from, Count: source.Count{Lost: w.State.Count.Lost, Unsure: true}}
	empty := new(redisx.Program).Command("UNLINK", w.key).Command("UNLINK", w.MemoryKey()).Command("DEL", w.headKey())
	floor, _ := json.Marshal(from) // cannot fail: numbers only
	if err := w.WriteMemory(ctx, empty.Command("HSET", w.headKey()).Arg(floorField).Bytes(floor)); err != nil {
		return err
	}
	if restore != nil {
		if err := restore(ctx, w); err != nil {
			return err
		}
	}
	return w.Append(ctx, Commit{State: w.State})
}

// Commit is one entry and all that is saved with it.
type Commit struct {
	State  State // its position's Seq and Tag are filled in
	Body   []byte
	Behind bool
	Memory func(*redisx.Program) // may add commands on MemoryKey
	Before int64                 // if set, the commit fails from this time on, by Redis's clock
}

// Append commits one entry or more, all or none, in one write.
func (w *Writer) Append(ctx context.Context, commits ...Commit) error {
	_, write := w.prepare(commits...)
	return w.client.Send(ctx, write)
}

// prepare returns the last entry without its body, and a write that may be sent any number of times.
func (w *Writer) prepare(commits ...Commit) (entry *Entry, _ *redisx.Write) {
	const stateSize = 512
	p, before := redisx.NewProgram(2*len(commits[0].Body)+stateSize), int64(0)
	for _, c := range commits {
		previous := w.State.Position
		w.State = c.State
		w.State.Position.Seq, w.State.Position.Tag = previous.Seq+1, rand.Uint64()
		entry = &Entry{Ledger: w.Name, Position: w.State.Position, At: w.State.At, Behind: c.Behind, previous: previous.Tag}
		// An XADD goes first: it alone can refuse, and Redis would not undo what came before.
		p.Command("XADD", w.key).Arg(entryID(entry.Position.Seq)).Arg("header").Bytes(entry.header()).Arg("body").Bytes(c.Body)
		if c.Memory != nil {
			c.Memory(p)
		}
		if c.Before > 0 && (before == 0 || c.Before < before) {
			before = c.Before
		}
	}
	state, _ := json.Marshal(w.State) // cannot fail: numbers only
	p.Command("HSET", w.headKey()).Arg(stateField).Bytes(state)
	return entry, new(redisx.Write).Add(w.guard, p).Before(before)
}

// WriteMemory runs commands on MemoryKey without an entry, as restoring does.
func (w *Writer) WriteMemory(ctx context.Context, p *redisx.Program) error {
	return w.client.Run(ctx, w.guard, p)
}
