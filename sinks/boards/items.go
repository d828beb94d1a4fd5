package boards

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/windows"
	"github.com/liverank/liverank/windows/calendar"
)

// On a board that is no sum, a member's tally is folded from its items. Most members have few, which follow the tally
// in its hash field and so cost no command. A member with more keeps them apart, in a hash of its own, of which a flush
// reads only the items that change, unless the kind of score needs them all.

// mostInline is how many bytes of items may follow a tally.
const mostInline = 512

// itemEdit is what one flush does to one member of a table.
type itemEdit struct {
	member  string
	changes []itemChange

	before, after windows.Tally
	items         map[string]windows.Item // those that have been read or changed
	wasApart      bool
	whole         bool   // items lacks none
	inline        []byte // what follows the tally, or nil if the items are apart
}

type itemChange struct {
	item string
	windows.Share
	replace bool
}

// planItems sorts the changes to tables by member, as several may be to one table.
func (p *plan) planItems() {
	type table struct {
		last    *edit
		members map[string]*itemEdit
	}
	tables := map[string]*table{}
	for i := range p.Changes {
		change := &p.Changes[i]
		if change.Pane {
			continue
		}
		keys := p.Shard.keys.table(change.Window, change.Instance())
		var t *table
		for key, tally := range change.Tallies.All() {
			if t == nil || t.last.scope != key.Scope {
				if t = tables[keys.tallies(key.Scope)]; t == nil {
					t = &table{members: map[string]*itemEdit{}}
					tables[keys.tallies(key.Scope)] = t
				}
			}
			member, item := windows.SplitCell(key.Member)
			m := t.members[member]
			if m == nil {
				if t.last == nil || len(t.last.fields) == membersPerCommand {
					t.last = &edit{change: change, scope: key.Scope, table: keys, hash: keys.tallies(key.Scope), ranks: keys.ranks(key.Scope)}
					p.edits = append(p.edits, t.last)
				}
				m = &itemEdit{member: member}
				t.members[member], t.last.fields, t.last.items = m, append(t.last.fields, member), append(t.last.items, m)
			}
			m.changes = append(m.changes, itemChange{item, windows.Share{Tally: tally, Enter: change.Enter}, change.Replace})
		}
	}
}

// foldItems works out the new items and tallies of the members whose stored fields have been read.
func (s *Store) foldItems(ctx context.Context, p *plan) error {
	if err := s.readItems(ctx, p.edits); err != nil {
		return err
	}
	score := p.Shard.Board.Score
	for _, e := range p.edits {
		w, span := e.change.Window, e.change.Span
		for _, m := range e.items {
			if !m.apply(score, w, w.Stored(span, p.Shard.AsOf), span) {
				if err := s.readRest(ctx, e.table.items(e.scope, m.member), m); err != nil {
					return err
				}
			}
			if m.whole {
				m.after = score.Fold(talliesIn(score, m.member, m.items, span))
				m.inline = appendItems(m.items, mostInline)
			}
		}
	}
	return nil
}

// readItems decodes the members' fields, and reads the items that change of those who keep them apart.
func (s *Store) readItems(ctx context.Context, edits []*edit) (err error) {
	type read struct {
		into  *itemEdit
		names []string
		reply *redis.SliceCmd
	}
	var reads []read
	pipe, asked := s.client.Pipeline(), 0
	send := func() (err error) {
		if _, err := pipe.Exec(ctx); err != nil {
			return fmt.Errorf("reading items: %w", err)
		}
		for _, r := range reads {
			for i, value := range r.reply.Val() {
				if r.into.items[r.names[i]], err = decodeItem(textOf(value)); err != nil {
					return err
				}
			}
		}
		reads, asked = reads[:0], 0
		return nil
	}
	for _, e := range edits {
		for i, m := range e.items {
			if m.before, m.items, m.wasApart, err = decodeItemized(textOf(e.stored.Val()[i])); err != nil {
				return fmt.Errorf("%s: %w", e.hash, err)
			}
			if m.whole = !m.wasApart; m.whole {
				continue
			}
			for some := range slices.Chunk(m.changes, membersPerCommand) {
				names := make([]string, len(some))
				for j := range some {
					names[j] = some[j].item
				}
				reads = append(reads, read{m, names, pipe.HMGet(ctx, e.table.items(e.scope, m.member), names...)})
				if asked += len(names); asked >= membersPerRead {
					if err := send(); err != nil {
						return err
					}
				}
			}
		}
	}
	return send()
}

