// Package wait sleeps and polls for as long as a context lasts.
//
// A wait that its context ends returns that context's cause. A poll asks at least once, and before its first pause.
package wait

import (
	"context"
	"time"
)

// Sleep returns nil after d.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// About is a pause near d for periodic work. Such pauses end together, on the clock's half seconds,
// because waking up costs an idle process more than its work does.
func About(d time.Duration) time.Duration {
	const beat = time.Second / 2
	if d < beat {
		return d
	}
	return time.Until(time.Now().Add(d).Round(beat))
}

// Poll calls done, quickly at first and then more slowly, until it returns true or an error.
func Poll(ctx context.Context, done func() (bool, error)) error {
	return poll(ctx, time.Millisecond, 50*time.Millisecond, done)
}

// Every is Poll with a fixed pause, for what takes long or is costly to ask.
func Every(ctx context.Context, pause time.Duration, done func() (bool, error)) error {
	return poll(ctx, pause, pause, done)
}

func poll(ctx context.Context, first, slowest time.Duration, done func() (bool, error)) error {
	for pause := first; ; pause = min(pause*3/2, slowest) {
		if finished, err := done(); finished || err != nil {
			return err
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
}
