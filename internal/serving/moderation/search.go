package moderation

import (
	"cmp"
	"context"
	"strings"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/internal/serving/ranking"
	"github.com/liverank/liverank/internal/serving/refusal"
	"github.com/liverank/liverank/sinks/history/verdicts"
)

// Filter picks the events that fit all that is given.
type Filter struct {
	User, Room, Type string
	CaughtBy         string // the limit that held or stopped them
	From, To         string // times written as an event's ts is, or dates; To is left out
}

// cleanFilter writes the values as the decoder writes an event's, or they would never match.
func (m *Service) cleanFilter(f Filter) (verdicts.Filter, error) {
	clean := verdicts.Filter{
		User: strings.TrimSpace(f.User), Room: strings.TrimSpace(f.Room), Type: strings.ToLower(strings.TrimSpace(f.Type)), Rule: strings.TrimSpace(f.CaughtBy),
	}
	var err error
	clean.During, err = m.parseSpan(f.From, f.To)
	return clean, cmp.Or(err, checkText("user", clean.User, event.MaxIDBytes), checkText("room", clean.Room, event.MaxIDBytes),
		checkText("type", clean.Type, event.MaxIDBytes), checkText("caught_by", clean.Rule, event.MaxIDBytes))
}

// SearchRequest asks for events.
type SearchRequest struct {
	Filter
	Verdict string // as it stands now
	Paging
}

// EventList is a page of a search.
type EventList struct {
	Next   *string `json:"next" doc:"The cursor of the following page, or null on the last."`
	Events []Event `json:"events" nullable:"false" doc:"Latest ts first."`
}

// Search lists events, whatever became of them.
func (m *Service) Search(ctx context.Context, r SearchRequest) (*EventList, error) {
	search, err := m.searchOf(r)
	if err != nil {
		return nil, err
	}
	snap, err := m.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	found, err := verdicts.Find(budget.On(ctx), m.history, snap, search, snap.Positions.AsOf(m.config.HomeStreams()))
	if err != nil {
		return nil, err
	}
	list := new(EventList)
	if len(found) == search.Limit {
		found = found[:len(found)-1]
		last := &found[len(found)-1]
		list.Next = ranking.EncodeCursor(verdicts.Place{Time: last.Time, Key: last.Key()})
	}
	list.Events, err = Show(ctx, m.history, snap, found)
	return list, err
}

// searchOf asks for one event more than a page, which shows that another follows.
func (m *Service) searchOf(r SearchRequest) (s verdicts.Search, err error) {
	if s.Filter, err = m.cleanFilter(r.Filter); err != nil {
		return s, err
	}
	if s.Verdict, err = parseVerdict(r.Verdict); err != nil {
		return s, err
	}
	size, err := r.Size()
	s.Limit = size + 1
	err = cmp.Or(err, ranking.DecodeCursor(r.Cursor, &s.Below))
	return s, err
}

// parseVerdict gives 0 for an empty name.
func parseVerdict(name string) (event.Verdict, error) {
	var names []string
	for v := range event.Skipped + 1 {
		if strings.EqualFold(strings.TrimSpace(name), v.String()) {
			return v, nil
		}
		names = append(names, v.String())
	}
	return 0, refusal.Invalid.Errorf("there is no verdict %.40q: there are %s", name, strings.Join(names[1:], ", "))
}
