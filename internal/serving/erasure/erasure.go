// Package erasure takes a value, such as a user's id, out of everything that liverank stores, and changes no score.
//
// A request waits in history, and so outlives Redis. One stage then rewrites history for a whole batch of requests,
// and the next purges the copies: boards, ledgers, streams, caches and old parts. Neither keeps any state but the
// requests', and every step can be repeated, so after a crash each starts again from its beginning.
//
// Start with Service.Erase, then rewrite.go and purge.go.
package erasure

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/infra/batch"
	"github.com/liverank/liverank/internal/config"
	"github.com/liverank/liverank/internal/serving/moderation"
	"github.com/liverank/liverank/internal/serving/ranking"
	"github.com/liverank/liverank/internal/serving/refusal"
	"github.com/liverank/liverank/pipeline/checkpoint"
	"github.com/liverank/liverank/pipeline/notify"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/sinks/history/erasures"
	"github.com/liverank/liverank/windows"
)

// The states of an erasure, in order.
const (
	Pending = "pending"
	Purging = "purging"
	Done    = "done"
)

const storeTimeout = 30 * time.Second

// Erasure is a request as callers see it. It never shows the value.
type Erasure struct {
	ID    string `json:"id"`
	Field string `json:"field"`
	State string `json:"state" enum:"pending,purging,done" doc:"While purging, history no longer has the value, and copies of it are being removed."`
	moderation.Stamp
	Finished *string `json:"finished" format:"date-time" doc:"Null until it is done."`
}

func erasuresOf(requests []erasures.Request) []Erasure {
	shown := make([]Erasure, len(requests))
	for i, r := range requests {
		shown[i] = Erasure{ID: r.ID, Field: r.Field, State: Pending, Stamp: moderation.StampOf(&event.Action{By: r.By, At: r.At, TraceID: r.TraceID})}
		switch {
		case r.Finished > 0:
			shown[i].State, shown[i].Finished = Done, new(event.FormatTime(r.Finished))
		case r.Value == "":
			shown[i].State = Purging
		}
	}
	return shown
}

// Service takes requests under one configuration. It is safe for concurrent use.
type Service struct {
	config   *config.Config
	actions  *moderation.Service
	history  *history.Store
	notifier *notify.Notifier
	inserts  batch.Group[struct{}, []erasures.Request, struct{}]
}

// New makes a Service. It needs no closing.
func New(cfg *config.Config, actions *moderation.Service, store *history.Store, notifier *notify.Notifier) *Service {
	s := &Service{config: cfg, actions: actions, history: store, notifier: notifier}
	s.inserts.Timeout = storeTimeout
	s.inserts.Read = func(ctx context.Context, _ struct{}, requests [][]erasures.Request) (struct{}, error) {
		return struct{}{}, erasures.Add(ctx, store, slices.Concat(requests...))
	}
	return s
}

type eraseDetail struct {
	Field  string `json:"field"`
	Reason string `json:"reason,omitempty"`
}

// Erase asks for some values of a field to be erased: all, or if one is refused, none. It returns once history has the requests.
func (s *Service) Erase(ctx context.Context, field string, values []string, signature moderation.Signature) ([]Erasure, error) {
	requests := make([]erasures.Request, len(values))
	for i, value := range values {
		target, err := s.check(moderation.Target{Field: field, Value: value})
		if err != nil {
			return nil, err
		}
		requests[i] = erasures.Request{ID: randomID(), Field: target.Field, Value: target.Value, StandIn: event.StandInPrefix + randomID()}
	}
	for i := range requests {
		r := &requests[i]
		action, _, err := s.actions.Record(ctx, event.EraseAction, r.ID, eraseDetail{r.Field, signature.Reason}, signature)
		if err != nil {
			return nil, err
		}
		r.At, r.By, r.TraceID = action.At, action.By, action.TraceID
	}
	if _, _, err := s.inserts.Do(ctx, struct{}{}, requests); err != nil {
		return nil, err
	}
	s.notifier.Wake(ctx, checkpoint.Erase)
	return erasuresOf(requests), nil
}

