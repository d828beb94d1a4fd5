// Package webhooks tells a platform's own servers of final standings, held events and changes of lead.
//
// Standings and held events are read from history after a cursor, and wait in the webhook's outbox until the receiver
// takes them. So each is sent at least once, and a full outbox only makes the cursor wait. Each webhook has a session
// of its own, and no other stage waits for one. Changes of lead come from the scorer, and are never stored.
//
// Start with Stage.Collect and Stage.Deliver.
package webhooks

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/internal/config"
	"github.com/liverank/liverank/internal/serving/rewards"
	"github.com/liverank/liverank/pipeline"
	"github.com/liverank/liverank/pipeline/checkpoint"
	"github.com/liverank/liverank/pipeline/membership"
	"github.com/liverank/liverank/pipeline/notify"
	"github.com/liverank/liverank/sinks/closed"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/sinks/history/webhooklog"
	"github.com/liverank/liverank/sinks/outbox"
)

const (
	// CollectEvery is how often to call Collect. With nothing new, it reads two small keys of Redis.
	CollectEvery = 50 * time.Millisecond
	// pageSize bounds the messages that are made at once.
	pageSize  = 500
	saveEvery = 10 * time.Second
)

// Options is what the stage needs.
type Options struct {
	Config      *config.Config
	Secrets     Secrets
	Redis       *redisx.Client
	History     *history.Store
	Checkpoints *checkpoint.Store
	Rewards     *rewards.Service
	Log         *slog.Logger
}

// cursor is how far a webhook's messages have been made. It has a part for each kind that the webhook asks for.
type cursor struct {
	Standings *standingsCursor `json:"standings,omitempty"`
	Held      *heldCursor      `json:"held,omitempty"`
}

// Stage serves one webhook.
type Stage struct {
	Options
	*sender
	installation string
	closed       *closed.Store
	queue        *outbox.Queue
	queued       chan struct{} // ready once messages have been added

	cursor         cursor
	unsaved, saved string // the cursor that history gets next, and the one that it has
	unsavedSeq     int64
	savedAt        time.Time
}

// Open goes on from the webhook's cursor in Redis, or else from the one in history.
// What it has none for begins when the configuration came into force.
func Open(ctx context.Context, o Options, name string) (_ *Stage, err error) {
	w := o.Config.Webhooks[slices.IndexFunc(o.Config.Webhooks, func(w config.Webhook) bool { return w.Name == name })]
	s := &Stage{Options: o, sender: newSender(ctx, w, o.Secrets, o.Log), closed: closed.New(o.Redis), queued: make(chan struct{}, 1)}
	// The archiver has a checkpoint only once history has its schema, and is the one that this Redis belongs to.
	archived, err := o.Checkpoints.Load(ctx, checkpoint.Archive)
	if err != nil {
		return nil, err
	}
	if len(archived.Positions) == 0 {
		return nil, fmt.Errorf("the archiver has not started: %w", pipeline.ErrWaiting)
	}
	if s.installation, err = o.History.Installation(ctx); err != nil {
		return nil, err
	}
	if s.queue, err = outbox.New(o.Redis).Open(ctx, w.Name); err != nil {
		return nil, err
	}
	return s, s.openCursor(ctx)
}

func (s *Stage) openCursor(ctx context.Context) (err error) {
	if s.saved, err = webhooklog.Load(ctx, s.History, s.Name); err != nil {
		return err
	}
	text, _ := s.queue.Cursor()
	if err := json.Unmarshal([]byte(cmp.Or(text, s.saved, "{}")), &s.cursor); err != nil {
		return fmt.Errorf("the cursor of webhook %s is damaged: %w", s.Name, err)
	}
	force, err := membership.InForce(ctx, s.Redis)
	if err != nil {
		return pipeline.Mark(err, pipeline.ErrWaiting)
	}
	since := min(force.Since, time.Now().UnixMilli()) // a clock that was ahead must not hide what happens now
	if s.cursor.Standings, err = s.openStandings(ctx, since); err != nil {
		return err
	}
	if s.cursor.Held, err = s.openHeld(ctx, since); err != nil {
		return err
	}
	if err := s.add(ctx, nil); err != nil {
		return err
	}
	return s.saveCursor(ctx)
}

func (c cursor) String() string {
	text, _ := json.Marshal(c) // cannot fail: numbers and text only
	return string(text)
}

// Collect queues what history has gained, as far as the outbox has room.
func (s *Stage) Collect(ctx context.Context, _ bool) error {
	if s.cursor.Standings != nil {
		if err := s.collectStandings(ctx); err != nil {
			return err
		}
	}
	if s.cursor.Held != nil {
		if err := s.collectHeld(ctx); err != nil {
			return err
		}
	}
	return s.saveCursor(ctx)
}

func (s *Stage) hasRoom() bool { return s.queue.Room() >= pageSize }

// add queues messages with the cursor as it stands.
func (s *Stage) add(ctx context.Context, messages []*outbox.Message) error {
	defer notify.Signal(s.queued)
	return s.queue.Add(ctx, messages, s.cursor.String(), time.Now().UnixMilli())
}

// saveCursor now and then gives history a cursor, once all the messages that it covers are done with.
func (s *Stage) saveCursor(ctx context.Context) (err error) {
	if time.Since(s.savedAt) < saveEvery {
		return nil
	}
	if s.unsaved == "" {
		s.unsaved, s.unsavedSeq = s.queue.Cursor()
	}
	if !s.queue.Done(s.unsavedSeq) {
		return nil
	}
	if s.unsaved != s.saved {
		err = webhooklog.Save(ctx, s.History, s.Name, s.unsaved)
	}
	s.unsaved, s.saved, s.savedAt = "", s.unsaved, time.Now()
	return err
}
