// Package ranking reads boards. It turns a request into a query, asks Redis or else history, and
// makes a page of the answer.
//
// A read never waits long for Redis, and reaches history only through a scheduler that bounds the load.
// No answer is older than its store was when the read began. Start with Reader.Page.
package ranking

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/time/rate"

	"github.com/liverank/liverank/infra/batch"
	"github.com/liverank/liverank/infra/breaker"
	"github.com/liverank/liverank/infra/cache"
	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/infra/telemetry"
	"github.com/liverank/liverank/internal/config"
	"github.com/liverank/liverank/internal/serving/refusal"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/sinks/history/boardsql"
	"github.com/liverank/liverank/sinks/history/standings"
	"github.com/liverank/liverank/windows"
)

// Live is the boards in Redis.
type Live interface {
	// Page returns windows.ErrNotKept for a table that only history has. It returns by ctx's deadline.
	Page(ctx context.Context, q windows.Query) (windows.Page, error)
	Items(ctx context.Context, t windows.Table, member string) (map[string]windows.Tally, error)
	Rounds(ctx context.Context, q windows.RoundQuery) (windows.RoundList, error)
}

// History is the boards as worked out from stored events.
type History interface {
	Snapshot(ctx context.Context) (history.Snapshot, error)
	CheckSnapshot(ctx context.Context, snapshot history.Snapshot) error
	// Page ignores q.Present and leaves AsOf unset.
	Page(ctx context.Context, snapshot history.Snapshot, q windows.Query) (windows.Page, error)
	Items(ctx context.Context, snapshot history.Snapshot, t windows.Table, member string) (map[string]windows.Tally, error)
	Scopes(ctx context.Context, snapshot history.Snapshot, table windows.Table, limit int64) ([]boardsql.Scope, error)
	SearchMembers(ctx context.Context, snapshot history.Snapshot, table windows.Table, part string, limit int64) ([]string, error)
	SearchScopes(ctx context.Context, snapshot history.Snapshot, table windows.Table, part string, limit int64) ([]boardsql.Scope, error)
	Rounds(ctx context.Context, snapshot history.Snapshot, q windows.RoundQuery) ([]windows.Round, error)

	FinalWindow(ctx context.Context, series windows.Series, in windows.Instance, at int64) (*standings.Revision, error)
	Current(ctx context.Context, snapshot history.Snapshot, r *standings.Revision) (bool, error)
	StandingsPage(ctx context.Context, r *standings.Revision, q windows.Query) (windows.Page, error)
	StandingsScopes(ctx context.Context, r *standings.Revision, limit int64) ([]boardsql.Scope, error)
	TimesListed(ctx context.Context, series windows.Series, scopes []string) (map[string]map[string]int64, error)
	Record(ctx context.Context, q standings.RecordQuery) (standings.Record, error)
}

// Sources is where a Reader finds its answers.
type Sources struct {
	Live     Live
	Index    Index
	History  History
	Profiles Profiles
}

const redisTimeout = 500 * time.Millisecond

// Reader answers questions about the boards of one configuration. It is safe for concurrent use.
type Reader struct {
	config    *config.Config
	live      Live
	breaker   *breaker.Breaker // of live
	warnings  rate.Sometimes
	index     *index
	history   historyTables
	scheduler *scheduler
	listed    *timesListed
	profiles  Profiles
	pages     batch.Group[plainPage, string, sharedPage] // the questions are the readers' `me`
	rounds    batch.Group[windows.RoundQuery, struct{}, windows.RoundList]
	lastPages cache.Cache[plainPage, sharedPage]
}

// New makes a Reader. It needs no closing.
func New(cfg *config.Config, from Sources) *Reader {
	r := &Reader{
		config: cfg, profiles: from.Profiles, index: newIndex(from.Index), lastPages: cache.New[plainPage, sharedPage](reusedEntries),
		live: from.Live, breaker: breaker.New(redisTimeout, redisx.IsUnavailable), warnings: rate.Sometimes{Interval: time.Minute},
		history: historyTables{from.History, cfg.Streams, cfg.Regions}, scheduler: newScheduler(from.History), listed: newTimesListed(from.History),
	}
	r.pages.Read, r.pages.Timeout, r.pages.MaxSize, r.pages.Overlap, r.pages.Inline = r.readShared, sharedTimeout, mostSharing, enoughSharing, true
	r.rounds.Read, r.rounds.Timeout, r.rounds.Inline = r.readRounds, sharedTimeout, true
	return r
}

