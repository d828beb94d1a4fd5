package boards

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/windows"
)

const (
	membersPerCommand = 250
	membersPerRead    = 1000
	// programSize is some 250 members, which take Redis a millisecond or two. A gift waits for one at each of its steps.
	programSize = 24 << 10
	// largeFlush is more tallies than a second of live events brings.
	largeFlush = 50_000
	// What an edit and each of its members usually add to a program.
	editSize, memberSize = 400, 90
)

// Flush is what to add to one shard, and what it then holds.
type Flush struct {
	Shard   *Shard
	Changes []windows.Change
	To      event.Positions
	Leads   LeadWatcher // or nil
}

// AsOf is the shard's Cursor.AsOf once it holds the ledgers up to p.
func (s *Store) AsOf(shard *Shard, p event.Positions) int64 {
	return max(shard.AsOf, s.Present(p))
}

// Present is home's clock at some positions, by which windows slide.
func (s *Store) Present(p event.Positions) int64 { return p.AsOf(s.home) }

// Watermark is the earliest clock of any place at some positions, by which windows become final.
func (s *Store) Watermark(p event.Positions) int64 { return p.AsOf(s.streams) }

// Flush adds the changes to their shards, each shard all or nothing. It takes over the changes' tallies, and To.
//
// The sums are done here and not in Lua: they stay exact at any size, and Redis, which has one core, does less.
// Nobody else may write the tallies between the read and the write, and the guard proves that nobody did.
// After an error the shards must be resumed.
func (s *Store) Flush(ctx context.Context, flushes []Flush) error {
	tallies := 0
	for _, f := range flushes {
		for i := range f.Changes {
			tallies += f.Changes[i].Size()
		}
	}
	if tallies < largeFlush {
		return s.flush(ctx, flushes)
	}
	// Redis writes one part while the next is worked out.
	var parts errgroup.Group
	parts.SetLimit(2)
	for part := range slices.Chunk(flushes, 1+(len(flushes)-1)/Groups) {
		parts.Go(func() error { return s.flush(ctx, part) })
	}
	return parts.Wait()
}

func (s *Store) flush(ctx context.Context, flushes []Flush) error {
	plans := make([]*plan, len(flushes))
	var edits []*edit
	for i, f := range flushes {
		plans[i] = &plan{Flush: f, asOf: s.AsOf(f.Shard, f.To), regions: s.regions.Clocks(f.To, s.streams).Regions}
	}
	if err := s.cutRounds(ctx, plans); err != nil {
		return err
	}
	for _, p := range plans {
		if err := s.planEdits(ctx, p); err != nil {
			return err
		}
		if err := s.noticeWaking(ctx, p); err != nil {
			return err
		}
		edits = append(edits, p.edits...)
	}
	if err := s.readStored(ctx, edits); err != nil {
		return err
	}
	for _, p := range plans {
		if p.Shard.Board.Score != nil {
			if err := s.foldItems(ctx, p); err != nil {
				return err
			}
		}
	}
	var write redisx.Write
	w := editWriter{now: time.Now().UnixMilli()}
	var positions []byte
	for i, p := range plans {
		if i == 0 || !maps.Equal(p.To, plans[i-1].To) {
			positions, _ = json.Marshal(p.To) // cannot fail: numbers only
		}
		programs, err := p.programs(&w, positions)
		if err != nil {
			return fmt.Errorf("board %s: %w", p.Shard.Board.Name, err)
		}
		write.Add(p.Shard.guard, programs...)
	}
	if err := s.watchLeads(ctx, plans, func() error { return s.client.Send(ctx, &write) }); err != nil {
		return err
	}
	for _, p := range plans {
		p.Shard.Cursor, p.Shard.Exists = Cursor{Positions: p.To, AsOf: p.asOf}, true
	}
	return nil
}

// plan is one shard's flush on its way to becoming programs.
type plan struct {
	Flush
	asOf    int64
	regions map[string]int64 // their clocks
	edits   []*edit
	spent   []pane // panes that this flush takes in, and deletes
	bounds  []bound
}

