package ledger

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"
)

const (
	// A hold ends this long after its holder was last heard of.
	holdLifetime = 10 * time.Second
	holdPoll     = 100 * time.Millisecond

	// holdScript renews or ends one hold, drops those that have run out, and counts the rest.
	holdScript = `#!lua flags=allow-oom
local holds, holder, lifetime = KEYS[1], ARGV[1], tonumber(ARGV[2])
local now = tonumber(redis.call('TIME')[1])
redis.call('ZADD', holds, now + lifetime, holder)
redis.call('ZREMRANGEBYSCORE', holds, '-inf', now)
return redis.call('ZCARD', holds)`
)

// Hold is Forget, and keeps the writer from restoring its memory until ctx ends or the caller dies.
// Once it returns, nothing more is appended until then.
func (l *Ledger) Hold(ctx context.Context) error {
	holder := rand.Text()
	if _, err := l.setHold(ctx, holder, holdLifetime); err != nil {
		return err
	}
	go func() {
		for lasting := context.WithoutCancel(ctx); ; {
			select {
			case <-time.After(holdLifetime / 10):
				_, _ = l.setHold(lasting, holder, holdLifetime)
			case <-ctx.Done():
				// Again, in case the hold ran out meanwhile and the writer has restored its memory too early.
				_ = l.Forget(lasting)
				_, _ = l.setHold(lasting, holder, 0)
				return
			}
		}
	}()
	return l.Forget(ctx)
}

// AwaitHolds returns once nobody holds the ledger. A writer calls it as it begins to restore its memory.
func (l *Ledger) AwaitHolds(ctx context.Context) error {
	for ; ; time.Sleep(holdPoll) {
		if holds, err := l.setHold(ctx, "", 0); err != nil || holds == 0 {
			return err
		}
	}
}

func (l *Ledger) setHold(ctx context.Context, holder string, lifetime time.Duration) (holds int, err error) {
	if holds, err = l.client.Eval(ctx, holdScript, []string{l.key + ":holds"}, holder, lifetime.Seconds()).Int(); err != nil {
		return 0, fmt.Errorf("reading the holds on the ledger of %s: %w", l.Name, err)
	}
	return holds, nil
}
