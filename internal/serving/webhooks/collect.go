package webhooks

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/liverank/liverank/pipeline"
	"github.com/liverank/liverank/pipeline/checkpoint"
	"github.com/liverank/liverank/pipeline/membership"
	"github.com/liverank/liverank/pipeline/notify"
	"github.com/liverank/liverank/sinks/closed"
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

// cursor is how far a webhook's messages have been made. It has a part for each kind that the webhook asks for.
type cursor struct {
	Standings *standingsCursor `json:"standings,omitempty"`
	Held      *heldCursor      `json:"held,omitempty"`
}

func (c cursor) String() string {
	text, _ := json.Marshal(c) // cannot fail: numbers and text only
	return string(text)
}

// Collector makes a stage's messages from history. After an error it must be dropped, and the stage can open another.
type Collector struct {
	*Stage
	installation string
	closed       *closed.Store

	cursor         cursor
	unsaved, saved string // the cursor that history gets next, and the one that it has
	unsavedSeq     int64
	savedAt        time.Time
}

// OpenCollector goes on from the webhook's cursor in Redis, or else from the one in history.
// What it has none for begins when the configuration came into force.
func (s *Stage) OpenCollector(ctx context.Context) (*Collector, error) {
	c := &Collector{Stage: s, closed: closed.New(s.Redis)}
	// The archiver has a checkpoint only once history has its schema, and is the one that this Redis belongs to.
	archived, err := c.Checkpoints.Load(ctx, checkpoint.Archive)
	if err != nil {
		return nil, err
	}
	if len(archived.Positions) == 0 {
		return nil, fmt.Errorf("the archiver has not started: %w", pipeline.ErrWaiting)
	}
	if c.installation, err = c.History.Installation(ctx); err != nil {
		return nil, err
	}
	return c, c.openCursor(ctx)
}

func (c *Collector) openCursor(ctx context.Context) (err error) {
	if c.saved, err = webhooklog.Load(ctx, c.History, c.Name); err != nil {
		return err
	}
	text, _ := c.queue.Cursor()
	if err := json.Unmarshal([]byte(cmp.Or(text, c.saved, "{}")), &c.cursor); err != nil {
		return fmt.Errorf("the cursor of webhook %s is damaged: %w", c.Name, err)
	}
	force, err := membership.InForce(ctx, c.Redis)
	if err != nil {
		return pipeline.Mark(err, pipeline.ErrWaiting)
	}
	since := min(force.Since, time.Now().UnixMilli()) // a clock that was ahead must not hide what happens now
	if c.cursor.Standings, err = c.openStandings(ctx, since); err != nil {
		return err
	}
	if c.cursor.Held, err = c.openHeld(ctx, since); err != nil {
		return err
	}
	if err := c.add(ctx, nil); err != nil {
		return err
	}
	return c.saveCursor(ctx)
}

// Collect queues what history has gained, as far as the outbox has room.
func (c *Collector) Collect(ctx context.Context, _ bool) error {
	if c.cursor.Standings != nil {
		if err := c.collectStandings(ctx); err != nil {
			return err
		}
	}
	if c.cursor.Held != nil {
		if err := c.collectHeld(ctx); err != nil {
			return err
		}
	}
	return c.saveCursor(ctx)
}

func (c *Collector) hasRoom() bool { return c.queue.Room() >= pageSize }

// add queues messages with the cursor as it stands.
func (c *Collector) add(ctx context.Context, messages []*outbox.Message) error {
	defer notify.Signal(c.queued)
	err := c.queue.Add(ctx, messages, c.cursor.String(), time.Now().UnixMilli())
	if err != nil {
		c.Fail(err)
	}
	return err
}

// saveCursor now and then gives history a cursor, once all the messages that it covers are done with.
func (c *Collector) saveCursor(ctx context.Context) (err error) {
	if time.Since(c.savedAt) < saveEvery {
		return nil
	}
	if c.unsaved == "" {
		c.unsaved, c.unsavedSeq = c.queue.Cursor()
	}
	if !c.queue.Done(c.unsavedSeq) {
		return nil
	}
	if c.unsaved != c.saved {
		err = webhooklog.Save(ctx, c.History, c.Name, c.unsaved)
	}
	c.unsaved, c.saved, c.savedAt = "", c.unsaved, time.Now()
	return err
}
