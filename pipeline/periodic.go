package pipeline

import (
	"context"
	"time"
)

// Periodic is a session that does the same work at once, and then after each pause or ring.
func Periodic(pause time.Duration, rings <-chan struct{}, work Work) Session {
	return &periodic{pause: pause, rings: rings, work: work}
}

type periodic struct {
	pause   time.Duration
	rings   <-chan struct{}
	work    Work
	started bool
}

func (p *periodic) Next(ctx context.Context) (Work, error) {
	if p.started {
		select {
		case <-time.After(p.pause):
		case <-p.rings:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	p.started = true
	return p.work, nil
}