// Page reads part of a board. Its entries may be shared, and must not be changed.
func (r *Reader) Page(ctx context.Context, request PageRequest) (*Page, error) {
	now := time.Now().UnixMilli()
	query, err := r.pageQuery(ctx, request)
	if err != nil {
		return nil, err
	}
	page, err := r.page(ctx, query, request.Trusted, now)
	if err == nil && page.Me != nil && query.Board.Score != nil {
		page.Me = new(*page.Me)
		page.Me.Current, err = r.currentRun(ctx, query, page.Source, request.Trusted, now)
	}
	if err != nil || !request.Previous {
		return page, err
	}
	return r.withPrevious(ctx, query, request.Selector, page, now)
}

func (r *Reader) page(ctx context.Context, query windows.Query, trusted bool, now int64) (*Page, error) {
	read := r.read
	if !query.Filtered() && !query.Retired {
		if page, err := r.sharePage(ctx, &query); err == nil {
			telemetry.BoardRead(query.Board.Name, string(FromRedis))
			return page, nil
		}
		read = r.readHistory
	}
	found, source, err := read(ctx, query, trusted, now)
	if err != nil {
		return nil, err
	}
	page := newPage(query, found, source, now)
	r.addDetails(ctx, query.Table, page.Entries, page.Me)
	return page, nil
}

// Member reads one member's place, or refuses one who is not listed as NotFound.
func (r *Reader) Member(ctx context.Context, request MemberRequest) (*Place, error) {
	now := time.Now().UnixMilli()
	query, err := r.memberQuery(ctx, request)
	if err != nil {
		return nil, err
	}
	found, source, err := r.read(ctx, query, request.Trusted, now)
	if err != nil {
		return nil, err
	}
	if found.Me == nil {
		return nil, refusal.NotFound.Errorf("%.60q is not listed in this %s window of %s", query.Me, query.Window.Name, query.Board.Name)
	}
	place := newPlace(query, found, source, now, request.Around > 0)
	r.addDetails(ctx, query.Table, place.Entries, &place.Entry)
	place.Current, err = r.currentRun(ctx, query, source, request.Trusted, now)
	return place, err
}

// read asks Redis, then history. The entries that it returns may be shared, and must not be changed.
func (r *Reader) read(ctx context.Context, query windows.Query, trusted bool, now int64) (windows.Page, Source, error) {
	if !query.Retired {
		if found, err := r.readRedis(ctx, query); err == nil {
			telemetry.BoardRead(query.Board.Name, string(FromRedis))
			return found, FromRedis, nil
		}
	}
	return r.readHistory(ctx, query, trusted, now)
}

func (r *Reader) readRedis(ctx context.Context, query windows.Query) (windows.Page, error) {
	found, err := breaker.Do(ctx, r.breaker, func(ctx context.Context) (windows.Page, error) { return r.live.Page(ctx, query) })
	if err != nil && !errors.Is(err, windows.ErrNotKept) && !errors.Is(err, breaker.ErrOpen) {
		r.warnings.Do(func() { slog.Warn("Redis does not answer reads; history answers until it does", "error", err) })
	}
	return found, err
}

func (r *Reader) readHistory(ctx context.Context, query windows.Query, trusted bool, now int64) (windows.Page, Source, error) {
	found, err := ask(ctx, r.scheduler, pagePriority(query, trusted, now), keyOf(query), func(ctx context.Context, snapshot history.Snapshot) (windows.Page, int, error) {
		found, err := r.history.page(ctx, snapshot, query)
		return found, len(found.Entries), err
	})
	if err != nil {
		return found, "", fmt.Errorf("read board %s from history: %w", query.Board.Name, err)
	}
	telemetry.BoardRead(query.Board.Name, string(FromHistory))
	return found, FromHistory, nil
}
