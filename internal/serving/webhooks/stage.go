// Package webhooks tells a platform's own servers of final standings, held events and changes of lead.
//
// Standings and held events are read from history after a cursor, and wait in the webhook's outbox until the receiver
// takes them. So each is sent at least once, and a full outbox only makes the cursor wait. Each webhook has a session
// of its own, and no other stage waits for one. What is in an outbox is delivered without history.
// Changes of lead come from the scorer, and are never stored.
//
// Start with Collector.Collect and Stage.Deliver.
package webhooks

import (
	"context"
	"log/slog"
	"slices"

	"github.com/liverank/liverank/infra/redisx"
	"github.com/liverank/liverank/internal/config"
	"github.com/liverank/liverank/internal/serving/rewards"
	"github.com/liverank/liverank/pipeline/checkpoint"
	"github.com/liverank/liverank/sinks/history"
	"github.com/liverank/liverank/sinks/outbox"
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
	// Fail ends the stage. A collector calls it when the outbox is what failed.
	Fail func(error)
}

// Stage serves one webhook.
type Stage struct {
	Options
	*sender
	queue  *outbox.Queue
	queued chan struct{} // ready once messages have been added
}

// Open reads the webhook's outbox. It asks only Redis.
func Open(ctx context.Context, o Options, name string) (*Stage, error) {
	w := o.Config.Webhooks[slices.IndexFunc(o.Config.Webhooks, func(w config.Webhook) bool { return w.Name == name })]
	queue, err := outbox.New(o.Redis).Open(ctx, name)
	if err != nil {
		return nil, err
	}
	return &Stage{o, newSender(ctx, w, o.Secrets, o.Log), queue, make(chan struct{}, 1)}, nil
}
