// Package ranking reads boards. It turns a request into a query, asks Redis or else history, and
// makes a page of the answer.
//
// A read never waits long for Redis, and reaches history only through a guard that bounds the load.
// No answer is older than its store was when the read began.
package ranking

import (
	"context"
	"fmt"
	"time"

	"github.com/liverank/liverank/internal/config"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/windows"
)

// Live is the boards in Redis.
type Live interface {
	// Page returns windows.ErrNotKept for a table that only history has.
	Page(ctx context.Context, q windows.Query) (windows.Page, error)
}

// History is the boards as worked out from stored events.
type History interface {
	Snapshot(ctx context.Context) (history.Snapshot, error)
	// Page ignores q.Present and leaves AsOf unset.
	Page(ctx context.Context, snapshot history.Snapshot, q windows.Query) (windows.Page, error)
}

// Reader answers questions about the boards of one configuration. It is safe for concurrent use.
type Reader struct {
	config *config.Config
	live   *breaker
	past   *guard
}

// New makes a Reader. It needs no closing.
func New(cfg *config.Config, live Live, past History) *Reader {
	return &Reader{config: cfg, live: newBreaker(live), past: newGuard(past, cfg.Streams)}
}

// Page reads part of a board.
func (r *Reader) Page(ctx context.Context, request PageRequest) (*Page, error) {
	now := time.Now().UnixMilli()
	query, err := r.pageQuery(request, now)
	if err != nil {
		return nil, err
	}
	found, source, err := r.read(ctx, query, request.Trusted, now)
	if err != nil {
		return nil, err
	}
	return newPage(query, found, source, now), nil
}

// Member reads one member's place, or returns ErrNotListed.
func (r *Reader) Member(ctx context.Context, request MemberRequest) (*Place, error) {
	now := time.Now().UnixMilli()
	query, err := r.memberQuery(request, now)
	if err != nil {
		return nil, err
	}
	found, source, err := r.read(ctx, query, request.Trusted, now)
	if err != nil {
		return nil, err
	}
	if found.Me == nil {
		return nil, refuse(ErrNotListed, "%.60q is not listed in this %s window of %s", query.Me, query.Window.Name, query.Board.Name)
	}
	return newPlace(query, found, source, now, request.Around > 0), nil
}

// read asks Redis, then history. The entries that it returns may be shared, and must not be changed.
func (r *Reader) read(ctx context.Context, query windows.Query, trusted bool, now int64) (windows.Page, Source, error) {
	if found, ok := r.live.page(ctx, query); ok {
		return found, FromRedis, nil
	}
	found, err := r.past.page(ctx, query, laneOf(query, trusted, now))
	if err != nil {
		return found, "", fmt.Errorf("read board %s from history: %w", query.Board.Name, err)
	}
	return found, FromHistory, nil
}
