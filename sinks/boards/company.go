package boards

import (
	"context"
	"sync"
	"time"

	"github.com/liverank/liverank/windows"
)

const (
	// largestCompany keeps one script's look-ups to about a millisecond.
	largestCompany = 200
	companyTimeout = 2 * time.Second
)

// A popular page is read by crowds that differ only in `me`. Those who ask while one read of it is under way
// make up a company, which shares the next read. So nobody waits for a timer, and nobody gets an answer
// that was read before they asked.
type company struct {
	members []string
	done    chan struct{}
	got     reading
}

type pageID struct {
	keys          shardKeys
	table         windows.Table
	offset, limit int64
}

type companies struct {
	mu      sync.Mutex
	waiting map[pageID]*company // has an entry, perhaps nil, for each page that is being read
}

func (s *Store) readInCompany(ctx context.Context, keys shardKeys, q *windows.Query) reading {
	id := pageID{keys, q.Table, q.Offset, q.Limit}
	c, seat, first := s.companies.join(id, q.Me)
	if c == nil {
		if first {
			defer s.readForNext(ctx, id)
		}
		return s.read(ctx, keys, q, []string{q.Me})
	}
	select {
	case <-c.done:
	case <-ctx.Done():
		return reading{err: ctx.Err()}
	}
	got := c.got
	if got.err == nil {
		got.found = got.found[seat : seat+1]
	}
	return got
}

// readForNext serves one company after another, for as long as they gather.
func (s *Store) readForNext(ctx context.Context, id pageID) {
	c := s.companies.next(id)
	if c == nil {
		return
	}
	go func() {
		for q := (&windows.Query{Table: id.table, Offset: id.offset, Limit: id.limit}); c != nil; c = s.companies.next(id) {
			reading, cancel := context.WithTimeout(context.WithoutCancel(ctx), companyTimeout)
			c.got = s.read(reading, id.keys, q, c.members)
			cancel()
			close(c.done)
		}
	}()
}

// join returns no company to the first reader of a page, nor to one who finds the company full.
func (cs *companies) join(id pageID, member string) (c *company, seat int, first bool) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c, busy := cs.waiting[id]
	switch {
	case !busy:
		cs.waiting[id] = nil
		return nil, 0, true
	case c == nil:
		c = &company{done: make(chan struct{})}
		cs.waiting[id] = c
	case len(c.members) == largestCompany:
		return nil, 0, false
	}
	c.members = append(c.members, member)
	return c, len(c.members) - 1, false
}

func (cs *companies) next(id pageID) *company {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c := cs.waiting[id]
	if cs.waiting[id] = nil; c == nil {
		delete(cs.waiting, id)
	}
	return c
}
