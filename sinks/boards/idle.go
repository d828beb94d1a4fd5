package boards

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/windows"
)

// A scope of an endless `all` can be idle: its shard keeps only its name, and sends its readers to history. Flushes go on adding
// to its table, unseen, and note that it is waking. The shard's writer then empties that table, fills it from history, and shows it again.
// Anyone may ask for scopes to leave, but only that writer moves them.

// mostAwake bounds the scopes that a shard's writer remembers not to be idle.
const mostAwake = 1 << 14

// idle is the hash of the idle scopes. Each has the leader that it left with, if leads were watched.
func (k shardKeys) idle() string { return string(k) + windows.AllName + ":idle" }

// leaving is the set of the scopes that are to become idle, and waking that of the idle ones that a flush has reached.
func (k shardKeys) leaving() string { return string(k) + windows.AllName + ":leaving" }
func (k shardKeys) waking() string  { return string(k) + windows.AllName + ":waking" }

// idleState is what a shard's cursor says of its idle scopes, and what its writer knows of them.
type idleState struct {
	HasIdle   bool
	HasWaking bool
	awake     map[string]bool
	waking    map[string]bool
}

// IdleWindow returns the window whose scopes can be idle, or nil if the board has none.
func IdleWindow(b *windows.Board) *windows.Window {
	if w := b.Window(windows.AllName); w != nil && w.Endless() && b.Per != "" {
		return w
	}
	return nil
}

func (sh *Shard) idleTable() tableKeys {
	w := IdleWindow(sh.Board)
	return sh.keys.table(w, windows.Instance{Span: w.Span(0)})
}

// AskToLeave asks for the scopes of a generation that are not active to become idle, and counts them.
func (s *Store) AskToLeave(ctx context.Context, board *windows.Board, g Generation, active map[string]bool) (asked int64, err error) {
	err = s.scan(ctx, anyBoardKey+":"+g.ID+":"+windows.AllName+":*:tallies:*", func(keys []string) error {
		pipe := s.client.Pipeline()
		for _, key := range keys {
			if k, _ := s.scanOf(board, g, key); k != nil && !k.ranks && k.window.Endless() && !active[k.table.Scope] {
				pipe.SAdd(ctx, s.keysOf(board.Name, g.ID, GroupOf(board, k.table.Scope)).leaving(), k.table.Scope)
				asked++
			}
		}
		_, err := pipe.Exec(ctx)
		return err
	})
	return asked, err
}

// Leaving lists some of the scopes that have been asked to leave a shard.
func (s *Store) Leaving(ctx context.Context, sh *Shard) ([]string, error) {
	return s.client.SRandMemberN(ctx, sh.keys.leaving(), membersPerCommand).Result()
}

// Leave makes scopes idle, and frees their keys. One that is waking stays so.
func (s *Store) Leave(ctx context.Context, sh *Shard, scopes []string, leads LeadWatcher) error {
	going := slices.DeleteFunc(slices.Clone(scopes), func(scope string) bool { return sh.waking[scope] })
	leaders, err := s.leadersOf(ctx, sh, going, leads)
	if err != nil {
		return err
	}
	p := new(redisx.Program).Command("HSET", sh.keys.cursor()).Arg("idle").Int(1)
	for i, scope := range going {
		p.Command("HSETNX", sh.keys.idle()).Arg(scope).Arg(leaders[i])
	}
	p.Command("SREM", sh.keys.leaving())
	for _, scope := range scopes {
		p.Arg(scope)
	}
	sh.HasIdle, sh.awake = true, nil
	return s.empty(ctx, sh, going, p)
}

// Empty deletes the tables of some idle scopes.
func (s *Store) Empty(ctx context.Context, sh *Shard, scopes []string) error {
	return s.empty(ctx, sh, scopes, new(redisx.Program))
}

