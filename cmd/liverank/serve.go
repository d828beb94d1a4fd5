package main

import (
	"context"

	"github.com/liverank/liverank/internal/tools/launch"
)

type runCommand struct {
	Service launch.Service `embed:""`
	launch.Roles
	launch.URLs
}

func (*runCommand) Help() string {
	return `Judges, scores and archives the streams, and answers the API. It waits for a store that is unavailable. On SIGHUP it puts its file in force again, and on SIGTERM it finishes what is in hand.

Examples:

	liverank run
	liverank run --config boards.yaml --redis-url redis://cache:6379 --clickhouse-url clickhouse://app@warehouse:9000/liverank
	liverank run --roles api --redis-url redis://replica:6379
	liverank run --roles relay --region eu --inbox-url redis://inbox:6379 --redis-url redis://home:6379
	liverank run --listen 127.0.0.1:8081 --ops-listen 127.0.0.1:9465`
}

func (c *runCommand) Run(ctx context.Context) error {
	c.Service.Version = buildVersion()
	return c.Service.Serve(ctx, c.URLs, c.Roles)
}

type devCommand struct {
	Local launch.Local `embed:"" set:"redis_port=6380" set:"clickhouse_port=9010" set:"clickhouse_http_port=8124"`
}

func (*devCommand) Help() string {
	return `Starts Redis and ClickHouse on loopback, then the service, and prints what to try next. Other commands find it unaided. Passwords and tokens are generated, and kept with the data in ~/.local/share/liverank/dev (LIVERANK_DATA_DIR moves it). It installs nothing: liverank setup gets the stores.

Examples:

	liverank dev
	liverank dev --config boards.yaml
	liverank dev --listen 127.0.0.1:8081 --redis-port 6390`
}

func (c *devCommand) Run(ctx context.Context) error {
	c.Local.Service.Version = buildVersion()
	return c.Local.Dev(ctx)
}

type demoCommand struct {
	Local launch.Local `embed:"" set:"redis_port=6381" set:"clickhouse_port=9011" set:"clickhouse_http_port=8125"`
	Seed  uint64       `default:"1" help:"Chooses the audience: its viewers, and which rooms are popular."`
	Fresh bool         `help:"Delete the demo's data first."`
}

func (*demoCommand) Help() string {
	return `Does what dev does, in data of its own, and adds a simulated audience: likes, comments, shares, follows, searches and gifts. A like bot, replayed gifts and an enormous gift show the limits at work.

Examples:

	liverank demo
	liverank demo --fresh --seed 7
	liverank demo --listen 127.0.0.1:8081 --ops-listen 127.0.0.1:9465`
}

func (c *demoCommand) Run(ctx context.Context) error {
	c.Local.Service.Version = buildVersion()
	return c.Local.Demo(ctx, c.Seed, c.Fresh)
}

// simulateCommand has no default Redis, and finds none unaided: its events must go nowhere by accident.
type simulateCommand struct {
	RedisURL string `name:"redis-url" env:"LIVERANK_REDIS_URL" required:"" placeholder:"URL" help:"The Redis to send to."`
	Config   string `env:"LIVERANK_CONFIG" placeholder:"FILE" help:"Names the streams if Redis names no configuration in force."`
	Seed     uint64 `default:"1" help:"Chooses the audience: its viewers, and which rooms are popular."`
	launch.Namespaced
}

func (*simulateCommand) Help() string {
	return `Sends the demo's audience to a service on stores of your own, until it is stopped. The events count like any others and stay in history, so never aim it at boards that matter.

Example:

	liverank simulate --redis-url redis://staging:6379`
}

func (c *simulateCommand) Run(ctx context.Context) error {
	return launch.Simulate(ctx, launch.Stores{Config: c.Config, URLs: launch.URLs{RedisURL: c.RedisURL, Namespaced: c.Namespaced}}, c.Seed)
}
