package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"

	"github.com/liverank/liverank/internal/app"
	"github.com/liverank/liverank/internal/config"
)

type serviceFlags struct {
	Config     string `env:"LIVERANK_CONFIG" placeholder:"FILE" help:"Default: liverank.yaml if there is one, else the built-in configuration."`
	Listen     string `env:"LIVERANK_LISTEN" default:"127.0.0.1:8080" help:"Address of the API."`
	OpsListen  string `env:"LIVERANK_OPS_LISTEN" default:"127.0.0.1:9464" help:"Address for operators: metrics and profiles."`
	AppToken   string `env:"LIVERANK_APP_TOKEN" placeholder:"TOKEN" help:"Reads every board and posts events. Without one, those routes refuse everyone."`
	AdminToken string `env:"LIVERANK_ADMIN_TOKEN" placeholder:"TOKEN" help:"Opens every route."`

	Ops opsFlags `embed:""`
}

type runCommand struct {
	Service serviceFlags `embed:""`
	urlFlags
}

func (*runCommand) Help() string {
	return `Judges, scores and archives the streams, and answers the API. It waits for a store that is away. On SIGTERM it finishes what is in hand.

Examples:

	liverank run
	liverank run --config boards.yaml --redis-url redis://cache:6379 --clickhouse-url clickhouse://app@warehouse:9000/liverank
	liverank run --listen 127.0.0.1:8081 --ops-listen 127.0.0.1:9465`
}

func (c *runCommand) Run(ctx context.Context) error {
	redisURL, clickhouseURL := c.urls()
	return serve(ctx, c.Service, redisURL, clickhouseURL, nil)
}

// serve runs the service until ctx ends. It calls ready, if that is not nil, once the pipeline runs.
func serve(ctx context.Context, flags serviceFlags, redisURL, clickhouseURL string, ready func(*config.Config)) error {
	cfg, saved, err := config.Load(flags.Config)
	if err != nil {
		return err
	}
	listener, err := listen(ctx, flags.Listen, "--listen")
	if err != nil {
		return err
	}
	defer listener.Close()
	opsListener, err := listen(ctx, flags.OpsListen, "--ops-listen")
	if err != nil {
		return err
	}
	defer opsListener.Close()
	return app.Serve(ctx, app.Options{
		Config: cfg, Saved: saved, RedisURL: redisURL, ClickHouseURL: clickhouseURL, Listener: listener, OpsListener: opsListener,
		AppToken: flags.AppToken, AdminToken: flags.AdminToken, Version: buildVersion(), Log: slog.Default(), Started: ready,
		Ops: flags.Ops.options(),
	})
}

func listen(ctx context.Context, address, flag string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with %s", err, flag)
	}
	return listener, nil
}