func (s *Store) empty(ctx context.Context, sh *Shard, scopes []string, first *redisx.Program) error {
	programs, table := []*redisx.Program{first}, sh.idleTable()
	unlink := func(key string) {
		if programs[len(programs)-1].Size() >= programSize {
			programs = append(programs, new(redisx.Program))
		}
		programs[len(programs)-1].Command("UNLINK", key)
	}
	for _, scope := range scopes {
		unlink(table.ranks(scope))
		unlink(table.tallies(scope))
		if sh.Board.Score == nil {
			continue
		}
		err := redisx.EachPair(ctx, s.client.HScan, table.tallies(scope), func(member, text string) error {
			_, _, apart, err := decodeItemized(text)
			if apart {
				unlink(table.items(scope, member))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return s.client.Send(ctx, new(redisx.Write).Add(sh.guard, programs...))
}

// noticeWaking notes the idle scopes that a flush is about to reach. It asks Redis only of those that it has not met lately.
func (s *Store) noticeWaking(ctx context.Context, p *plan) error {
	sh := p.Shard
	if !sh.HasIdle {
		return nil
	}
	if sh.awake == nil || len(sh.awake) > mostAwake {
		sh.awake = map[string]bool{}
	}
	var unknown []string
	for _, e := range p.edits {
		if e.change.Window.Endless() && !sh.awake[e.scope] && !sh.waking[e.scope] {
			unknown = append(unknown, strings.Clone(e.scope))
		}
	}
	for some := range slices.Chunk(slices.Compact(unknown), membersPerCommand) {
		idle, err := s.areIdle(ctx, sh, some)
		if err != nil {
			return err
		}
		note := new(redisx.Program)
		for i, scope := range some {
			if sh.awake[scope] = !idle[i]; idle[i] {
				sh.noteWaking(scope)
				note.Command("SADD", sh.keys.waking()).Arg(scope)
			}
		}
		if note.Size() > 0 {
			if err := s.client.Run(ctx, sh.guard, note.Command("HSET", sh.keys.cursor()).Arg("waking").Int(1)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (sh *Shard) noteWaking(scope string) {
	if sh.waking == nil {
		sh.waking = map[string]bool{}
	}
	sh.waking[scope], sh.HasWaking = true, true
}

func (s *Store) areIdle(ctx context.Context, sh *Shard, scopes []string) ([]bool, error) {
	found, err := s.client.HMGet(ctx, sh.keys.idle(), scopes...).Result()
	if err != nil {
		return nil, fmt.Errorf("looking for idle scopes: %w", err)
	}
	idle := make([]bool, len(scopes))
	for i := range found {
		idle[i] = found[i] != nil
	}
	return idle, nil
}

// ReadWaking reads the waking scopes of shards whose cursors have just been read.
func (s *Store) ReadWaking(ctx context.Context, shards []*Shard) error {
	for _, sh := range shards {
		if !sh.HasWaking {
			continue
		}
		scopes, err := s.client.SMembers(ctx, sh.keys.waking()).Result()
		if err != nil {
			return fmt.Errorf("reading the waking scopes: %w", err)
		}
		for _, scope := range scopes {
			sh.noteWaking(scope)
		}
	}
	return nil
}

// Waking lists the scopes that were waking at ReadWaking, and since then as far as this shard has been written.
func (sh *Shard) Waking() []string { return slices.Collect(maps.Keys(sh.waking)) }

// Show ends the idleness of some scopes, whose tables are whole again.
func (s *Store) Show(ctx context.Context, sh *Shard, scopes []string, leads LeadWatcher) error {
	leaders, err := s.leadersOf(ctx, sh, scopes, leads)
	if err != nil {
		return err
	}
	previous, err := s.client.HMGet(ctx, sh.keys.idle(), scopes...).Result()
	if err != nil {
		return fmt.Errorf("reading idle scopes: %w", err)
	}
	p := new(redisx.Program)
	for _, scope := range scopes {
		p.Command("HDEL", sh.keys.idle()).Arg(scope).Command("SREM", sh.keys.waking()).Arg(scope)
		delete(sh.waking, scope)
	}
	if sh.HasWaking = len(sh.waking) > 0; !sh.HasWaking {
		p.Command("HDEL", sh.keys.cursor()).Arg("waking")
	}
	if err := s.client.Run(ctx, sh.guard, p); err != nil {
		return err
	}
	for i, w := 0, IdleWindow(sh.Board); i < len(scopes); i++ {
		if was := textOf(previous[i]); was != "" && leaders[i] != "" && was != leaders[i] {
			leads.Changed(windows.Table{Board: sh.Board, Window: w, Span: w.Span(0), Scope: scopes[i]}, was, leaders[i])
		}
	}
	return nil
}

// leadersOf reads the leader of each scope's table, or gives "" for each if nobody watches them.
func (s *Store) leadersOf(ctx context.Context, sh *Shard, scopes []string, leads LeadWatcher) ([]string, error) {
	if leads == nil || !leads.Watches(sh.Board) {
		return make([]string, len(scopes)), nil
	}
	hidden, err := leads.Hidden(ctx, sh.Board)
	if err != nil {
		return nil, err
	}
	tables := make([]watched, len(scopes))
	for i, scope := range scopes {
		tables[i] = watched{ranks: sh.idleTable().ranks(scope), hidden: hidden}
	}
	return s.leaders(ctx, tables, false)
}

// probeIdle marks the probes whose scopes are idle now.
func (s *Store) probeIdle(ctx context.Context, sh *Shard, w *windows.Window, probes []*Probe) error {
	if w != IdleWindow(sh.Board) {
		return nil
	}
	scopes := make([]string, len(probes))
	for i, p := range probes {
		scopes[i] = p.Scope
	}
	idle, err := s.areIdle(ctx, sh, scopes)
	for i := range idle {
		probes[i].Idle = probes[i].Idle || idle[i]
	}
	return err
}
