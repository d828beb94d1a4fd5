package actions

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/internal/redisx"
	"github.com/liverank/liverank/pipeline/ledger"
)

const programSize = 64 << 10

// History is what restoring the ledger asks of the archive.
type History interface {
	ledger.History
	// Actions yields the archived actions of some kinds, in order.
	Actions(ctx context.Context, kinds []string, yield func(*event.Action) error) error
}

func (l *Log) remember(p *redisx.Program, action *event.Action) {
	switch action.Kind {
	case event.BanAction:
		text, _ := json.Marshal(action) //nolint:errchkjson // it was encoded once already
		p.Command("HSET", l.MemoryKey()).Arg(action.Subject).Bytes(text)
	case event.LiftAction:
		p.Command("HDEL", l.MemoryKey()).Arg(action.Subject)
	}
}

// Mend starts the ledger again from history, bans included, if Redis has lost it or part of it.
func (l *Log) Mend(ctx context.Context, history History) error {
	_, err := l.Open(ctx, history, func(ctx context.Context, w *ledger.Writer) error {
		p := new(redisx.Program)
		remember := func(action *event.Action) (err error) {
			if l.remember(p, action); p.Size() > programSize {
				err, p = w.Remember(ctx, p), new(redisx.Program)
			}
			return err
		}
		err := history.Actions(ctx, []string{event.BanAction, event.LiftAction}, remember)
		if err == nil {
			err = w.Unarchived(ctx, decoding(remember))
		}
		if err != nil || p.Size() == 0 {
			return err
		}
		return w.Remember(ctx, p)
	})
	return err
}

// Bans calls visit for each ban in force, at least once. Actions after the position that it returns may
// or may not show, so a caller that goes on to apply them ends with the true list.
func (l *Log) Bans(ctx context.Context, visit func(*event.Action) error) (event.Position, error) {
	head, err := l.Head(ctx)
	if err != nil {
		return event.Position{}, err
	}
	if !head.Exists || head.Forgotten {
		return event.Position{}, fmt.Errorf("%s: %w", l.Name, ledger.ErrMissing)
	}
	scan := l.client.HScan(ctx, l.MemoryKey(), 0, "", 1000).Iterator()
	for scan.Next(ctx) && scan.Next(ctx) { // each field is followed by its value
		var action event.Action
		if err := json.Unmarshal([]byte(scan.Val()), &action); err != nil {
			return event.Position{}, fmt.Errorf("%s is damaged: %w", l.MemoryKey(), err)
		}
		if err := visit(&action); err != nil {
			return event.Position{}, err
		}
	}
	if err := scan.Err(); err != nil {
		return event.Position{}, fmt.Errorf("reading bans: %w", err)
	}
	if after, err := l.Head(ctx); err != nil || !after.Exists || after.Forgotten {
		return event.Position{}, cmp.Or(err, fmt.Errorf("%s: %w", l.Name, ledger.ErrMissing))
	}
	return head.Position, nil
}
