package erasure

import (
	"context"
	"crypto/rand"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/infra/wait"
	"github.com/liverank/liverank/pipeline/actions"
	"github.com/liverank/liverank/pipeline/ledger"
	"github.com/liverank/liverank/pipeline/membership"
	"github.com/liverank/liverank/pipeline/upkeep"
	"github.com/liverank/liverank/sinks/history/erasures"
)

// followEvery is how often each process looks whether it must drop its caches.
const followEvery = time.Second

// purgedKey changes with each purge.
func purgedKey(client *redisx.Client) string { return client.Control("purged") }

// Purge removes all that was copied or made from history before it was rewritten, and finishes those requests.
// It does not know their values, and needs none.
func (s Stage) Purge(ctx context.Context, _ bool) error {
	if err := s.ready(ctx); err != nil {
		return err
	}
	ids, err := erasures.Rewritten(ctx, s.History)
	if err != nil || len(ids) == 0 {
		return err
	}
	// The rewrite has had the boards built again, and this waits until the old keys are deleted too.
	if err := s.Watcher.CaughtUp(ctx); err != nil {
		return err
	}
	group, purging := errgroup.WithContext(ctx)
	group.Go(func() error { return s.purgeRedis(purging) })
	group.Go(func() error { return s.purgeProcesses(purging) })
	group.Go(func() error { return erasures.CleanDisk(purging, s.History) })
	if err := group.Wait(); err != nil {
		return err
	}
	s.Log.Info("finished erasures", "erasures", len(ids))
	return erasures.Finish(ctx, s.History, ids, time.Now().UnixMilli())
}

func (s Stage) purgeRedis(ctx context.Context) error {
	// Bans and hidings are read from history again, and then each judge reads them.
	log := actions.New(s.Redis)
	if err := s.reopen(ctx, ledger.Set{log.Ledger}, (*ledger.Ledger).RequestRestore); err != nil {
		return err
	}
	if err := s.reopen(ctx, ledger.NewSet(s.Redis, s.Config.Streams), (*ledger.Ledger).RequestCheck); err != nil {
		return err
	}
	if registry := s.Upkeep.Store.Registry; len(registry.Kinds) == 0 { // an earlier configuration may have left one
		if err := registry.Discard(ctx); err != nil {
			return err
		}
	}
	if err := membership.DropReplaced(ctx, s.Redis); err != nil {
		return err
	}
	return upkeep.New(s.Upkeep).Purge(ctx)
}

// reopen asks something of the ledgers' writers, and waits until they have done it.
func (s Stage) reopen(ctx context.Context, ledgers ledger.Set, request func(*ledger.Ledger, context.Context) error) error {
	for _, l := range ledgers {
		if err := request(l, ctx); err != nil {
			return err
		}
	}
	return wait.Poll(ctx, func() (bool, error) {
		for _, l := range ledgers {
			if head, err := l.Head(ctx); err != nil || !head.Writable() {
				return false, err
			}
		}
		return true, nil
	})
}

func (s Stage) purgeProcesses(ctx context.Context) error {
	const set = "#!lua flags=allow-oom\nreturn redis.call('SET', KEYS[1], ARGV[1])"
	if err := s.Redis.Eval(ctx, set, []string{purgedKey(s.Redis)}, rand.Text()).Err(); err != nil {
		return err
	}
	return wait.Sleep(ctx, 2*followEvery)
}

// Follow calls forget after each purge, until ctx ends. It is to drop all that the process has cached.
func Follow(ctx context.Context, client func() *redisx.Client, forget func()) {
	for last := ""; wait.Sleep(ctx, wait.About(followEvery)) == nil; {
		c := client()
		if purged, err := c.Get(ctx, purgedKey(c)).Result(); err == nil && purged != last {
			last = purged
			forget()
		}
	}
}
