package ranking

import (
	"context"

	"github.com/liverank/liverank/windows"
)

// withPrevious copies a page, which may be shared, and gives its entries their ranks in the window before.
func (r *Reader) withPrevious(ctx context.Context, q windows.Query, s Selector, shared *Page, now int64) (*Page, error) {
	page := *shared
	page.Entries, page.shared = append([]Entry{}, page.Entries...), nil
	var entries []*Entry
	for i := range page.Entries {
		entries = append(entries, &page.Entries[i])
	}
	if page.Me != nil {
		page.Me = new(*page.Me)
		entries = append(entries, page.Me)
	}
	if len(entries) == 0 {
		return &page, nil
	}
	q.Span = page.span
	before, exists, err := r.windowBefore(ctx, q, s, now)
	if err != nil {
		return nil, err
	}
	ranks := map[string]*int64{}
	if exists {
		for _, e := range entries {
			before.Members = append(before.Members, e.Member)
		}
		before.Limit = int64(len(entries))
		found, _, err := r.read(ctx, before, s.Trusted, now)
		if err != nil {
			return nil, err
		}
		for _, e := range found.Entries {
			ranks[e.Member] = &e.Rank
		}
	}
	for _, e := range entries {
		e.PreviousRank = new(ranks[e.Member])
	}
	return &page, nil
}

// windowBefore finds the table that came before q's: a step earlier if it slides, and of rounds, the scope's last to start earlier.
func (r *Reader) windowBefore(ctx context.Context, q windows.Query, s Selector, now int64) (before windows.Query, exists bool, err error) {
	board, p := r.config.Board(q.Board.Name), priorityOf(s.Trusted)
	before = windows.Query{Table: q.Table, Retired: q.Retired}
	if w := board.Window(q.Window.Name); w != nil {
		before.Board, before.Window, before.Retired = board, w, false
	}
	if q.Round != "" {
		return r.roundBefore(ctx, before, s)
	}
	before.At = q.Window.Before(q.Span)
	if before.Span = before.Window.Span(before.At); before.At < 0 || before.Span == q.Span || q.Window.Name == windows.AllName {
		return before, false, nil
	}
	before, err = r.asFinalized(ctx, before, p, now)
	return before, true, err
}

func (r *Reader) roundBefore(ctx context.Context, q windows.Query, s Selector) (before windows.Query, exists bool, err error) {
	p, id := priorityOf(s.Trusted), q.Round
	ask, err := roundsOf(q.Table, q.Scope)
	if err != nil {
		return q, false, err
	}
	found, asOf, err := r.findRounds(ctx, windows.RoundQuery{Rounds: ask.Rounds, ID: id, Limit: 1}, p)
	if len(found) > 0 {
		ask.Before, ask.BeforeID = found[0].First, id
		found, asOf, err = r.findRounds(ctx, ask, p)
	}
	if len(found) == 0 {
		return q, false, err
	}
	q.Span, q.Round, q.EndAsOf = found[0].Span, found[0].Round, asOf
	s.Scope, s.Round = q.Scope, q.Round           // a cursor may have named the scope
	if _, refused := r.board(s); refused != nil { // a grant of one round shows nothing of another
		return q, false, nil // the ranks are then null
	}
	q, err = r.roundAsFinalized(ctx, q, p)
	return q, true, err
}
