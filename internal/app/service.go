package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"time"

	"github.com/liverank/liverank/internal/api"
	"github.com/liverank/liverank/internal/config"
	"github.com/liverank/liverank/internal/live"
	"github.com/liverank/liverank/internal/redisx"
	"github.com/liverank/liverank/internal/web"
	"github.com/liverank/liverank/pipeline"
	"github.com/liverank/liverank/pipeline/crew"
	"github.com/liverank/liverank/pipeline/judge"
	"github.com/liverank/liverank/pipeline/upkeep"
)

// A stopping worker spends at most this long on requests in hand, and as long again on judged events.
const stopTimeout = 4 * time.Second

// Options is what a service runs with.
type Options struct {
	Config *config.Config
	Saved  time.Time // when the configuration's file was written

	RedisURL, ClickHouseURL string
	Listener                net.Listener // of the API
	OpsListener             net.Listener // of metrics and profiles, or nil
	Ops                     OpsOptions
	AppToken, AdminToken    string
	Version                 string
	Retention               upkeep.Retention // the zero value stands for the usual one
	Log                     *slog.Logger
	Roles                   Roles
	Viewers                 live.Limits
	AvatarOrigins           []web.Origin

	// Started, if set, is called once the worker runs the configuration in force.
	Started func(*config.Config)
}

type service struct {
	Options
	*Connections
	handler atomic.Pointer[http.Handler]
	stores  atomic.Pointer[Stores] // under the configuration that is answered with
	hub     *live.Hub

	onReplica atomic.Bool
}

// Serve runs the pipeline and the API until ctx ends, then finishes what is in hand.
// It waits for stores that are away, and returns an error only for what an operator must mend.
func Serve(ctx context.Context, o Options) error {
	o.Retention = cmp.Or(o.Retention, upkeep.UsualRetention)
	connections, err := Connect(o.RedisURL, o.ClickHouseURL)
	if err != nil {
		return err
	}
	s := &service{Options: o, Connections: connections}
	defer func() { _ = s.Close() }()
	redisErr := s.meetRedis(ctx)
	if errors.Is(redisErr, redisx.ErrUnfit) {
		return redisErr
	}
	defer s.openHub()()
	s.answerWith(s.With(o.Config))

	// Requests in hand may be waiting for the pipeline, so it stops after them.
	working, stopWork := context.WithCancelCause(context.WithoutCancel(ctx))
	server := api.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*s.handler.Load()).ServeHTTP(w, r) }))
	go pprof.Do(working, pprof.Labels("stage", "api"), func(context.Context) {
		if err := server.Serve(o.Listener); !errors.Is(err, http.ErrServerClosed) {
			stopWork(fmt.Errorf("serving HTTP: %w", err))
		}
	})
	defer func() { _ = server.Close() }()
	stopOps, err := s.startOps()
	if err != nil {
		return err
	}
	defer stopOps()
	defer context.AfterFunc(ctx, func() {
		o.Log.Info("stopping")
		stopping, cancel := context.WithTimeout(working, stopTimeout)
		defer cancel()
		_ = server.Shutdown(stopping)
		s.hub.Close() // viewers move to another process while this one drains
		stopWork(nil)
	})()
	o.Log.Info("listening", "address", o.Listener.Addr().String(), "version", o.Version)

	if redisErr != nil {
		err = s.awaitRedis(working, redisErr)
	}
	if err == nil {
		err = s.play(working)
	}
	if err = cmp.Or(err, context.Cause(working)); errors.Is(err, context.Canceled) {
		return nil
	}
	return withAdvice(err)
}

func (s *service) meetRedis(ctx context.Context) (err error) {
	if s.Connections, err = s.discover(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, firstContact)
	defer cancel()
	return s.Redis.CheckFit(ctx)
}

func (s *service) awaitRedis(ctx context.Context, err error) error {
	s.Log.Warn("waiting for Redis; until it answers, boards are read from history", "error", err)
	for err != nil && !errors.Is(err, redisx.ErrUnfit) {
		select {
		case <-time.After(time.Second / 2):
		case <-ctx.Done():
			return ctx.Err()
		}
		err = s.meetRedis(ctx)
	}
	return err
}

func (s *service) answerWith(stores *Stores) {
	declareMetrics(stores.Config)
	handler := stores.routes(s)
	s.handler.Store(&handler)
	s.stores.Store(stores)
}

// work is a member of the crew, and runs whichever configuration is in force, until ctx ends.
func (s *service) work(ctx context.Context) error {
	own := crew.NewConfiguration(s.Config.Text, s.Saved)
	member := crew.Join(s.Redis, s.Bell, own)
	// The member outlives the stages, so that it hands over their leases only once they have stopped.
	belonging, leave := context.WithCancel(context.WithoutCancel(ctx))
	var crewing sync.WaitGroup
	crewing.Go(func() { s.Bell.Listen(belonging) })
	crewing.Go(func() { member.Run(belonging) })
	defer crewing.Wait()
	defer leave()

	var force crew.Configuration
	select {
	case force = <-member.Configurations():
	case <-ctx.Done():
		return nil
	}
	for ctx.Err() == nil {
		cfg, err := s.Config, error(nil)
		if force.ID != own.ID {
			s.Log.Warn("running a newer configuration than this worker's own file, as another worker was started with it; " +
				"to go back to this file, save it again and restart the workers with it")
			cfg, err = parseInForce(force)
		}
		if err == nil {
			force, err = s.runConfiguration(ctx, member, force.ID, s.With(cfg))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// runConfiguration runs the pipeline until ctx ends or another configuration comes into force, which it returns.
func (s *service) runConfiguration(ctx context.Context, member *crew.Member, id string, stores *Stores) (next crew.Configuration, err error) {
	s.answerWith(stores)
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	stopped := make(chan error, 1)
	go func() { stopped <- pipeline.Run(running, stores.stages(s.Retention, s.Log), member, s.Log) }()
	member.Running(id)
	s.Log.Info("running", "configuration", id, "boards", len(stores.Config.Boards), "streams", len(stores.Config.Streams))
	s.started(stores)

	select {
	case err := <-stopped:
		return next, err
	case next = <-member.Configurations():
	case <-ctx.Done():
		member.Resign(judge.Name)
		draining, cancel := context.WithTimeout(running, stopTimeout)
		defer cancel()
		if err := stores.Watcher.Drain(draining); err != nil {
			s.Log.Warn("stopping before all that was judged is on the boards and in history; it stays in Redis for the next worker", "error", err)
		}
	}
	stop()
	return next, <-stopped
}
