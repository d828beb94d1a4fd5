package live

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/liverank/liverank/infra/wait"
	"github.com/liverank/liverank/internal/serving/ranking"
)

// Pages are polled. That works alike on a replica, from history and when a window turns, and asks nothing of the scorers.
const (
	busyPause    = 250 * time.Millisecond
	quietPause   = 500 * time.Millisecond
	quietAfter   = 5 * time.Second
	historyPause = 2 * time.Second
	finalPause   = 30 * time.Second

	// Pages that few watch share a budget, so that any number of them slows neither Redis nor the popular ones.
	readsPerSecond = 1000
	popular        = 20
	maxHubPages    = 10_000

	// So do the members that viewers name in `me`.
	lookupsPerSecond = 20_000
	membersPerRead   = 200
)

// poll reads one page for all the topics that show it. Those with a `me` have a poll apart, as it may have to wait its turn.
type poll struct {
	ctx    context.Context // it ends with the last topic
	stop   context.CancelFunc
	topics map[*topic]struct{} // under the hub's lock
}

type pollKey struct {
	subject
	withMe bool
}

func (s subject) pollKey() pollKey {
	withMe := s.page.Me != ""
	s.page.Me = ""
	return pollKey{s, withMe}
}

// startPolling reads a new topic's page at once, and from then on with the others'. The hub must be locked.
func (h *Hub) startPolling(t *topic) {
	key, ready := t.pollKey(), make(chan struct{})
	p, shared := h.polls[key]
	if !shared {
		p = &poll{topics: map[*topic]struct{}{}}
		p.ctx, p.stop = context.WithCancel(context.Background())
		h.polls[key] = p
	}
	p.topics[t] = struct{}{}
	t.ready, t.stop = ready, func() {
		if delete(p.topics, t); len(p.topics) == 0 {
			p.stop()
			delete(h.polls, key)
		}
	}
	go func() {
		pause := h.refresh(p.ctx, []*topic{t})
		if close(ready); !shared {
			h.keepPolling(p, key.withMe, pause)
		}
	}()
}

func (h *Hub) keepPolling(p *poll, withMe bool, pause time.Duration) {
	for wait.Sleep(p.ctx, pause) == nil {
		h.mu.Lock()
		topics := slices.Collect(maps.Keys(p.topics))
		h.mu.Unlock()
		topics = slices.DeleteFunc(topics, func(t *topic) bool { return !t.isReady() })
		if len(topics) == 0 || len(topics) < popular && topics[0].size() < popular && h.reads.Wait(p.ctx) != nil {
			continue
		}
		// In order, so that history is asked the same again, and can answer from its cache.
		slices.SortFunc(topics, func(a, b *topic) int { return strings.Compare(a.page.Me, b.page.Me) })
		pause = finalPause
		for some := range slices.Chunk(topics, membersPerRead) {
			if withMe && h.lookups.WaitN(p.ctx, len(some)) != nil {
				return
			}
			pause = min(pause, h.refresh(p.ctx, some))
		}
	}
}

// refresh reads the page of some topics of one poll, shows it, and returns how soon to read it again.
func (h *Hub) refresh(ctx context.Context, topics []*topic) (pause time.Duration) {
	boards, request := *h.boards.Load(), topics[0].request()
	var (
		own     map[string]*ranking.Entry
		content []byte
	)
	page, err := boards.Page(ctx, request)
	if err == nil {
		request.Round = page.Round
		own, err = ownEntries(ctx, boards, request, page, topics)
	}
	if err == nil {
		content, err = contentOf(*page)
	}
	if err != nil {
		for _, t := range topics {
			t.fail(err)
		}
		return historyPause
	}
	pause, late := finalPause, isLate(page)
	for _, t := range topics {
		seen := *page
		seen.Me = own[t.page.Me]
		pause = min(pause, t.pauseAfter(page, t.show(&seen, content, late)))
	}
	return pause
}

// ownEntries finds the entry of each topic's `me` that is listed: on the page if it is there, else in one more read.
func ownEntries(ctx context.Context, boards Boards, request ranking.PageRequest, page *ranking.Page, topics []*topic) (map[string]*ranking.Entry, error) {
	if topics[0].page.Me == "" {
		return nil, nil
	}
	own := map[string]*ranking.Entry{}
	note := func(entries []ranking.Entry) {
		for i := range entries {
			own[entries[i].Member] = &entries[i]
		}
	}
	note(page.Entries)
	for _, t := range topics {
		if own[t.page.Me] == nil && page.Total > int64(len(page.Entries)) {
			request.Members = append(request.Members, t.page.Me)
		}
	}
	if request.Limit = int64(len(request.Members)); request.Limit == 0 {
		return own, nil
	}
	below, err := boards.Page(ctx, request)
	if err != nil {
		return nil, err
	}
	note(below.Entries)
	return own, nil
}

// contentOf is a page without as_of and next, which hold the time of the read.
func contentOf(page ranking.Page) ([]byte, error) {
	page.AsOf, page.Next = "", nil
	return json.Marshal(page)
}

func (t *topic) pauseAfter(page *ranking.Page, unchanged time.Duration) time.Duration {
	switch {
	case page.Source == ranking.FromHistory && page.State == ranking.Final && page.Round == t.page.Round: // else the next round may start
		return finalPause
	case page.Source == ranking.FromHistory:
		return historyPause
	case unchanged > quietAfter:
		return quietPause
	default:
		return busyPause
	}
}
