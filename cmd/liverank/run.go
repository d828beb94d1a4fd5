package main

import (
	"context"
	"slices"

	"github.com/liverank/liverank/internal/app"
)

type runCommand struct {
	Service serviceFlags `embed:""`
	Roles   []string     `env:"LIVERANK_ROLES" default:"pipeline,api" enum:"pipeline,api" help:"pipeline judges, scores and archives; api serves readers and viewers, also from a Redis replica."`
	urlFlags
}

func (*runCommand) Help() string {
	return `Judges, scores and archives the streams, and answers the API. It waits for a store that is away. On SIGTERM it finishes what is in hand.

Examples:

	liverank run
	liverank run --config boards.yaml --redis-url redis://cache:6379 --clickhouse-url clickhouse://app@warehouse:9000/liverank
	liverank run --roles api --redis-url redis://replica:6379
	liverank run --listen 127.0.0.1:8081 --ops-listen 127.0.0.1:9465`
}

func (c *runCommand) Run(ctx context.Context) error {
	redisURL, clickhouseURL := c.urls()
	switch pipeline, api := slices.Contains(c.Roles, "pipeline"), slices.Contains(c.Roles, "api"); {
	case api && !pipeline:
		c.Service.roles = app.APIOnly
	case pipeline && !api:
		c.Service.roles = app.PipelineOnly
	}
	return serve(ctx, c.Service, redisURL, clickhouseURL, nil)
}
