package ranking

import (
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/windows"
	"github.com/liverank/liverank/windows/calendar"
)

// cursor pins a table and the last entry read. It holds no rank, so members who climb past that
// entry shift nothing. Readers can forge one, so it grants nothing that parameters would not.
type cursor struct {
	Board   string `json:"b"`
	Version int64  `json:"v,omitempty"`
	Window  string `json:"w"`
	Scope   string `json:"s,omitempty"`
	Start   int64  `json:"f"`
	End     int64  `json:"u"`
	At      int64  `json:"a,omitempty"`

	Min     *windows.Score `json:"lo,omitempty"`
	Max     *windows.Score `json:"hi,omitempty"`
	Friends bool           `json:"fr,omitempty"` // the members themselves would not fit in a URL twice

	Member string        `json:"m"`
	Score  windows.Score `json:"p"`
	Time   int64         `json:"t"`
	Entry  [2]uint64     `json:"e"`
	Stream string        `json:"l"`
}

func cursorAfter(q windows.Query, span calendar.Span, last windows.Entry) *string {
	if !q.Present { // a final window may have the edges of an earlier calendar
		span = q.Span
	}
	return EncodeCursor(cursor{
		Board: q.Board.Name, Version: q.Board.Version(), Window: q.Window.Name, Scope: q.Scope,
		Start: span.Start, End: span.End, At: q.At,
		Min: q.Min, Max: q.Max, Friends: len(q.Members) > 0,
		Member: last.Member, Score: last.Score, Time: last.Reached.Time,
		Entry: [2]uint64{last.Reached.Entry.Millis, last.Reached.Entry.Seq}, Stream: last.Reached.Stream,
	})
}

// resume is locate for a request with a cursor.
func (r *Reader) resume(request PageRequest, now int64) (q windows.Query, err error) {
	board, err := r.board(request.Board, request.Trusted)
	if err != nil {
		return q, err
	}
	var c cursor
	if !DecodeCursor(request.Cursor, &c) || c.Member == "" || !c.Score.Positive() {
		return q, BadRequest("cursor is not one that a page gave: pass a page's next unchanged")
	}
	if err := c.agrees(request); err != nil {
		return q, err
	}
	if !c.fits(board) {
		return q, BadRequest("cursor is from before board %s was changed: start again from the first page", board.Name)
	}
	request.Window, request.Scope = c.Window, c.Scope
	if q, err = r.locate(request.Selector, now); err != nil {
		return q, err
	}
	q.Span, q.Present, q.Min, q.Max = calendar.Span{Start: c.Start, End: c.End}, false, c.Min, c.Max
	q.At = c.At
	reached := windows.Reached{Time: c.Time, Entry: event.EntryID{Millis: c.Entry[0], Seq: c.Entry[1]}, Stream: c.Stream}
	q.After = &windows.Entry{Member: c.Member, Tally: windows.Tally{Score: c.Score, Reached: reached}}
	return q, nil
}

func (c *cursor) agrees(request PageRequest) error {
	switch {
	case c.Board != request.Board:
		return BadRequest("cursor belongs to board %.60q, not %s", c.Board, request.Board)
	case request.Window != "" && c.Window != request.Window:
		return BadRequest("cursor belongs to window %.60q, not %.60q", c.Window, request.Window)
	case request.Scope != "" && c.Scope != strings.TrimSpace(request.Scope):
		return BadRequest("cursor belongs to scope %.60q, not %.60q", c.Scope, request.Scope)
	case request.Offset != 0:
		return BadRequest("give cursor or offset, not both")
	case c.Friends && len(request.Members) == 0:
		return BadRequest("cursor continues a read of chosen members: repeat its member parameters")
	}
	return nil
}

// fits reports whether the cursor's span is a window of the board as it is defined now.
func (c *cursor) fits(board *windows.Board) bool {
	window := board.Window(c.Window)
	if window == nil || c.Version != board.Version() {
		return false
	}
	return window.Span(min(max(c.End-1, 0), event.MaxTime)) == calendar.Span{Start: c.Start, End: c.End}
}

// EncodeCursor spells a place in any paged list. The place holds only numbers and text.
func EncodeCursor(place any) *string {
	text, _ := json.Marshal(place)
	return new(base64.RawURLEncoding.EncodeToString(text))
}

// DecodeCursor reads what EncodeCursor wrote, and reports whether it could.
func DecodeCursor(cursor string, place any) bool {
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	return err == nil && json.Unmarshal(text, place) == nil
}
