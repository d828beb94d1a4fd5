package moderation

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/internal/serving/ranking"
	"github.com/liverank/liverank/internal/serving/refusal"
	"github.com/liverank/liverank/pipeline/actions"
	"github.com/liverank/liverank/sinks/history/actionlog"
	"github.com/liverank/liverank/windows/calendar"
)

// Action is something that was decided, as it was recorded.
type Action struct {
	Kind    string `json:"kind"`
	Subject string `json:"subject"`
	Stamp
	Detail json.RawMessage `json:"detail"`
}

// actionOf leaves out a configuration's file, which moderators may not read.
func actionOf(a *event.Action) (Action, error) {
	shown := Action{Kind: a.Kind, Subject: a.Subject, Stamp: StampOf(a), Detail: a.Detail}
	if a.Kind != event.ConfigureAction {
		return shown, nil
	}
	detail, err := actions.Detail[event.ConfigureDetail](a)
	if detail.File = nil; err == nil {
		shown.Detail, err = json.Marshal(detail)
	}
	return shown, err
}

// ActionsRequest asks for the actions that fit all that is given.
type ActionsRequest struct {
	By, Kind, Subject string
	From, To          string // times written as an event's ts is, or dates; To is left out
	Paging
}

// ActionList is a page of actions.
type ActionList struct {
	Next    *string  `json:"next" doc:"The cursor of the following page, or null on the last."`
	Actions []Action `json:"actions" nullable:"false" doc:"Newest first."`
}

// Actions lists who did what.
func (m *Service) Actions(ctx context.Context, r ActionsRequest) (*ActionList, error) {
	filter, err := m.filterOf(r)
	if err != nil {
		return nil, err
	}
	size, err := r.Size()
	if err != nil {
		return nil, err
	}
	snap, err := m.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	var last uint64
	list := &ActionList{Actions: []Action{}}
	return list, actionlog.Newest(budget.On(ctx), m.history, snap, filter, size+1, func(seq uint64, a *event.Action) error {
		if len(list.Actions) == size {
			list.Next = ranking.EncodeCursor(last)
			return nil
		}
		action, err := actionOf(a)
		list.Actions, last = append(list.Actions, action), seq
		return err
	})
}

func (m *Service) filterOf(r ActionsRequest) (actionlog.Filter, error) {
	span, err := m.parseSpan(r.From, r.To)
	f := actionlog.Filter{By: r.By, Kind: strings.ToLower(strings.TrimSpace(r.Kind)), Subject: r.Subject, From: span.Start, To: span.End}
	err = cmp.Or(err, ranking.DecodeCursor(r.Cursor, &f.Before))
	return f, err
}

// parseSpan reads the from and to of a list, either of which may be empty.
func (m *Service) parseSpan(from, to string) (span calendar.Span, err error) {
	span.End = event.MaxTime
	if from != "" {
		if span.Start, err = m.parseEdge(from); err != nil {
			return span, refusal.Invalid.Errorf("from: %v", err)
		}
	}
	if to != "" {
		if span.End, err = m.parseEdge(to); err != nil {
			return span, refusal.Invalid.Errorf("to: %v", err)
		}
	}
	if span.End < span.Start {
		return span, refusal.Invalid.Errorf("to is before from")
	}
	return span, nil
}

// parseEdge takes a date for its first instant.
func (m *Service) parseEdge(text string) (int64, error) {
	if _, err := time.Parse(time.DateOnly, text); err == nil {
		text += "T00:00:00"
	}
	return event.ParseTime(text, m.config.Zone)
}
