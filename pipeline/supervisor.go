package pipeline

import (
	"context"
	"errors"
	"log/slog"
	"runtime/pprof"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/liverank/liverank/infra/telemetry"
	"github.com/liverank/liverank/infra/wait"
)

const (
	// patience is how long a stage may wait for another before that is worth a line in the log.
	patience = 15 * time.Second
	// yieldAfter is how long a stage may fail before other workers get to try.
	yieldAfter = 5 * time.Second
	// probation is how long a stage must work before its outage is over, as one step may succeed while the next always fails.
	probation = 3 * time.Second
)

// Leases shares the stages' work between workers, as *membership.Member does.
type Leases interface {
	// Serve calls run with the stage's leases that this worker holds, whenever they change and until ctx ends.
	// It cancels a call before the next, and gives up a lease only once the call has returned.
	Serve(ctx context.Context, stage string, leases []string, run func(ctx context.Context, held []string))
	// Yield offers a stage that keeps failing here to the other workers.
	Yield(stage string)
}

// Run works through the stages until ctx ends or one of them meets ErrFatal, which it then returns.
func Run(ctx context.Context, stages []Stage, leases Leases, log *slog.Logger) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var running sync.WaitGroup
	for _, stage := range stages {
		size := len(stage.Leases)
		if stage.PerLease {
			size = 1
		}
		for share := range slices.Chunk(stage.Leases, size) {
			s := &supervisor{stage: stage, leases: leases, log: log.With("stage", stage.Name), health: telemetry.HealthOf(stage.Name), stop: stop}
			if stage.PerLease {
				s.log = s.log.With("lease", share[0])
			}
			running.Go(func() {
				// Every goroutine that a session starts inherits the label, so profiles can be split by stage.
				pprof.Do(ctx, pprof.Labels("stage", stage.Name), func(ctx context.Context) { leases.Serve(ctx, stage.Name, share, s.run) })
			})
		}
	}
	running.Wait()
	if cause := context.Cause(ctx); Fatal(cause) {
		return cause
	}
	return nil
}

// supervisor opens one session after another, with back-off, and logs each outage once.
type supervisor struct {
	stage  Stage
	leases Leases
	log    *slog.Logger
	health telemetry.StageHealth
	stop   func(error)

	mu           sync.Mutex
	failingSince time.Time   // zero while it works
	counted      bool        // among the failing sessions
	logged       bool        // an outage, which may outlast the leases that met it
	recovery     *time.Timer // runs out at the end of the probation; nil outside one
	pauses       backoff.ExponentialBackOff
}

func (s *supervisor) run(ctx context.Context, held []string) {
	s.locked(s.reset)
	defer s.locked(s.reset)
	s.keepOpen(ctx, s.stage.Open, held)
}

// keepOpen returns once ctx has ended.
func (s *supervisor) keepOpen(ctx context.Context, open func(context.Context, *Session) error, held []string) {
	for {
		err := runSession(ctx, s, open, held)
		if Fatal(err) {
			s.stop(err)
		}
		if ctx.Err() != nil {
			return
		}
		if wait.Sleep(ctx, s.failed(err)) != nil {
			return
		}
	}
}

func (s *supervisor) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *supervisor) reset() {
	s.stopRecovery()
	if s.counted {
		s.health.Failing.Dec()
	}
	s.failingSince, s.counted = time.Time{}, false
	s.pauses = backoff.ExponentialBackOff{InitialInterval: 5 * time.Millisecond, MaxInterval: time.Second, Multiplier: 1.5, RandomizationFactor: 0.3}
}

func (s *supervisor) stopRecovery() {
	if s.recovery != nil {
		s.recovery.Stop()
		s.recovery = nil
	}
}

func (s *supervisor) succeeded() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failingSince = time.Time{}
	if !s.logged {
		s.reset()
	} else if s.recovery == nil {
		s.recovery = time.AfterFunc(probation, func() { s.locked(s.recovered) })
	}
}

func (s *supervisor) recovered() {
	if s.recovery != nil { // unless it was stopped too late
		s.log.Info("working again")
		s.logged = false
		s.reset()
	}
}

// failed returns how long to wait before the next session.
func (s *supervisor) failed(err error) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failingSince.IsZero() {
		s.failingSince = time.Now()
	}
	if errors.Is(err, ErrReopen) || waiting(err) && time.Since(s.failingSince) < patience {
		return s.pauses.NextBackOff()
	}
	s.stopRecovery()
	s.health.Failures.Inc()
	if time.Since(s.failingSince) > yieldAfter {
		s.leases.Yield(s.stage.Name)
	}
	if !s.counted {
		s.health.Failing.Inc()
	}
	if !s.logged {
		s.log.Warn("interrupted; retrying from the last commit until it works", "error", err)
	}
	s.counted, s.logged = true, true
	return s.pauses.NextBackOff()
}