func randomID() string { return strings.ToLower(rand.Text()[:16]) }

// ownFields say what happened, and not to whom. Scores and refunds rest on them.
var ownFields = []string{"type", "value", "ts", "id", "combo", "trace_id", "ref", "ref_type", event.WholeRefund, event.EndsField}

func (s *Service) check(t moderation.Target) (moderation.Target, error) {
	t.Field, t.Value = strings.ToLower(strings.TrimSpace(t.Field)), strings.TrimSpace(t.Value)
	switch word := strings.Trim(t.Value, "-") + "-"; {
	case t.Field == "" || t.Value == "":
		return t, refusal.Invalid.Errorf("an erasure needs a field and a value, such as user and amy")
	case max(len(t.Field), len(t.Value)) > event.MaxIDBytes || !utf8.ValidString(t.Field) || !utf8.ValidString(t.Value):
		return t, refusal.Invalid.Errorf("the field and the value must each be at most %d bytes of UTF-8", event.MaxIDBytes)
	case slices.Contains(ownFields, t.Field):
		return t, refusal.Invalid.Errorf("%s cannot be erased, as it says what happened and not to whom: erase the event's user, or another field that names someone", t.Field)
	case word == "-" || word == event.StandInPrefix || word == event.HashedPrefix:
		return t, refusal.Invalid.Errorf("%q cannot be erased, as stand-ins are spelt with it", t.Value)
	}
	for _, b := range s.config.Boards {
		isRound := func(w *windows.Window) bool { kind, rounds := w.Rounds(); return rounds && kind.Field == t.Field }
		names := func(filter map[string][]string) bool { return slices.Contains(filter[t.Field], t.Value) }
		switch {
		case b.Since != nil && b.Since.Field == t.Field || slices.ContainsFunc(b.Windows, isRound):
			return t, refusal.Invalid.Errorf("%s cannot be erased, as board %s takes a time or a round from it", t.Field, b.Name)
		case slices.ContainsFunc(b.Filters(), names):
			return t, refusal.Conflict.Errorf("board %s names %s %.80q in where, unless or a boost, so a stand-in would change its scores: "+
				"take the value out of the configuration first", b.Name, t.Field, t.Value)
		}
	}
	return t, nil
}

// Find returns the erasure with an id.
func (s *Service) Find(ctx context.Context, id string) (*Erasure, error) {
	found, err := erasures.Find(ctx, s.history, []string{id})
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, refusal.NotFound.Errorf("there is no erasure %.80q", id)
	}
	return &erasuresOf(found)[0], nil
}

// Refresh returns some erasures as they stand now.
func (s *Service) Refresh(ctx context.Context, some []Erasure) ([]Erasure, error) {
	ids := make([]string, len(some))
	for i, e := range some {
		ids[i] = e.ID
	}
	found, err := erasures.Find(ctx, s.history, ids)
	if err == nil && len(found) < len(ids) {
		err = refusal.NotFound.Errorf("history has lost the request: ask for the erasure again")
	}
	return erasuresOf(found), err
}

// ErasureList is a page of erasures.
type ErasureList struct {
	Next     *string   `json:"next" doc:"The cursor of the following page, or null on the last."`
	Erasures []Erasure `json:"erasures" nullable:"false" doc:"Newest first."`
}

type place struct {
	At int64
	ID string
}

// List lists all erasures.
func (s *Service) List(ctx context.Context, paging moderation.Paging) (*ErasureList, error) {
	size, err := paging.Size()
	before := place{At: windows.Forever}
	if err = cmp.Or(err, ranking.DecodeCursor(paging.Cursor, &before)); err != nil {
		return nil, err
	}
	found, err := erasures.Newest(ctx, s.history, before.At, before.ID, size+1)
	list := &ErasureList{Erasures: erasuresOf(found[:min(size, len(found))])}
	if len(found) > size {
		list.Next = ranking.EncodeCursor(place{found[size-1].At, found[size-1].ID})
	}
	return list, err
}
