package actions

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"

	"github.com/redis/go-redis/v9"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/pipeline/ledger"
)

const programSize = 64 << 10

// History is what restoring the ledger asks of the archive.
type History interface {
	ledger.History
	// Actions yields the archived actions of some kinds, in order, each one the caller's to keep.
	Actions(ctx context.Context, kinds []string, yield func(*event.Action) error) error
}

// remembered lists the kinds of action that the memory holds.
var remembered = []string{event.BanAction, event.LiftAction, event.HideAction, event.UnhideAction, event.RevokeAction, event.ConfigureAction}

// remember notes an action in the memory. earlier is the ban that it ends, if any.
func (l *Log) remember(p *redisx.Program, action, earlier *event.Action) {
	if earlier != nil {
		text, _ := json.Marshal(endedBan{Ban: earlier, Until: action.At}) // cannot fail: it was encoded once already
		p.Command("RPUSH", l.endedKey()).Bytes(text)
	}
	switch action.Kind {
	case event.BanAction:
		text, _ := json.Marshal(action) // cannot fail: it was encoded once already
		p.Command("HSET", l.MemoryKey()).Arg(action.Subject).Bytes(text)
	case event.LiftAction:
		p.Command("HDEL", l.MemoryKey()).Arg(action.Subject)
	case event.HideAction:
		text, _ := json.Marshal(action) // cannot fail: it was encoded once already
		p.Command("HSET", l.hiddenKey()).Arg(action.Subject).Bytes(text).Command("SET", l.hidingsKey()).Arg(rand.Text())
	case event.UnhideAction:
		p.Command("HDEL", l.hiddenKey()).Arg(action.Subject).Command("SET", l.hidingsKey()).Arg(rand.Text())
	case event.RevokeAction:
		p.Command("HSET", l.revokedKey()).Arg(action.Subject).Int(action.At)
	case event.ConfigureAction:
		p.Command("HSET", l.configuredKey()).Arg("id").Arg(action.Subject).Arg("at").Int(action.At)
	}
}

// Recover starts the ledger again from history, its memory included, if Redis has lost it or part of it.
func (l *Log) Recover(ctx context.Context, history History) error {
	_, err := l.Open(ctx, history, func(ctx context.Context, w *ledger.Writer) error {
		p, inForce := new(redisx.Program).Command("UNLINK", l.endedKey()), map[string]*event.Action{}
		p.Command("UNLINK", l.configuredKey()).Command("UNLINK", l.hiddenKey()).Command("UNLINK", l.hidingsKey()).Command("UNLINK", l.revokedKey())
		remember := func(action *event.Action) (err error) {
			var earlier *event.Action
			if action.ChangesBan() {
				earlier = inForce[action.Subject]
				delete(inForce, action.Subject)
			}
			if l.remember(p, action, earlier); action.Kind == event.BanAction {
				inForce[action.Subject] = action
			}
			if p.Size() > programSize {
				err, p = w.WriteMemory(ctx, p), new(redisx.Program)
			}
			return err
		}
		err := history.Actions(ctx, remembered, remember)
		if err == nil {
			err = w.Unarchived(ctx, decoding(remember))
		}
		if err != nil || p.Size() == 0 {
			return err
		}
		return w.WriteMemory(ctx, p)
	})
	return err
}

// Bans calls visit for each ban in force, at least once. Actions after the position that it returns may
// or may not show, so a caller that goes on to apply them ends with the true list.
func (l *Log) Bans(ctx context.Context, visit func(*event.Action) error) (event.Position, error) {
	return l.eachAction(ctx, l.MemoryKey(), visit)
}

// eachAction visits the actions in one of the memory's hashes.
func (l *Log) eachAction(ctx context.Context, key string, visit func(*event.Action) error) (event.Position, error) {
	return l.recall(ctx, func() error {
		return redisx.EachPair(ctx, l.client.HScan, key, func(_, text string) error {
			action, err := l.decodeBan(text)
			if err != nil {
				return err
			}
			return visit(action)
		})
	})
}

// BanOn returns the ban in force on a value of a field, or nil.
func (l *Log) BanOn(ctx context.Context, field, value string) (ban *event.Action, err error) {
	_, err = l.recall(ctx, func() (err error) {
		ban, err = l.banOf(ctx, BanSubject(field, value))
		return err
	})
	return ban, err
}

func (l *Log) banOf(ctx context.Context, subject string) (*event.Action, error) {
	text, err := l.client.HGet(ctx, l.MemoryKey(), subject).Result()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading a ban: %w", err)
	}
	return l.decodeBan(text)
}

// BanSubject is the subject of the actions that ban a value of a field, and lift that ban.
func BanSubject(field, value string) string { return url.QueryEscape(field) + "=" + value }

// recall runs a read of the memory, and fails if that was being restored, when it would lack bans.
func (l *Log) recall(ctx context.Context, read func() error) (event.Position, error) {
	whole := func() (event.Position, error) {
		head, err := l.Head(ctx)
		if err == nil && (!head.Exists || head.MustRestore) {
			err = fmt.Errorf("%s: %w", l.Name, ledger.ErrMissing)
		}
		return head.Position, err
	}
	before, err := whole()
	if err == nil {
		err = read()
	}
	if err == nil {
		_, err = whole()
	}
	return before, err
}

func (l *Log) decodeBan(text string) (*event.Action, error) {
	var action event.Action
	if err := json.Unmarshal([]byte(text), &action); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", l.MemoryKey(), err)
	}
	return &action, nil
}
