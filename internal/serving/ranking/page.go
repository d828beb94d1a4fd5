package ranking

import (
	"encoding/json"
	"time"

	"github.com/liverank/liverank/windows"
	"github.com/liverank/liverank/windows/calendar"
)

// State says whether a window can still take events.
type State string

// A window is open until its end, closing until its grace has passed on every stream, then final.
const (
	Open    State = "open"
	Closing State = "closing"
	Final   State = "final"
)

// Source is the store that answered.
type Source string

// The sources.
const (
	FromRedis   Source = "redis"
	FromHistory Source = "history"
)

// Heading says which table a reply is from, and how fresh it is. Times are in the board's zone.
type Heading struct {
	Board      string   `json:"board"`
	Window     string   `json:"window"`
	Round      string   `json:"round,omitempty" doc:"In a window of rounds. Left out while the scope has had none."`
	Scope      string   `json:"scope"`
	State      State    `json:"state" enum:"open,closing,final"`
	Source     Source   `json:"source" enum:"redis,history"`
	Start      *string  `json:"start" format:"date-time" doc:"Null for a window that never ends."`
	End        *string  `json:"end" format:"date-time" doc:"The first instant after the window. Null for one that never ends."`
	AsOf       string   `json:"as_of" format:"date-time" doc:"Every event that arrived before this time is included."`
	WaitingFor []string `json:"waiting_for,omitzero" nullable:"false" doc:"The regions that are cut off or behind, whose events the window may still lack. Left out if there are no regions."`
	Total      int64    `json:"total" doc:"Members listed in the whole window, whatever the filters."`
}

// Entry is a listed member.
type Entry struct {
	Rank   int64         `json:"rank" doc:"From 1, in the whole window."`
	Member string        `json:"member"`
	Score  windows.Score `json:"score"`

	Current      *windows.Score  `json:"current,omitempty" nullable:"false" doc:"In a member's own entry on a board of days in a row: the run that includes today or yesterday."`
	PreviousRank **int64         `json:"previous_rank,omitempty" nullable:"true" doc:"With previous=true: the rank in the window before, or null."`
	TimesListed  *int64          `json:"times_listed,omitempty" nullable:"false" doc:"In the top 10 of a window that ends: the final windows with the member in their top 10."`
	Tier         string          `json:"tier,omitempty" doc:"The first of the board's tiers that the member is in."`
	Profile      json.RawMessage `json:"profile,omitempty" doc:"Whole in the top 10, and only name and avatar below."`
}

// Page is part of a table.
type Page struct {
	Heading
	Next    *string `json:"next" doc:"The cursor of the following page, or null on the last."`
	Entries []Entry `json:"entries" nullable:"false"`
	Me      *Entry  `json:"me"` // last, as Encode adds it to the rest

	Public bool `json:"-"` // anyone may read it
	span   calendar.Span
	shared *encoding // of all but Me
}

// Place is where one member stands.
type Place struct {
	Heading
	Entry
	Behind     *windows.Score `json:"behind"`
	Percentile float64        `json:"percentile" doc:"The percentage of listed members at this rank or below, from 0.01 to 100 for the first."`
	Entries    []Entry        `json:"entries,omitempty" nullable:"false" doc:"With around: the member and those on each side."`
}

func newPage(q windows.Query, found windows.Page, source Source, now int64) *Page {
	page := &Page{Heading: newHeading(q.Table, found, source, now), Entries: newEntries(q.Board, found), Public: q.Board.Public, span: found.Span}
	if found.More {
		page.Next = cursorAfter(q, found.Span, found.Entries[len(found.Entries)-1])
	}
	page.Me = ownEntry(q.Board, found.Me, found.Total)
	return page
}

func newPlace(q windows.Query, found windows.Page, source Source, now int64, withNeighbours bool) *Place {
	place := &Place{Heading: newHeading(q.Table, found, source, now), Entry: newEntry(q.Board, *found.Me, found.Total)}
	place.Percentile = percentile(place.Rank, found.Total)
	for _, entry := range found.Entries {
		if entry.Rank == place.Rank-1 {
			place.Behind = new(entry.Score.Add(place.Score.Neg()))
		}
	}
	if withNeighbours {
		place.Entries = newEntries(q.Board, found)
	}
	return place
}

// percentile is never 0, and is 100 for the first alone.
func percentile(rank, total int64) float64 {
	const whole = 100 * 100
	hundredths := (total - rank + 1) * whole / total
	return float64(max(hundredths, 1)) / 100
}

func newEntry(board *windows.Board, entry windows.Entry, total int64) Entry {
	return Entry{Rank: entry.Rank, Member: entry.Member, Score: entry.Score, Tier: board.Tier(entry, total)}
}

func ownEntry(board *windows.Board, entry *windows.Entry, total int64) *Entry {
	if entry == nil {
		return nil
	}
	return new(newEntry(board, *entry, total))
}

func newEntries(board *windows.Board, found windows.Page) []Entry {
	entries := make([]Entry, len(found.Entries))
	for i, entry := range found.Entries {
		entries[i] = newEntry(board, entry, found.Total)
	}
	return entries
}

func newHeading(table windows.Table, found windows.Page, source Source, now int64) Heading {
	zone := table.Board.Zone
	heading := Heading{
		Board: table.Board.Name, Window: table.Window.Name, Round: table.Round, Scope: table.Scope,
		State: stateOf(table.Window, found, now), Source: source, Total: found.Total,
		AsOf: time.UnixMilli(found.AsOf).In(zone).Format("2006-01-02T15:04:05.000Z07:00"),
	}
	if heading.WaitingFor = found.Clocks.WaitingFor(table.Window.FinalAt(found.Span)); heading.State == Final {
		heading.WaitingFor = heading.WaitingFor[:0]
	}
	heading.Start, heading.End = Edges(found.Span, zone)
	return heading
}

// Edges spells a span's start and end as a reply does. One that never ends has neither.
func Edges(span calendar.Span, zone *time.Location) (start, end *string) {
	if span.End == windows.Forever {
		return nil, nil
	}
	return new(windows.FormatEdge(span.Start, zone)), new(windows.FormatEdge(span.End, zone))
}

func stateOf(window *windows.Window, found windows.Page, now int64) State {
	switch {
	case found.Final:
		return Final
	case max(now, found.AsOf) < window.Closes(found.Span):
		return Open
	case found.AsOf < window.FinalAt(found.Span):
		return Closing
	default:
		return Final
	}
}
