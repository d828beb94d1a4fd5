package moderation

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/internal/serving/ranking"
	"github.com/liverank/liverank/internal/serving/refusal"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/sinks/history/verdicts"
	"github.com/liverank/liverank/windows"
)

// ScoreRequest asks what one member's score is made of.
type ScoreRequest struct {
	ranking.Selector
	Member string
	Only   string // "", "counted" or "missed"
	Paging
}

// Breakdown is a page of the events behind a score, in order of arrival.
type Breakdown struct {
	MemberInWindow
	Score   windows.Score  `json:"score" doc:"For a sum, the points of all pages and dropped add up to it."`
	Dropped windows.Score  `json:"dropped,omitzero" doc:"What the events that keep has dropped would score by themselves. They are not listed."`
	Summary string         `json:"summary" doc:"Why the score is what it is, in words."`
	Reached string         `json:"reached" doc:"The key of the event that it was reached with, or empty."`
	Hidden  bool           `json:"hidden" doc:"The member is left off the board, whatever the score."`
	Counted int64          `json:"counted"`
	Missed  int64          `json:"missed"`
	Next    *string        `json:"next" doc:"The cursor of the following page, or null on the last."`
	Events  []Contribution `json:"events" nullable:"false"`
}

// Contribution is an event and what it gives to a score.
type Contribution struct {
	Event
	Counted bool          `json:"counted"`
	Points  windows.Score `json:"points"`
	Why     string        `json:"why"`
}

// scorePlace keeps all pages in one span and one snapshot, so that they add up while events flow.
type scorePlace struct {
	At        int64                `json:"at"`
	Round     string               `json:"round,omitempty"`
	End       int64                `json:"end,omitempty"` // of the round
	Positions map[string][2]uint64 `json:"positions"`     // number and tag
	After     string               `json:"after"`
}

// Score explains a member's score. Someone who is not listed has one too, of zero or less.
func (m *Service) Score(ctx context.Context, r ScoreRequest) (*Breakdown, error) {
	member := strings.TrimSpace(r.Member)
	if member == "" {
		return nil, refusal.Invalid.Errorf("member is empty: give an id")
	}
	only := verdicts.Only(r.Only)
	if !slices.Contains([]verdicts.Only{"", verdicts.OnlyCounted, verdicts.OnlyMissed}, only) {
		return nil, refusal.Invalid.Errorf("only must be %s or %s, not %.40q", verdicts.OnlyCounted, verdicts.OnlyMissed, r.Only)
	}
	table, snap, part, place, err := m.scoreQuery(ctx, r)
	if err != nil {
		return nil, err
	}
	sum, found, err := verdicts.Contributions(budget.On(ctx), m.history, snap, table, member, only, part)
	if err != nil {
		return nil, err
	}
	b := &Breakdown{
		MemberInWindow: memberIn(table, member),
		Score:          sum.Score, Summary: summaryOf(table, sum.Tally, sum.Hidden), Reached: reachedWith(sum.Tally), Hidden: sum.Hidden,
		Counted: sum.Counted, Missed: sum.Missed, Events: []Contribution{},
	}
	if b.Dropped = sum.Dropped; b.Dropped != (windows.Score{}) {
		b.Summary += " Events that `keep` has dropped still count, and come to " + b.Dropped.String() + " by themselves. They can no longer be listed or explained."
	}
	if len(found) == part.Limit {
		found = found[:len(found)-1]
		place.After = found[len(found)-1].Key().String()
		b.Next = ranking.EncodeCursor(place)
	}
	shown, err := Show(ctx, m.history, snap, found)
	if err != nil {
		return nil, err
	}
	for i := range found {
		e := effectOn(table, &found[i])
		if table.Board.Score != nil && found[i].Key().String() == b.Reached {
			e.note("the score was reached with it")
		}
		b.Events = append(b.Events, Contribution{Event: shown[i], Counted: e.counted, Points: e.points, Why: e.why})
	}
	return b, nil
}

func (m *Service) scoreQuery(ctx context.Context, r ScoreRequest) (t windows.Table, snap history.Snapshot, part verdicts.Page, place scorePlace, err error) {
	r.Trusted = true
	size, err := r.Size()
	if err != nil {
		return t, snap, part, place, err
	}
	part = verdicts.Page{Limit: size + 1}
	if r.Cursor != "" {
		if err = ranking.DecodeCursor(r.Cursor, &place); err == nil {
			part, err = sliceAfter(place.After, size)
		}
		if err == nil {
			snap, err = m.snapshotAt(ctx, place)
		}
		if err != nil {
			return t, snap, part, place, err
		}
		if r.At, r.Round = "", place.Round; place.Round == "" {
			r.At = windows.FormatEdge(place.At, time.UTC)
		}
	}
	query, err := m.boards.Locate(ctx, r.Selector)
	if err == nil && r.Cursor == "" {
		snap, place, err = m.firstPlace(ctx, query)
	}
	switch {
	case err != nil:
	case query.Round != "":
		query.Span.End = place.End
	case r.Cursor == "":
		query.Span = query.Window.Span(place.At)
	}
	return query.Table, snap, part, place, err
}

func (m *Service) firstPlace(ctx context.Context, query windows.Query) (history.Snapshot, scorePlace, error) {
	snap, err := m.snapshot(ctx)
	place := scorePlace{At: query.At, Positions: map[string][2]uint64{}}
	if query.Round != "" {
		place.Round, place.End = query.Round, query.Span.End
	}
	if asOf := snap.Positions.AsOf(m.config.HomeStreams()); query.SpanAsOf(asOf) != query.Span {
		place.At = asOf
	}
	for ledger, p := range snap.Positions {
		place.Positions[ledger] = [2]uint64{p.Seq, p.Tag}
	}
	return snap, place, err
}

func (m *Service) snapshotAt(ctx context.Context, place scorePlace) (history.Snapshot, error) {
	snap, err := m.history.Snapshot(ctx)
	if err != nil {
		return snap, err
	}
	positions := event.Positions{}
	for ledger := range snap.Positions {
		positions[ledger] = event.Position{Seq: place.Positions[ledger][0], Tag: place.Positions[ledger][1]}
	}
	if snap, err = snap.At(positions); err != nil || place.At < 0 || place.At > event.MaxTime {
		return snap, ranking.ErrBadCursor
	}
	return snap, nil
}
