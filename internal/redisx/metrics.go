package redisx

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/liverank/liverank/internal/telemetry"
)

// measured makes a client record each round trip, with its redirections and retries.
func measured(client redis.UniversalClient) redis.UniversalClient {
	client.AddHook(stopwatch{})
	return client
}

type stopwatch struct{}

func (stopwatch) DialHook(next redis.DialHook) redis.DialHook { return next }

func (stopwatch) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		began := time.Now()
		err := next(ctx, cmd)
		telemetry.RedisCommands.Record(ctx, began, fault(err))
		return err
	}
}

func (stopwatch) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		began := time.Now()
		err := next(ctx, cmds)
		telemetry.RedisPipelines.Record(ctx, began, fault(err))
		return err
	}
}

// fault leaves out the errors that are ordinary answers.
func fault(err error) error {
	if err == nil || errors.Is(err, redis.Nil) || redis.HasErrorPrefix(err, "NOSCRIPT") || redis.HasErrorPrefix(err, "BUSYGROUP") {
		return nil
	}
	return err
}