// edit is changes to some fields of one hash: a table's tallies, or a pane.
type edit struct {
	change      *windows.Change
	hash, ranks string // ranks is empty for a pane
	fields      []string
	tallies     []windows.Tally
	items       []*itemEdit // in the place of tallies, for a table of a board that is no sum
	stored      *redis.SliceCmd

	table tableKeys
	scope string
}

func (s *Store) planEdits(ctx context.Context, p *plan) error {
	itemized := p.Shard.Board.Score != nil
	for i := range p.Changes {
		change := &p.Changes[i]
		if !change.Pane && change.Enter == 0 && !change.Replace && p.Shard.Exists && change.Window.Moves(p.Shard.AsOf, p.asOf) {
			if err := s.takeDuePanes(ctx, p, change); err != nil {
				return err
			}
		}
		if !itemized || change.Pane {
			p.planTallies(change)
		}
	}
	if itemized {
		p.planItems()
	}
	return nil
}

// planTallies cuts a change into edits, which share two arrays.
func (p *plan) planTallies(change *windows.Change) {
	keys, size := p.Shard.keys, change.Tallies.Len()
	table, fields, tallies := keys.table(change.Window, change.Instance()), make([]string, size), make([]windows.Tally, size)
	last := &edit{}
	for key, tally := range change.Tallies.All() {
		if n := len(last.fields); n == 0 || n == membersPerCommand || key.Scope != last.scope && !change.Pane {
			fields, tallies = fields[n:], tallies[n:]
			if last = (&edit{change: change, scope: key.Scope, fields: fields[:0], tallies: tallies[:0]}); change.Pane {
				last.hash = keys.pane(change.Window, change.Span.End)
			} else {
				last.hash, last.ranks = table.tallies(key.Scope), table.ranks(key.Scope)
			}
			p.edits = append(p.edits, last)
		}
		if change.Pane {
			key.Member = paneField(key)
		}
		last.fields, last.tallies = append(last.fields, key.Member), append(last.tallies, tally)
	}
}

func (s *Store) readStored(ctx context.Context, edits []*edit) error {
	for len(edits) > 0 {
		pipe := s.client.Pipeline()
		for members := 0; members < membersPerRead && len(edits) > 0; edits = edits[1:] {
			edits[0].stored = pipe.HMGet(ctx, edits[0].hash, edits[0].fields...)
			members += len(edits[0].fields)
		}
		if _, err := pipe.Exec(ctx); err != nil {
			return fmt.Errorf("reading tallies: %w", err)
		}
	}
	return nil
}

func (p *plan) programs(w *editWriter, positions []byte) ([]*redisx.Program, error) {
	cursor := p.Shard.keys.cursor()
	size := 0
	for _, e := range p.edits {
		size += editSize + len(e.fields)*memberSize
	}
	programs := []*redisx.Program{redisx.NewProgram(min(size, programSize) + editSize + len(positions))}
	next := func() *redisx.Program {
		if programs[len(programs)-1].Size() >= programSize {
			programs = append(programs, redisx.NewProgram(programSize))
		}
		return programs[len(programs)-1]
	}
	// Half a slide is no window at all, so readers are told where the shard is going, and wait if their window moves.
	if len(p.spent) > 0 {
		next().Command("HSET", cursor).Arg("sliding").Int(p.asOf)
	}
	p.writeBounds(next)
	for _, e := range p.edits {
		if err := w.write(next(), e, p.Shard.keys); err != nil {
			return nil, fmt.Errorf("%s: %w", e.hash, err)
		}
		e.writeApart(next)
	}
	for _, spent := range p.spent {
		next().Command("UNLINK", p.Shard.keys.pane(spent.window, spent.end)).Command("ZREM", p.Shard.keys.panes(spent.window)).Int(spent.end)
	}
	last := programs[len(programs)-1].Command("HSET", cursor).Arg("positions").Bytes(positions).Arg("as_of").Int(p.asOf)
	if p.regions != nil {
		clocks, _ := json.Marshal(p.regions) // cannot fail: names and numbers only
		last.Arg("regions").Bytes(clocks)
	}
	if len(p.spent) > 0 {
		last.Command("HDEL", cursor).Arg("sliding")
	}
	return programs, nil
}
