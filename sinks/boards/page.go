package boards

import (
	"context"
	_ "embed"
	"encoding/json"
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
	catalog, fresh := s.Seen(), false
	for range slideWaits {
		page, err := windows.Page{}, errClosed
		if g, current := s.Current(catalog, q.Board); current {
			page, err = s.page(ctx, s.keysOf(g.Board, g.ID, GroupOf(q.Board, q.Scope)), &q)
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

func (s *Store) page(ctx context.Context, keys shardKeys, q *windows.Query) (page windows.Page, err error) {
	table, args := keys.table(q.Window, q.Instance()), pageArguments(q)
	members := slices.Concat([]string{q.Me}, q.Others, q.Members)
	for _, member := range members {
		args = append(args, member)
	}
	named := []string{keys.cursor(), table.ranks(q.Scope), table.tallies(q.Scope)}
	if q.Round != "" {
		named = append(named, keys.earliestEnds(q.Window), keys.latestEnds(q.Window))
	} else if q.Window.Endless() {
		named = append(named, keys.idle())
	}
	reply, err := pageScript.RunRO(ctx, s.client, named, args...).Slice()
	switch {
	case err != nil:
		return page, fmt.Errorf("reading board %s: %w", q.Board.Name, err)
	case reply[0] == "closed":
		return page, errClosed
	case reply[0] == "expired" || reply[0] == "idle" || reply[0] == "inexact":
		return page, windows.ErrNotKept
	}
	found, err := decodeMembers(reply[2], reply[3], members)
	if err != nil {
		return page, err
	}
	page.Version, page.Me, page.Others = textOf(reply[1]), found[0], found[1:1+len(q.Others)]
	if reply[0] == "same" {
		return page, nil
	}
	if err := decodePage(&page, reply[4:], q); err != nil {
		return windows.Page{}, err
	}
	if len(q.Members) > 0 && q.Around == 0 {
		page.Entries, page.More = pickFriends(found[1+len(q.Others):], q)
	}
	if page.Span = q.Window.Stored(q.Span, page.AsOf); page.Span != q.SpanAsOf(page.AsOf) {
		return windows.Page{}, windows.ErrNotKept
	}
	page.Clocks.Home = page.AsOf
	if clocks := textOf(reply[10]); len(s.regions) > 0 && clocks != "" && json.Unmarshal([]byte(clocks), &page.Clocks.Regions) != nil {
		return windows.Page{}, errDamaged
	}
	if page.AsOf = page.Clocks.AsOf(); q.Round != "" {
		page.AsOf = min(page.AsOf, q.EndAsOf)
	}
	return page, nil
}

func pageArguments(q *windows.Query) []any {
	var expirySeconds int64
	if expiry := q.Window.Expiry(q.Span); expiry != windows.Forever {
		expirySeconds = max(1, expiry/1000)
	}
	const farthest = 1 << 40 // past any table, and exact in Lua
	args := []any{expirySeconds, min(q.Offset, farthest), min(q.Limit, farthest), q.Around, "", "", "", "", q.Known, ""}
	if len(q.Hidden) > 0 {
		args[9], _ = json.Marshal(q.Hidden) // cannot fail: text only
	}
	if len(q.Members) > 0 {
		args[2] = 0 // the entries are picked from those looked up
	}
	if q.Min != nil {
		args[4] = q.Min.String()
	}
	if q.Max != nil {
		args[5] = q.Max.String()
	}
	if q.After != nil {
		args[6], args[7] = q.After.Score.String(), NameOf(q.After.Member, q.After.Reached)
	}
	if q.Round != "" {
		args = append(args, tableName(q.Round, q.Scope), q.Span.End)
	} else if q.Window.Endless() {
		args = append(args, q.Scope)
	}
	return args
}

func decodePage(page *windows.Page, reply []any, q *windows.Query) (err error) {
	if page.AsOf, err = strconv.ParseInt(textOf(reply[0]), 10, 64); err != nil {
		return errDamaged
	}
	if next, _ := strconv.ParseInt(textOf(reply[1]), 10, 64); q.Window.Moves(page.AsOf, next) {
		return errSliding
	}
	page.Total, _ = reply[2].(int64)
	first, _ := reply[3].(int64)
	run, _ := reply[4].([]any)
	page.Entries, page.More = make([]windows.Entry, len(run)/2), reply[5] == int64(1)
	for i := 0; err == nil && i < len(page.Entries); i++ {
		page.Entries[i], err = decodeEntry(first+int64(i), run[2*i], run[2*i+1])
	}
	return err
}

func pickFriends(friends []*windows.Entry, q *windows.Query) (entries []windows.Entry, more bool) {
	for _, e := range friends {
		if e != nil && q.InRange(e) {
			entries = append(entries, *e)
		}
	}
	slices.SortFunc(entries, windows.Entry.Compare)
	entries = slices.Compact(entries)
	entries = entries[min(q.Offset, int64(len(entries))):]
	return entries[:min(q.Limit, int64(len(entries)))], q.Limit < int64(len(entries))
}

// decodeMembers reads the script's lists of tallies and ranks. A member who is not listed has no entry.
func decodeMembers(held, places any, members []string) (found []*windows.Entry, err error) {
	tallies, _ := held.([]any)
	ranks, _ := places.([]any)
	found = make([]*windows.Entry, len(members))
	for i := 0; err == nil && i < len(ranks); i++ {
		if rank, listed := ranks[i].(int64); listed {
			found[i] = &windows.Entry{Rank: rank + 1, Member: members[i]}
			found[i].Tally, err = decodeTally(textOf(tallies[i]))
		}
	}
	return found, err
}

func decodeEntry(rankFromZero int64, name, score any) (e windows.Entry, err error) {
	// Redis may write a whole number with an exponent. Below 2^53 a float holds it exactly.
	points, err := strconv.ParseFloat(textOf(score), 64)
	if err != nil {
		return e, errDamaged
	}
	e.Rank, e.Score = rankFromZero+1, windows.ScoreOf(int64(points))
	e.Reached, e.Member, err = cutTie(textOf(name))
	return e, err
}

// textOf is a string in a script's reply, or "".
func textOf(reply any) string {
	text, _ := reply.(string)
	return text
}
