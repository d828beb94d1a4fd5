package pipeline

import (
	"context"
	"sync"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"

	"github.com/liverank/liverank/infra/wait"
)

// Session is a stage at work, from its last commit until its first failure.
// Its handlers and jobs run at the same time, so they must lock what they share.
type Session struct {
	*message.Router
	Leases []string // those that it serves
	// Fail ends the session. A subscriber reports through it, as Watermill gives it no other way.
	Fail func(error)

	jobs       []func(context.Context) error
	supervisor *supervisor
}

// Repeat calls job again and again. The job waits for its own time.
func (s *Session) Repeat(job func(context.Context) error) { s.jobs = append(s.jobs, job) }

// Every calls job at once, and then after about each pause or after a wake-up, telling it which of the two it was.
func (s *Session) Every(pause time.Duration, wakeups <-chan struct{}, job func(ctx context.Context, woken bool) error) {
	var next time.Duration
	s.Repeat(func(ctx context.Context) error {
		defer func() { next = wait.About(pause) }()
		select {
		case <-time.After(next):
			return job(ctx, false)
		case <-wakeups:
			return job(ctx, true)
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

// Nest gives a part of the work sessions of its own for as long as this one lasts, so that its failures stop nothing else.
func (s *Session) Nest(open func(context.Context, *Session) error) {
	s.Repeat(func(ctx context.Context) error {
		s.supervisor.keepOpen(ctx, open, s.Leases)
		return context.Cause(ctx)
	})
}

// runSession returns why the session ended, once all its handlers and jobs have.
// It tells the supervisor of each message that is published and each job that is done.
func runSession(ctx context.Context, supervisor *supervisor, open func(context.Context, *Session) error, leases []string) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	// The router's own log would repeat each failure, which the supervisor reports once.
	router, err := message.NewRouter(message.RouterConfig{}, watermill.NopLogger{})
	if err != nil {
		return err
	}
	s := &Session{Router: router, Leases: leases, Fail: fail, supervisor: supervisor}
	s.AddMiddleware(growStack, s.failOnError, retry, middleware.Recoverer)
	s.AddPublisherDecorators(s.supervise)
	if err := open(ctx, s); err != nil {
		return err
	}

	var running sync.WaitGroup
	if len(s.Handlers()) > 0 {
		running.Go(func() { fail(s.Run(ctx)) })
	}
	for _, job := range s.jobs {
		running.Go(func() { fail(s.repeat(ctx, job)) })
	}
	running.Wait()
	return context.Cause(ctx)
}

func (s *Session) repeat(ctx context.Context, job func(context.Context) error) error {
	// A panic ends the session, as one in a handler does.
	_, err := middleware.Recoverer(func(*message.Message) ([]*message.Message, error) {
		for ; ctx.Err() == nil; s.supervisor.succeeded() {
			if err := job(ctx); err != nil {
				return nil, err
			}
		}
		return nil, ctx.Err()
	})(nil)
	return err
}
