package boards

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/liverank/liverank/windows"
)

//go:embed page.lua
var pageSource string
var pageScript = redis.NewScript(pageSource)

// A large slide takes several scripts. A reader waits this long for it, and then asks history.
const (
	slideWaits = 20
	slideWait  = 10 * time.Millisecond
)

var (
	errClosed  = errors.New("the generation is closed")
	errSliding = errors.New("the window is sliding")
)

// Page answers a query in one round trip, or returns windows.ErrNotKept.
func (s *Store) Page(ctx context.Context, q windows.Query) (windows.Page, error) {
	catalog, fresh := s.seen.Load(), false
	for range slideWaits {
		page, err := windows.Page{}, errClosed
		if g, current := s.Current(catalog, q.Board); current {
			page, err = s.page(ctx, keysOf(g.Board, g.ID, GroupOf(q.Board, q.Scope)), &q)
		}
		switch {
		case errors.Is(err, errSliding):
			time.Sleep(slideWait)
		case !errors.Is(err, errClosed):
			return page, err
		case fresh:
			return page, windows.ErrNotKept
		default:
			if catalog, err = s.Catalog(ctx); err != nil {
				return page, err
			}
			fresh = true
		}
	}
	return windows.Page{}, windows.ErrNotKept
}

func (s *Store) page(ctx context.Context, keys shardKeys, q *windows.Query) (windows.Page, error) {
	table := keys.table(q.Window, q.Span)
	reply, err := pageScript.RunRO(ctx, s.client, []string{keys.cursor(), table.ranks(q.Scope), table.tallies(q.Scope)}, pageArguments(q)...).Slice()
	if err != nil {
		return windows.Page{}, fmt.Errorf("reading board %s: %w", q.Board.Name, err)
	}
	switch status := reply[0]; {
	case status == "closed":
		return windows.Page{}, errClosed
	case status == "expired" || status == "inexact":
		return windows.Page{}, windows.ErrNotKept
	case status == "sliding" && q.Window.Slides():
		return windows.Page{}, errSliding
	}
	page, err := decodePage(reply, q)
	if err == nil && q.Window.Slides() {
		if page.Span = q.Window.Span(page.AsOf); !q.Present && page.Span != q.Span {
			return windows.Page{}, windows.ErrNotKept
		}
	}
	return page, err
}

func pageArguments(q *windows.Query) []any {
	var expirySeconds int64
	if !q.Window.Slides() {
		if expiry := q.Window.Expiry(q.Span); expiry != windows.Forever {
			expirySeconds = max(1, expiry/1000)
		}
	}
	const farthest = 1 << 40 // past any table, and exact in Lua
	args := []any{expirySeconds, min(q.Offset, farthest), min(q.Limit, farthest), q.Me, q.Around, "", "", "", ""}
	if q.Min != nil {
		args[5] = q.Min.String()
	}
	if q.Max != nil {
		args[6] = q.Max.String()
	}
	if q.After != nil {
		args[7], args[8] = q.After.Score.String(), append(appendTie(nil, q.After.Reached), q.After.Member...)
	}
	for _, member := range q.Members {
		args = append(args, member)
	}
	return args
}

func decodePage(reply []any, q *windows.Query) (page windows.Page, err error) {
	asOf, _ := reply[1].(string)
	if page.AsOf, err = strconv.ParseInt(asOf, 10, 64); err != nil {
		return page, errDamaged
	}
	page.Span, page.More = q.Span, reply[6] == int64(1)
	page.Total, _ = reply[2].(int64)
	if page.Me, err = decodeFound(reply[3]); err != nil {
		return page, err
	}
	first, _ := reply[4].(int64)
	run, _ := reply[5].([]any)
	page.Entries = make([]windows.Entry, len(run)/2)
	for i := range page.Entries {
		if page.Entries[i], err = decodeEntry(first+int64(i), run[2*i], run[2*i+1]); err != nil {
			return page, err
		}
	}
	if friends, _ := reply[7].([]any); len(friends) > 0 {
		page.Entries, page.More, err = pickFriends(friends, q)
	}
	return page, err
}

func pickFriends(friends []any, q *windows.Query) (entries []windows.Entry, more bool, err error) {
	for _, friend := range friends {
		e, err := decodeFound(friend)
		if err != nil {
			return nil, false, err
		}
		if e != nil && (q.Min == nil || e.Score.Compare(*q.Min) >= 0) && (q.Max == nil || e.Score.Compare(*q.Max) <= 0) &&
			(q.After == nil || e.Compare(*q.After) > 0) {
			entries = append(entries, *e)
		}
	}
	slices.SortFunc(entries, windows.Entry.Compare)
	entries = slices.Compact(entries)
	entries = entries[min(q.Offset, int64(len(entries))):]
	return entries[:min(q.Limit, int64(len(entries)))], q.Limit < int64(len(entries)), nil
}

// decodeFound reads the script's answer about one member: nothing, or a rank, a name and a score.
func decodeFound(reply any) (*windows.Entry, error) {
	found, _ := reply.([]any)
	if len(found) < 3 {
		return nil, nil //nolint:nilnil // not being listed is no failure
	}
	rank, _ := found[0].(int64)
	e, err := decodeEntry(rank, found[1], found[2])
	return &e, err
}

func decodeEntry(rankFromZero int64, name, score any) (e windows.Entry, err error) {
	nameText, _ := name.(string)
	scoreText, _ := score.(string)
	// Redis may write a whole number with an exponent. Below 2^53 a float holds it exactly.
	points, err := strconv.ParseFloat(scoreText, 64)
	if err != nil {
		return e, errDamaged
	}
	e.Rank, e.Score = rankFromZero+1, windows.ScoreOf(int64(points))
	e.Reached, e.Member, err = cutTie(nameText)
	return e, err
}
