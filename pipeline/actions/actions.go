// Package actions is the ledger of what people and apps decided: bans, reviews and claims.
//
// Any process may append, each entry is one action, and an append succeeds only on the head that it was
// decided on. So a decision that looks at history and at the entries after it is made exactly once.
// The ledger's memory is the bans, in force and ended, so that judges can start while history is away.
package actions

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/pipeline/ledger"
)

// Log is the ledger of actions.
type Log struct {
	*ledger.Ledger
	client *redisx.Client
	turn   chan struct{} // appends from one process take turns, or they would only overtake each other
}

// New names the ledger of actions.
func New(client *redisx.Client) *Log {
	return &Log{Ledger: ledger.New(client, event.ActionsLedger), client: client, turn: make(chan struct{}, 1)}
}

// Decode reads an entry of the ledger. It returns nil for the empty one with which a ledger starts.
func Decode(entry *ledger.Entry) (*event.Action, error) {
	if entry.Body == "" {
		return nil, nil
	}
	var action event.Action
	if err := json.Unmarshal([]byte(entry.Body), &action); err != nil {
		return nil, fmt.Errorf("action %d is damaged: %w", entry.Position.Seq, err)
	}
	return &action, nil
}

// Detail reads an action's detail.
func Detail[T any](action *event.Action) (detail T, err error) {
	if err := json.Unmarshal(action.Detail, &detail); err != nil {
		return detail, fmt.Errorf("the %s of %q is damaged: %w", action.Kind, action.Subject, err)
	}
	return detail, nil
}

// Since calls visit for each action after p, and returns the position that it reached.
func (l *Log) Since(ctx context.Context, p event.Position, visit func(*event.Action) error) (event.Position, error) {
	return l.Scan(ctx, p, decoding(visit))
}

func decoding(visit func(*event.Action) error) func(*ledger.Entry) error {
	return func(entry *ledger.Entry) error {
		action, err := Decode(entry)
		if action == nil {
			return err
		}
		return visit(action)
	}
}

// Notice is how many milliseconds a ban or lift is in the ledger, at least, before its time comes.
const Notice = 100

// Append appends the action that decide returns, and returns the ledger's position after it.
//
// The caller knows the actions up to known, usually from history, and decide is given all those after it.
// If another action comes first, decide is called again with that one too; after a lost reply that may be
// the caller's own. If decide returns nil, nothing is appended and the position is that of the last action seen.
//
// A ban or lift is appended only until Notice before its At, so a judge that has read an event can see every ban that holds for it.
// If it is too late, decide is called again and must give a later one.
func (l *Log) Append(ctx context.Context, known event.Position, decide func(later []event.Action) (*event.Action, error)) (event.Position, error) {
	return l.AppendAll(ctx, known, func(later []event.Action) ([]*event.Action, error) {
		action, err := decide(later)
		if action == nil {
			return nil, err
		}
		return []*event.Action{action}, err
	})
}

// AppendAll is Append for actions of different subjects. They share one write, and so one wait for Redis's disk.
func (l *Log) AppendAll(ctx context.Context, known event.Position, decide func(later []event.Action) ([]*event.Action, error)) (event.Position, error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return known, ctx.Err()
	}
	var later []event.Action
	for {
		head, err := l.Head(ctx)
		if err == nil && !head.Writable() {
			err = fmt.Errorf("%s: %w", l.Name, ledger.ErrMissing)
		}
		if err == nil {
			known, err = l.Since(ctx, known, func(a *event.Action) error { later = append(later, *a); return nil })
		}
		if err != nil {
			return known, err
		}
		if known != head.Position {
			err = l.Check(ctx, known)
		} else if err = l.commit(ctx, head, later, decide, &known); !errors.Is(err, redisx.ErrOvertaken) {
			return known, err
		}
		if err != nil && !errors.Is(err, redisx.ErrOvertaken) {
			return known, err
		}
		time.Sleep(rand.N(2 * time.Millisecond))
	}
}

func (l *Log) commit(ctx context.Context, head ledger.Head, later []event.Action, decide func([]event.Action) ([]*event.Action, error), reached *event.Position) error {
	decided, err := decide(later)
	if err != nil || len(decided) == 0 {
		return err
	}
	commits := make([]ledger.Commit, len(decided))
	for i, action := range decided {
		if commits[i], err = l.commitOf(ctx, head.State, action); err != nil {
			return err
		}
	}
	w := l.Continue(head)
	if err := w.Append(ctx, commits...); err != nil {
		return err
	}
	*reached = w.State.Position
	return nil
}

func (l *Log) commitOf(ctx context.Context, state ledger.State, action *event.Action) (c ledger.Commit, err error) {
	var earlier *event.Action
	if action.ChangesBan() {
		if earlier, err = l.banOf(ctx, action.Subject); err != nil {
			return c, err
		}
		c.Before = action.At - Notice
	}
	state.At = action.At
	c.State, c.Memory = state, func(p *redisx.Program) { l.remember(p, action, earlier) }
	c.Body, err = json.Marshal(action)
	return c, err
}