// apply makes the changes to the items, while their table goes from one span to another. If some items are unread,
// it also moves the tally, and reports false if that takes them all.
func (m *itemEdit) apply(score windows.Itemized, w *windows.Window, from, to calendar.Span) (enough bool) {
	slices.SortFunc(m.changes, func(a, b itemChange) int { return strings.Compare(a.item, b.item) })
	m.after, enough = m.before, true
	changed := m.changes[:0]
	for rest := m.changes; len(rest) > 0; {
		name, n := rest[0].item, 1
		for n < len(rest) && rest[n].item == name {
			n++
		}
		cell, item := windows.Cell(m.member, name), m.items[name]
		before, was := item.In(score, cell, from), slices.Clone(item)
		replace := slices.ContainsFunc(rest[:n], func(c itemChange) bool { return c.replace })
		if replace {
			item = nil
		}
		for _, c := range rest[:n] {
			if c.replace == replace {
				item = append(item, c.Share)
			}
		}
		item = item.Compact(score, cell, w, to)
		if after := item.In(score, cell, to); !m.whole && after != before {
			enough = enough && score.Update(&m.after, before, after)
		}
		if m.items[name] = item; !slices.Equal(item, was) {
			changed = append(changed, rest[0])
		}
		rest = rest[n:]
	}
	m.changes = changed
	// A member who may have nothing left is read whole, and so forgotten.
	return m.whole || enough && m.after != windows.Tally{}
}

// readRest adds the items that have not changed.
func (s *Store) readRest(ctx context.Context, key string, m *itemEdit) error {
	m.whole = true
	return redisx.EachPair(ctx, s.client.HScan, key, func(name, text string) (err error) {
		if _, known := m.items[name]; !known {
			m.items[name], err = decodeItem(text)
		}
		return err
	})
}

func talliesIn(score windows.Itemized, member string, items map[string]windows.Item, span calendar.Span) map[string]windows.Tally {
	tallies := make(map[string]windows.Tally, len(items))
	for name, item := range items {
		if tally := item.In(score, windows.Cell(member, name), span); tally != (windows.Tally{}) {
			tallies[name] = tally
		}
	}
	return tallies
}

// kept reports whether the member has any item left, if only one that has yet to enter the window.
func (m *itemEdit) kept() bool { return m.inline == nil || len(m.inline) > 0 }

// writeApart brings up to date the hashes of the members who keep their items apart, or did.
func (e *edit) writeApart(next func() *redisx.Program) {
	for _, m := range e.items {
		if m.inline != nil && !m.wasApart {
			continue
		}
		key := e.table.items(e.scope, m.member)
		if m.inline != nil {
			next().Command("UNLINK", key)
			continue
		}
		var names []string
		if m.wasApart {
			for _, c := range m.changes {
				names = append(names, c.item)
			}
		} else if names = slices.Collect(maps.Keys(m.items)); e.change.Round != "" {
			next().Command("SADD", e.table.apart(e.scope)).Arg(m.member)
		}
		for some := range slices.Chunk(names, membersPerCommand) {
			p := next()
			m.writeItems(p, key, some)
			if expiry := e.change.Window.Expiry(e.change.Span); expiry != windows.Forever {
				p.Command("PEXPIREAT", key).Int(expiry)
			}
		}
	}
}

func (m *itemEdit) writeItems(p *redisx.Program, key string, names []string) {
	var gone []string
	var scratch []byte
	for _, name := range names {
		if len(m.items[name]) == 0 {
			gone = append(gone, name)
			continue
		}
		if scratch == nil {
			p.Command("HSET", key)
		}
		scratch = appendItem(scratch[:0], m.items[name])
		p.Arg(name).Bytes(scratch)
	}
	for i, name := range gone {
		if i == 0 {
			p.Command("HDEL", key)
		}
		p.Arg(name)
	}
}

// Items reads the tallies of a member's items in a table that does not slide, or returns windows.ErrNotKept.
// It is for a table that Page has just answered for.
func (s *Store) Items(ctx context.Context, t windows.Table, member string) (map[string]windows.Tally, error) {
	g, current := s.Current(s.Seen(), t.Board)
	if !current {
		return nil, windows.ErrNotKept
	}
	table, pipe := s.keysOf(g.Board, g.ID, GroupOf(t.Board, t.Scope)).table(t.Window, t.Instance()), s.client.TxPipeline()
	field, apart := pipe.HMGet(ctx, table.tallies(t.Scope), member), pipe.HGetAll(ctx, table.items(t.Scope, member))
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, fmt.Errorf("reading board %s: %w", t.Board.Name, err)
	}
	if field.Val()[0] == nil {
		return nil, windows.ErrNotKept
	}
	_, items, _, err := decodeItemized(textOf(field.Val()[0]))
	for name, text := range apart.Val() {
		if err == nil {
			items[name], err = decodeItem(text)
		}
	}
	return talliesIn(t.Board.Score, member, items, calendar.Span{}), err
}

// dropApart deletes the hashes of items that belong to some tables of rounds.
func (s *Store) dropApart(ctx context.Context, keys shardKeys, w *windows.Window, tables []string) error {
	pipe, members := s.client.Pipeline(), make([]*redis.StringSliceCmd, len(tables))
	keysOf := func(name string) (table tableKeys, scope string) {
		round, scope, _ := strings.Cut(name, joint)
		return keys.table(w, windows.Instance{Round: round}), scope
	}
	for i, name := range tables {
		table, scope := keysOf(name)
		members[i] = pipe.SMembers(ctx, table.apart(scope))
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	for i, name := range tables {
		table, scope := keysOf(name)
		for _, member := range members[i].Val() {
			pipe.Unlink(ctx, table.items(scope, member))
		}
		pipe.Unlink(ctx, table.apart(scope))
	}
	_, err := pipe.Exec(ctx)
	return err
}
