package boards

import (
	"context"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/liverank/liverank/windows"
)

// LeadWatcher is told when a flush gives a table another first member. It must be safe for concurrent use.
type LeadWatcher interface {
	Watches(board *windows.Board) bool
	Hidden(ctx context.Context, board *windows.Board) ([]string, error)
	// Changed must not wait. An empty table's leader is "".
	Changed(table windows.Table, previous, leader string)
}

// watched is a table whose leader is read.
type watched struct {
	windows.Table
	ranks   string
	hidden  []string
	watcher LeadWatcher
}

// watchLeads runs write between two reads of the leaders of the watched tables that it edits. A shard has one writer,
// so that finds every change without keeping anything.
func (s *Store) watchLeads(ctx context.Context, plans []*plan, write func() error) error {
	var tables []watched
	for _, p := range plans {
		if p.Leads == nil || len(p.edits) == 0 || !p.Leads.Watches(p.Shard.Board) {
			continue
		}
		hidden, err := p.Leads.Hidden(ctx, p.Shard.Board)
		if err != nil { // to tell of no change is better than to name a hidden member
			continue
		}
		seen := map[string]bool{}
		for _, e := range p.edits {
			if unseen := p.Shard.waking[e.scope] && e.change.Window.Endless(); !e.change.Pane && !seen[e.ranks] && !unseen {
				table := windows.Table{Board: p.Shard.Board, Window: e.change.Window, Span: e.change.Span, Round: e.change.Round, Scope: e.scope}
				seen[e.ranks], tables = true, append(tables, watched{table, e.ranks, hidden, p.Leads})
			}
		}
	}
	before, err := s.leaders(ctx, tables, false)
	if err == nil {
		err = write()
	}
	if err != nil {
		return err
	}
	after, err := s.leaders(ctx, tables, false)
	for i := range after {
		if after[i] != before[i] {
			tables[i].watcher.Changed(tables[i].Table, before[i], after[i])
		}
	}
	return err
}

// leaders reads each table's first member who is not hidden. That is nearly always the very first, so it reads deep only when told to.
func (s *Store) leaders(ctx context.Context, tables []watched, deep bool) (members []string, err error) {
	for some := range slices.Chunk(tables, membersPerRead) {
		pipe, replies := s.client.Pipeline(), make([]*redis.StringSliceCmd, len(some))
		for i, t := range some {
			last := 0
			if deep {
				last = len(t.hidden)
			}
			replies[i] = pipe.ZRangeArgs(ctx, redis.ZRangeArgs{Key: t.ranks, Start: 0, Stop: last, Rev: true})
		}
		if _, err := pipe.Exec(ctx); err != nil {
			return nil, fmt.Errorf("reading leaders: %w", err)
		}
		for i, reply := range replies {
			first := []string{firstShown(reply.Val(), some[i].hidden)}
			if first[0] == "" && len(reply.Val()) > 0 && !deep {
				if first, err = s.leaders(ctx, some[i:i+1], true); err != nil {
					return nil, err
				}
			}
			members = append(members, first...)
		}
	}
	return members, nil
}

func firstShown(names, hidden []string) string {
	for _, name := range names {
		if _, member, err := cutTie(name); err == nil && !slices.Contains(hidden, member) {
			return member
		}
	}
	return ""
}
