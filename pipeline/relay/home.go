package relay

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/liverank/liverank/event"
	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/pipeline"
	"github.com/liverank/liverank/pipeline/actions"
	"github.com/liverank/liverank/pipeline/membership"
	"github.com/liverank/liverank/pipeline/source"
)

// overtakingWait is how long a transfer waits at home for one that it has overtaken.
const overtakingWait = 3 * time.Second

var (
	//go:embed copy.lua
	copySource string
	// It declares no flags, so a full Redis refuses it and the entries wait in the inbox.
	copyScript = "#!lua\n" + idsSource + copySource
)

// home is one of a region's streams in the home Redis.
type home struct {
	*source.Stream
	client *redisx.Client
}

func newHome(client *redisx.Client, stream string) home {
	return home{source.New(client, stream), client}
}

// report is what relays have left beside the stream. Its times are by home's clock, but for InboxTime.
type report struct {
	Inbox     int64  `redis:"inbox"`
	Copied    string `redis:"copied"`
	Count     string `redis:"count"`
	Waiting   int64  `redis:"waiting"`
	Heard     int64  `redis:"heard"`
	InboxTime int64  `redis:"inbox_time"`
	Clock     int64  `redis:"clock"`
	Abandoned int64  `redis:"abandoned"` // when, or 0

	count source.Count
}

func (h home) report(ctx context.Context) (r report, err error) {
	if err = h.client.HGetAll(ctx, h.RelayKey()).Scan(&r); err == nil && r.Count != "" {
		err = json.Unmarshal([]byte(r.Count), &r.count)
	}
	if err != nil {
		return r, fmt.Errorf("reading what relays have said of %s: %w", h.Name, err)
	}
	return r, nil
}

// connect opens connections ahead of the transfers. Each takes two round trips, for which a gift would wait.
func (h home) connect(ctx context.Context) {
	var connecting sync.WaitGroup
	for range mostInFlight / 2 {
		connecting.Go(func() { h.client.Blocking.XLen(ctx, h.Name) }) // a failure shows in the first transfer
	}
	connecting.Wait()
}

// resume records that an abandoned region is heard again, so that a Redis which is emptied does not abandon it anew.
func (h home) resume(ctx context.Context, region string, now int64) error {
	log := actions.New(h.client)
	head, err := log.Head(ctx)
	if err != nil {
		return err
	}
	resumed := &event.Action{Kind: event.ResumeAction, Subject: region, At: now, Detail: json.RawMessage("{}"), By: membership.ProcessName()}
	_, err = log.Append(ctx, head.Position, func(later []event.Action) (*event.Action, error) {
		if slices.ContainsFunc(later, func(a event.Action) bool { return a.Kind == resumed.Kind && a.Subject == region }) {
			return nil, nil // another relay came first
		}
		return resumed, nil
	})
	return err
}

// deliver returns how many of a transfer's entries were new to home. Each transfer has a connection of its own,
// so one that follows another which is still on its way first blocks at home until that one's last entry is there.
func (h home) deliver(ctx context.Context, p *transfer, follows bool) (added int64, err error) {
	pipe := h.client.Blocking.Pipeline()
	if follows {
		pipe.XRead(ctx, &redis.XReadArgs{Streams: []string{h.Name, preceding(p.from).String()}, Count: 1, Block: overtakingWait})
	}
	count, _ := json.Marshal(p.count) // cannot fail: numbers only
	copied := pipe.Eval(ctx, copyScript, []string{h.Name, h.RelayKey()},
		p.inbox, p.from.String(), p.to.String(), p.entries, count, p.waiting, p.inboxTime, p.drained, p.resumes)
	_, _ = pipe.Exec(ctx) // a wait that runs out shows as a gap
	switch copied.Val() {
	case "gap":
		return 0, pipeline.Mark(fmt.Errorf("home lacks entries of %s that were sent", h.Name), pipeline.ErrWaiting)
	case "abandoned":
		return 0, pipeline.Mark(fmt.Errorf("%s has been abandoned", h.Name), pipeline.ErrReopen)
	case "foreign":
		return 0, fmt.Errorf("something other than a relay appends to %s at home: send those events to the inbox, or to one of home's streams", h.Name)
	case "replaced":
		return 0, fmt.Errorf("home now gets %s from a newer inbox, so what is left in this one stays: all relays of a region need the same --inbox-url", h.Name)
	}
	if added, err = copied.Int64(); redis.IsReadOnlyError(err) {
		return 0, fmt.Errorf("the Redis at %s is a replica: a relay needs home's master as --redis-url", h.client.Address())
	} else if err != nil {
		return 0, fmt.Errorf("copying %s home: %w", h.Name, err)
	}
	return added, nil
}

func preceding(id event.EntryID) event.EntryID {
	if id.Seq == 0 {
		return event.EntryID{Millis: id.Millis - 1, Seq: math.MaxUint64}
	}
	return event.EntryID{Millis: id.Millis, Seq: id.Seq - 1}
}
