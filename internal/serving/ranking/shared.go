package ranking

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/liverank/liverank/sinks/history/standings"
	"github.com/liverank/liverank/windows"
)

const (
	mostSharing   = 200 // readers of one script, which then runs for about a millisecond
	enoughSharing = 24  // to be worth a script of their own
	sharedTimeout = 5 * time.Second
	// A crowd's page is made again only when Redis says that its table has changed, or after this long, for what is kept
	// apart from scores: profiles, and the state that follows from the clock.
	reusedFor     = 100 * time.Millisecond
	reusedEntries = 100_000
)

// plainPage is a page with no filter. The many readers of a popular one differ only in `me`, so those who
// ask together share one read of Redis, one of the profiles, and the page's JSON.
type plainPage struct {
	windows.Table
	present                bool
	endAsOf, offset, limit int64
}

// sharedPage is a page, and the entry of each reader's `me`.
type sharedPage struct {
	page    *Page
	own     []*Entry
	version string
	made    time.Time
}

// sharePage takes its scores from Redis alone. Each part of the read has a short timeout of its own, so a reader who leaves waits for it too.
func (r *Reader) sharePage(ctx context.Context, q *windows.Query) (*Page, error) {
	shared, reader, err := r.pages.Do(context.WithoutCancel(ctx), plainPage{q.Table, q.Present, q.EndAsOf, q.Offset, q.Limit}, q.Me)
	if err != nil {
		return nil, err
	}
	page := *shared.page
	if q.Me != "" {
		page.Me = shared.own[reader]
	}
	return &page, nil
}

func (r *Reader) readShared(ctx context.Context, p plainPage, members []string) (shared sharedPage, err error) {
	now, crowd := time.Now(), len(members) > 1
	q := windows.Query{Table: p.Table, Present: p.present, EndAsOf: p.endAsOf, Offset: p.offset, Limit: p.limit}
	if slices.Max(members) != "" {
		q.Others = members
	}
	if shared, _ = r.lastPages.Get(p, 0); now.Sub(shared.made) < reusedFor {
		q.Known = shared.version
	}
	// A crowd's own entries are nearly all far down, so their profiles need not wait for their ranks.
	var briefs []json.RawMessage
	var looking sync.WaitGroup
	if crowd && q.Others != nil {
		looking.Go(func() { briefs = r.Profiles(ctx, q.Board.Rank, members) })
	}
	found, err := r.readRedis(ctx, q)
	looking.Wait()
	if err != nil {
		return shared, err
	}
	var fresh []Entry
	if q.Known == "" || found.Version != q.Known {
		shared = sharedPage{page: newPage(q, found, FromRedis, now.UnixMilli()), version: found.Version, made: now}
		shared.page.shared, fresh = new(encoding), shared.page.Entries
	}
	own, lacking := make([]*Entry, len(found.Others)), []*Entry(nil)
	for i, entry := range found.Others {
		own[i] = ownEntry(q.Board, entry, shared.page.Total)
		if entry != nil && briefs != nil && entry.Rank > standings.ListedRanks {
			own[i].Profile = briefs[i]
		} else {
			lacking = append(lacking, own[i])
		}
	}
	r.addDetails(ctx, q.Table, fresh, lacking...)
	if crowd && shared.made.Equal(now) {
		r.lastPages.Set(p, 0, shared, 1+len(fresh))
	}
	shared.own = own
	return shared, nil
}
