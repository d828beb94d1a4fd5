package moderation

import (
	"cmp"
	"context"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/internal/serving/ranking"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/sinks/history/verdicts"
)

// Paging asks for part of a list.
type Paging struct {
	Limit  int // 0 for defaultLimit
	Cursor string
}

// Size is the most items on the page.
func (p Paging) Size() (int, error) {
	size, err := ranking.CheckLimit(int64(cmp.Or(p.Limit, defaultLimit)))
	return int(size), err
}

// slice reads a paging whose cursor is an event's key. It asks for one event more, which shows that a page follows.
func (p Paging) slice() (verdicts.Page, error) {
	size, err := p.Size()
	if err != nil || p.Cursor == "" {
		return verdicts.Page{Limit: size + 1}, err
	}
	var after string
	if err := ranking.DecodeCursor(p.Cursor, &after); err != nil {
		return verdicts.Page{}, err
	}
	return sliceAfter(after, size)
}

func sliceAfter(after string, size int) (verdicts.Page, error) {
	key, ok := event.ParseKey(after)
	if !ok {
		return verdicts.Page{}, ranking.ErrBadCursor
	}
	return verdicts.Page{After: &key, Limit: size + 1}, nil
}

// pageOf is the page that a slice's events make, and the cursor of the next.
func (m *Service) pageOf(ctx context.Context, snap history.Snapshot, found []verdicts.Event, part verdicts.Page) (events []Event, next *string, err error) {
	if len(found) == part.Limit {
		found = found[:len(found)-1]
		next = ranking.EncodeCursor(found[len(found)-1].Key().String())
	}
	events, err = Show(ctx, m.history, snap, found)
	return events, next, err
}
